"""Running through a branch's 2^n masks, in batches, keeping those that pass a sieve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import lowest_one
from ...compiling.jit import allocating, routine, step
from ...compiling.vectors import Vector, filled, load, paired, smallest, store, to_bits
from ..findings import Findings, is_over
from .mask_lists import MaskList, room_left
from .problem import Problem, are_equal, hash_of
from .sieves import Sieve
from .sizes import TILE
from .tables import NO_ERRORS, Tables, build_tables, count_errors, errors_on, write_mask

_RECENT = 256


class Scratch(NamedTuple):
    counts: NDArray[np.int8]  # (TILE,)
    keys: NDArray[np.uint32]  # (TILE,)
    limits: NDArray[np.int8]  # (TILE,)
    recent: NDArray[np.int64]  # by hash: the hash, row and copies of a mask in the batch


class Source(NamedTuple):
    """The masks of all three branches."""

    problem: Problem
    tables: Tables
    # (K, tiles, left codes): the lowest count seen in each, so that later passes can skip it.
    lightest: NDArray[np.int8]
    findings: Findings
    scratch: Scratch


@allocating
def new_source(problem: Problem, findings: Findings) -> Source:
    tables = build_tables(problem, findings.stop)
    lightest = np.full((3, tables.tiles.shape[1], tables.left.shape[1]), NO_ERRORS, np.int8)
    counts, limits = np.empty(TILE, np.int8), np.empty(TILE, np.int8)
    scratch = Scratch(counts, np.empty(TILE, np.uint32), limits, np.empty((_RECENT, 3), np.int64))
    return Source(problem, tables, lightest, findings, scratch)


@routine
def fill_batch(source: Source, branch: int, sieve: Sieve, position: int, batch: MaskList) -> int:
    """Refill the batch, going on from `position`. Returns the next position, or 0 at the end."""
    tables, lightest, scratch = source.tables, source.lightest, source.scratch
    batch.size[0] = 0
    for slot in range(_RECENT):
        scratch.recent[slot, 0] = -1
    left_codes, loosest = tables.left.shape[1], sieve.loosest[0]
    for tile in range(position // left_codes, tables.tiles.shape[1]):
        if is_over(source.findings):
            break
        for left_code in range(max(0, position - tile * left_codes), left_codes):
            if room_left(batch) < TILE:
                return tile * left_codes + left_code
            if lightest[branch, tile, left_code] > loosest:
                continue
            counts = count_errors(tables, branch, tile, left_code)
            lightest[branch, tile, left_code] = smallest(counts)
            if smallest(counts) > loosest:
                continue
            store(scratch.counts, 0, counts)
            _look_up_limits(tables, branch, tile, left_code, sieve, scratch)
            _append_passing(source, branch, left_code << tables.right_bits | tile * TILE, batch)
    return 0


@step
def _look_up_limits(
    tables: Tables, branch: int, tile: int, left_code: int, sieve: Sieve, scratch: Scratch
) -> None:
    if not sieve.patterns.size:
        store(scratch.limits, 0, filled(sieve.loosest[0], 8, TILE))
        return
    low = _key_octet(tables, branch, tile, left_code, sieve, 0)
    middle = _key_octet(tables, branch, tile, left_code, sieve, 8)
    high = _key_octet(tables, branch, tile, left_code, sieve, 16)
    store(scratch.keys, 0, paired(paired(low, middle), paired(high, filled(0, 8, TILE))))
    for lane in range(TILE):
        scratch.limits[lane] = sieve.limits[scratch.keys[lane]]


@step
def _key_octet(
    tables: Tables, branch: int, tile: int, left_code: int, sieve: Sieve, low_bit: int
) -> Vector:
    octet = filled(0, 8, TILE)
    for bit in range(min(8, sieve.patterns.size - low_bit)):
        mu = sieve.patterns[np.uint64(low_bit + bit)]
        octet |= errors_on(tables, branch, tile, left_code, mu) & 1 << bit
    return octet


@step
def _append_passing(source: Source, branch: int, first_code: int, batch: MaskList) -> None:
    counts, limits = source.scratch.counts, source.scratch.limits
    for half in range(0, TILE, 64):
        passing = ~to_bits(load(counts, half, 64) > load(limits, half, 64))
        while passing:
            _append(source, branch, first_code + half + lowest_one(passing), batch)
            passing &= passing - 1


@step
def _append(source: Source, branch: int, code: int, batch: MaskList) -> None:
    row = batch.size[0]
    write_mask(source.problem, source.tables, branch, code, batch.masks, row)
    batch.codes[np.uint64(row), 0] = code << 2 | branch
    if row < _RECENT or not _is_spare_copy(source, batch, row):
        batch.size[0] = row + 1


@step
def _is_spare_copy(source: Source, batch: MaskList, row: int) -> bool:
    """Whether the batch is known to have enough copies of this mask already.

    Degenerate patterns give few distinct masks, each very often. If a mask with `enough` copies
    is part of a solution, the search ends without the further copies.
    """
    recent, digest = source.scratch.recent, hash_of(batch.masks, row)
    slot = digest & (_RECENT - 1)
    if recent[slot, 0] == digest and are_equal(batch.masks, recent[slot, 1], row):
        recent[slot, 2] += 1
    else:
        recent[slot, 0], recent[slot, 1], recent[slot, 2] = digest, row, 1
    return recent[slot, 2] > source.findings.enough
