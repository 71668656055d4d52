"""The names of the groups of samples: `N21`, or `N21_committee-3_gaussian_kappa0.5`.

A store of one experiment has the short names. If it gains others, that one keeps them. Any setting
after κ is added by name, unless it has its default, and so is each parameter, as in `__bias-0.2`.
"""

import re
from collections.abc import Mapping
from typing import Any

from ...common.cases import Case
from ...common.experiment import AXES, DEFAULTS, OPTIONAL, Experiment, is_unsaid

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_PARAMETER = rf"__([A-Za-z]\w*)-({_NUMBER})"
_EXPERIMENT = re.compile(
    rf"(?P<network>[a-z\d-]+)_(?P<patterns>\w+)_kappa(?P<kappa>{_NUMBER})"
    + "".join(f"(?:_{axis}(?P<{axis}>[^_/]+))?" for axis in OPTIONAL)
    + f"(?P<parameters>(?:{_PARAMETER})*)"
)
SIZE_GROUP = re.compile(rf"N([1-9]\d*)(?:_({_EXPERIMENT.pattern}))?")


def experiment_name(settings: Mapping[str, Any]) -> str:
    """Of `Experiment.axes`. Zarr advises against a colon in a name, and forbids a slash."""
    network = settings["network"].replace(":", "-")
    later = (axis for axis in OPTIONAL if not is_unsaid(axis, settings[axis]))
    return (
        f"{network}_{settings['patterns']}_kappa{float(settings['kappa'])!r}"
        + "".join(f"_{axis}{settings[axis]}".replace("/", ".") for axis in later)
        + "".join(f"__{name}-{settings[name]}" for name in settings if name not in AXES)
    )


def group_name(case: Case, first: str | None) -> str:
    """`first` names the experiment that has the short names."""
    name = experiment_name(case.settings())
    return f"N{case.N}" if name == first else f"N{case.N}_{name}"


def case_named(path: str, first: str | None, seed: int) -> Case | None:
    """The case of a group, or None if capsweep gives no group this name.

    >>> case_named("N9_full-committee-3_my_teacher_kappa-0.5", None, 0).label(["patterns", "kappa"])
    'N = 9 (my_teacher patterns, kappa -0.5)'
    """
    group = SIZE_GROUP.fullmatch(path)
    if not group or not (match := _EXPERIMENT.fullmatch(group[2] or first or "")):
        return None
    texts = {axis: text for axis, text in match.groupdict().items() if text}
    texts |= re.findall(_PARAMETER, texts.pop("parameters", ""))
    texts["alphabet"] = texts.get("alphabet", DEFAULTS["alphabet"]).replace(".", "/")
    texts["network"] = re.sub(r"-(?=\d)", ":", texts["network"])
    try:
        case = Case(Experiment.parse(texts, seed), int(group[1]))
    except ValueError:
        return None
    return case if group_name(case, first) == path else None
