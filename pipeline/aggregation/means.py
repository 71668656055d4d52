"""The mean of a number over the samples, with its variance, its standard error and its count."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ...common.experiment import Experiment
from ...common.variables import Values, Variable
from ...workers.measures import MEASURES
from .statistic import RootVariable, Statistic, counter
from .sums import Cell, Record, by_cell

# A sum that this many samples carry has a standard error that covers its mean as it should.
ENOUGH_CARRIERS = 100


class Moments:
    """Mean and variance along the first axis. What too few values leave open is NaN."""

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        self.count = 0
        self._mean = np.zeros(shape)
        self._squares = np.zeros(shape)

    def add(self, values: NDArray) -> None:
        if len(values) == 0:
            return
        values = values.astype(np.float64)
        mean, total = values.mean(axis=0), self.count + len(values)
        shift = mean - self._mean
        self._squares += ((values - mean) ** 2).sum(axis=0)
        self._squares += shift**2 * (self.count * len(values) / total)
        self._mean += shift * (len(values) / total)
        self.count = total

    @property
    def mean(self) -> NDArray:
        return self._mean * (1 if self.count else np.nan)

    @property
    def variance(self) -> NDArray:
        return self._squares / (self.count - 1 if self.count > 1 else np.nan)

    @property
    def stderr(self) -> NDArray:
        return np.sqrt(self.variance / max(self.count, 1))


class Mean(Cell):
    """Of the per-sample variable `name`. A subclass may select samples, or add sums of its own."""

    def __init__(self, name: str, experiment: Experiment, N: int, P: int | None) -> None:
        super().__init__(experiment, N, P)
        self.name, self.moments = name, Moments()

    def add(self, values: Values) -> None:
        self.moments.add(values[self.name])

    def aggregates(self) -> Record:
        """The root variables, named without the prefix `<name>_`."""
        return {
            "mean": self.moments.mean,
            "stderr": self.moments.stderr,
            "var": self.moments.variance,
            "samples": self.samples,
        }

    def root_values(self) -> Record:
        return {f"{self.name}_{suffix}": value for suffix, value in self.aggregates().items()}


def mean_variables(variable: Variable) -> tuple[RootVariable, ...]:
    name, quantity = variable.name, variable.long_name.partition(":")[0]
    return (
        RootVariable(f"{name}_mean", f"mean {quantity}"),
        RootVariable(f"{name}_stderr", f"standard error of the mean {quantity}"),
        RootVariable(f"{name}_var", f"variance between samples of the {quantity}"),
        counter(f"{name}_samples", f"samples finished for the {quantity}"),
    )


def mean_of(measure: str, cell: Callable[..., Mean] = Mean, *more: RootVariable) -> Statistic:
    """The statistic of a measure's first variable. `more` is what the cell adds."""
    variable = MEASURES[measure].variables[0]
    sums = by_cell(partial(cell, variable.name))
    return Statistic((measure,), sums, (*mean_variables(variable), *more))


class MeanCount(Mean):
    """A count that spreads over orders of magnitude, so that rare samples can carry its mean."""

    def aggregates(self) -> Record:
        stderr = count_stderr(self.moments.mean, self.moments.stderr, self.samples)
        return super().aggregates() | {"stderr": stderr}

    @staticmethod
    def corrections(name: str, root: xr.Dataset) -> dict[str, xr.DataArray]:
        names = [f"{name}_{part}" for part in ("mean", "stderr", "samples")]
        if not set(names) <= set(root):
            return {}
        mean, stderr, samples = (root[variable] for variable in names)
        return {names[1]: stderr.copy(data=count_stderr(mean.values, stderr.values, samples))}


def count_stderr(mean: NDArray, stderr: NDArray, samples: ArrayLike) -> NDArray:
    """The standard error of a mean count Z, or NaN where it would be too small.

    That is so where all samples agree, and where the (ΣZ)²/ΣZ² samples that carry the sum are few
    and a minority: the rare samples that would raise the mean have then not been seen.
    """
    Q = np.asarray(samples)
    with np.errstate(divide="ignore", invalid="ignore"):
        carriers = Q / (1 + (Q - 1) * (stderr / mean) ** 2)
    return np.where((stderr > 0) & (carriers >= np.minimum(ENOUGH_CARRIERS, Q / 2)), stderr, np.nan)
