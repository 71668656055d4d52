"""The mean overlap q and its distribution. Samples with at least two solutions count equally."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ....common.experiment import Experiment
from ....common.variables import Values
from ..means import Mean, Moments, mean_of
from ..statistic import CELL, RootVariable, coordinate, counter
from ..sums import Record

_DIMS = (*CELL, "overlap_bin")


class Overlap(Mean):
    def __init__(self, name: str, experiment: Experiment, N: int, P: int) -> None:
        super().__init__(name, experiment, N, P)
        self._distribution = Moments((N + 1,))

    def add(self, values: Values) -> None:
        paired = values["overlap"][values["overlap"].any(axis=1)]
        self.moments.add(paired @ np.linspace(1, -1, self.N + 1))
        self._distribution.add(paired)

    def aggregates(self) -> Record:
        return super().aggregates() | {
            "used": self.moments.count,
            "distribution": self._distribution.mean,
            "distribution_stderr": self._distribution.stderr,
        }


def _overlaps(root: xr.Dataset) -> NDArray:
    q = 1 - 2 * root.overlap_bin.values / root.N.values[:, None]
    return np.where(q >= -1, q, np.nan)


STATISTIC = mean_of(
    "overlap",
    Overlap,
    counter("overlap_used", "samples with at least two solutions, which enter the overlap"),
    RootVariable("overlap_distribution", "mean fraction of solution pairs at this distance", _DIMS),
    RootVariable("overlap_distribution_stderr", "standard error of that mean fraction", _DIMS),
)._replace(
    coordinates=(
        coordinate("overlap_bin", "Hamming distance d; q = 1 - 2d/N"),
        RootVariable("q", "overlap q", ("N", "overlap_bin"), labels=_overlaps),
    )
)
