"""Error masks from two half-tables of fields.

A branch's weights are split into a left and a right half, with fields L and R. The branch is
wrong where L + R <= threshold, that is where L < threshold + ½ − R. Both sides are tabulated as
16-bit numbers, so that a mask is a comparison of two vectors, and as bytes, so that one comparison
tests a pattern on a whole tile of weight vectors. Rounding keeps order, so it can turn < or > into
a tie but never into the opposite. Tiles take a tie as no error, which only keeps extra candidates;
`mask_word` settles each tie from the exact field.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised, lowest_one
from ...compiling.jit import allocating, step
from ...compiling.vectors import (
    Vector,
    aligned_bytes,
    filled,
    larger,
    load,
    narrowed,
    store,
    to_bits,
)
from ...model.samples import field_of
from . import sizes
from .problem import Problem, fields_around
from .sizes import KEY_BITS, TILE, words_for

# Sums over a tile's errors are signed bytes that start from here.
NO_ERRORS = -127
_LANES = 8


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
    """Both sides are doubled, so that the ½ is whole and small whole fields never tie."""
    _, P, n = problem.inputs.shape
    padded = (max(P, KEY_BITS) + _LANES - 1) // _LANES * _LANES
    sides = np.zeros((2, padded), np.int64)
    flips = np.zeros((n + 1, padded), np.int64)  # The last row serves a half without weights.
    shifts = np.zeros(padded, np.int64)
    for mu in range(P, padded):  # The padding compares as a pattern that is always right.
        sides[0, mu] = 1
    for mu in range(P):
        left_field = right_field = 0
        left_variance = right_variance = 1.0
        for i in range(n):
            value = problem.inputs[branch, mu, i]
            if i < right_bits:
                right_field += value
                right_variance += float(value) ** 2
                flips[i, mu] = 4 * value
            else:
                left_field += value
                left_variance += float(value) ** 2
                flips[i, mu] = -4 * value
        # Midway between two fields, so that rounding seldom makes a tie.
        wrong, stored = fields_around(problem.inputs[branch, mu], problem.thresholds[branch, mu])
        threshold = wrong + (stored - wrong) // 2
        # The bytes' range is spent where the two sides are most likely to be close.
        share = left_variance / (left_variance + right_variance)
        centre = int(threshold * share)
        spread = math.sqrt(share * right_variance)
        sides[0, mu] = 2 * (left_field - centre)
        sides[1, mu] = 2 * (threshold - right_field - centre) + 1
        while 6 * spread > 128.0 * (1 << shifts[mu]):
            shifts[mu] += 1
    _fill_rows(fine[len(right) :], left, sides[0], flips[right_bits:], shifts, stop)
    _fill_rows(fine, right, sides[1], flips[:right_bits], shifts, stop)


@step
def _fill_rows(
    fine: NDArray[np.int16],
    table: NDArray[np.int8],
    values: NDArray[np.int64],
    flips: NDArray[np.int64],
    shifts: NDArray[np.int64],
    stop: NDArray[np.uint8],
) -> None:
    """Walk a half's codes in Gray-code order, and round each row of values."""
    for visit in range(len(table)):
        if is_raised(stop):
            return
        code = visit ^ visit >> 1
        i = min(lowest_one(visit + 1), len(flips) - 1)
        undoing = -(code >> i & 1)
        for mu in range(0, values.size, _LANES):
            row, shift = load(values, mu, _LANES), load(shifts, mu, _LANES)
            store(table, (code, mu), narrowed(row, shift, 8))
            store(fine, (code, mu), narrowed(row, larger(shift - 8, filled(0, 64, _LANES)), 16))
            store(values, mu, row + ((load(flips, (i, mu), _LANES) ^ undoing) + -undoing))


@step
def errors_on(tables: Tables, branch: int, tile: int, left_code: int, mu: int) -> Vector:
    """−1 for each of a tile's weight vectors that certainly gets this pattern wrong."""
    left = tables.left[branch, left_code, np.uint64(mu)]
    return load(tables.tiles, (branch, tile, mu, 0), TILE) > left


@step
def mask_word(problem: Problem, tables: Tables, branch: int, code: int, word: int) -> int:
    """One word of the exact error mask of these weights."""
    rights, P = 1 << tables.right_bits, problem.inputs.shape[1]
    left = load(tables.fine, (branch, rights + (code >> tables.right_bits), 64 * word), 64)
    right = load(tables.fine, (branch, code & rights - 1, 64 * word), 64)
    patterns = -1 if 64 * word + 64 <= P else (1 << (P & 63)) - 1
    mask, ties = to_bits(right > left) & patterns, to_bits(right == left) & patterns
    while ties:
        bit = lowest_one(ties)
        ties &= ties - 1
        mu = 64 * word + bit
        is_wrong = field_of(problem.inputs, branch, mu, code) <= problem.thresholds[branch, mu]
        mask |= is_wrong << bit
    return mask
