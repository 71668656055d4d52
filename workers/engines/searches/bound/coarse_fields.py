"""A perceptron's patterns in 16-bit whole numbers, rounded so that no solution is lost.

Each pattern is divided by a whole number d, which makes its inputs about UNIT in size, and rounded.
Whatever the weights, that changes a field by at most the sum E of the rounding errors. So if a
field must reach h, its coarse field must reach (h − E)/d, and one that reaches (h + E)/d is safe.
Inputs of ±1 lose nothing.

With such inputs each flip moves a field by 2, so the number of weights that are −1 fixes all fields
modulo 4. Among the weight vectors of one parity, then, every other pattern needs 2 more.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, step
from ..problem import Problem, fields_around
from ..sizes import words_for

# With under 64 inputs of this root mean square, a field less its need stays within 16 bits.
UNIT = 256
LANES = 64
ANY_PARITY = -1


class Coarse(NamedTuple):
    """Patterns lie along the last axis, which is padded with ones that are always right."""

    inputs: NDArray[np.int16]  # (n, width)
    squares: NDArray[np.int16]  # (n, width): inputs² / UNIT
    needs: NDArray[np.int16]  # (width,): a lower field is certainly wrong
    doubts: NDArray[np.int16]  # (width,): a field this far above its need is certainly right
    parity: int  # the needs hold only if the number of weights that are −1 has this parity


@allocating
def coarsen(problem: Problem, parity: int) -> Coarse:
    _, P, n = problem.inputs.shape
    width = LANES * words_for(P)
    inputs, squares = np.zeros((n, width), np.int16), np.zeros((n, width), np.int16)
    needs, doubts = np.full(width, -(2**14), np.int16), np.zeros(width, np.int16)
    coarse = Coarse(inputs, squares, needs, doubts, parity)
    for mu in range(P):
        _round_pattern(problem.inputs[0, mu], problem.thresholds[0, mu], coarse, mu)
    return coarse


@step
def _round_pattern(row: NDArray[np.int64], threshold: int, coarse: Coarse, mu: int) -> None:
    reach, squares = 0, 0.0
    for value in row:
        reach += abs(value)
        squares += float(value) ** 2
    least = _least_right_field(row, threshold, coarse.parity)
    # Small whole numbers are magnified first, so that a whole divisor is fine enough.
    zoom = 2**24 if reach < 2**32 else 1
    divisor = max(1, math.ceil(zoom * math.sqrt(squares / row.size) / UNIT))
    error = coarse_reach = 0
    for i in range(row.size):
        rounded = math.floor(row[i] * zoom / divisor + 0.5)
        coarse.inputs[i, mu], coarse.squares[i, mu] = rounded, rounded * rounded // UNIT
        error += abs(row[i] * zoom - rounded * divisor)
        coarse_reach += abs(rounded)
    need = min(max(-((error - least * zoom) // divisor), -coarse_reach), coarse_reach + 1)
    safe = min(max(-((-error - least * zoom) // divisor), -coarse_reach), coarse_reach + 1)
    coarse.needs[mu], coarse.doubts[mu] = need, safe - need


@step
def _least_right_field(row: NDArray[np.int64], threshold: int, parity: int) -> int:
    wrong, right = fields_around(row, threshold)
    if parity == ANY_PARITY or not has_one_size(row):
        return right
    without_flips = 0
    for value in row:
        without_flips += value
    flips = (right - without_flips) // (right - wrong)
    return right if flips & 1 == parity else 2 * right - wrong


@step
def has_one_size(row: NDArray[np.int64]) -> bool:
    """Whether the inputs are ±1, in some units."""
    others = 0
    for value in row:
        others += abs(value) != abs(row[0])
    return row[0] != 0 and not others
