"""The plain estimates of the capacity α_N, and the interval of a storable fraction."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray

from ...workers.model.experiment import MAX_PATTERNS, Experiment
from ..request.sweep import METHOD_MEASURES

METHODS = tuple(METHOD_MEASURES)
NO_ESTIMATE = (math.nan, math.nan)

# The fit to mean K_opt takes the P/N within this distance of the change of sign.
FIT_HALF_WIDTH = 0.15
FIT_TERMS = 3
# Over a wider window the cubic term can shift the zero by more than about 0.001.
_WIDEST_WINDOW = 0.45
# A larger share of equal values at some P shows that K_opt is not continuous.
MOST_TIES = 0.01

_RESAMPLES = 2000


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


def half_capacity(p_max_hist: NDArray, N: int) -> tuple[float, float]:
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


def mean_capacity(p_max_hist: NDArray, N: int) -> tuple[float, float]:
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


@dataclass(frozen=True)
class KOptFit:
    """A quadratic in α = P/N through mean K_opt, and its zero."""

    coefficients: tuple[float, ...] = (math.nan,) * FIT_TERMS
    window: tuple[float, float] = (math.nan, math.nan)
    capacity: tuple[float, float] = NO_ESTIMATE


def k_opt_objection(experiment: Experiment, ties: float = 0.0) -> str | None:
    """Why the zero of mean K_opt is not this experiment's capacity, if it is not.

    `ties` is the largest share, at any P, of the samples that repeat an earlier one's K_opt.
    """
    if experiment.kappa:
        return "K_opt tells which samples are storable only at κ = 0"
    if experiment.ensemble.is_binary:
        return "with ±1 patterns K_opt lies on a lattice, whose steps bias the fit to its mean"
    if ties > MOST_TIES:
        return (
            "many samples have the same K_opt, as with ±1, 0/1 or sparse inputs, so its mean does "
            "not vanish at the capacity"
        )
    return None


def is_too_coarse(window: tuple[float, float], N: int) -> bool:
    """Whether the fit's window is too wide, and a finer grid could narrow it."""
    return window[1] - window[0] > max(_WIDEST_WINDOW, (FIT_TERMS - 1) / N) + 1e-9


def positive_rows(mean: NDArray, samples: NDArray) -> int:
    """How many rows, in order of P, come before mean K_opt changes sign.

    Rows of equal length fall with P. A short row may not, and is outweighed by its neighbours.
    """
    return int(np.argmax(np.cumsum([0, *(mean * samples)])))


def fit_k_opt(N: int, P: NDArray, mean: NDArray, samples: NDArray, covariance: NDArray) -> KOptFit:
    """Fit the rows round the change of sign. There is no estimate without one."""
    alpha, positive = P / N, positive_rows(mean, samples)
    if len(alpha) < FIT_TERMS or positive in (0, len(alpha)):
        return KOptFit()
    distance = np.abs(alpha - alpha[positive - 1 : positive + 1].mean())
    used = distance <= max(FIT_HALF_WIDTH, np.sort(distance)[FIT_TERMS - 1]) + 1e-9
    alpha, weight = alpha[used], np.sqrt(samples[used])
    solver = np.linalg.pinv(polynomial.polyvander(alpha, 2) * weight[:, None]) * weight
    coefficients = solver @ mean[used]
    window = float(alpha[0]), float(alpha[-1])
    zero, slope = _falling_zero(*coefficients)
    if is_too_coarse(window, N) or not window[0] - 1e-9 <= zero <= window[1] + 1e-9:
        return KOptFit(tuple(coefficients), window)
    # The fitted value at the zero is linear in the means, so their covariance gives its error.
    response = zero ** np.arange(FIT_TERMS) @ solver / slope
    variance = response @ covariance[np.ix_(used, used)] @ response
    stderr = math.sqrt(variance) if variance > 1e-14 else math.nan
    return KOptFit(tuple(coefficients), window, (zero, stderr))


def _falling_zero(c: float, b: float, a: float) -> tuple[float, float]:
    """The zero at which c + bx + ax² falls, and the slope there; stable as a → 0."""
    discriminant = b * b - 4 * a * c
    if discriminant <= 0 or math.sqrt(discriminant) == b:
        return math.nan, math.nan
    return float(2 * c / (math.sqrt(discriminant) - b)), -math.sqrt(discriminant)
