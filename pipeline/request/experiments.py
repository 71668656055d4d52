"""The experiments of a request: every combination of its networks, patterns and margins."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple, TypeVar

from ...common.cases import AXES, in_words
from ...common.margins import margin_label
from ...common.scalars import scalar
from ...workers.model.ensembles import ENSEMBLES, built_in
from ...workers.model.experiment import Experiment
from ...workers.model.networks import Unfit, parse_network
from ...workers.own.calls import name_of
from ..errors import InputError, checking_input
from .functions import names_in
from .values import is_sequence, items_of, numbers, single

MAX_EXPERIMENTS = 500
Made = TypeVar("Made")


class Choices(NamedTuple):
    # By axis, without repeats.
    labels: dict[str, list]
    # Those that were given as sequences.
    axes: tuple[str, ...]
    # To the last bit, which can tell apart two margins of a store of format 1 or 2.
    given_margins: tuple[float, ...]


def parse_choices(
    network: Any, patterns: Any, kappa: Any, functions: dict[str, Callable]
) -> Choices:
    plain, own = names_in(patterns, functions)
    margins = tuple(map(float, numbers("kappa", kappa)))
    labels: dict[str, list] = {
        "network": [parse_network(str(name)).name for name in items_of(network)],
        "patterns": [*map(built_in, plain), *own],
        "kappa": list(map(margin_label, margins)),
    }
    labels = {axis: list(dict.fromkeys(values)) for axis, values in labels.items()}
    if (count := math.prod(map(len, labels.values()))) > MAX_EXPERIMENTS:
        raise InputError(f"that is {count:,} experiments: ask for at most {MAX_EXPERIMENTS}")
    given = zip(AXES, (network, patterns, kappa), strict=True)
    axes = (axis for axis, value in given if len(labels[axis]) > 1 or _is_list(axis, value))
    return Choices(labels, tuple(axes), margins)


def chosen_settings(network: Any, patterns: Any, kappa: Any) -> dict[str, Any]:
    """The settings that are not None, for `require_among` to look for. No function is loaded."""
    chosen: dict[str, Any] = {}
    if network is not None:
        with checking_input():
            chosen["network"] = parse_network(str(scalar(network))).name
    if patterns is not None:
        chosen["patterns"] = name_of(patterns) if callable(patterns) else str(scalar(patterns))
    if kappa is not None:
        chosen["kappa"] = float(single("kappa", numbers("kappa", kappa)))
    return chosen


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
    """In text, a comma makes a list even of one value, and so does a range of margins."""
    marks = r"[,:\[]" if axis == "kappa" else ","
    return is_sequence(value) or (
        isinstance(text := scalar(value), str) and bool(re.search(marks, text))
    )


def fitting_cases(
    choices: Choices, seed: int, sizes: Iterable[int], make: Callable[[Experiment, int], Made]
) -> tuple[tuple[Made, ...], tuple[str, ...]]:
    """What `make` gives for the cases that exist, and notes on those that it finds `Unfit`.

    Each N and each label must be in some case.
    """
    fitting, unfit = [], []
    used: set[tuple[str, Any]] = set()
    for *labels, N in product(*choices.labels.values(), sizes):
        settings: dict[str, Any] = dict(zip(AXES, labels, strict=True))
        try:
            fitting.append(make(experiment := Experiment(**settings, seed=seed), N))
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
