"""Running means and variances, in memory that does not grow with Q."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...common.variables import Variable
from ...workers.model.experiment import Experiment

# A sum that this many samples carry has a standard error that covers its mean as it should.
_ENOUGH_CARRIERS = 100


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


def count_stderr(mean: NDArray, stderr: NDArray, samples: ArrayLike) -> NDArray:
    """The standard error of a mean count Z, or NaN where it would be too small.

    That is so where all samples agree, and where the (ΣZ)²/ΣZ² samples that carry the sum are few
    and a minority: the rare samples that would raise the mean have then not been seen.
    """
    Q = np.asarray(samples)
    with np.errstate(divide="ignore", invalid="ignore"):
        carriers = Q / (1 + (Q - 1) * (stderr / mean) ** 2)
    return np.where(
        (stderr > 0) & (carriers >= np.minimum(_ENOUGH_CARRIERS, Q / 2)), stderr, np.nan
    )


class Sums:
    """A measure with one number a sample. Subclasses add what is special to theirs."""

    # Variables of the same measure that `add` takes after the values.
    flags: tuple[Variable, ...] = ()

    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        self.N = N
        self.samples = 0
        self.moments = Moments()

    def add(self, values: NDArray) -> None:
        self.samples += len(values)
        self.moments.add(self._numbers(values))

    def aggregates(self) -> dict[str, Any]:
        """The cell's root variables, named without the measure's prefix."""
        return {
            "mean": self.moments.mean,
            "stderr": self.moments.stderr,
            "var": self.moments.variance,
            "samples": self.samples,
        }

    def root_values(self, variable: str) -> dict[str, Any]:
        return {f"{variable}_{name}": it for name, it in self.aggregates().items()}

    def _numbers(self, values: NDArray) -> NDArray:
        return values

    def _unless_empty(self, values: NDArray) -> NDArray:
        return values if self.samples else np.full(values.shape, np.nan)


class OwnSums(Sums):
    """A user's measure: a number or a vector, each entry over the samples where it is not NaN."""

    def __init__(self, experiment: Experiment, N: int, shape: tuple[int, ...]) -> None:
        super().__init__(experiment, N, None)
        self._entries = [Moments() for _ in np.ndindex(shape)]
        self._used, self._nonzero = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self._sizes, self._squares = np.zeros(shape), np.zeros(shape)
        # Infinite values, as of ln 0, are summed apart: they would turn a running mean into NaN.
        self._infinite = np.zeros(shape)

    def add(self, values: NDArray) -> None:
        self.samples += len(values)
        self._used += (~np.isnan(values)).sum(axis=0)
        self._nonzero += (np.abs(values) > 0).sum(axis=0)
        with np.errstate(all="ignore"):
            self._sizes += np.nansum(np.abs(values), axis=0)
            self._squares += np.nansum(values**2, axis=0)
            self._infinite += np.where(np.isinf(values), values, 0).sum(axis=0)
            for moments, column in zip(
                self._entries, values.reshape(len(values), -1).T, strict=True
            ):
                moments.add(column[np.isfinite(column)])

    def aggregates(self) -> dict[str, Any]:
        def of_entries(moment: str, if_infinite: NDArray | float) -> NDArray:
            finite = np.reshape(
                [getattr(entry, moment) for entry in self._entries], self._used.shape
            )
            return np.where(self._infinite == 0, finite, if_infinite)

        # Laxer than for counts, so that rare events and ordinary spreads keep their errors.
        with np.errstate(all="ignore"):
            carriers = self._sizes**2 / self._squares
        has_tail = carriers < np.minimum(_ENOUGH_CARRIERS, self._nonzero / 4)
        return {
            "samples": self.samples,
            "used": self._used,
            "mean": of_entries("mean", self._infinite),
            "stderr": np.where(has_tail, np.nan, of_entries("stderr", np.nan)),
            "var": of_entries("variance", np.nan),
        }
