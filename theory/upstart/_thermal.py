"""The thermal perceptron rule (Frean, 1992), with a margin."""

import math

import numba
import numpy as np

from .._numbers import Floats


def train(
    inputs: Floats,
    signs: Floats,
    kappa: float,
    sweeps: int,
    temperature: float,
    rng: np.random.Generator,
) -> tuple[Floats, float]:
    """The weights (|W|² = N) and threshold that had the fewest errors at the end of a sweep."""
    count, N = inputs.shape
    # The threshold is the last weight, on a constant input.
    patterns = signs[:, None] * np.column_stack([inputs / math.sqrt(N), -np.ones(count)])
    weights = np.append(rng.standard_normal(N), 0.0)
    weights *= math.sqrt(N) / np.linalg.norm(weights)
    best, fewest = weights, count + 1
    for sweep in range(sweeps):
        rate = 1 - sweep / sweeps
        _sweep(patterns, rng.permutation(count), weights, kappa, rate, temperature * rate)
        errors = np.count_nonzero(patterns @ weights <= kappa)
        if errors < fewest:
            best, fewest = weights.copy(), errors
        if not errors:
            break
    return best[:N], float(best[N])


@numba.njit(nogil=True, fastmath={"reassoc", "contract"})
def _sweep(
    patterns: Floats, order: np.ndarray, weights: Floats, kappa: float, rate: float, T: float
) -> None:
    N = len(weights) - 1
    for index in order:
        shortfall = kappa
        for i in range(N + 1):
            shortfall -= patterns[index, i] * weights[i]
        if shortfall < 0:
            continue
        gain = rate * math.exp(-shortfall / T)
        norm = 0.0
        for i in range(N):
            weights[i] += gain * patterns[index, i]
            norm += weights[i] * weights[i]
        weights[N] += gain * patterns[index, N] / N
        if norm > 0:
            scale = math.sqrt(N / norm)
            for i in range(N + 1):
                weights[i] *= scale
