"""The record that defines a statistic: what it reads of the samples, and what it gives the root."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import xarray as xr
from numpy.typing import ArrayLike

from ...common.experiment import Experiment
from .sums import Sums

CELL = ("N", "alpha")
NO_ESTIMATE = (math.nan, math.nan)


class RootVariable(NamedTuple):
    """Stores tell our arrays from a user's by name and long name, so neither may change."""

    name: str
    long_name: str
    dims: tuple[str, ...] = CELL
    dtype: str = "float64"
    # What fills up a last axis that is shorter for some sizes.
    padding: float = 0
    # Whether it belongs to an estimate of α_N, and so is NaN in a part of a sweep.
    is_estimate: bool = False
    # Of a coordinate: its labels, given the root. By default they count from 0.
    labels: Callable[[xr.Dataset], ArrayLike] | None = None


def counter(name: str, long_name: str) -> RootVariable:
    return RootVariable(name, long_name, dtype="int64")


def coordinate(
    name: str, long_name: str, labels: Callable[[xr.Dataset], ArrayLike] | None = None
) -> RootVariable:
    """The labels of a dimension of the same name."""
    return RootVariable(name, long_name, (name,), "float64" if labels else "int64", labels=labels)


class Basis(NamedTuple):
    """What an estimate of α_N rests on."""

    samples: int
    # What to say if the estimate is NaN.
    note: str | None = None
    # The range of P/N, if the estimate comes from a fit.
    window: tuple[float, float] | None = None


class Estimator(NamedTuple):
    """A way to estimate α_N. Its name is a label of the root's dimension `estimator`."""

    name: str
    # What a figure calls it.
    words: str
    # Given the root of one experiment at one N.
    basis: Callable[[xr.Dataset], Basis]
    # Why it cannot estimate an experiment's capacity, if that is known before any sample.
    objection: Callable[[Experiment], str | None] = lambda experiment: None
    # At a given Q, its error falls like 1/N to this power.
    narrowing: float = 0.5
    # Fewer samples say too little about their own error.
    first_check: int = 100


class Statistic(NamedTuple):
    # The measures whose rows it reads. The root has it once all of them are asked for.
    reads: tuple[str, ...]
    # Makes its running sums for one N of an experiment.
    sums: Callable[[Experiment, int], Sums]
    variables: tuple[RootVariable, ...]
    coordinates: tuple[RootVariable, ...] = ()
    # A run improves these by measuring the first of `reads`.
    estimators: tuple[Estimator, ...] = ()
    # And likewise these, which bound α_N in the root variables alpha_N_<name> and ..._stderr.
    bounds: tuple[Estimator, ...] = ()
    is_always_in_root: bool = False
    # Given the root at the end of a run: what its user must know, if anything.
    warning: Callable[[xr.Dataset], str | None] = lambda root: None
    # Given any root of version 0.1.0: the variables that this version would derive otherwise.
    corrections: Callable[[xr.Dataset], Mapping[str, xr.DataArray]] = lambda root: {}


def finished_cells(size: xr.Dataset, name: str) -> xr.Dataset:
    """The cells of one N in which `<name>_samples` is above 0, each distinct P once."""
    if f"{name}_samples" not in size:
        return size.isel(alpha=[])
    samples = size[f"{name}_samples"].values
    by_P = {P: index for index, P in enumerate(size.P.values) if samples[index] > 0}
    return size.isel(alpha=[by_P[P] for P in sorted(by_P)])
