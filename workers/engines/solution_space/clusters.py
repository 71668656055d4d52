"""The groups of solutions that single flips join, and the weights on which all solutions agree.

Each group is flooded from one of its solutions, which looks up its N neighbours in a hash table.
A far larger table of flags rules most of them out at once. A solution takes its flag down when it
is reached, so that each is looked up only about once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import count_ones, highest_one, is_raised, lowest_one
from ...compiling.jit import allocating, kernel, step
from ..findings import scramble
from ..interface import Lists

CLUSTERS, LARGEST, ISOLATED, FROZEN = range(4)
_EMPTY = -1
# A flag that several solutions share stays up.
_SHARED = 2
# A shorter list is always finished, so that a stop does not waste its search.
_POLLED_FROM = 2**17


class _Table(NamedTuple):
    codes: NDArray[np.int64]
    n: int  # the weights of a branch
    factors: NDArray[np.int64]  # by word: the hash is their sum, each times its word of the code
    # Both are indexed by the leading bits of the hash.
    slots: NDArray[np.int32]
    flags: NDArray[np.uint8]
    is_reached: NDArray[np.bool_]
    waiting: NDArray[np.int32]


@kernel
def survey_clusters(lists: Lists, N: int, branches: int) -> NDArray[np.int64]:
    """For each sample: its CLUSTERS, the solutions in the LARGEST, those that are ISOLATED, and
    the FROZEN weights. It ends at the first long list that a stop cuts short.
    """
    found = np.zeros((lists.sizes.size, 4), np.int64)
    for index in range(len(found)):
        codes = lists.codes[lists.starts[index] : lists.starts[index] + lists.sizes[index]]
        table = _table_of(codes, N // branches, lists.stop)
        for row in range(len(codes)):
            if not table.is_reached[row]:
                size = _flood(table, row, lists.stop)
                found[index, CLUSTERS] += 1
                found[index, LARGEST] = max(found[index, LARGEST], size)
                found[index, ISOLATED] += size == 1
            if _is_stopped(codes, lists.stop):
                return found[:index]
        found[index, FROZEN] = N - _varying_weights(codes)
    return found


@step
def _is_stopped(codes: NDArray[np.int64], stop: NDArray[np.uint8]) -> bool:
    return len(codes) > _POLLED_FROM and is_raised(stop)


@step
def _varying_weights(codes: NDArray[np.int64]) -> int:
    count = 0
    for word in range(codes.shape[1]):
        bits = 0
        for row in range(len(codes)):
            bits |= codes[row, word] ^ codes[0, word]
        count += count_ones(bits)
    return count


@allocating
def _table_of(codes: NDArray[np.int64], n: int, stop: NDArray[np.uint8]) -> _Table:
    Z, words = codes.shape
    room = 1 << highest_one(Z | 1)
    factors, slots = np.empty(words, np.int64), np.full(4 * room, _EMPTY, np.int32)
    flags = np.zeros(max(min(128 * room, 2**17), 16 * room), np.uint8)
    table = _Table(codes, n, factors, slots, flags, np.zeros(Z, np.bool_), np.empty(Z, np.int32))
    for word in range(words):
        factors[word] = scramble(word) | 1
    for row in range(Z):
        if _is_stopped(codes, stop):
            break
        digest = _hash_of(table, row)
        slots[_slot_of(table, digest, row, 0, 0)] = row
        flags[_place(digest, flags)] = min(flags[_place(digest, flags)] + 1, _SHARED)
    return table


@step
def _flood(table: _Table, first: int, stop: NDArray[np.uint8]) -> int:
    """Reach all of this solution's group, and return its size."""
    _reach(table, first, _hash_of(table, first), 0)
    done, size = 0, 1
    while done < size and not _is_stopped(table.codes, stop):
        row = np.int64(table.waiting[done])
        digest, done = _hash_of(table, row), done + 1
        for word in range(table.factors.size):
            code, factor = table.codes[row, word], table.factors[word]
            rest = digest - code * factor
            flips = _flagged_flips(table, rest, code, word)
            while flips:
                flip = flips & -flips
                flips ^= flip
                beside = rest + (code ^ flip) * factor
                neighbour = np.int64(table.slots[_slot_of(table, beside, row, word, flip)])
                if neighbour != _EMPTY and not table.is_reached[neighbour]:
                    _reach(table, neighbour, beside, size)
                    size += 1
    return size


@step
def _reach(table: _Table, row: int, digest: int, turn: int) -> None:
    table.is_reached[row], table.waiting[turn] = True, row
    table.flags[_place(digest, table.flags)] &= _SHARED


@step
def _flagged_flips(table: _Table, rest: int, code: int, word: int) -> int:
    """The bits of this word whose flip may lead to a solution that is yet to be reached."""
    flips, factor = 0, table.factors[word]
    for i in range(table.n if table.n <= 64 else min(table.n - 64 * word, 64)):
        flag = table.flags[_place(rest + (code ^ 1 << i) * factor, table.flags)]
        flips |= (flag != 0) << i
    return flips


@step
def _hash_of(table: _Table, row: int) -> int:
    digest = 0
    for word in range(table.factors.size):
        digest += table.codes[row, word] * table.factors[word]
    return digest


@step
def _place(digest: int, array: NDArray) -> np.uint64:
    """In an array whose size is a power of two."""
    return np.uint64(digest) >> np.uint64(64 - lowest_one(array.size))


@step
def _slot_of(table: _Table, digest: int, row: int, flipped: int, flip: int) -> np.uint64:
    """Where this row's weights are, with `flip` made in the word `flipped`, or an empty slot."""
    codes, slots = table.codes, table.slots
    slot = _place(digest, slots)
    while slots[slot] != _EMPTY:
        difference = 0
        for word in range(codes.shape[1]):
            wanted = codes[row, word] ^ flip * (word == flipped)
            difference |= codes[np.uint64(slots[slot]), word] ^ wanted
        if not difference:
            break
        slot = (slot + np.uint64(1)) & np.uint64(slots.size - 1)
    return slot
