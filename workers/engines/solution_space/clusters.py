"""Counting the groups of solutions that single flips join.

The solutions go into a hash table. Each looks up its neighbours that have one −1 fewer, which
finds every joined pair once, and the groups of such a pair are merged (union–find).
"""

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import highest_one, is_raised
from ...compiling.jit import allocating, kernel, step
from ..findings import scramble
from ..interface import Lists

_EMPTY = -1
_ODD_CONSTANT = 0x2545F4914F6CDD1D
# A shorter list is always finished, so that a stop does not waste its search.
_POLLED_FROM = 2**17


@kernel
def count_clusters(lists: Lists) -> NDArray[np.int64]:
    """For each sample, up to the first with a long list that a stop cuts short."""
    clusters = np.empty(lists.sizes.size, np.int64)
    for index in range(clusters.size):
        codes = lists.codes[lists.starts[index] : lists.starts[index] + lists.sizes[index]]
        clusters[index] = _count(codes, lists.stop)
        if clusters[index] < 0:
            return clusters[:index]
    return clusters


@allocating
def _count(codes: NDArray[np.int64], stop: NDArray[np.uint8]) -> int:
    """Of distinct solutions (Z, K), or −1 if it is stopped."""
    Z, K = codes.shape
    slots, parents = np.full(4 << highest_one(Z | 1), _EMPTY, np.int32), np.empty(Z, np.int32)
    for row in range(Z):
        if Z > _POLLED_FROM and is_raised(stop):
            return -1
        slots[_slot_of(slots, codes, row, 0, 0)] = parents[row] = row

    clusters = Z
    for row in range(Z):
        if Z > _POLLED_FROM and is_raised(stop):
            return -1
        for branch in range(K):
            minus_ones = codes[row, branch]
            while minus_ones:
                flip = minus_ones & -minus_ones
                minus_ones ^= flip
                neighbour = slots[_slot_of(slots, codes, row, branch, flip)]
                if neighbour != _EMPTY:
                    clusters -= _merge(parents, row, neighbour)
    return clusters


@step
def _slot_of(
    slots: NDArray[np.int32], codes: NDArray[np.int64], row: int, flipped: int, flip: int
) -> int:
    """Where this row's weights are, with `flip` made in the branch `flipped`, or an empty slot."""
    digest = 0
    for branch in range(codes.shape[1]):
        digest = digest * _ODD_CONSTANT + (codes[row, branch] ^ flip * (branch == flipped))
    slot = scramble(digest) & (slots.size - 1)
    while slots[slot] != _EMPTY:
        difference = 0
        for branch in range(codes.shape[1]):
            wanted = codes[row, branch] ^ flip * (branch == flipped)
            difference |= codes[slots[slot], branch] ^ wanted
        if not difference:
            break
        slot = (slot + 1) & (slots.size - 1)
    return slot


@step
def _merge(parents: NDArray[np.int32], first: int, second: int) -> bool:
    """Whether the two were in different groups."""
    first_root, second_root = _root_of(parents, first), _root_of(parents, second)
    parents[max(first_root, second_root)] = min(first_root, second_root)
    return first_root != second_root


@step
def _root_of(parents: NDArray[np.int32], row: int) -> int:
    """It halves the path on the way."""
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
