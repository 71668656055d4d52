"""A perceptron's patterns as rows of floats, each of length 1, and the fields that they need.

With ±1 inputs each flip moves a field by 2, so the number of weights that are −1 fixes all fields
modulo 4. Among the weight vectors of one parity, then, every other pattern needs 2 more.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, Floats, doubles, read
from ....compiling.jit import allocating, step
from ....compiling.vectors import aligned_bytes
from ..problem import Problem, fields_around

ANY_PARITY = -1
# Over ten times the most that rounding can add to a sum of up to 128 rows, or to their fields and
# needs, if their multipliers add up to 1: under 300 operations, on numbers below 50.
ROUNDING = 2.0**-35

Array = NDArray[np.float64]


class Rows(NamedTuple):
    """The last axes are padded to whole LANES, with zeros and with patterns that are right."""

    by_pattern: Array  # (P, n)
    by_weight: Array  # (n, P)
    needs: Array  # the least field that is right
    halfways: Array  # between that and the largest field that is wrong
    reliefs: Array  # with its need lowered by so much, a pattern is right whatever the weights
    parity: int  # the needs hold only if the number of weights that are −1 has this parity


@step
def padded(size: int) -> int:
    return size + LANES - 1 & -LANES


@allocating
def aligned_zeros(rows: int, width: int) -> Array:
    array = aligned_bytes(8 * rows * width).view(np.float64)
    for index in range(array.size):
        array[index] = 0
    return array.reshape((rows, width))


@allocating
def rows_of(problem: Problem, parity: int) -> Rows:
    _, P, n = problem.inputs.shape
    by_pattern, by_weight = aligned_zeros(P, padded(n)), aligned_zeros(n + 3, padded(P))
    needs, halfways, reliefs = by_weight[n], by_weight[n + 1], by_weight[n + 2]
    for mu in range(P, needs.size):
        needs[mu] = halfways[mu] = -1e9
    for mu in range(P):
        row, squares, reach = problem.inputs[0, mu], 0.0, 0
        for value in row:
            squares, reach = squares + float(value) * float(value), reach + abs(value)
        scale = 1 / math.sqrt(max(squares, 1.0))
        for i in range(n):
            by_pattern[mu, i] = by_weight[i, mu] = row[i] * scale
        wrong, right = _fields_around(row, problem.thresholds[0, mu], parity)
        needs[mu], halfways[mu] = right * scale, (wrong / 2 + right / 2) * scale
        reliefs[mu] = reach * scale + needs[mu] + 1
        needs[mu] -= right <= -reach  # A pattern that is always right should hold nothing back.
    return Rows(by_pattern, by_weight[:n], needs, halfways, reliefs, parity)


@step
def _fields_around(row: NDArray[np.int64], threshold: int, parity: int) -> tuple[int, int]:
    wrong, right = fields_around(row, threshold)
    if parity == ANY_PARITY or not has_one_size(row):
        return wrong, right
    without_flips = 0
    for value in row:
        without_flips += value
    flips = (right - without_flips) // (right - wrong)
    return wrong, right if flips & 1 == parity else 2 * right - wrong


@step
def has_one_size(row: NDArray[np.int64]) -> bool:
    """Whether the inputs are ±1, in some units."""
    others = 0
    for value in row:
        others += abs(value) != abs(row[0])
    return row[0] != 0 and not others


@step
def fields_of(rows: Rows, weights: Array, start: int) -> Floats:
    """Of real weights, on LANES patterns."""
    fields = doubles(0)
    for i in range(len(rows.by_weight)):
        fields = fields + weights[i] * read(rows.by_weight, (i, start))
    return fields
