"""A mass for each pattern, chosen so that few masks are light.

The mass of a mask is the sum of the masses of its errors. Disjoint masks weigh no more than all
patterns together, whatever the masses are, so their choice affects only the time of a search.

Take a branch's mass to be Gaussian over its weights. Then the share of triples that are light
enough is at most exp(−gain), where for masses m

    gain = Σ m_μ (Σ p_μ − 1) − ½ Σ m_μ m_ν Σ C_μν.

The inner sums run over the branches, p_μ is the chance of an error on pattern μ, and C is the
covariance of the errors. The best masses favour patterns that contradict each other, and neglect
those that the Hebb rule gets right anyway. At N = 57 they leave a quarter of the light masks.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, at_least, at_most, if_negative, read, spread
from ....compiling.jit import allocating, step
from ....compiling.vectors import store
from ..problem import Problem, fields_around, with_patterns
from ..sizes import words_for

# Of all patterns together, so that a mask's mass fits in a byte.
TOTAL_MASS = 254
# The covariances of more patterns would cost more than they save.
_MOST_FITTED = 512
# Less than the whole nonlinear part of the covariance gives bolder masses, and fewer unions.
_BEND = 0.6
_MOST_SWEEPS = 500
# Before they are scaled, masses are about 1. Those of a contradiction would grow without end.
_SETTLED, _HEAVIEST = 0.15, 1e3

Array = NDArray[np.float32]


@allocating
def weigh_patterns(problem: Problem) -> tuple[Problem, NDArray[np.uint8]]:
    """The same problem with the heaviest patterns first, and their masses."""
    K, P, n = problem.inputs.shape
    width = (P + LANES - 1) // LANES * LANES
    fitted = P if P <= _MOST_FITTED else 0
    directions = np.zeros((n, width), np.float32)
    scratch = np.zeros((5, width), np.float32)
    chances, densities, errors, slopes, masses = scratch
    covariances = np.zeros((fitted, width), np.float32)
    for branch in range(K):
        for mu in range(P):
            chances[mu], densities[mu] = _describe(problem, branch, mu, directions)
            errors[mu] += chances[mu]
        for mu in range(fitted):
            _add_covariances(directions, chances, densities, mu, covariances)
    for mu in range(P):
        slopes[mu], masses[mu] = errors[mu] - 1, not fitted
    _raise_gain(covariances, slopes, masses)
    for mu in range(P):  # Of the patterns without a mass, the often wrong are the most telling.
        masses[mu] += 0.01 * min(max(1 + slopes[mu], 0.01), 3)
    return _heaviest_first(problem, masses[:P])


@step
def _describe(problem: Problem, branch: int, mu: int, directions: Array) -> tuple[float, float]:
    """Note the pattern's direction. Returns the chance of an error, and its slope."""
    squares = 0.0
    for i in range(len(directions)):
        squares += float(problem.inputs[branch, mu, i]) ** 2
    scale = 1 / math.sqrt(squares + 1e-6)
    for i in range(len(directions)):
        directions[i, mu] = problem.inputs[branch, mu, i] * scale
    wrong, right = fields_around(problem.inputs[branch, mu], problem.thresholds[branch, mu])
    return _normal(min(max((wrong / 2 + right / 2) * scale, -5.0), 5.0))


@step
def _normal(z: float) -> tuple[float, float]:
    """Nearly the normal distribution and density (Abramowitz & Stegun 26.2.16).

    A maths library could round differently on two workers, whose pieces must agree on the masses.
    """
    density = (1 - z * z / 2048) ** 1024 / math.sqrt(2 * math.pi)
    t = 1 / (1 + 0.33267 * abs(z))
    tail = density * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
    return tail if z < 0 else 1 - tail, density


@step
def _add_covariances(
    directions: Array, chances: Array, densities: Array, mu: int, covariances: Array
) -> None:
    """A cubic in the cosine that follows nearly orthogonal, equal and opposite patterns."""
    p = chances[mu]
    for nu in range(0, chances.size, LANES):
        cosine = spread(0)
        for i in range(len(directions)):
            cosine = cosine + directions[i, mu] * read(directions, (i, nu))
        q, slope = read(chances, nu), densities[mu] * read(densities, nu)
        if_equal, if_opposite = at_most(q, p) - p * q, at_least(p + q - 1, 0) - p * q
        bend = if_negative(cosine, 0 - if_opposite, if_equal) - slope
        covariance = cosine * (slope + _BEND * cosine * cosine * bend)
        store(covariances, (mu, nu), read(covariances, (mu, nu)) + covariance)


@step
def _raise_gain(covariances: Array, slopes: Array, masses: Array) -> None:
    """Give each mass in turn its best value, until they have settled."""
    for _ in range(_MOST_SWEEPS):
        largest_change = 0.0
        for mu in range(len(covariances)):
            best = masses[mu] + slopes[mu] / (covariances[mu, mu] + 0.01)
            change = min(max(best, 0), _HEAVIEST) - masses[mu]
            masses[mu] += change
            largest_change = max(largest_change, abs(change))
            for nu in range(0, slopes.size, LANES):
                store(slopes, nu, read(slopes, nu) - change * read(covariances, (mu, nu)))
        if largest_change < _SETTLED:
            return


@allocating
def _heaviest_first(problem: Problem, masses: Array) -> tuple[Problem, NDArray[np.uint8]]:
    """Sort the patterns, and round the masses so that they add up to TOTAL_MASS."""
    K, P, n = problem.inputs.shape
    inputs, thresholds = np.empty((K, P, n), np.int64), np.empty((K, P), np.int64)
    ordered, total = np.empty(P), 0.0
    for mu in range(P):
        rank = _rank_of(masses, mu) if P <= _MOST_FITTED else mu
        ordered[rank], total = masses[mu], total + masses[mu]
        for branch in range(K):
            thresholds[branch, rank] = problem.thresholds[branch, mu]
            for i in range(n):
                inputs[branch, rank, i] = problem.inputs[branch, mu, i]
    rounded, owed, spent = np.zeros(64 * words_for(P), np.uint8), 0.5, 0
    for rank in range(P):
        owed += TOTAL_MASS * ordered[rank] / total
        rounded[rank] = min(int(owed), TOTAL_MASS) - spent
        spent += rounded[rank]
    return with_patterns(problem, inputs, thresholds), rounded


@step
def _rank_of(masses: Array, mu: int) -> int:
    rank = 0
    for nu in range(masses.size):
        rank += (masses[nu] > masses[mu]) | (masses[nu] == masses[mu]) & (nu < mu)
    return rank
