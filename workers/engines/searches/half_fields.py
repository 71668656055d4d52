"""Error masks from the fields of two halves of a branch's weights.

With the halves' fields L and R, the branch is wrong where L < threshold − R. Each side takes far
fewer values than there are weight vectors, so it is rounded to 16 bits and tabulated, and a mask is
a comparison of two vectors. Rounding keeps order, so it can turn < or > into a tie but never into
the opposite. A tie is settled from the exact field.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import lowest_one
from ...compiling.jit import allocating, step
from ...compiling.vectors import Vector, load, store, to_bits
from ...model.samples import field_of
from .problem import Problem

LANES = 8


class Half(NamedTuple):
    """One side of the comparison, doubled, as the weights of its half are flipped one at a time."""

    values: NDArray[np.int64]  # (patterns,), padded to whole LANES
    flips: NDArray[np.int64]  # (weights or more, patterns): what setting each weight to −1 adds


@allocating
def split_fields(inputs: NDArray[np.int64], P: int, right_bits: int) -> tuple[Half, Half]:
    """2L and −2R with all weights +1, for at least P patterns. The first weights are R's."""
    n, padded = inputs.shape[1], (P + LANES - 1) // LANES * LANES
    sides = np.zeros((2, padded), np.int64)
    flips = np.zeros((n + 1, padded), np.int64)  # The last row serves a half without weights.
    for mu in range(len(inputs), padded):  # The padding compares as a pattern that is always right.
        sides[0, mu] = 1
    for mu in range(len(inputs)):
        left = right = 0
        for i in range(right_bits):
            right, flips[i, mu] = right + inputs[mu, i], 4 * inputs[mu, i]
        for i in range(right_bits, n):
            left, flips[i, mu] = left + inputs[mu, i], -4 * inputs[mu, i]
        sides[0, mu], sides[1, mu] = 2 * left, -2 * right
    return Half(sides[0], flips[right_bits:]), Half(sides[1], flips[: right_bits + 1])


@step
def visit_values(half: Half, visit: int, mu: int) -> Vector:
    """LANES values at this visit in Gray-code order. It moves them on to the next visit."""
    i = min(lowest_one(visit + 1), len(half.flips) - 1)
    undoing, values = -((visit ^ visit >> 1) >> i & 1), load(half.values, mu, LANES)
    store(half.values, mu, values + ((load(half.flips, (i, mu), LANES) ^ undoing) + -undoing))
    return values


@step
def exact_word(
    problem: Problem, left: Vector, right: Vector, branch: int, code: int, word: int, zeros: bool
) -> tuple[int, bool]:
    """64 bits of a mask, from the rounded sides. If `zeros` are looked for, it ends at one."""
    P = problem.inputs.shape[1]
    patterns = -1 if 64 * word + 64 <= P else (1 << (P & 63)) - 1
    mask, ties = to_bits(right > left) & patterns, to_bits(right == left) & patterns
    while ties:
        bit = lowest_one(ties)
        ties &= ties - 1
        field = field_of(problem.inputs, branch, 64 * word + bit, code)
        if zeros and field == 0:
            return 0, True
        mask |= (field <= problem.thresholds[branch, 64 * word + bit]) << bit
    return mask, False
