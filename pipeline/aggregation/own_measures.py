"""The statistic of a user's measure: its mean, entry by entry, where it is not NaN."""

from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.variables import Values, Variable
from .means import ENOUGH_CARRIERS, Mean, Moments, mean_variables
from .statistic import CELL, Statistic, counter
from .sums import Record, by_cell


class OwnMean(Mean):
    def __init__(self, variable: Variable, experiment: Experiment, N: int, P: int) -> None:
        super().__init__(variable.name, experiment, N, P)
        shape = variable.sample_shape(N)
        self._entries = [Moments() for _ in np.ndindex(shape)]
        self._used, self._nonzero = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self._sizes, self._squares = np.zeros(shape), np.zeros(shape)
        # Infinite values, as of ln 0, are summed apart: they would turn a running mean into NaN.
        self._infinite = np.zeros(shape)

    def add(self, values: Values) -> None:
        x = values[self.name]
        self._used += (~np.isnan(x)).sum(axis=0)
        self._nonzero += (np.abs(x) > 0).sum(axis=0)
        with np.errstate(all="ignore"):
            self._sizes += np.nansum(np.abs(x), axis=0)
            self._squares += np.nansum(x**2, axis=0)
            self._infinite += np.where(np.isinf(x), x, 0).sum(axis=0)
            for moments, column in zip(self._entries, x.reshape(len(x), -1).T, strict=True):
                moments.add(column[np.isfinite(column)])

    def aggregates(self) -> Record:
        # Laxer than for counts, so that rare events and ordinary spreads keep their errors.
        with np.errstate(all="ignore"):
            carriers = self._sizes**2 / self._squares
        has_tail = carriers < np.minimum(ENOUGH_CARRIERS, self._nonzero / 4)
        return {
            "mean": self._of_entries("mean", self._infinite),
            "stderr": np.where(has_tail, np.nan, self._of_entries("stderr", np.nan)),
            "var": self._of_entries("variance", np.nan),
            "samples": self.samples,
            "used": self._used,
        }

    def _of_entries(self, moment: str, if_infinite: NDArray | float) -> NDArray:
        finite = np.reshape([getattr(entry, moment) for entry in self._entries], self._used.shape)
        return np.where(self._infinite == 0, finite, if_infinite)


def own_statistic(variable: Variable) -> Statistic:
    name, (*moments, samples) = variable.name, mean_variables(variable)
    # Not the groups' own axis: in a tree, a name has one length, and theirs goes with N.
    dims = (*CELL, f"{name}_index") if variable.axis else CELL
    used = counter(f"{name}_used", f"samples for which {name} is defined")._replace(dims=dims)
    moments = [moment._replace(dims=dims, padding=np.nan) for moment in moments]
    return Statistic((name,), by_cell(partial(OwnMean, variable)), (*moments, samples, used))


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
