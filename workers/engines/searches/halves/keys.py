"""Fields in small whole numbers, as sums from tables over a few weights each.

Inputs are rounded, and each need is lowered by the most that this could cost. A *key* is a field
less its need, with the number of the pattern below it, so the least key names the worst pattern.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import Vector, aligned_bytes, load, store, to_bits
from ....model.samples import field_of
from ..problem import Problem, fields_around

# The length of a rounded pattern. Under 48 inputs, a field less its need then fits in 16 bits.
_LENGTH = 2048
PATTERN_BITS = 16
NEVER_WRONG = 2**15 - 1 << PATTERN_BITS
LANES = 16
# Two tables serve the right half, and three the first weights of the left.
_TABLE_BITS, _TABLES = 7, 5
MOST_TABULATED = 3 * _TABLE_BITS


class Keys(NamedTuple):
    """The patterns' axes are padded to whole LANES."""

    order: NDArray[np.int64]  # of the weights: those that matter least are the right half's
    inputs: NDArray[np.int32]  # (rank, pattern), rounded
    needs: NDArray[np.int32]  # as keys
    doubts: NDArray[np.int32]  # a key that reaches this is certainly right
    tables: NDArray[np.int32]  # (table, code, pattern): the fields of a few weights, as keys
    base: NDArray[np.int32]  # the keys from the left weights that no table has
    right_bits: int
    left_bits: int  # those that the tables have


@allocating
def new_keys(problem: Problem, right_bits: int, left_bits: int) -> Keys:
    """If the weights are too few for a right half, the others have no inputs."""
    _, P, n = problem.inputs.shape
    width, shape = P + LANES - 1 & -LANES, (_TABLES, 2 << _TABLE_BITS)
    tables = aligned_bytes(4 * shape[0] * shape[1] * width).view(np.int32).reshape((*shape, width))
    order, rows = np.empty(max(n, right_bits), np.int64), np.zeros((3, width), np.int32)
    inputs = np.zeros((order.size, width), np.int32)
    keys = Keys(order, inputs, rows[0], rows[1], tables, rows[2], right_bits, left_bits)
    for mu in range(width):
        keys.needs[mu] = -NEVER_WRONG - mu
    for mu in range(P):
        _round(problem.inputs[0, mu], problem.thresholds[0, mu], keys, mu)
    _sort_weights(keys, n)
    _tabulate(inputs[:_TABLE_BITS], tables[0])
    _tabulate(inputs[_TABLE_BITS:right_bits], tables[1])
    lefts = inputs[right_bits : right_bits + left_bits]
    for table in range(2, _TABLES):
        _tabulate(lefts[(table - 2) * _TABLE_BITS :][:_TABLE_BITS], tables[table])
    return keys


@step
def _round(row: NDArray[np.int64], threshold: int, keys: Keys, mu: int) -> None:
    squares, reach, error = 0.0, 0, 0.5  # The half covers the rounding of these floats.
    for value in row:
        squares += float(value) * float(value)
    scale = _LENGTH / math.sqrt(max(squares, 1.0))
    for i in range(row.size):
        rounded = keys.inputs[i, mu] = math.floor(row[i] * scale + 0.5)
        reach, error = reach + abs(rounded), error + abs(rounded - row[i] * scale)
    wrong, right = fields_around(row, threshold)
    need = min(max(math.ceil(right * scale - error), -reach), reach + 1)
    safe = min(max(math.ceil(wrong * scale + error), need), reach + 1)
    keys.needs[mu], keys.doubts[mu] = (need << PATTERN_BITS) - mu, safe - need << PATTERN_BITS


@allocating
def _sort_weights(keys: Keys, n: int) -> None:
    """The less the right halves differ, the fewer patterns it takes to rule them all out."""
    unsorted, sizes = keys.inputs.copy(), np.zeros(len(keys.inputs), np.int64)
    for i in range(sizes.size):
        for value in unsorted[i]:
            sizes[i] += np.int64(value) ** 2
        sizes[i] = (sizes[i] if i < n else 2**56) << 6 | i
    for i in range(sizes.size):
        rank = 0
        for size in sizes:
            rank += size < sizes[i]
        keys.order[rank] = i
        for mu in range(keys.base.size):
            keys.inputs[rank, mu] = unsorted[i, mu]


@step
def code_of(keys: Keys, by_rank: int) -> int:
    code = 0
    while by_rank:
        code |= 1 << keys.order[lowest_one(by_rank)]
        by_rank &= by_rank - 1
    return code


@step
def _tabulate(inputs: NDArray[np.int32], table: NDArray[np.int32]) -> None:
    for start in range(0, table.shape[1], LANES):
        store(table, start, load(table, start, LANES) & 0)
        for i in range(len(inputs)):
            column = load(inputs, (i, start), LANES) << PATTERN_BITS
            for code in range(1 << i):
                fields = load(table, (code, start), LANES)
                store(table, (code, start), fields + column)
                store(table, (code | 1 << i, start), fields - column)


@step
def set_base(keys: Keys, code: int) -> None:
    """To this code of the left weights that no table has."""
    later = keys.inputs[keys.right_bits + keys.left_bits :]
    for mu in range(keys.base.size):
        field = 0
        for i in range(len(later)):
            field += -later[i, mu] if code >> i & 1 else later[i, mu]
        keys.base[mu] = (field << PATTERN_BITS) - keys.needs[mu]


@step
def _entry(keys: Keys, table: int, code: int, start: int) -> Vector:
    return load(keys.tables, ((table << _TABLE_BITS + 1) + code) * keys.base.size + start, LANES)


@step
def left_keys(keys: Keys, left: int, start: int) -> Vector:
    """For LANES patterns, of this code of the tabulated left weights."""
    last = (1 << _TABLE_BITS) - 1
    sums = load(keys.base, start, LANES) + _entry(keys, 2, left & last, start)
    sums = sums + _entry(keys, 3, left >> _TABLE_BITS & last, start)
    return sums + _entry(keys, 4, left >> 2 * _TABLE_BITS, start)


@step
def right_key(keys: Keys, right: int, mu: int) -> int:
    low, high = np.uint64(right & (1 << _TABLE_BITS) - 1), np.uint64(right >> _TABLE_BITS)
    return keys.tables[0, low, mu] + keys.tables[1, high, mu]


@step
def is_solution(problem: Problem, keys: Keys, left: int, right: int, code: int) -> bool:
    """The whole `code` gives the exact fields of the patterns that are too close to call."""
    errors = 0
    for start in range(0, keys.base.size, LANES):
        sums = left_keys(keys, left, start) + _entry(keys, 1, right >> _TABLE_BITS, start)
        sums = sums + _entry(keys, 0, right & (1 << _TABLE_BITS) - 1, start)
        wrong = to_bits(sums)
        doubtful = to_bits(load(keys.doubts, start, LANES) > sums) & ~wrong
        errors += count_ones(wrong)
        while doubtful and errors <= problem.errors:
            mu = start + lowest_one(doubtful)
            doubtful &= doubtful - 1
            errors += field_of(problem.inputs, 0, mu, code) <= problem.thresholds[0, mu]
    return errors <= problem.errors
