"""The means of a measure's variables, entry by entry, over the samples for which they are defined.

Every measure of a user's gets these.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.variables import Axis, Values, Variable
from .means import ENOUGH_CARRIERS, mean_variables
from .statistic import CELL, RootVariable, Statistic, coordinate, counter
from .sums import Cell, Record, by_cell


class _Entries:
    """The running sums of one variable. A number is a vector of one entry."""

    def __init__(self, length: int) -> None:
        self._used, self._nonzero, self._finite = np.zeros((3, length), np.int64)
        self._mean, self._deviations, self._sizes, self._squares = np.zeros((4, length))
        # Infinite values, as of ln 0, are summed apart: they would turn a running mean into NaN.
        self._infinite = np.zeros(length)

    @np.errstate(all="ignore")
    def add(self, x: NDArray) -> None:
        self._used += (~np.isnan(x)).sum(axis=0)
        self._nonzero += (np.abs(x) > 0).sum(axis=0)
        self._infinite += x.sum(axis=0, where=np.isinf(x))
        is_finite = np.isfinite(x)
        count, x = is_finite.sum(axis=0), np.where(is_finite, x, 0)
        self._sizes += np.abs(x).sum(axis=0)
        self._squares += (x**2).sum(axis=0)
        mean, share = (
            x.sum(axis=0) / np.maximum(count, 1),
            count / np.maximum(self._finite + count, 1),
        )
        shift = np.where(count, mean - self._mean, 0)
        self._deviations += ((x - mean) ** 2 * is_finite).sum(
            axis=0
        ) + shift**2 * self._finite * share
        self._mean += shift * share
        self._finite += count

    @np.errstate(all="ignore")
    def aggregates(self) -> Record:
        is_finite, count = self._infinite == 0, self._finite
        variance = np.where(is_finite & (count > 1), self._deviations / (count - 1), np.nan)
        # Laxer than for counts, so that rare events and ordinary spreads keep their errors.
        has_tail = self._sizes**2 / self._squares < np.minimum(ENOUGH_CARRIERS, self._nonzero / 4)
        return {
            "mean": np.where(is_finite, np.where(count, self._mean, np.nan), self._infinite),
            "stderr": np.where(has_tail, np.nan, np.sqrt(variance / count)),
            "var": variance,
            "used": self._used,
        }


class _DefinedMeans(Cell):
    def __init__(
        self, variables: Sequence[Variable], experiment: Experiment, N: int, P: int
    ) -> None:
        super().__init__(experiment, N, P)
        self._variables = variables
        self._sums = [_Entries(*variable.sample_shape(N) or [1]) for variable in variables]

    def add(self, values: Values) -> None:
        for variable, sums in zip(self._variables, self._sums, strict=True):
            sums.add(values[variable.name].reshape(len(values[variable.name]), -1))

    def root_values(self) -> Record:
        record: Record = {}
        for variable, sums in zip(self._variables, self._sums, strict=True):
            record[f"{variable.name}_samples"] = self.samples
            for part, values in sums.aggregates().items():
                record[f"{variable.name}_{part}"] = _placed(values, variable.axis, self.N)
        return record


def _placed(values: NDArray, axis: Axis | None, N: int) -> NDArray:
    """Under the root's labels, which are those of all sizes."""
    if not axis or not axis.labels:
        return values if axis else values[0]
    places = {label: place for place, label in enumerate(axis.root_labels)}
    placed = np.full(len(places), np.nan if values.dtype.kind == "f" else 0, values.dtype)
    placed[[places[label] for label in axis.labels(N)]] = values
    return placed


def _root_variables(variable: Variable) -> list[RootVariable]:
    name, (*moments, samples) = variable.name, mean_variables(variable)
    dims = (*CELL, variable.axis.in_root) if variable.axis else CELL
    used = counter(f"{name}_used", f"samples for which {name} is defined")._replace(dims=dims)
    return [*(moment._replace(dims=dims, padding=np.nan) for moment in moments), samples, used]


def _coordinate(axis: Axis) -> RootVariable:
    if not axis.labels:
        return coordinate(axis.in_root, axis.long_name)
    kinds = set(map(type, axis.root_labels))
    dtype = "object" if str in kinds else "float64" if float in kinds else "int64"
    labelled = coordinate(axis.in_root, axis.long_name, lambda root: axis.root_labels)
    return labelled._replace(dtype=dtype)


def defined_means(measure: str, variables: Sequence[Variable]) -> Statistic:
    return Statistic(
        (measure,),
        by_cell(partial(_DefinedMeans, variables)),
        tuple(each for variable in variables for each in _root_variables(variable)),
        tuple(_coordinate(variable.axis) for variable in variables if variable.axis),
    )


def own_corrections(root: xr.Dataset) -> dict[str, xr.DataArray]:
    """Version 0.1.0 counted whole vectors. The count of an entry follows from its error."""
    vectors = (str(dim).removesuffix("_index") for dim in root.dims if str(dim).endswith("_index"))
    return {
        f"{name}_used": (root[f"{name}_var"] / root[f"{name}_stderr"] ** 2)
        .round()
        .where(root[f"{name}_mean"].notnull(), 0)
        for name in vectors
        if all(f"{name}_{part}" in root for part in ("mean", "stderr", "var", "used"))
    }
