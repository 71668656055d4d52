"""Finding the pairs of records, one from each of two sets, that have no set bit in common.

Split one set on a bit. Its records with that bit set need only meet the other set's records
without it. Each split takes the bit that discards the most pairs, until one set fits in a block.
Splitting reorders records in place, and only within ranges that waiting tasks hold whole.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import is_raised
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import filled, from_bits, load, store
from .block_comparison import BLOCK, Block, compare_directly, compare_with_block, new_block
from .short_masks import ROW_BITS

_PAIRS_A_CALL = 256
_RECORDS_POLLED = 32
# A split uses up a bit of one set, and leaves one task waiting.
_DEEPEST = 2 * 128
_FEW_PAIRS = 2048


class Join(NamedTuple):
    records: NDArray[np.int64]  # (room, 2): both sets
    aside: NDArray[np.int64]  # (room, 2): scratch for a split
    tasks: NDArray[np.int64]  # a stack of (start, end, start, end): two ranges still to be joined
    waiting: NDArray[np.int64]  # (1,): the height of that stack
    pairs: NDArray[np.int64]  # (room, 2): rows of the pairs from the last call of next_pairs
    polls: NDArray[np.uint8]  # (2, 128)
    block: Block


@allocating
def new_join(room: int, other_room: int, P: int) -> Join:
    return Join(
        np.empty((room + other_room, 2), np.int64),
        np.empty((max(room, other_room), 2), np.int64),
        np.empty((_DEEPEST, 4), np.int64),
        np.zeros(1, np.int64),
        np.empty((_PAIRS_A_CALL + BLOCK, 2), np.int64),
        np.empty((2, 128), np.uint8),
        new_block(P),
    )


@step
def add_task(join: Join, start: int, end: int, other_start: int, other_end: int) -> None:
    """Join these two ranges of records. The shorter is put first."""
    if end - start > other_end - other_start:
        start, end, other_start, other_end = other_start, other_end, start, end
    if start < end:
        top = join.waiting[0]
        join.tasks[top, 0], join.tasks[top, 1] = start, end
        join.tasks[top, 2], join.tasks[top, 3] = other_start, other_end
        join.waiting[0] += 1


@routine
def next_pairs(join: Join, stop: NDArray[np.uint8]) -> int:
    """Put some more pairs in join.pairs, and return how many. 0 means that none are left."""
    records, pairs = join.records, join.pairs
    found = 0
    while join.waiting[0] and found < _PAIRS_A_CALL and not is_raised(stop):
        join.waiting[0] -= 1
        start, end, long_start, long_end = join.tasks[join.waiting[0]]
        if end - start > BLOCK:
            _split(join, start, end, long_start, long_end)
            continue
        if (end - start) * (long_end - long_start) < _FEW_PAIRS:
            done, found = compare_directly(records, start, end, long_start, long_end, pairs, found)
        else:
            done, found = compare_with_block(
                join.block, records, start, end, long_start, long_end, pairs, found
            )
        add_task(join, start, end, done, long_end)
    return found


@step
def _split(join: Join, start: int, end: int, long_start: int, long_end: int) -> None:
    column = _best_column(join, start, end, long_start, long_end)
    if column < 0:  # No bit seems to help, so cut the shorter set towards the size of a block.
        middle = (start + end) >> 1
        add_task(join, start, middle, long_start, long_end)
        add_task(join, middle, end, long_start, long_end)
        return
    middle = _partition(join, start, end, column)
    long_middle = _partition(join, long_start, long_end, column)
    add_task(join, start, end, long_start, long_middle)
    add_task(join, start, middle, long_middle, long_end)


@step
def _best_column(join: Join, start: int, end: int, long_start: int, long_end: int) -> int:
    """The bit most often set on both sides, as judged from a few records of each, or −1."""
    _poll(join.records, start, end, join.polls[0])
    _poll(join.records, long_start, long_end, join.polls[1])
    best = 0
    for column in range(128):
        clashes: int = join.polls[0, column] * np.int32(join.polls[1, column])
        best = max(best, clashes << 7 | column)
    return best & 127 if best >> 7 else -1


@step
def _poll(records: NDArray[np.int64], start: int, end: int, counts: NDArray[np.uint8]) -> None:
    first, second = filled(0, 8, 64), filled(0, 8, 64)
    stride = (end - start) // _RECORDS_POLLED
    for polled in range(_RECORDS_POLLED):
        first = first + from_bits(records[start + polled * stride, 0])
        second = second + from_bits(records[start + polled * stride, 1] & -1 << ROW_BITS)
    store(counts, 0, first)
    store(counts, 64, second)


@routine
def _partition(join: Join, start: int, end: int, column: int) -> int:
    """Move the records without this bit to the front, and return where the others begin."""
    # Each record is written to both ends, since a branch on its bit could not be predicted.
    records, aside = join.records.flat, join.aside.flat
    word, bit = column >> 6, column & 63
    front, back = 2 * start, 0
    for place in range(2 * start, 2 * end, 2):
        is_set = int(records[np.uint64(place + word)] >> bit & 1)
        record = load(join.records, place, 2)
        store(join.records, front, record)
        store(join.aside, back, record)
        front, back = front + 2 - 2 * is_set, back + 2 * is_set
    for place in range(np.uint64(back)):
        records[np.uint64(front) + place] = aside[place]
    return front >> 1
