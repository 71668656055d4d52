"""Replacing the walkers that will count for little by copies of those that will count for much.

A walker's mean number of copies times their new weight is its old weight. So no choice of
priorities can bias the estimate, and a good choice only makes it scatter less.
"""

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating
from ...model.streams import exponential, logarithm

Reals = NDArray[np.float64]

# The walkers are left alone while their effective number is this share of them.
_EVEN_ENOUGH = 0.8


@allocating
def choose_parents(weights: Reals, prospects: Reals, offset: float) -> NDArray[np.int64]:
    """For each place, the walker whose copy takes it. The weights become those of the copies.

    The priority of a walker is its weight × exp(prospect), and `offset` is uniform in [0, 1).
    """
    count, priorities = weights.size, _priorities(weights, prospects)
    whole = squares = 0.0
    for priority in priorities:
        whole, squares = whole + priority, squares + priority * priority
    if whole * whole >= _EVEN_ENOUGH * count * squares:
        return np.arange(count)
    copies, reached, made = np.empty(count, np.int64), 0.0, 0
    for walker, priority in enumerate(priorities):
        reached += priority
        copies[walker] = min(int(reached / whole * count + offset), count) - made
        made += copies[walker]
        if copies[walker]:
            weights[walker] *= whole / count / priority
    return _places(copies)


@allocating
def _priorities(weights: Reals, prospects: Reals) -> Reals:
    """The largest is 1. Only a walker without weight has 0."""
    priorities, best = np.zeros(weights.size), -np.inf
    for walker, weight in enumerate(weights):
        if weight:
            priorities[walker] = logarithm(weight) + prospects[walker]
            best = max(best, priorities[walker])
    for walker, weight in enumerate(weights):
        if weight:
            priorities[walker] = exponential(max(priorities[walker] - best, -60.0))
    return priorities


@allocating
def _places(copies: NDArray[np.int64]) -> NDArray[np.int64]:
    """A walker that survives keeps its place, and its further copies take the free ones."""
    parents, free = np.arange(copies.size), 0
    for walker, count in enumerate(copies):
        for _ in range(count - 1):
            while copies[free]:
                free += 1
            parents[free], free = walker, free + 1
    return parents
