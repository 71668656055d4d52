"""The fields of both halves of each branch as tables, in 16 bits and also in bytes.

With bytes, one comparison tests a pattern on a whole *tile* of weight vectors. Tiles take a tie as
no error, which only keeps extra candidates.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import highest_one, is_raised
from ....compiling.jit import allocating, share, step
from ....compiling.vectors import Vector, aligned_bytes, filled, larger, load, narrowed, store
from ....model.digits import Digits, is_spelt, uses_all_spellings
from ..half_fields import LANES, Half, exact_word, split_fields, visit_values
from ..problem import Problem, fields_around
from ..sizes import KEY_BITS, TILE, words_for
from . import halves_of

# Sums over a tile's errors are signed bytes that start from here.
NO_ERRORS = -127

share(halves_of)


class Tables(NamedTuple):
    """Their rows are the halves that spell weights. Copies of the first fill up the last tile."""

    fine: NDArray[np.int16]  # (K, 2^right_bits + left rows, 64·words): the right half first
    left: NDArray[np.int8]  # (K, left rows, 64·words)
    tiles: NDArray[np.int8]  # (K, right rows / TILE, P, TILE): the right half, pattern by pattern
    rights: int  # without those copies
    right_bits: int  # a branch's weights have the number (left row << right_bits) | right row
    # By row of `fine`, its part of the code. If all spellings are used, the number is the code.
    codes: NDArray[np.int64]


@allocating
def build_tables(problem: Problem, stop: NDArray[np.uint8]) -> Tables:
    """They are left unfinished if `stop` is raised."""
    K, P, n = problem.inputs.shape
    right_digits, rights, lefts = halves_of(n, problem.digits.width, problem.digits.size)
    width, padded = 64 * words_for(P), -(-rights // TILE) * TILE
    right_bits = highest_one(padded - 1) + 1
    shape = (K, padded // TILE, max(P, KEY_BITS), TILE)
    rows = (1 << right_bits) + lefts
    tables = Tables(
        np.empty((K, rows, width), np.int16),
        np.empty((K, lefts, width), np.int8),
        aligned_bytes(K * padded * shape[2]).reshape(shape),
        rights,
        right_bits,
        np.zeros(0 if uses_all_spellings(problem.digits) else rows, np.int64),
    )
    right = np.empty((padded, width), np.int8)
    for branch in range(K):
        _tabulate_branch(problem, branch, right_digits, tables, right, stop)
        for row in range(rights, padded):
            for mu in range(width):
                right[row, mu] = right[0, mu]
        for tile in range(shape[1]):
            if is_raised(stop):
                break
            _transpose(right[tile * TILE : (tile + 1) * TILE], tables.tiles[branch, tile])
    return tables


@step
def _transpose(rows: NDArray[np.int8], tile: NDArray[np.int8]) -> None:
    for mu in range(len(tile)):
        for lane in range(TILE):
            tile[mu, lane] = rows[lane, mu]


@allocating
def _tabulate_branch(
    problem: Problem,
    branch: int,
    right_digits: int,
    tables: Tables,
    right: NDArray[np.int8],
    stop: NDArray[np.uint8],
) -> None:
    _, P, n = problem.inputs.shape
    left_half, right_half = split_fields(problem.inputs[branch], max(P, KEY_BITS), right_digits)
    shifts = np.zeros(left_half.values.size, np.int64)
    for mu in range(P):
        left_variance = right_variance = 1.0
        for i in range(right_digits):
            right_variance += float(problem.inputs[branch, mu, i]) ** 2
        for i in range(right_digits, n):
            left_variance += float(problem.inputs[branch, mu, i]) ** 2
        # Midway between two fields, so that rounding seldom makes a tie.
        wrong, stored = fields_around(problem.inputs[branch, mu], problem.thresholds[branch, mu])
        threshold = wrong + (stored - wrong) // 2
        # The bytes' range is spent where the two sides are most likely to be close.
        share = left_variance / (left_variance + right_variance)
        centre = int(threshold * share)
        spread = math.sqrt(share * right_variance)
        left_half.values[mu] -= 2 * centre
        # Half a unit more, so that small whole fields never tie.
        right_half.values[mu] += 2 * (threshold - centre) + 1
        while 6 * spread > 128.0 * (1 << shifts[mu]):
            shifts[mu] += 1
    fine, first_left = tables.fine[branch], 1 << tables.right_bits
    lefts = fine[first_left:], tables.left[branch], tables.codes[first_left:]
    _fill_rows(lefts, left_half, problem.digits, right_digits, n, shifts, stop)
    rights = fine, right, tables.codes
    _fill_rows(rights, right_half, problem.digits, np.int64(0), right_digits, shifts, stop)


@step
def _fill_rows(
    rows: tuple, half: Half, digits: Digits, first: int, end: int, shifts: NDArray, stop: NDArray
) -> None:
    """Those in 16 bits, in bytes and of the codes, for the half that has these digits."""
    (fine, table, codes), row = rows, 0
    for visit in range(1 << end - first):
        if is_raised(stop):
            return
        code = visit ^ visit >> 1
        is_kept, row = is_spelt(digits, code, end - first), row if codes.size else code
        for mu in range(0, shifts.size, LANES):
            values, shift = visit_values(half, visit, mu), load(shifts, mu, LANES)
            if is_kept:
                store(table, (row, mu), narrowed(values, shift, 8))
                store(
                    fine, (row, mu), narrowed(values, larger(shift - 8, filled(0, 64, LANES)), 16)
                )
        if codes.size and is_kept:
            codes[row], row = code << first, row + 1


@step
def code_at(tables: Tables, number: int) -> int:
    if not tables.codes.size:
        return number
    first_left = 1 << tables.right_bits
    left = tables.codes[first_left + (number >> tables.right_bits)]
    return left | tables.codes[number & first_left - 1]


@step
def errors_on(tables: Tables, branch: int, tile: int, left_code: int, mu: int) -> Vector:
    """−1 for each of a tile's weight vectors that certainly gets this pattern wrong."""
    left = tables.left[branch, left_code, np.uint64(mu)]
    return load(tables.tiles, (branch, tile, mu, 0), TILE) > left


@step
def mask_word(problem: Problem, tables: Tables, branch: int, number: int, word: int) -> int:
    """One word of the exact error mask of these weights."""
    first_left = 1 << tables.right_bits
    left = load(tables.fine, (branch, first_left + (number >> tables.right_bits), 64 * word), 64)
    right = load(tables.fine, (branch, number & first_left - 1, 64 * word), 64)
    return exact_word(problem, left, right, branch, code_at(tables, number), word, False)[0]
