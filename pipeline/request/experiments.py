"""The experiments of a request: every combination of the values of its settings."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple, TypeVar

from ...common.alphabets import alphabet_named
from ...common.cases import in_words
from ...common.ensembles import ENSEMBLES, built_in
from ...common.experiment import AXES, DEFAULTS, PARAMETERS_KEY, Experiment
from ...common.margins import margin_label
from ...common.networks import Unfit, parse_network
from ...common.scalars import scalar
from ...workers.own.calls import name_of
from ..errors import InputError, checking_input
from .functions import names_in
from .parameters import labels_of
from .values import is_sequence, items_of, numbers, single, whole_numbers

MAX_EXPERIMENTS = 500
Made = TypeVar("Made")


class Choices(NamedTuple):
    # By setting and then by parameter, without repeats.
    labels: dict[str, list]
    # Those that were given as sequences.
    axes: tuple[str, ...]
    # To the last bit, which can tell apart two margins of a store of format 1 or 2.
    given_margins: tuple[float, ...]


def parse_choices(
    settings: Mapping[str, Any], parameters: Mapping[str, Any], functions: dict[str, Callable]
) -> Choices:
    """The user's ensembles among the patterns are entered in `functions`."""
    _refuse_unknown(settings, DEFAULTS)
    for name in parameters.keys() & {*DEFAULTS, "N", "alpha"}:
        raise InputError(
            f"{name} is a setting of capsweep's, and so no parameter: give it by itself, or if "
            "your function means another thing, rename its parameter"
        )
    given = DEFAULTS | dict(settings) | dict(parameters)
    values = {name: _values(name, given[name], functions) for name in given}
    labels = values | {"kappa": list(map(margin_label, values["kappa"]))}
    labels = {name: list(dict.fromkeys(each)) for name, each in labels.items()}
    if (count := math.prod(map(len, labels.values()))) > MAX_EXPERIMENTS:
        raise InputError(f"that is {count:,} experiments: ask for at most {MAX_EXPERIMENTS}")
    axes = (
        axis
        for axis in (*AXES, *parameters)
        if len(labels[axis]) > 1 or _is_list(axis, given[axis])
    )
    return Choices(labels, tuple(axes), tuple(values["kappa"]))


def _values(name: str, value: Any, functions: dict[str, Callable]) -> Any:
    """All that are given for one setting, in the spelling of results."""
    if name == "patterns":
        plain, own = names_in(value, functions)
        return [*map(built_in, plain), *own]
    if name not in DEFAULTS:
        return labels_of(name, value)
    if isinstance(DEFAULTS[name], str):
        parse: Any = {"network": parse_network, "alphabet": alphabet_named}.get(name)
        return [parse(text).name if parse else text for text in map(str, items_of(value))]
    if isinstance(DEFAULTS[name], int):
        found: list = whole_numbers(name, value, least=0)
    else:  # A margin has a rule of its own.
        found = [*map(float, (numbers if name == "kappa" else labels_of)(name, value))]
    return found if name in AXES else [single(name, found)]


def chosen_settings(settings: Mapping[str, Any], parameters: Collection[str]) -> dict[str, Any]:
    """The settings that are not None, for `require_among` to look for. No function is loaded."""
    _refuse_unknown(settings, [*AXES, *parameters])
    chosen: dict[str, Any] = {}
    for name, value in ((name, value) for name, value in settings.items() if value is not None):
        if name == "patterns":
            chosen[name] = name_of(value) if callable(value) else str(scalar(value))
        else:
            with checking_input():
                chosen[name] = single(name, _values(name, value, {}))
    return chosen


def _refuse_unknown(settings: Mapping[str, Any], known: Collection[str]) -> None:
    if unknown := settings.keys() - set(known):
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def require_among(key: str, value: Any, held: Iterable[Any], holder: str) -> Any:
    """The label among those `held` that a chosen setting stands for."""
    labels = sorted(set(held))
    # A store of format 2 may hold a user's Gaussian beside our gaussian.
    if key == "patterns" and value not in labels and value.lower() in ENSEMBLES:
        value = value.lower()
    if (label := margin_label(value, labels) if key == "kappa" else value) not in labels:
        raise InputError(f"{holder} no {key} = {label}: choose from {', '.join(map(str, labels))}")
    return label


def _is_list(axis: str, value: Any) -> bool:
    """In text, a comma makes a list even of one value, and so does a range of numbers."""
    marks = "," if isinstance(DEFAULTS.get(axis), str) else r"[,:\[]"
    return is_sequence(value) or (
        isinstance(text := scalar(value), str) and bool(re.search(marks, text))
    )


def fitting_cases(
    choices: Choices, sizes: Iterable[int], make: Callable[[Experiment, int], Made]
) -> tuple[tuple[Made, ...], tuple[str, ...]]:
    """What `make` gives for the cases that exist, and notes on those that it finds `Unfit`.

    Each N and each label must be in some case.
    """
    fitting, unfit = [], []
    used: set[tuple[str, Any]] = set()
    names = {PARAMETERS_KEY: " ".join(name for name in choices.labels if name not in DEFAULTS)}
    for *labels, N in product(*choices.labels.values(), sizes):
        settings: dict[str, Any] = dict(zip(choices.labels, labels, strict=True))
        try:
            fitting.append(make(experiment := Experiment.of(settings | names), N))
            used.update((experiment.identity | {"N": N}).items())
        except Unfit as reason:
            unfit.append((settings | {"N": N}, reason))
    for settings, error in unfit:
        if not used >= set(settings.items()):
            raise error
    return tuple(fitting), tuple(_notes(choices.axes, unfit))


def _notes(axes: tuple[str, ...], unfit: list[tuple[dict[str, Any], Unfit]]) -> list[str]:
    """One for each reason, with the settings that all its cases share."""
    by_reason: dict[str, list] = {}
    for settings, reason in unfit:
        by_reason.setdefault(str(reason).rpartition(": ")[0], []).append(settings)
    notes = []
    for cause, cases in by_reason.items():
        alike = (axis for axis in axes if len({case[axis] for case in cases}) == 1)
        shared = {axis: cases[0][axis] for axis in alike}
        notes.append(f"some cases of {in_words(shared) or 'the sweep'} are skipped, as {cause}")
    return notes
