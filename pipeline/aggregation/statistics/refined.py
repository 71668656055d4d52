"""The estimates of `refined`, from few exact samples and many cheap ones.

With Y the mean p_max of a sample's continuations and C its control, E p_max = E[Y − C] + E[C].
The exact samples give the first term, and all samples the second. The error counts both, and the
samples that they share.
"""

from collections import Counter, defaultdict

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import expit

from ....common.experiment import MAX_PATTERNS, Experiment
from ....common.variables import Row
from ....workers.model.annealed import bits_per_pattern
from ..covariance import JointMeans
from ..statistic import Basis, Estimator, RootVariable, Statistic, counter
from ..sums import Record, Rows, Sums

_CONTINUED, _CONTROL = Row("refined"), Row("refined_control")
# The numbers of C and of Y − C among the joint means.
_CHEAP, _EXACT = range(2)
# Given C, p_max is spread about like a logistic variable of this scale, over a pattern's bits.
_LUCK = 1.25


class RefinedSums(Sums):
    def __init__(self, experiment: Experiment, N: int) -> None:
        super().__init__(experiment, N)
        self._means = JointMeans()
        # By C, rounded: the number of samples, and over the exact ones the sums of 1, F and F² at
        # each P. F is the share of a sample's continuations that store P patterns.
        self._cheap: Counter[float] = Counter()
        self._exact: dict[float, NDArray] = defaultdict(lambda: np.zeros((3, MAX_PATTERNS + 1)))

    def catch_up(self, rows: Rows) -> None:
        """A sample counts once its control is there too."""
        cheap = rows.lengths[_CONTROL]
        lengths = {_CHEAP: cheap, _EXACT: min(cheap, rows.lengths[_CONTINUED])}
        for needed, start, stop in self._means.missing(lengths):
            control = rows.read(_CONTROL, start, stop)["refined_control"].astype(np.float64)
            values = {_CHEAP: control}
            if self._means.samples(_CHEAP) == start:
                bins, counts = np.unique(control.round(), return_counts=True)
                self._cheap.update(dict(zip(bins, counts, strict=True)))
            if _EXACT in needed:
                p_max = rows.read(_CONTINUED, start, stop)["refined_p_max"]
                values[_EXACT] = p_max.mean(axis=1) - control
                if self._means.samples(_EXACT) == start:
                    self._add_shares(p_max, control.round())
            self._means.add(needed, start, [values[row] for row in needed])

    def _add_shares(self, p_max: NDArray, bins: NDArray) -> None:
        # If just the k longest continuations store P patterns, F = k/R, and F² adds up likewise.
        share = np.arange(p_max.shape[1] + 1) / p_max.shape[1]
        for value in np.unique(bins):
            falling = np.sort(np.minimum(p_max[bins == value], MAX_PATTERNS))[:, ::-1]
            self._exact[value][0] += len(falling)
            for power in 1, 2:
                steps = np.tile(np.diff(share**power), len(falling))
                ending = np.bincount(falling.ravel(), steps, MAX_PATTERNS + 1)
                self._exact[value][power] += np.cumsum(ending[::-1])[::-1]

    def capacities(self) -> dict[str, tuple[float, float]]:
        p_max, stderr = self._means.combination({_EXACT: 1, _CHEAP: 1})
        return {"refined": ((p_max + 0.5) / self.N, stderr / self.N)}

    def root_values(self, P: NDArray) -> Record:
        exact, cheap = self._means.samples(_EXACT), self._means.samples(_CHEAP)
        f, stderr = self._fraction(P, exact, cheap) if exact else np.full((2, len(P)), np.nan)
        return {
            "refined_f": f,
            "refined_f_stderr": stderr,
            "refined_samples": np.full(len(P), exact),
            "refined_cheap_samples": np.full(len(P), cheap),
        }

    def _fraction(self, P: NDArray, exact: int, cheap: int) -> tuple[NDArray, NDArray]:
        """f at these P and its standard error, as E[F − G] + E[G] with G a fixed curve in C − P."""
        sharpness = min(bits_per_pattern(self.experiment, self.N), 10) / _LUCK
        G, all_G = (
            expit(np.subtract.outer(list(bins), P) * sharpness)
            for bins in (self._exact, self._cheap)
        )
        weight, F, F2 = np.moveaxis(np.array(list(self._exact.values()))[..., P], 1, 0) / exact
        all_weight = np.array(list(self._cheap.values())) / cheap

        residual, control = (F - weight * G).sum(axis=0), all_weight @ all_G
        of_residual = (F2 - 2 * F * G + weight * G**2).sum(axis=0) - residual**2
        of_control = all_weight @ all_G**2 - control**2
        between = ((F - weight * G) * (G - (weight * G).sum(axis=0))).sum(axis=0)
        variance = of_residual / (exact - 1 or np.nan)
        variance += (of_control + 2 * between) / cheap
        return residual + control, np.sqrt(np.maximum(variance, 0))


def _basis(size: xr.Dataset) -> Basis:
    return Basis(int(size.refined_samples.max()))


STATISTIC = Statistic(
    (_CONTINUED.measure, _CONTROL.measure),
    RefinedSums,
    (
        RootVariable("refined_f", "fraction of storable samples, by the method refined"),
        RootVariable("refined_f_stderr", "standard error of that fraction"),
        counter("refined_samples", "exact samples finished for the method refined"),
        counter("refined_cheap_samples", "samples finished for its control"),
    ),
    estimators=(Estimator("refined", "refined mean", _basis, narrowing=1),),
)
