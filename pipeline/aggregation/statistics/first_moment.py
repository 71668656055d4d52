"""The upper bound on α_N from independent populations, where they can be trusted.

A population that is too small comes out low, with an error that looks fine. It shows in that few
of its first walkers have descendants at the end, or in that few populations carry the mean.
"""

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from ....common.experiment import Experiment
from ....common.variables import Row
from ....workers.model.annealed import bits_per_pattern
from ..means import Moments, count_stderr
from ..statistic import NO_ESTIMATE, Basis, Estimator, RootVariable, Statistic
from ..sums import Record, Rows, Sums, blocks

_ROW = Row("first_moment")
_LEAST_POPULATIONS = 16
_LEAST_FAMILIES = 10
_TAU, _Z, _FAMILIES, _PATTERNS = range(4)


class BoundSums(Sums):
    def __init__(self, experiment: Experiment, N: int) -> None:
        super().__init__(experiment, N)
        self._moments = Moments((4,))

    def catch_up(self, rows: Rows) -> None:
        chance_lost = 1 - 2 ** -bits_per_pattern(self.experiment, self.N)
        for start, stop in blocks(self._moments.count, rows.lengths[_ROW]):
            tau, Z, families = rows.read(_ROW, start, stop).values()
            self._moments.add(np.stack([tau, Z, families, tau - 0.5 + Z / chance_lost], axis=1))

    def capacities(self) -> dict[str, tuple[float, float]]:
        mean, stderr = self._moments.mean, self._moments.stderr
        if _doubt(self._moments.count, mean[_Z], stderr[_Z], mean[_FAMILIES]):
            return {"upper": NO_ESTIMATE}
        # Few populations know their own scatter poorly. So widened, two errors still cover 95%.
        student = stdtrit(self._moments.count - 1, ndtr(2)) / 2
        return {"upper": (mean[_PATTERNS] / self.N, student * stderr[_PATTERNS] / self.N)}

    def root_values(self, P: NDArray) -> Record:
        mean, stderr = self._moments.mean, self._moments.stderr
        values = (
            *self.capacities()["upper"],
            *(moment[term] for term in (_TAU, _Z) for moment in (mean, stderr)),
            mean[_FAMILIES],
            self._moments.count,
        )
        return {variable.name: value for variable, value in zip(_VARIABLES, values, strict=True)}


def _doubt(populations: int, Z: float, stderr: float, families: float) -> str | None:
    """Why there is no bound, and the way out."""
    if families < _LEAST_FAMILIES:
        return (
            f"its populations are too small, with {families:.1f} families at the end where "
            f"{_LEAST_FAMILIES} are needed: use a larger walker_factor, and another store"
        )
    if populations < _LEAST_POPULATIONS:
        return f"it needs {_LEAST_POPULATIONS} populations, and has {populations}: raise Q"
    if np.isnan(count_stderr(np.asarray(Z), np.asarray(stderr), populations)):
        return "a few of its populations carry the mean: raise Q or walker_factor"
    return None


def _basis(size: xr.Dataset) -> Basis:
    populations = int(size.first_moment_samples)
    terms = (float(size[f"first_moment_{name}"]) for name in ("Z_mean", "Z_stderr", "families"))
    doubt = _doubt(populations, *terms)
    return Basis(populations, doubt and f"first_moment gives no bound, as {doubt}")


def _warning(root: xr.Dataset) -> str | None:
    if "alpha_N_upper" not in root or "part" in root.attrs:
        return None
    is_withheld = root.alpha_N_upper.isnull() & (root.first_moment_samples > 0)
    for place in np.argwhere(is_withheld.values)[:1]:
        size = root.isel(dict(zip(is_withheld.dims, place, strict=True)))
        return f"at N = {int(size.N)}, {_basis(size).note}"
    return None


_VARIABLES = (
    RootVariable(
        "alpha_N_upper", "upper bound on the capacity at size N", ("N",), is_estimate=True
    ),
    RootVariable("alpha_N_upper_stderr", "standard error of that bound", ("N",), is_estimate=True),
    RootVariable("first_moment_tau_mean", "mean stopping time", ("N",)),
    RootVariable("first_moment_tau_stderr", "standard error of the mean stopping time", ("N",)),
    RootVariable("first_moment_Z_mean", "mean solutions at the stop", ("N",)),
    RootVariable("first_moment_Z_stderr", "standard error of the mean solutions there", ("N",)),
    RootVariable("first_moment_families", "mean effective families of a population", ("N",)),
    RootVariable("first_moment_samples", "populations finished", ("N",), "int64"),
)

_BOUND = Estimator("upper", "upper bound", _basis, narrowing=1, first_check=_LEAST_POPULATIONS)
STATISTIC = Statistic((_ROW.measure,), BoundSums, _VARIABLES, bounds=(_BOUND,), warning=_warning)
