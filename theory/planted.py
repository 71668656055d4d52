"""The neighbours of a planted solution of the symmetric perceptron, exactly and at any N.

Below the capacity a planted solution looks like a typical one, as N grows.
"""

import numpy as np
from scipy.special import binom, ndtr, roots_legendre

from ._numbers import Floats


def mean_neighbours(N: int, P: int, kappa: float, *, is_binary: bool) -> Floats:
    """The mean number of solutions at each distance d = 0 ... N: C(N, d) (p₂/p₁)^P.

    p₂ is the chance that two weight vectors at that distance both store a pattern, and p₁ that
    at distance 0.
    """
    both = (
        np.array([_of_binary(N, d, kappa) for d in range(N + 1)])
        if is_binary
        else _of_gaussian(N, kappa)
    )
    return binom(N, np.arange(N + 1)) * (both / both[0]) ** P


def _of_gaussian(N: int, kappa: float) -> Floats:
    nodes, weights = roots_legendre(200)
    field, q = kappa * nodes, np.linspace(1, -1, N + 1)[:, None]
    width = np.maximum(np.sqrt(1 - q * q), 1e-12)
    other_is_within = ndtr((kappa - q * field) / width) - ndtr((-kappa - q * field) / width)
    return other_is_within @ (kappa * weights * np.exp(-field * field / 2)) / np.sqrt(2 * np.pi)


def _of_binary(N: int, d: int, kappa: float) -> float:
    """The fields are A ± B, from the weights that agree and from those that differ."""
    a, b = np.arange(N - d + 1)[:, None], np.arange(d + 1)
    are_within = (abs(2 * a - (N - d)) + abs(2 * b - d)) / np.sqrt(N) <= kappa
    return float((binom(N - d, a) * binom(d, b) * are_within).sum() / 2.0**N)
