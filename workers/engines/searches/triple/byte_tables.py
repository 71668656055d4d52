"""The fields of both halves of each branch as tables, in 16 bits and also in bytes.

With bytes, one comparison tests a pattern on a whole *tile* of weight vectors. Tiles take a tie as
no error, which only keeps extra candidates.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import is_raised
from ....compiling.jit import allocating, step
from ....compiling.vectors import Vector, aligned_bytes, filled, larger, load, narrowed, store
from .. import sizes
from ..half_fields import LANES, Half, exact_word, split_fields, visit_values
from ..problem import Problem, fields_around
from ..sizes import KEY_BITS, TILE, words_for

# Sums over a tile's errors are signed bytes that start from here.
NO_ERRORS = -127


class Tables(NamedTuple):
    fine: NDArray[np.int16]  # (K, right codes + left codes, 64·words): the right half first
    left: NDArray[np.int8]  # (K, left codes, 64·words)
    tiles: NDArray[np.int8]  # (K, right codes / TILE, P, TILE): the right half, pattern by pattern
    right_bits: int  # a code is (left code << right_bits) | right code


@allocating
def build_tables(problem: Problem, stop: NDArray[np.uint8]) -> Tables:
    """They are left unfinished if `stop` is raised."""
    K, P, n = problem.inputs.shape
    width, right_bits = 64 * words_for(P), sizes.right_bits(n)
    lefts, rights = 1 << (n - right_bits), 1 << right_bits
    shape = (K, rights // TILE, max(P, KEY_BITS), TILE)
    tiles = aligned_bytes(K * rights * shape[2]).reshape(shape)
    fine = np.empty((K, rights + lefts, width), np.int16)
    left, right = np.empty((K, lefts, width), np.int8), np.empty((rights, width), np.int8)
    for branch in range(K):
        _tabulate_branch(problem, branch, right_bits, fine[branch], left[branch], right, stop)
        for tile in range(tiles.shape[1]):
            if is_raised(stop):
                break
            _transpose(right[tile * TILE : (tile + 1) * TILE], tiles[branch, tile])
    return Tables(fine, left, tiles, right_bits)


@step
def _transpose(rows: NDArray[np.int8], tile: NDArray[np.int8]) -> None:
    for mu in range(len(tile)):
        for lane in range(TILE):
            tile[mu, lane] = rows[lane, mu]


@allocating
def _tabulate_branch(
    problem: Problem,
    branch: int,
    right_bits: int,
    fine: NDArray[np.int16],
    left: NDArray[np.int8],
    right: NDArray[np.int8],
    stop: NDArray[np.uint8],
) -> None:
    _, P, n = problem.inputs.shape
    left_half, right_half = split_fields(problem.inputs[branch], max(P, KEY_BITS), right_bits)
    shifts = np.zeros(left_half.values.size, np.int64)
    for mu in range(P):
        left_variance = right_variance = 1.0
        for i in range(right_bits):
            right_variance += float(problem.inputs[branch, mu, i]) ** 2
        for i in range(right_bits, n):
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
    _fill_rows(fine[len(right) :], left, left_half, shifts, stop)
    _fill_rows(fine, right, right_half, shifts, stop)


@step
def _fill_rows(
    fine: NDArray[np.int16], table: NDArray[np.int8], half: Half, shifts: NDArray, stop: NDArray
) -> None:
    for visit in range(len(table)):
        if is_raised(stop):
            return
        code = visit ^ visit >> 1
        for mu in range(0, shifts.size, LANES):
            row, shift = visit_values(half, visit, mu), load(shifts, mu, LANES)
            store(table, (code, mu), narrowed(row, shift, 8))
            store(fine, (code, mu), narrowed(row, larger(shift - 8, filled(0, 64, LANES)), 16))


@step
def errors_on(tables: Tables, branch: int, tile: int, left_code: int, mu: int) -> Vector:
    """−1 for each of a tile's weight vectors that certainly gets this pattern wrong."""
    left = tables.left[branch, left_code, np.uint64(mu)]
    return load(tables.tiles, (branch, tile, mu, 0), TILE) > left


@step
def mask_word(problem: Problem, tables: Tables, branch: int, code: int, word: int) -> int:
    """One word of the exact error mask of these weights."""
    rights = 1 << tables.right_bits
    left = load(tables.fine, (branch, rights + (code >> tables.right_bits), 64 * word), 64)
    right = load(tables.fine, (branch, code & rights - 1, 64 * word), 64)
    return exact_word(problem, left, right, branch, code, word, False)[0]
