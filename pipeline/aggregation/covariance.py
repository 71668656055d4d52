"""The means of rows that share their samples but not always their length, and their covariance."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .statistic import NO_ESTIMATE
from .sums import blocks


class JointMeans:
    """Sums over the samples that both rows of a pair have finished. Rows are numbered from 0."""

    def __init__(self) -> None:
        self._count = np.zeros((0, 0), np.int64)
        self._sum = np.zeros((0, 0))  # of the first row of the pair
        self._products = np.zeros((0, 0))

    def missing(self, finished: Mapping[int, int]) -> list[tuple[list[int], int, int]]:
        """The blocks (rows, start, stop) still to be added, in order, given the rows' lengths.

        A row asked for late needs the early samples of the others once more, to pair with them.
        """
        self._grow(max(finished, default=0) + 1)
        rows = np.array(list(finished), np.int64)
        lengths = np.array(list(finished.values()), np.int64)
        counted, common = self._count[np.ix_(rows, rows)], np.minimum.outer(lengths, lengths)
        missing = []
        for start, stop in pairwise(np.union1d(counted, common).tolist()):
            needed = ((counted <= start) & (common >= stop)).any(axis=1)
            if needed.any():
                missing += [(rows[needed].tolist(), *block) for block in blocks(start, stop)]
        return missing

    def add(self, rows: Sequence[int], start: int, arrays: Sequence[NDArray]) -> None:
        """Count an array for each row, for the pairs that have got as far as `start`."""
        pairs, values = np.ix_(rows, rows), np.stack(arrays)
        due = self._count[pairs] == start
        self._count[pairs] += due * values.shape[1]
        self._sum[pairs] += due * values.sum(axis=1)[:, None]
        self._products[pairs] += due * (values @ values.T)

    def samples(self, row: int) -> int:
        return int(self._count[row, row]) if row < len(self._count) else 0

    def combination(self, signs: Mapping[int, int]) -> tuple[float, float]:
        """The sum of these rows' means, each with its sign, and the standard error of that sum."""
        rows, weights = list(signs), np.array(list(signs.values()))
        if not all(map(self.samples, rows)):
            return NO_ESTIMATE
        value = weights @ (self._sum[rows, rows] / self._count[rows, rows])
        variance = weights @ self.covariance(rows) @ weights
        return float(value), math.sqrt(variance) if variance > 0 else math.nan

    def covariance(self, rows: Sequence[int]) -> NDArray:
        """The covariance matrix of the rows' means; NaN for a row of one sample."""
        pairs = np.ix_(rows, rows)
        count, sums = self._count[pairs], self._sum[pairs]
        with np.errstate(divide="ignore", invalid="ignore"):
            of_samples = (self._products[pairs] - sums * sums.T / count) / (count - 1)
        of_samples[count < 2] = np.nan
        # Two means over a and b samples share min(a, b) of them: min(a, b) / ab = 1 / max(a, b).
        return of_samples / np.maximum.outer(count.diagonal(), count.diagonal())

    def _grow(self, size: int) -> None:
        extra = max(size - len(self._count), 0)
        if extra:
            self._count = np.pad(self._count, (0, extra))
            self._sum = np.pad(self._sum, (0, extra))
            self._products = np.pad(self._products, (0, extra))
