"""Whether a user's functions get the arguments that they ask for, and use those that are given."""

from collections.abc import Collection, Sequence
from typing import Any

from ...common.experiment import DEFAULTS, OPTIONAL, Experiment
from ...workers.own import Function, Functions
from ...workers.own.signatures import ALWAYS_GIVEN, OF_THE_CELL


def check_parameters_are_taken(functions: Functions, parameters: Sequence[str]) -> None:
    for name in parameters:
        if not any(function.signature.takes(name) for function in functions):
            raise ValueError(
                f"no function of yours in this run has a parameter {name}: check its spelling, or "
                "leave it out"
            )


def check_arguments(function: Function, experiments: Sequence[Experiment]) -> None:
    """Refuse a function that lacks an argument, or would use one value under another's label."""
    signature, is_ensemble = function.signature, function.name == experiments[0].patterns
    # An ensemble takes its first two by position, whatever their names.
    keys = [*signature.named][(2 - signature.leading) * is_ensemble :]
    given = [*dict(experiments[0].parameters), *[*OF_THE_CELL, *DEFAULTS, "xi"] * (not is_ensemble)]
    for key in keys:
        if not signature.needs(key):
            values = {each.values[key] for each in experiments if key in each.values}
            _check_default(function, key, values, is_ensemble=is_ensemble)
        elif key not in given:
            way_out = f"give one with --set {key}=... (in Python, parameters={{{key!r}: ...}})"
            if key in (*DEFAULTS, *OF_THE_CELL):
                way_out = "an ensemble is not given capsweep's, so rename that parameter"
            raise ValueError(f"the function {function.name} needs a value for {key}: {way_out}")
        elif key == "teacher" and not all(each.has_teacher for each in experiments):
            raise ValueError(
                f"the function {function.name} asks for the teacher, and random labels have none: "
                "use labels = teacher, or give it the default None"
            )


def _check_default(
    function: Function, key: str, values: Collection[Any], *, is_ensemble: bool
) -> None:
    own, way_out = (
        function.signature.named[key],
        "leave it unbound, and it is given the experiment's",
    )
    if is_ensemble and key in ALWAYS_GIVEN:
        way_out = "patterns are the same for all networks and margins, so make them agree"
    elif key in OPTIONAL and not is_ensemble and len(values) > 1 and DEFAULTS[key] in values:
        # It would be given the other values, and keep its own in place of this one.
        values, way_out = [DEFAULTS[key]], "give it no default"
    elif key not in function.signature.bound or (key in DEFAULTS and key not in ALWAYS_GIVEN):
        return
    for value in (value for value in values if own != value):
        raise ValueError(
            f"the function {function.name} has {key} = {own!r}, and the experiment {value!r}: "
            f"{way_out}, or rename that parameter"
        )
