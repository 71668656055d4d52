"""Shrinking a problem by a Hebb rule, which most solutions follow where its vote is strong.

As in the AdaTron, a pattern counts the more in the vote, the less the others store it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, routine, step
from ...model.digits import Digits, is_plain, is_used, uses_all_spellings, value_of
from ...model.samples import Sample
from ..searches.problem import Problem, with_patterns

_SWEEPS = 2
# Of the strengths. It keeps them finite where the patterns cannot all be stored.
_DECAY = 0.7


class Hebb(NamedTuple):
    codes: NDArray[np.int64]  # the weights that the Hebb rule gives
    order: NDArray[np.int64]  # (K, n): inputs from its weakest vote to its strongest


@allocating
def hebb_rule(sample: Sample, P: int) -> Hebb:
    K, _, n = sample.inputs.shape
    hebb = Hebb(np.zeros(K + (n > 64), np.int64), np.empty((K, n), np.int64))
    votes, strengths = np.zeros((K, n)), np.zeros(P)
    for _ in range(_SWEEPS):
        for mu in range(P):
            shortfall = 1 - _field(sample, mu, votes) - _DECAY * strengths[mu]
            change = max(shortfall / (1 + _DECAY), -strengths[mu])
            strengths[mu] += change
            _learn(sample, mu, change, votes)
    for branch in range(K):
        if not is_plain(sample.digits):
            _round_to_values(sample.digits, votes[branch])
        for i in range(n):
            hebb.codes[branch + (i >> 6)] |= np.int64(votes[branch, i] < 0) << (i & 63)
            rank = 0
            for j in range(n):
                rank += (abs(votes[branch, j]), j) < (abs(votes[branch, i]), i)
            hebb.order[branch, rank] = i
    return hebb


@routine
def _round_to_values(digits: Digits, votes: NDArray[np.float64]) -> None:
    """Let a weight's digits vote together for its nearest value, by its lead over the next."""
    squares, largest = 1e-300, 0
    for i in range(0, votes.size, digits.width):
        squares += votes[i] * votes[i]
    for spelling in range(1 << digits.width):
        largest = max(largest, is_used(digits, spelling) * abs(value_of(digits, spelling)))
    # Solutions use the largest values about as often as votes of this size round to them.
    scale = largest * math.sqrt(votes.size / digits.width / squares)
    for i in range(0, votes.size, digits.width):
        best, nearest, second = 0, np.inf, np.inf
        for spelling in range(1 << digits.width):
            if is_used(digits, spelling):
                miss = (votes[i] * scale - value_of(digits, spelling)) ** 2
                best = spelling if miss < nearest else best
                nearest, second = min(nearest, miss), min(second, max(nearest, miss))
        for place in range(digits.width):
            votes[i + place] = (second - nearest + 1e-9) * (1 - 2 * (best >> place & 1))


@step
def _field(sample: Sample, mu: int, votes: NDArray[np.float64]) -> float:
    """Scaled so that learning a pattern with strength 1 raises its field by 1."""
    K, n = votes.shape
    field = 0.0
    for branch in range(K):
        part = 0.0
        for i in range(n):
            part += sample.inputs[branch, mu, i] * votes[branch, i]
        field += part / sample.norms[branch, mu]
    return field * n / K


@step
def _learn(sample: Sample, mu: int, strength: float, votes: NDArray[np.float64]) -> None:
    for branch in range(len(votes)):
        scale = strength / sample.norms[branch, mu]
        for i in range(votes.shape[1]):
            votes[branch, i] += sample.inputs[branch, mu, i] * scale


@allocating
def fix_strongest(problem: Problem, hebb: Hebb, free: int) -> Problem:
    """Which of each branch's `free` weakest digits to flip? The others go into the thresholds."""
    thresholds = problem.thresholds
    K, P = thresholds.shape
    inputs = np.empty((K, P, free), np.int64)
    for branch in range(K):
        for rank in range(hebb.order.shape[1]):
            i = hebb.order[branch, rank]
            if rank < free and not uses_all_spellings(problem.digits):
                # Flips must be spellings. The digit is free in all later rounds too.
                hebb.codes[branch + (i >> 6)] &= ~(1 << (i & 63))
            sign = 1 - 2 * (hebb.codes[branch + (i >> 6)] >> (i & 63) & 1)
            for mu in range(P):
                if rank < free:
                    inputs[branch, mu, rank] = sign * problem.inputs[branch, mu, i]
                else:
                    thresholds[branch, mu] -= sign * problem.inputs[branch, mu, i]
    return with_patterns(problem, inputs, thresholds)


@step
def restore(hebb: Hebb, flips: NDArray[np.int64], free: int, codes: NDArray[np.int64]) -> None:
    """Turn a solution of that problem into codes of the sample's own weights."""
    for word in range(codes.size):
        codes[word] = hebb.codes[word]
    for branch in range(len(hebb.order)):
        for rank in range(free):
            i, is_flipped = hebb.order[branch, rank], flips[branch + (rank >> 6)] >> (rank & 63) & 1
            codes[branch + (i >> 6)] ^= is_flipped << (i & 63)
