"""What reports, fits and figures read from the root dataset of a store."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ...common.ensembles import ensemble_named
from ...common.experiment import AXES, DEFAULTS, TEACHER, parameters_in
from ...common.forms import own_variables
from ...common.functions import from_text
from ...common.networks import parse_network
from ...storage.sweep_store.schema import FUNCTIONS_KEY, axes_in, possible_axes
from ...theory import replica
from ..aggregation.labels import updated
from ..errors import InputError
from ..request.experiments import chosen_settings, require_among
from ..results import reading

# The theory holds only at the default of any other setting.
_KNOWN_TO_THEORY = {"network", "patterns", "kappa", "walker_factor", "seed"}


def settings_of(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    """The names of a result's settings and parameters."""
    return *DEFAULTS, *parameters_in(attrs)


def experiments_in(result: Any) -> list[xr.Dataset]:
    """Each experiment of a dataset or store, with the sizes that it has.

    Its attributes are set from its coordinates, which `sel` and `concat` keep true.
    """
    result = updated(result) if isinstance(result, xr.Dataset) else reading.open(result)
    labels = [name for name in settings_of(result.attrs) if name in result.coords]
    # A store's own attributes show which settings it had. Later ones are at their defaults.
    had = {*result.attrs, *axes_in(result.attrs)} if "format_version" in result.attrs else set(AXES)
    # A function of the user's may have the name of a later setting.
    needed = {*(had & set(AXES)), *parameters_in(result.attrs)} - set(result.data_vars)
    # Only a dataset from before the coordinates may fall back on its attributes.
    if labels and (lost := needed - set(labels)):
        raise InputError(
            f"this dataset has lost its coordinate {min(lost)}, so its experiment is unknown: "
            "select without drop=True"
        )
    is_whole = "alpha_N" in result and {"N", "alpha", "estimator"} <= set(result.dims)
    if not is_whole or not needed <= {*result.attrs, *labels}:
        raise InputError(
            "this dataset is not a whole result: pass what capsweep.run or capsweep.open returns, "
            "and select with lists, as in ds.sel(N=[21])"
        )
    varied = {dim: size for name in labels for dim, size in result[name].sizes.items()}
    if mixed := [name for name in labels if {"N", "alpha"} & set(result[name].dims)]:
        raise InputError(
            f"this dataset joins results that differ in {mixed[0]} along N or alpha: concat them "
            f"along {mixed[0]!r}"
        )
    found = []
    for index in np.ndindex(*varied.values()):
        one = result.isel(dict(zip(varied, index, strict=True)))
        one = one.assign_attrs(DEFAULTS | one.attrs | {name: one[name].item() for name in labels})
        # The root has NaN here exactly where an experiment does not have a size.
        if (exists := one.cpu_seconds.notnull().values).any():
            found.append(one.isel(N=exists))
    if not found:
        raise InputError("this selection has no size that was run: select another experiment")
    return found


def as_result(result: Any) -> xr.Dataset:
    """The one experiment of a dataset or store."""
    first, *others = experiments_in(result)
    if others:
        differing = [
            key
            for key in settings_of(first.attrs)
            if any(other.attrs[key] != first.attrs[key] for other in others)
        ]
        choice = ", ".join(f"{key}={first.attrs[key]!r}" for key in differing)
        raise InputError(f"this result has several experiments: choose one, as in ds.sel({choice})")
    return first


def as_results(results: Any) -> list[xr.Dataset]:
    """The experiments of one or several datasets or stores."""
    several = isinstance(results, Sequence) and not isinstance(results, str)
    if several and not results:
        raise InputError("no results were given: pass at least one dataset or store")
    return [one for result in (results if several else [results]) for one in experiments_in(result)]


def chosen(
    results: Sequence[xr.Dataset], settings: Mapping[str, Any], parameters: Mapping[str, Any]
) -> list[xr.Dataset]:
    """The results that have these values. None stands for any."""
    for name in parameters:
        if not all(name in parameters_in(result.attrs) for result in results):
            raise InputError(f"not all of the stores have a parameter {name}: leave it out")
    for key, value in chosen_settings({**settings, **parameters}, parameters).items():
        held = (result.attrs[key] for result in results)
        label = require_among(key, value, held, "the stores have")
        results = [result for result in results if result.attrs[key] == label]
    return list(results)


def own_variables_in(result: xr.Dataset) -> list[str]:
    """The names of what the user's measures gave."""
    forms = {name: each.forms for name, each in from_text(result.attrs.get(FUNCTIONS_KEY)).items()}
    return [variable.name for variables in own_variables(forms).values() for variable in variables]


def pattern_name(patterns: str) -> str:
    return ensemble_named(patterns).title


def has_theory(attrs: Mapping[str, Any]) -> bool:
    """The theory is for independent patterns with random labels, which a user's need not be."""
    others = (name for name in DEFAULTS if name in attrs and name not in _KNOWN_TO_THEORY)
    is_own = ensemble_named(attrs.get("patterns", "gaussian")).is_own
    return not is_own and all(attrs[name] == DEFAULTS[name] for name in others)


def has_capacity_theory(attrs: Mapping[str, Any]) -> bool:
    """That of the capacity and the entropy covers other alphabets too."""
    return has_theory({**attrs, "alphabet": DEFAULTS["alphabet"]})


def describe(attrs: Mapping[str, Any]) -> str:
    """An experiment in a few words. A default goes unsaid, except of the network and patterns.

    >>> describe({"network": "perceptron", "patterns": "binary", "kappa": 0.0})
    'perceptron, ±1 patterns'
    >>> describe({"kappa": 0.0})
    'κ = 0'
    """
    names = (name for name in possible_axes(attrs) if name in attrs)
    words = {name: _in_words(name, attrs[name]) for name in names}
    told = [
        name
        for name in words
        if name in ("network", "patterns") or attrs[name] != DEFAULTS.get(name)
    ]
    return ", ".join(words[name] for name in told or words)


def _in_words(name: str, value: Any) -> str:
    if name == "network":
        return value
    if name == "patterns":
        return f"{pattern_name(value)} patterns"
    if name == "alphabet":
        return f"weights {value}"
    if name == "labels":
        return "a teacher's labels" if value == TEACHER else f"{value} labels"
    return f"{'κ' if name == 'kappa' else name} = {value:{'g' if isinstance(value, float) else ''}}"


def predicted_capacity(attrs: Mapping[str, Any]) -> float:
    """The replica α_S that α_N should tend to; NaN where there is none."""
    return threshold_for(replica.capacity, attrs)


def capacity_origin(attrs: Mapping[str, Any]) -> str:
    """The symmetric perceptron's capacity is proved."""
    return (
        "exact" if parse_network(attrs["network"]).is_two_sided and has_theory(attrs) else "replica"
    )


def model_in(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of the replica functions."""
    return {key: attrs[key] for key in ("network", "kappa", "alphabet") if key in attrs}


def threshold_for(function: Callable[..., float], attrs: Mapping[str, Any]) -> float:
    try:
        return function(**model_in(attrs)) if has_capacity_theory(attrs) else math.nan
    except ValueError:
        return math.nan
