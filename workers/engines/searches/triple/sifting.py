"""Running through a branch's 2^n masks, in batches, keeping those that pass a sieve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import Vector, filled, from_bits, load, paired, store, summed, to_bits
from ...findings import Findings, is_over, scramble
from ..sizes import TILE
from .branch_masses import Branches, weigh_tile
from .byte_tables import Tables, errors_on, mask_word
from .duplicate_masks import SLOTS, drop_copies
from .mask_lists import MASS, MaskList, room_left
from .sieves import Hand, Sieve

# With more candidates among 64, it is quicker to look up the limits of all.
_MANY = 20


class Feed(NamedTuple):
    """The branches, with what it takes to fill batches with their masks."""

    branches: Branches
    findings: Findings
    has_dropped_copies: NDArray[np.bool_]  # (1,)
    # Scratch, for one tile and for `drop_copies`.
    masses: NDArray[np.int8]
    keys: NDArray[np.uint32]
    limits: NDArray[np.int8]
    slots: NDArray[np.int64]


@allocating
def new_feed(branches: Branches, findings: Findings) -> Feed:
    masses, limits = np.empty(TILE, np.int8), np.empty(TILE, np.int8)
    keys, slots = np.empty(TILE, np.uint32), np.empty((SLOTS, 3), np.int64)
    return Feed(branches, findings, np.zeros(1, np.bool_), masses, keys, limits, slots)


@routine
def fill_batch(
    feed: Feed, branch: int, sieve: Sieve, position: int, batch: MaskList, polled: int
) -> int:
    """Add to the batch, going on from `position`. Returns the next position, or −1 at the end.

    If copies may be skipped, they are looked for among `polled` of its rows.
    """
    while True:
        first_row = batch.size[0]
        position = _add_codes(feed, branch, sieve, position, batch)
        _write_masks(feed.branches, branch, first_row, batch)
        if feed.branches.problem.leeway.skips_copies:
            stride = batch.size[0] // polled + 1
            feed.has_dropped_copies[0] |= drop_copies(batch, stride, feed.slots)
        if position < 0 or room_left(batch) < len(batch.masks) // 2:
            return position


@routine
def _add_codes(feed: Feed, branch: int, sieve: Sieve, position: int, batch: MaskList) -> int:
    lightest, loosest = feed.branches.lightest, sieve.loosest[0]
    _, tiles, left_codes = lightest.shape
    for tile in range(position // left_codes, tiles):
        if is_over(feed.findings):
            break
        for left_code in range(max(0, position - tile * left_codes), left_codes):
            place = tile * left_codes + left_code
            if lightest[branch, tile, left_code] <= loosest and _is_dealt(sieve.hand, place):
                if room_left(batch) < TILE:
                    return place
                _sift_tile(feed, branch, tile, left_code, sieve, batch)
    return -1


@step
def _is_dealt(hand: Hand, place: int) -> bool:
    """At random, so that the hands are equally hard."""
    return hand.hands == 1 or (scramble(place) & 2**32 - 1) * hand.hands >> 32 == hand.number


@step
def _sift_tile(
    feed: Feed, branch: int, tile: int, left_code: int, sieve: Sieve, batch: MaskList
) -> None:
    tables, row = feed.branches.tables, np.uint64(batch.size[0])
    store(feed.masses, 0, weigh_tile(feed.branches, branch, tile, left_code))
    if sieve.bits:
        store(feed.keys, 0, _keys(tables, branch, tile, left_code, sieve.bits))
    first_code = left_code << tables.right_bits | tile * TILE
    for start in range(0, TILE, 64):
        passing = ~to_bits(load(feed.masses, start, 64) > sieve.loosest[0])
        if sieve.bits:
            passing = _within_limits(feed, sieve, start, passing)
        real = tables.rights - tile * TILE - start
        if real < 64:  # The others only fill up the last tile.
            passing &= (1 << max(real, 0)) - 1
        while passing:
            batch.codes[row, 0] = first_code + start + lowest_one(passing) << 2 | branch
            passing &= passing - 1
            row += np.uint64(1)
    batch.size[0] = row


@step
def _keys(tables: Tables, branch: int, tile: int, left_code: int, bits: int) -> Vector:
    low = middle = high = zero = filled(0, 8, TILE)
    for bit in range(8):
        low |= errors_on(tables, branch, tile, left_code, bit) & 1 << bit
        middle |= errors_on(tables, branch, tile, left_code, 8 + bit) & 1 << bit
    for bit in range(bits - 16):
        high |= errors_on(tables, branch, tile, left_code, 16 + bit) & 1 << bit
    return paired(paired(low, middle), paired(high, zero)) & (1 << bits) - 1


@step
def _within_limits(feed: Feed, sieve: Sieve, start: int, candidates: int) -> int:
    """Those of the candidates, a bit each, whose mass their key allows."""
    if count_ones(candidates) > _MANY:
        for lane in range(np.uint64(start), np.uint64(start + 64)):
            feed.limits[lane] = sieve.limits[feed.keys[lane]]
        return ~to_bits(load(feed.masses, start, 64) > load(feed.limits, start, 64))
    passing = 0
    while candidates:
        bit = lowest_one(candidates)
        candidates &= candidates - 1
        place = np.uint64(start + bit)
        passing |= (feed.masses[place] <= sieve.limits[feed.keys[place]]) << bit
    return passing


@routine
def _write_masks(branches: Branches, branch: int, first_row: int, batch: MaskList) -> None:
    """The exact masks of the codes from this row on, and their exact masses."""
    for row in range(np.uint64(first_row), np.uint64(batch.size[0])):
        mass = _write_word(branches, branch, batch, row, np.int64(0))
        for word in range(1, batch.masks.shape[1]):
            mass += _write_word(branches, branch, batch, row, word)
        batch.masses[row, MASS] = mass & 255


@step
def _write_word(branches: Branches, branch: int, batch: MaskList, row: int, word: int) -> int:
    """Returns its mass, modulo 256."""
    mask = mask_word(branches.problem, branches.tables, branch, batch.codes[row, 0] >> 2, word)
    batch.masks[row, word] = mask
    return summed((from_bits(mask) > 0) & load(branches.masses, 64 * word, 64))
