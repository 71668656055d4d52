"""What reports, fits and figures read from the root dataset of a store."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from ...theory import replica
from ...workers.model.ensembles import ENSEMBLES
from ..errors import InputError
from ..results import reading

PATTERN_NAMES = {name: ensemble.title for name, ensemble in ENSEMBLES.items()}


def as_result(result: Any) -> xr.Dataset:
    """A root dataset as it is, or that of a store."""
    if not isinstance(result, xr.Dataset):
        result = reading.open(result)
    whole = "alpha_N" in result and {"N", "alpha", "method"} <= set(result.dims)
    if not whole or "network" not in result.attrs:
        raise InputError(
            "this dataset is not a whole result: pass what capsweep.run or capsweep.open returns, "
            "and select with lists, as in ds.sel(N=[21])"
        )
    return result


def as_results(results: Any) -> list[xr.Dataset]:
    """The root datasets of one or several datasets or stores."""
    several = isinstance(results, Sequence) and not isinstance(results, str)
    if several and not results:
        raise InputError("no results were given: pass at least one dataset or store")
    return [as_result(result) for result in (results if several else [results])]


def describe(attrs: Mapping[str, Any]) -> str:
    """The experiment in a few words, such as `committee:3, ±1 patterns, κ = 0.1`."""
    words = [attrs["network"]]
    if "patterns" in attrs:
        words.append(f"{PATTERN_NAMES[attrs['patterns']]} patterns")
    if attrs["kappa"]:
        words.append(f"κ = {attrs['kappa']:g}")
    return ", ".join(words)


def predicted_capacity(attrs: Mapping[str, Any], method: str) -> float:
    """The replica α_S that this method's α_N should tend to; NaN beyond the solver's range."""
    kappa = 0.0 if method == "k_opt" else attrs["kappa"]  # K_opt ignores the margin
    try:
        return float(replica.capacity(network=attrs["network"], kappa=kappa))
    except ValueError:
        return math.nan


def finished_cells(size: xr.Dataset, measure: str) -> xr.Dataset:
    """The cells of one N that have samples of a measure, each distinct P once."""
    if f"{measure}_samples" not in size:
        return size.isel(alpha=[])
    samples = size[f"{measure}_samples"].values
    by_P = {P: index for index, P in enumerate(size.P.values) if samples[index] > 0}
    return size.isel(alpha=[by_P[P] for P in sorted(by_P)])
