"""The estimates of `refined`, from few exact samples and many cheap ones.

With Y the mean p_max of a sample's continuations and C its control, E p_max = E[Y − C] + E[C].
The exact samples give the first term, and all samples the second. The error counts both, and the
samples that they share.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ...common.variables import Row
from ...workers.measures import MEASURES
from ...workers.model.annealed import bits_per_pattern
from ...workers.model.experiment import MAX_PATTERNS, Experiment
from .covariance import RowCovariance
from .estimates import NO_ESTIMATE
from .sources import Source, blocks
from .sums import Moments

_P_MAX, _CONTROL, _P_BETHE = (
    MEASURES[name].variables[0] for name in ("refined", "refined_control", "p_bethe")
)
# C, Y − C and P_B − C.
_CHEAP, _EXACT, _ZERO = range(3)
# Given C, p_max is spread about like a logistic variable of this scale, over a pattern's bits.
_LUCK = 1.25


class RefinedSums:
    def __init__(self, experiment: Experiment, N: int) -> None:
        self._experiment, self._N = experiment, N
        self.is_asked = False
        self._moments = {series: Moments() for series in (_CHEAP, _EXACT, _ZERO)}
        self._covariance = RowCovariance()
        # By C, rounded: the number of samples, and over the exact ones the sums of 1, F and F² at
        # each P. F is the share of a sample's continuations that store P patterns.
        self._cheap: Counter[float] = Counter()
        self._exact: dict[float, NDArray] = defaultdict(lambda: np.zeros((3, MAX_PATTERNS + 1)))

    @property
    def samples(self) -> int:
        return self._moments[_EXACT].count

    @property
    def cheap_samples(self) -> int:
        return self._moments[_CHEAP].count

    def catch_up(self, source: Source, finished: Mapping[Row, int]) -> None:
        """A sample counts once its control is there too."""
        self.is_asked = Row("refined") in finished
        cheap = finished.get(Row("refined_control"), 0)
        lengths = {
            _CHEAP: cheap,
            _EXACT: min(cheap, finished.get(Row("refined"), 0)),
            _ZERO: min(cheap, finished.get(Row("p_bethe"), 0)),
        }
        for needed, first, last in list(self._covariance.missing(lengths)):
            for start, stop in blocks(first, last):
                self._add(source, needed, start, stop)

    def _add(self, source: Source, needed: list[int], start: int, stop: int) -> None:
        control = source.read(_CONTROL, None, start, stop).astype(np.float64)
        values = {_CHEAP: control}
        if self.cheap_samples == start and _CHEAP in needed:
            self._cheap.update(
                dict(zip(*np.unique(control.round(), return_counts=True), strict=True))
            )
        if _EXACT in needed:
            p_max = source.read(_P_MAX, None, start, stop)
            values[_EXACT] = p_max.mean(axis=1) - control
            if self.samples == start:
                self._add_shares(p_max, control.round())
        if _ZERO in needed:
            values[_ZERO] = source.read(_P_BETHE, None, start, stop) - control
        self._covariance.add(needed, start, np.stack([values[series] for series in needed]))
        for series in needed:
            if self._moments[series].count == start:
                self._moments[series].add(values[series])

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

    def capacity(self) -> tuple[float, float]:
        """(E p_max + 1/2)/N and its standard error."""
        value, stderr = self._sum({_EXACT: 1, _CHEAP: 1})
        return (value + 0.5) / self._N, stderr / self._N

    def gap(self) -> tuple[float, float]:
        """E p_max + 1/2 − E P_B and its standard error. E C drops out, and with it most noise."""
        value, stderr = self._sum({_EXACT: 1, _ZERO: -1})
        return value + 0.5, stderr

    def _sum(self, signs: Mapping[int, int]) -> tuple[float, float]:
        if not all(self._moments[series].count for series in signs):
            return NO_ESTIMATE
        weights = np.array(list(signs.values()))
        variance = weights @ self._covariance.of_means(list(signs)) @ weights
        value = weights @ [self._moments[series].mean for series in signs]
        return float(value), math.sqrt(variance) if variance > 0 else math.nan

    def storable_fraction(self, P: NDArray) -> tuple[NDArray, NDArray]:
        """f at these P and its standard error, as E[F − G] + E[G] with G a fixed curve in C − P."""
        if not self.samples:
            return np.full(len(P), np.nan), np.full(len(P), np.nan)
        sharpness = min(bits_per_pattern(self._experiment, self._N), 10) / _LUCK
        G, all_G = (
            expit(np.subtract.outer(list(it), P) * sharpness) for it in (self._exact, self._cheap)
        )
        weight, F, F2 = (
            np.moveaxis(np.array(list(self._exact.values()))[..., P], 1, 0) / self.samples
        )
        all_weight = np.array(list(self._cheap.values())) / self.cheap_samples

        residual, control = (F - weight * G).sum(axis=0), all_weight @ all_G
        of_residual = (F2 - 2 * F * G + weight * G**2).sum(axis=0) - residual**2
        of_control = all_weight @ all_G**2 - control**2
        between = ((F - weight * G) * (G - (weight * G).sum(axis=0))).sum(axis=0)
        variance = of_residual / (self.samples - 1 or np.nan)
        variance += (of_control + 2 * between) / self.cheap_samples
        return residual + control, np.sqrt(np.maximum(variance, 0))
