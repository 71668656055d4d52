"""Running sums of one measure at one (N, P)."""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...workers.measures import CONTROLS, MEASURES
from ...workers.model.experiment import Experiment
from ...workers.model.networks import parse_network
from .sums import Moments, Sums, count_stderr
from .thermal import ThermalSums

K_OPT_BINS = 400
QUANTILE_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)

# Ties in K_opt are counted among this many first samples, whose values are kept.
_TIE_SAMPLES = 1024
# Quantiles of Z are exact up to 2^12 solutions, and good to one part in 2^12 above.
_SIGNIFICANT_BITS = 12


def k_opt_edges(experiment: Experiment, N: int) -> NDArray:
    """Bin edges fixed by the experiment and N alone. Zero is one of them."""
    n = parse_network(experiment.network).branch_size(N)
    steps = np.arange(K_OPT_BINS + 1) - K_OPT_BINS // 2
    if experiment.ensemble.is_binary:
        return steps * (2 / n)  # one bin round each possible value, an odd multiple of 1/n
    # K_opt shrinks like 1/√n, and the two outermost bins take whatever lies further out.
    edges = steps / steps[-1] * min(1.0, 2 / math.sqrt(n))
    edges[[0, -1]] = -1, 1
    return edges


class KOptSums(Sums):
    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        super().__init__(experiment, N, P)
        self._inner_edges = k_opt_edges(experiment, N)[1:-1]
        self._hist = np.zeros(K_OPT_BINS, np.int64)
        self._first = np.empty(0)

    def add(self, values: NDArray) -> None:
        super().add(values)
        bins = np.searchsorted(self._inner_edges, values, side="right")
        self._hist += np.bincount(bins, minlength=K_OPT_BINS)
        # Rounded, since equal cosines of differently scaled patterns differ in their last bits.
        self._first = np.append(self._first, values[: _TIE_SAMPLES - len(self._first)].round(9))

    def aggregates(self) -> dict[str, Any]:
        ties = 1 - len(np.unique(self._first)) / (len(self._first) or np.nan)
        return super().aggregates() | {"hist": self._unless_empty(self._hist), "ties": ties}


class MinErrorsSums(Sums):
    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        super().__init__(experiment, N, P)
        self._hist = np.zeros((P or 0) + 1, np.int64)

    def add(self, values: NDArray) -> None:
        super().add(values)
        self._hist += np.bincount(values, minlength=len(self._hist))

    def aggregates(self) -> dict[str, Any]:
        return super().aggregates() | {"hist": self._unless_empty(self._hist)}


class CountSums(Sums):
    """A count that spreads over orders of magnitude, so that rare samples can carry its mean."""

    def aggregates(self) -> dict[str, Any]:
        cell = super().aggregates()
        return cell | {"stderr": count_stderr(cell["mean"], cell["stderr"], self.samples)}


class SolutionsSums(CountSums):
    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        super().__init__(experiment, N, P)
        self._seen: Counter[float] = Counter()

    def add(self, values: NDArray) -> None:
        super().add(values)
        mantissa, exponent = np.frexp(values.astype(np.float64))
        leading = np.round(np.ldexp(mantissa, _SIGNIFICANT_BITS))
        Z, counts = np.unique(np.ldexp(leading, exponent - _SIGNIFICANT_BITS), return_counts=True)
        self._seen.update(dict(zip(Z.tolist(), counts.tolist(), strict=True)))

    def aggregates(self) -> dict[str, Any]:
        # The number of samples below a true quantile is binomial, which gives the interval.
        levels = np.array(QUANTILE_LEVELS)
        rank = self.samples * levels
        spread = np.sqrt(rank * (1 - levels))
        ranks = [np.ceil(rank), np.round(rank + 0.5 - spread), np.round(rank + 0.5 + spread)]
        ranks[1] = np.minimum(ranks[1], ranks[0] - 1)
        ranks[2] = np.maximum(ranks[2], ranks[0] + 1)
        middle, low, high = self._unless_empty(self._entropy_at(np.array(ranks)))
        return super().aggregates() | {"entropy": middle, "entropy_low": low, "entropy_high": high}

    def _entropy_at(self, ranks: NDArray) -> NDArray:
        """ln Z / N of the samples of these ranks. Past either end, Z is 0 or all 2^N."""
        seen = sorted(self._seen)
        last_ranks = np.cumsum([0, *(self._seen[Z] for Z in seen)])
        Z = np.array([0.0, *seen, 2.0**self.N])[np.searchsorted(last_ranks, ranks)]
        with np.errstate(divide="ignore"):
            return np.log(Z) / self.N


class OverlapSums(Sums):
    """Samples with at least two solutions count equally; the rest have no overlap."""

    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        super().__init__(experiment, N, P)
        self._distribution = Moments((N + 1,))

    def add(self, values: NDArray) -> None:
        super().add(values)
        self._distribution.add(values[values.any(axis=1)])

    def aggregates(self) -> dict[str, Any]:
        return super().aggregates() | {
            "used": self.moments.count,
            "distribution": self._distribution.mean,
            "distribution_stderr": self._distribution.stderr,
        }

    def _numbers(self, values: NDArray) -> NDArray:
        return values[values.any(axis=1)] @ np.linspace(1, -1, self.N + 1)


class PBetheSums(Sums):
    """P_B stays in its range, and leaving out the unconverged would favour the easy samples."""

    flags = MEASURES["p_bethe"].variables[1:]
    unconverged = 0

    def add(self, values: NDArray, *converged: NDArray) -> None:
        self.samples += len(values)
        self.unconverged += int((converged[0] == 0).sum())
        self.moments.add(self._used(values, converged[0]))

    def aggregates(self) -> dict[str, Any]:
        return super().aggregates() | {"unconverged": self.unconverged}

    def _used(self, values: NDArray, converged: NDArray) -> NDArray:
        return values


class BetheEntropySums(PBetheSums):
    """Without a fixed point S_B can be anything, so such samples are counted and left out."""

    flags = MEASURES["bethe_entropy"].variables[1:]

    def aggregates(self) -> dict[str, Any]:
        return super().aggregates() | {"used": self.moments.count}

    def _used(self, values: NDArray, converged: NDArray) -> NDArray:
        return values[converged > 0]


_SPECIAL: dict[str, type[Sums]] = {
    "bethe_entropy": BetheEntropySums,
    "p_bethe": PBetheSums,
    "k_opt": KOptSums,
    "min_errors": MinErrorsSums,
    "solutions": SolutionsSums,
    "overlap": OverlapSums,
    "clusters": CountSums,
    "density_of_states": ThermalSums,
}

_APART = {"p_max", *CONTROLS, *(flag.name for it in _SPECIAL.values() for flag in it.flags)}

# The variables that the root sums up cell by cell, with their measures. p_max and the controls have
# sums of their own, and a vector has none unless it is given some above.
SUMMED = {
    variable: name
    for name, measure in MEASURES.items()
    for variable in measure.variables
    if variable.name in _SPECIAL or not (variable.axis or variable.name in _APART)
}


def new_sums(variable: str, experiment: Experiment, N: int, P: int | None) -> Sums:
    return _SPECIAL.get(variable, Sums)(experiment, N, P)
