"""Describing a parameter once, for all the public functions that have it."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

Function = TypeVar("Function", bound=Callable)
_HEADING = "\n\nParameters\n----------\n"


def describing(shared: Mapping[str, str]) -> Callable[[Function], Function]:
    """Complete a docstring's section Parameters, which then needs only what is particular to it.

    `shared` has "type\\nmeaning" by a parameter's whole declaration, or else by its name.
    """

    def complete(function: Function) -> Function:
        head, *rest = (inspect.getdoc(function) or "").partition("\n\nReturns\n")
        summary, _, section = head.partition(_HEADING)
        own = {
            name: entry[0]
            for entry in re.finditer(r"^([\w, ]+) : .*(\n    .*)*", section, re.MULTILINE)
            for name in entry[1].split(", ")
        }
        entries = [
            own.get(name)
            or f"{name} : {shared.get(str(parameter)) or shared[name]}".replace("\n", "\n    ")
            for name, parameter in inspect.signature(function).parameters.items()
        ]
        function.__doc__ = summary + _HEADING + "\n".join(dict.fromkeys(entries)) + "".join(rest)
        return function

    return complete
