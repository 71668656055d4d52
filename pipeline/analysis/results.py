"""What reports, fits and figures read from the root dataset of a store."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ...common.ensembles import ensemble_named
from ...common.experiment import AXES, DEFAULTS
from ...common.networks import parse_network
from ...storage.sweep_store.schema import axes_in
from ...theory import replica
from ..aggregation.labels import updated
from ..errors import InputError
from ..request.experiments import chosen_settings, require_among
from ..results import reading

# The theory holds only at the default of any other setting.
_KNOWN_TO_THEORY = {"network", "patterns", "kappa", "walker_factor", "seed"}


def experiments_in(result: Any) -> list[xr.Dataset]:
    """Each experiment of a dataset or store, with the sizes that it has.

    Its attributes are set from its coordinates, which `sel` and `concat` keep true.
    """
    result = updated(result) if isinstance(result, xr.Dataset) else reading.open(result)
    labels = [name for name in DEFAULTS if name in result.coords]
    # A store's own attributes show which settings it had. Later ones are at their defaults.
    had = {*result.attrs, *axes_in(result.attrs)} if "format_version" in result.attrs else set(AXES)
    needed = had & set(AXES)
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
            key for key in DEFAULTS if any(other.attrs[key] != first.attrs[key] for other in others)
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


def chosen(results: Sequence[xr.Dataset], **settings: Any) -> list[xr.Dataset]:
    """The results that have these settings. None stands for any."""
    for key, value in chosen_settings(**settings).items():
        held = (result.attrs[key] for result in results)
        label = require_among(key, value, held, "the stores have")
        results = [result for result in results if result.attrs[key] == label]
    return list(results)


def pattern_name(patterns: str) -> str:
    return ensemble_named(patterns).title


def has_theory(attrs: Mapping[str, Any]) -> bool:
    """The theory is for independent patterns with random labels, which a user's need not be."""
    others = (name for name in DEFAULTS if name in attrs and name not in _KNOWN_TO_THEORY)
    is_own = ensemble_named(attrs.get("patterns", "gaussian")).is_own
    return not is_own and all(attrs[name] == DEFAULTS[name] for name in others)


def describe(attrs: Mapping[str, Any]) -> str:
    """An experiment in a few words. A default goes unsaid, except of the network and patterns.

    >>> describe({"network": "perceptron", "patterns": "binary", "kappa": 0.0})
    'perceptron, ±1 patterns'
    >>> describe({"kappa": 0.0})
    'κ = 0'
    """
    words = {name: _in_words(name, attrs[name]) for name in AXES if name in attrs}
    told = [
        name for name in words if name in ("network", "patterns") or attrs[name] != DEFAULTS[name]
    ]
    return ", ".join(words[name] for name in told or words)


def _in_words(name: str, value: Any) -> str:
    if name == "network":
        return value
    if name == "patterns":
        return f"{pattern_name(value)} patterns"
    return f"{'κ' if name == 'kappa' else name} = {value:{'g' if isinstance(value, float) else ''}}"


def predicted_capacity(attrs: Mapping[str, Any]) -> float:
    """The replica α_S that α_N should tend to; NaN where there is none."""
    return threshold_for(replica.capacity, attrs)


def capacity_origin(attrs: Mapping[str, Any]) -> str:
    """The symmetric perceptron's capacity is proved."""
    return "exact" if parse_network(attrs["network"]).is_two_sided else "replica"


def threshold_for(function: Callable[..., float], attrs: Mapping[str, Any]) -> float:
    model = {key: attrs[key] for key in ("network", "kappa")}
    try:
        return function(**model) if has_theory(attrs) else math.nan
    except ValueError:
        return math.nan
