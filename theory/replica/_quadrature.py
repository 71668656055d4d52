"""Points and weights for averages over independent standard Gaussians."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, ndtri

from .._numbers import Floats

Rule = tuple[Floats, Floats]

# Trapezoid steps by the number of branches, in units of the width over which a vote changes.
# The integrands get smoother as more branches share the decision; the stability's stay harder.
_STEPS = {1: 0.2, 3: 0.4, 5: 0.55, 7: 0.7}
_STABILITY_STEPS = {1: 0.2, 3: 0.25, 5: 0.37, 7: 0.6}
_WIDEST_STEP = 0.7  # still integrates the Gaussian itself to 1e-15
_MAX_GRID_POINTS = 400_000
_NEGLECTED_MASS = 1e-10


def line(step: float, reach: float = 9.0) -> Rule:
    """The trapezoid rule for one Gaussian, which converges exponentially as the step shrinks."""
    count = math.ceil(reach / step)
    x: Floats = step * np.arange(-count, count + 1, dtype=float)
    weights = np.exp(-x * x / 2)
    return x, weights / weights.sum()


def branch_rule(fan_ins: tuple[int, ...], q: float, kappa: float, *, stability: bool) -> Rule:
    """Points (branches, count) and weights that resolve a tree's vote at the overlap q."""
    K = math.prod(fan_ins)
    if len(fan_ins) <= 1 and K in _STEPS:
        # Rounded down to a ladder, so that a root search meets few different grids.
        # A margin moves the weight into the tails, where ln Ψ bends more sharply.
        sharpness = math.ceil(4 * math.log2(max(q / (1 - q), 0.01)) + 3 * max(kappa, 0))
        step = (_STABILITY_STEPS if stability else _STEPS)[K] * 2 ** (-sharpness / 8)
        step = min(step, _WIDEST_STEP)
        if grid := _sorted_grid(K, step):
            return grid
    return sobol(K, 2**15 if K <= 15 else 2**14)


@lru_cache(maxsize=8)
def _sorted_grid(K: int, step: float) -> Rule | None:
    """The product trapezoid rule for a symmetric integrand, or None if it is too large."""
    radius_squared = chdtri(K, _NEGLECTED_MASS)
    x, node_weights = line(step, math.sqrt(radius_squared))
    tuples = np.arange(len(x))[None]
    weights, repeats, norms = node_weights, np.ones(len(x)), x * x
    for size in range(2, K + 1):
        # The later entries are no smaller, so a positive one counts for all that remain.
        least = x * x * np.where(x > 0, K - size + 1, 1)
        fits = (np.arange(len(x)) >= tuples[-1][:, None]) & (
            least <= radius_squared - norms[:, None]
        )
        if fits.sum() > _MAX_GRID_POINTS:
            return None
        old, new = np.nonzero(fits)
        repeats = np.where(new == tuples[-1, old], repeats[old] + 1, 1)
        weights = weights[old] * node_weights[new] * size / repeats
        norms = norms[old] + x[new] ** 2
        tuples = np.vstack([tuples[:, old], new])
    return x[tuples], weights / weights.sum()


@lru_cache(maxsize=4)
def sobol(K: int, count: int, seed: int = 0) -> Rule:
    """Scrambled Sobol points in K dimensions, the same on every call.

    A majority depends most on the sum of its fields. So the best-spread coordinate is turned
    into that direction, and stretched to sample its tails.
    """
    from scipy.stats import qmc  # slow to import, and small networks do without it

    stretch = 1.6
    z = ndtri(qmc.Sobol(K, rng=seed).random(count).T + 2.0**-31)
    weights = np.exp((1 - stretch**2) * z[0] ** 2 / 2)
    z[0] *= stretch
    mirror = np.full(K, K**-0.5)
    mirror[0] += 1
    return z - np.outer(mirror, mirror @ z) / mirror[0], weights / weights.sum()
