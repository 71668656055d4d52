"""A sample of any network as constraints on 0/1 variables, which each solver gets in its own form.

Variables count from 1, and the first N say that a weight is +1. A literal is a variable, or with a
minus sign its negation.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capsweep.common.ensembles import GAUSSIAN_SCALE
from capsweep.common.networks import Network

# In place of a condition.
ALWAYS = 0

# Sizes and their literals, largest first.
Terms = list[tuple[int, int]]


class AtLeast(NamedTuple):
    """If the literal `condition` holds, the sizes of the true literals add up to `need` or more."""

    condition: int
    terms: Terms
    need: int


class Model(NamedTuple):
    N: int
    variables: int
    sums: list[AtLeast]
    evens: list[list[int]]  # of each list, an even number of variables is true
    # If errors are allowed: for each pattern, a variable that says that it is stored.
    stored: list[int]


def margin_of(network: Network) -> int:
    """The κ at which it is compared."""
    return int(network.is_two_sided)


def whole_inputs(network: Network, xi: NDArray, labels: NDArray) -> NDArray[np.int64]:
    """(P, K, n), with the labels absorbed. In whole numbers, the peers can be exact."""
    inputs = np.tile(np.array(xi, np.float64), network.weights_per_input)
    inputs = inputs.reshape(len(xi), network.branches, -1)
    inputs[:, : network.labelled_branches] *= np.asarray(labels)[:, None, None]
    if (inputs % 1).any():
        inputs *= GAUSSIAN_SCALE
    if (inputs % 1).any() or np.abs(inputs).sum(axis=2).max() >= 2**30:
        raise ValueError("the peers take whole numbers, or samples from capsweep.draw")
    return inputs.astype(np.int64)


def model_of(network: Network, inputs: NDArray[np.int64], allows_errors: bool = False) -> Model:
    """It has a solution exactly when the sample is storable. Only majorities may have errors."""
    _, K, n = inputs.shape
    fresh, sums, evens, stored = count(K * n + 1), [], [], []
    scale = GAUSSIAN_SCALE if np.abs(inputs).max() > 1 else 1
    for pattern in inputs.tolist():
        branches = [_agreeing(part, 1 + branch * n) for branch, part in enumerate(pattern)]
        if network.is_two_sided:
            sums += _within(branches[0], math.isqrt(n * (margin_of(network) * scale) ** 2))
            continue
        if not network.is_parity:
            stored += [next(fresh)] if allows_errors else []
            condition = stored[-1] if allows_errors else ALWAYS
            sums += _majorities(condition, branches, network.fan_ins, fresh)
            continue
        evens.append([next(fresh) for _ in branches])
        for is_wrong, terms in zip(evens[-1], branches, strict=True):
            disagreeing = [(size, -literal) for size, literal in terms]
            sums += [_over_half(-is_wrong, terms), _over_half(is_wrong, disagreeing)]
    if network.is_parity:
        # Reversing two branches changes nothing, so all but one may start with +1.
        sums += [AtLeast(ALWAYS, [(1, 1 + branch * n)], 1) for branch in range(1, K)]
    if network.is_two_sided:
        sums.append(AtLeast(ALWAYS, [(1, 1)], 1))  # −J does as well as J.
    if network.shares_inputs:
        # The branches may be sorted by their first weight.
        sums += [AtLeast(ALWAYS, [(1, i), (1, -i - n)], 1) for i in range(1, (K - 1) * n, n)]
    return Model(K * n, next(fresh) - 1, sums, evens, stored)


def _agreeing(inputs: list[int], first: int) -> Terms:
    """Each input's size, and the literal that says its weight has the input's sign."""
    terms = [(abs(x), i if x > 0 else -i) for i, x in enumerate(inputs, first)]
    return sorted([term for term in terms if term[0]] or terms[:1], reverse=True)


def _over_half(condition: int, terms: Terms) -> AtLeast:
    """A positive field, or a majority."""
    return AtLeast(condition, terms, sum(size for size, _ in terms) // 2 + 1)


def _within(terms: Terms, largest: int) -> list[AtLeast]:
    """The field is at most this far from zero."""
    need = (sum(size for size, _ in terms) - largest + 1) // 2
    opposite = [(size, -literal) for size, literal in terms]
    return [AtLeast(ALWAYS, side, need) for side in (terms, opposite)]


def _majorities(
    condition: int, branches: list[Terms], fan_ins: tuple[int, ...], fresh: Iterator[int]
) -> Iterator[AtLeast]:
    """The condition implies that these branches vote right, through layers of majorities."""
    if not fan_ins:
        yield _over_half(condition, branches[0])
        return
    votes, size = [next(fresh) for _ in range(fan_ins[0])], len(branches) // fan_ins[0]
    yield _over_half(condition, [(1, vote) for vote in votes])
    for index, vote in enumerate(votes):
        yield from _majorities(vote, branches[index * size :][:size], fan_ins[1:], fresh)
