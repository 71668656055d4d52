"""The mean number of solutions Z, and the quantiles of ln Z / N."""

from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ....common.experiment import Experiment
from ....common.variables import Values
from ..means import MeanCount, mean_of
from ..statistic import CELL, RootVariable, coordinate
from ..sums import Record

QUANTILE_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
# Quantiles of Z are exact up to 2^12 solutions, and good to one part in 2^12 above.
_SIGNIFICANT_BITS = 12
_DIMS = (*CELL, "quantile_level")


class Solutions(MeanCount):
    def __init__(self, name: str, experiment: Experiment, N: int, P: int) -> None:
        super().__init__(name, experiment, N, P)
        self._seen: Counter[float] = Counter()

    def add(self, values: Values) -> None:
        super().add(values)
        mantissa, exponent = np.frexp(values["solutions"].astype(np.float64))
        leading = np.round(np.ldexp(mantissa, _SIGNIFICANT_BITS))
        Z, counts = np.unique(np.ldexp(leading, exponent - _SIGNIFICANT_BITS), return_counts=True)
        self._seen.update(dict(zip(Z.tolist(), counts.tolist(), strict=True)))

    def aggregates(self) -> Record:
        # The number of samples below a true quantile is binomial, which gives the interval.
        levels = np.array(QUANTILE_LEVELS)
        rank = self.samples * levels
        spread = np.sqrt(rank * (1 - levels))
        ranks = [np.ceil(rank), np.round(rank + 0.5 - spread), np.round(rank + 0.5 + spread)]
        ranks[1] = np.minimum(ranks[1], ranks[0] - 1)
        ranks[2] = np.maximum(ranks[2], ranks[0] + 1)
        middle, low, high = self.unless_empty(self._entropy_at(np.array(ranks)))
        return super().aggregates() | {"entropy": middle, "entropy_low": low, "entropy_high": high}

    def _entropy_at(self, ranks: NDArray) -> NDArray:
        """ln Z / N of the samples of these ranks. Past either end, Z is 0 or all weights."""
        seen = sorted(self._seen)
        last_ranks = np.cumsum([0, *(self._seen[Z] for Z in seen)])
        Z = np.array([0.0, *seen, 2.0 ** (self.N * self.experiment.parsed_network.alphabet.bits)])[
            np.searchsorted(last_ranks, ranks)
        ]
        with np.errstate(divide="ignore"):
            return np.log(Z) / self.N


STATISTIC = mean_of(
    "solutions",
    Solutions,
    RootVariable("solutions_entropy", "quantile of ln Z / N, which is -inf where Z = 0", _DIMS),
    RootVariable("solutions_entropy_low", "lower end of the quantile's 68% interval", _DIMS),
    RootVariable("solutions_entropy_high", "upper end of the quantile's 68% interval", _DIMS),
)._replace(
    coordinates=(coordinate("quantile_level", "level of the quantile", lambda _: QUANTILE_LEVELS),),
    corrections=partial(MeanCount.corrections, "solutions"),
)
