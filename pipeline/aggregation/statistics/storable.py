"""The histogram of p_max, and from it the storable fraction f and the estimators half and mean."""

import math

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ....common.experiment import MAX_PATTERNS, Experiment
from ....common.variables import Row
from ..statistic import NO_ESTIMATE, Basis, Estimator, RootVariable, Statistic, coordinate, counter
from ..sums import Record, Rows, Sums, blocks

_ROW = Row("storable")
_RESAMPLES = 2000


class StorableSums(Sums):
    def __init__(self, experiment: Experiment, N: int) -> None:
        super().__init__(experiment, N)
        self._hist = np.zeros(MAX_PATTERNS + 1, np.int64)
        self._capacities: dict[str, tuple[float, float]] | None = None

    def catch_up(self, rows: Rows) -> None:
        for start, stop in blocks(int(self._hist.sum()), rows.lengths[_ROW]):
            p_max = rows.read(_ROW, start, stop)["p_max"]
            self._hist += np.bincount(p_max, minlength=len(self._hist))
            self._capacities = None

    def root_values(self, P: NDArray) -> Record:
        storable = storable_counts(self._hist)
        samples = int(storable[0])
        divisor = samples or np.nan
        f = storable[np.minimum(P, len(storable) - 1)] / divisor
        low, high = wilson_interval(f, divisor)
        values = {"f": f, "f_low": low, "f_high": high, "f_samples": np.full(len(P), samples)}
        if not self.experiment.is_plainly_random or self.experiment.stores_all_with_zeros:
            values["never_unstorable"] = np.array(never_unstorable(self._hist))
        return values | {"p_max_hist": self._hist * (1 if samples else np.nan)}

    def capacities(self) -> dict[str, tuple[float, float]]:
        self._capacities = self._capacities or {
            "half": _half_capacity(self._hist, self.N),
            "mean": _mean_capacity(self._hist, self.N),
        }
        return self._capacities


def storable_counts(p_max_hist: NDArray) -> NDArray:
    """Samples storable at P = 0, 1, ..., along the last axis, ending with one 0."""
    tail = np.cumsum(p_max_hist[..., ::-1], axis=-1)[..., ::-1]
    return np.concatenate([tail, np.zeros_like(tail[..., :1])], axis=-1)


def never_unstorable(p_max_hist: NDArray) -> int:
    """The samples that store as many patterns as a sweep takes. Their p_max is unknown."""
    return int(p_max_hist[MAX_PATTERNS:].sum())


def wilson_interval(f: NDArray, samples: float) -> tuple[NDArray, NDArray]:
    """The 68% interval (z = 1) of a fraction, which keeps a width at f = 0 and f = 1."""
    centre = (samples * f + 0.5) / (samples + 1)
    half_width = np.sqrt(samples * f * (1 - f) + 0.25) / (samples + 1)
    return np.clip(centre - half_width, 0, f), np.clip(centre + half_width, f, 1)


def _half_capacity(p_max_hist: NDArray, N: int) -> tuple[float, float]:
    """Where f = 1/2, with the error from resampling the histogram of p_max."""
    samples = int(p_max_hist.sum())
    if samples <= 2 * never_unstorable(p_max_hist):
        return NO_ESTIMATE
    seen = np.flatnonzero(p_max_hist)
    hist = p_max_hist[seen[0] : seen[-1] + 1]
    # A fixed seed makes the error a function of the histogram alone.
    resampled = np.random.default_rng(0).multinomial(samples, hist / samples, _RESAMPLES)
    P = seen[0] + _half_crossing(hist[None])[0]
    return float(P / N), _stderr(float(_half_crossing(resampled).var()), samples) / N


def _mean_capacity(p_max_hist: NDArray, N: int) -> tuple[float, float]:
    """(mean p_max + 1/2) / N and its standard error."""
    samples = int(p_max_hist.sum())
    if samples == 0 or never_unstorable(p_max_hist):
        return NO_ESTIMATE
    P = np.arange(len(p_max_hist))
    mean = float(np.average(P, weights=p_max_hist))
    variance = float(np.average((P - mean) ** 2, weights=p_max_hist))
    return (mean + 0.5) / N, _stderr(variance / samples, samples) / N


def _half_crossing(hists: NDArray) -> NDArray:
    """The P at which f, linear between integers, is 1/2; of a flat stretch, the middle."""
    storable = storable_counts(hists)
    half, each = storable[:, :1] / 2, np.arange(len(hists))
    ends = []
    for before in (storable > half, storable >= half):
        P = before.sum(axis=1) - 1
        ends.append(P + (storable[each, P] - half[:, 0]) / hists[each, P])
    return (ends[0] + ends[1]) / 2


def _stderr(variance: float, samples: int) -> float:
    """The error in P from a plug-in variance."""
    if samples == 1:
        return math.nan
    # Samples that all agree do not prove an error of 0: the next could differ by one pattern.
    return max(math.sqrt(variance * samples / (samples - 1)), 1 / samples)


def _basis(size: xr.Dataset) -> Basis:
    note = f"samples never became unstorable within {MAX_PATTERNS} patterns, so there is no α_N"
    is_endless = never_unstorable(size.p_max_hist.fillna(0).values)
    return Basis(int(size.f_samples.max()), note if is_endless else None)


def _warning(root: xr.Dataset) -> str | None:
    if not (count := int(np.sum(root.get("never_unstorable", 0)))):
        return None
    return (
        f"{count:,} samples never became unstorable within {MAX_PATTERNS} patterns, so they have "
        "no p_max, and their sizes may have no α_N; f is not affected"
    )


STATISTIC = Statistic(
    (_ROW.measure,),
    StorableSums,
    (
        RootVariable("f", "fraction of storable samples"),
        RootVariable("f_low", "lower end of the 68% Wilson interval of f"),
        RootVariable("f_high", "upper end of the 68% Wilson interval of f"),
        counter("f_samples", "samples finished for f"),
        RootVariable("p_max_hist", "samples with this p_max", ("N", "p_max_bin")),
        RootVariable("never_unstorable", "samples that store 1024 patterns", ("N",), "int64"),
    ),
    (coordinate("p_max_bin", "value of p_max"),),
    (
        Estimator("half", "half are storable", _basis),
        Estimator("mean", "mean number stored", _basis),
    ),
    is_always_in_root=True,
    warning=_warning,
)
