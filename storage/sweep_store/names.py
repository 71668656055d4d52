"""The names of the groups of samples: `N21`, or `N21_committee-3_gaussian_kappa0.5`.

A store of one experiment has the short names. If it gains others, that one keeps them.
"""

import re
from collections.abc import Mapping
from typing import Any

from ...common.cases import Case

SIZE_GROUP = re.compile(r"N([1-9]\d*)(?:_([a-z\d-]+_\w+_kappa-?\d+(?:\.\d+)?(?:e[-+]\d+)?))?")


def experiment_name(settings: Mapping[str, Any]) -> str:
    """Zarr advises against a colon in a name."""
    network = settings["network"].replace(":", "-")
    return f"{network}_{settings['patterns']}_kappa{float(settings['kappa'])!r}"


def group_name(case: Case, first: str | None) -> str:
    """`first` names the experiment that has the short names."""
    name = experiment_name(case.settings())
    return f"N{case.N}" if name == first else f"N{case.N}_{name}"


def case_named(path: str, first: str | None) -> Case | None:
    """None if this is no name of ours.

    >>> case_named("N9_full-committee-3_my_teacher_kappa-0.5", None)
    Case(network='full-committee:3', patterns='my_teacher', kappa=-0.5, N=9)
    """
    match = SIZE_GROUP.fullmatch(path)
    if not match or not (name := match[2] or first):
        return None
    network, _, rest = name.partition("_")
    patterns, _, kappa = rest.rpartition("_kappa")
    case = Case(re.sub(r"-(?=\d)", ":", network), patterns, float(kappa), int(match[1]))
    return case if group_name(case, first) == path else None
