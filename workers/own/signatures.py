"""What a user's function asks for, by the names of its parameters."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from ...common.experiment import DEFAULTS, OPTIONAL, Experiment

_REQUIRED = inspect.Parameter.empty
# What a measure may ask for about its cell, beside the patterns and labels.
OF_THE_CELL = "rng", "solutions", "teacher"
# The settings that a measure is given whatever its own defaults.
ALWAYS_GIVEN = "network", "kappa"


class Signature(NamedTuple):
    # How many of the patterns and labels a measure takes by position.
    leading: int = 2
    # The others, with their defaults.
    named: Mapping[str, Any] = {}
    # Those that a partial has bound.
    bound: frozenset[str] = frozenset()
    takes_any: bool = False

    def takes(self, name: str) -> bool:
        return self.takes_any or name in self.named

    def needs(self, name: str) -> bool:
        return name in self.named and self.named[name] is _REQUIRED

    def asks_for(self, name: str) -> bool:
        """Something of the cell. With a default other than None the name means another thing."""
        default = self.named.get(name, False)
        return (default is _REQUIRED or default is None) and name not in self.bound

    def settings(self, experiment: Experiment) -> dict[str, Any]:
        """Those that a measure is given. Its own `seed` or `noise` may well mean another thing."""
        values = {name: getattr(experiment, name) for name in DEFAULTS if name != "labels"}
        in_use = [name for name in values if name in OPTIONAL and values[name] != DEFAULTS[name]]
        in_use = [name for name in in_use if name not in self.bound]
        return {
            name: value
            for name, value in values.items()
            if self.needs(name) or (self.takes(name) and name in (*ALWAYS_GIVEN, *in_use))
        }


def signature_of(function: Callable) -> Signature:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # Compiled code need not tell.
        return Signature()
    kinds = {parameter.kind for parameter in parameters}
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][:2]
    leading = len(list(takewhile(lambda name: name not in OF_THE_CELL, names)))
    named = {
        each.name: each.default
        for each in parameters[leading:]
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    bound = frozenset(function.keywords if isinstance(function, partial) else ())
    own = Signature(
        leading if leading < len(names) else 2, named, bound, inspect.Parameter.VAR_KEYWORD in kinds
    )
    if not (
        own.takes_any and inspect.Parameter.VAR_POSITIONAL in kinds and inspect.isfunction(function)
    ):
        return own
    # A decorator's wrapper hands all its arguments on, to a function in its closure.
    inner = (
        value
        for value in inspect.getclosurevars(function).nonlocals.values()
        if callable(value) and value is not function
    )
    wrapped = next(map(signature_of, inner), Signature())
    return wrapped._replace(named={**wrapped.named, **named})
