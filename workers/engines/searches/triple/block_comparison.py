"""Comparing many records with a block of a few hundred, all of the block at once.

The block is turned on its side: for each pattern, one vector with a bit for each of its records.
The records that clash with a query are the OR of the vectors of the query's patterns. Those ORs
are tabulated for groups of patterns (the "four Russians" trick), so a query is a few loads.

The tables cover the records' first words; what survives them is checked on the whole records.
Both comparisons append rows to `pairs` while there is room, and return the first query not done
and the new number of pairs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import aligned_bytes, filled, load, store, to_bits
from .short_masks import ROW_BITS

_WORDS = 8
BLOCK = 64 * _WORDS
_GROUP_BITS = 5
_GROUPS = 13


class Block(NamedTuple):
    square: NDArray[np.int64]  # (64, _WORDS): the records, and after transposing the patterns
    clashes: NDArray[np.int64]  # (_GROUPS, 2^_GROUP_BITS, _WORDS), flattened
    survivors: NDArray[np.int64]  # (_WORDS,)
    groups: int  # how many of the groups hold patterns


@allocating
def new_block(P: int) -> Block:
    return Block(
        np.empty((64, _WORDS), np.int64),
        aligned_bytes(8 * _GROUPS * _WORDS << _GROUP_BITS).view(np.int64),
        np.empty(_WORDS, np.int64),
        min(_GROUPS, (P + _GROUP_BITS - 1) // _GROUP_BITS),
    )


@step
def compare_with_block(
    block: Block,
    records: NDArray[np.int64],
    start: int,
    end: int,
    first_query: int,
    last_query: int,
    pairs: NDArray[np.int64],
    found: int,
) -> tuple[int, int]:
    _tabulate(block, records, start, end)
    for query in range(first_query, last_query):
        first_word = records[np.uint64(query), 0]
        clashing = filled(0, 64, _WORDS)
        for group in range(_GROUPS):  # A constant length, so that the loop is unrolled.
            if group == block.groups:
                break
            subset = first_word >> (_GROUP_BITS * group) & ((1 << _GROUP_BITS) - 1)
            clashing |= load(block.clashes, _place(group, subset), _WORDS)
        words = to_bits(clashing == -1) ^ ((1 << _WORDS) - 1)
        if not words:
            continue
        store(block.survivors, 0, clashing ^ -1)
        while words:
            word = lowest_one(words)
            words &= words - 1
            survivors = block.survivors[word]
            while survivors:
                index = start + lowest_one(survivors) * _WORDS + word
                survivors &= survivors - 1
                found = _add_if_disjoint(records, index, query, pairs, found)
        if found > len(pairs) - BLOCK:
            return query + 1, found
    return last_query, found


@step
def compare_directly(
    records: NDArray[np.int64],
    start: int,
    end: int,
    first_query: int,
    last_query: int,
    pairs: NDArray[np.int64],
    found: int,
) -> tuple[int, int]:
    """For too few pairs to repay a table."""
    for query in range(first_query, last_query):
        first_word = records[np.uint64(query), 0]
        for index in range(np.uint64(start), np.uint64(end)):
            if not records[index, 0] & first_word:
                found = _add_if_disjoint(records, np.int64(index), query, pairs, found)
        if found > len(pairs) - BLOCK:
            return query + 1, found
    return last_query, found


@step
def _add_if_disjoint(
    records: NDArray[np.int64], first: int, second: int, pairs: NDArray[np.int64], found: int
) -> int:
    """Write the two rows, lower first. They count only if the whole records are disjoint."""
    one, other = records[np.uint64(first), 1], records[np.uint64(second), 1]
    clash = records[np.uint64(first), 0] & records[np.uint64(second), 0] | (one & other) >> ROW_BITS
    one, other = one & (1 << ROW_BITS) - 1, other & (1 << ROW_BITS) - 1
    pairs[np.uint64(found), 0], pairs[np.uint64(found), 1] = min(one, other), max(one, other)
    return found + (clash == 0)


@step
def _tabulate(block: Block, records: NDArray[np.int64], start: int, end: int) -> None:
    # Places past the end of the records clash with every query.
    for word in range(_WORDS):
        used = (end - start - word + _WORDS - 1) // _WORDS
        block.survivors[word] = -1 << used if used < 64 else 0
    for place in range(np.uint64(end - start)):
        block.square.flat[place] = records[np.uint64(start) + place, 0]
    _transpose(block.square)
    for group in range(block.groups):
        store(block.clashes, _place(group, 0), load(block.survivors, 0, _WORDS))
        for bit in range(_GROUP_BITS):
            pattern = load(block.square, (min(_GROUP_BITS * group + bit, 63), 0), _WORDS)
            for subset in range(1 << bit):
                smaller = load(block.clashes, _place(group, subset), _WORDS)
                store(block.clashes, _place(group, subset | 1 << bit), smaller | pattern)


@step
def _place(group: int, subset: int) -> int:
    return (group << _GROUP_BITS | subset) * _WORDS


@step
def _transpose(square: NDArray[np.int64]) -> None:
    """Transpose each column of words as a 64 × 64 bit matrix, by swapping ever finer quarters."""
    size, low_halves = 32, 0xFFFFFFFF
    while size:
        for pair in range(32):
            row = pair + (pair & -size)
            upper, lower = load(square, (row, 0), _WORDS), load(square, (row + size, 0), _WORDS)
            swapped = (upper >> size ^ lower) & low_halves
            store(square, (row, 0), upper ^ swapped << size)
            store(square, (row + size, 0), lower ^ swapped)
        size >>= 1
        low_halves ^= low_halves << size
