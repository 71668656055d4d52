"""What reports, fits and figures read from the root dataset of a store."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ...common.cases import AXES
from ...theory import replica
from ...workers.model.ensembles import ensemble_named
from ...workers.model.networks import parse_network
from ..aggregation.labels import SETTINGS
from ..aggregation.older_roots import updated
from ..errors import InputError
from ..request.experiments import chosen_settings, require_among
from ..results import reading


def experiments_in(result: Any) -> list[xr.Dataset]:
    """Each experiment of a dataset or store, with the sizes that it has.

    Its attributes are set from its coordinates, which `sel` and `concat` keep true.
    """
    if not isinstance(result, xr.Dataset):
        result = reading.open(result)
    whole = "alpha_N" in result and {"N", "alpha", "method"} <= set(result.dims)
    labels = [name for name in SETTINGS if name in result.coords]
    # Only a dataset from before the coordinates may fall back on its attributes.
    if labels and (lost := [name for name in AXES if name not in labels]):
        raise InputError(
            f"this dataset has lost its coordinate {lost[0]}, so its experiment is unknown: select "
            "without drop=True"
        )
    if not whole or not {*result.attrs, *result.coords} >= set(AXES):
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
        one = one.assign_attrs({name: one[name].item() for name in labels})
        # The root has NaN here exactly where an experiment does not have a size.
        if (exists := one.cpu_seconds.notnull().values).any():
            found.append(updated(one.isel(N=exists)))
    if not found:
        raise InputError("this selection has no size that was run: select another experiment")
    return found


def as_result(result: Any) -> xr.Dataset:
    """The one experiment of a dataset or store."""
    first, *others = experiments_in(result)
    if others:
        differing = [
            key for key in SETTINGS if any(it.attrs[key] != first.attrs[key] for it in others)
        ]
        choice = ", ".join(f"{key}={first.attrs[key]!r}" for key in differing)
        raise InputError(f"this result has several experiments: choose one, as in ds.sel({choice})")
    return first


def as_results(results: Any) -> list[xr.Dataset]:
    """The experiments of one or several datasets or stores."""
    several = isinstance(results, Sequence) and not isinstance(results, str)
    if several and not results:
        raise InputError("no results were given: pass at least one dataset or store")
    return [it for result in (results if several else [results]) for it in experiments_in(result)]


def chosen(results: Sequence[xr.Dataset], **settings: Any) -> list[xr.Dataset]:
    """Those with this network, patterns and kappa. None stands for any."""
    for key, value in chosen_settings(**settings).items():
        held = (result.attrs[key] for result in results)
        label = require_among(key, value, held, "the stores have")
        results = [result for result in results if result.attrs[key] == label]
    return list(results)


def pattern_name(patterns: str) -> str:
    return ensemble_named(patterns).title


def has_theory(attrs: Mapping[str, Any]) -> bool:
    """The theory is for independent patterns with random labels, which a user's need not be."""
    return not ensemble_named(attrs.get("patterns", "gaussian")).is_own


def describe(attrs: Mapping[str, Any]) -> str:
    """The experiment in a few words, such as `committee:3, ±1 patterns, κ = 0.1`."""
    words = [attrs["network"]] if "network" in attrs else []
    if "patterns" in attrs:
        words.append(f"{pattern_name(attrs['patterns'])} patterns")
    if attrs.get("kappa"):
        words.append(f"κ = {attrs['kappa']:g}")
    return ", ".join(words)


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


def finished_cells(size: xr.Dataset, measure: str) -> xr.Dataset:
    """The cells of one N that have samples of a measure, each distinct P once."""
    if f"{measure}_samples" not in size:
        return size.isel(alpha=[])
    samples = size[f"{measure}_samples"].values
    by_P = {P: index for index, P in enumerate(size.P.values) if samples[index] > 0}
    return size.isel(alpha=[by_P[P] for P in sorted(by_P)])
