"""Dropping the copies of a mask that a list holds very often, as with degenerate patterns.

Copies have the same branch and errors, and so the same partners. One of them is enough to
show whether there is a solution.
"""

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import routine, step
from ..problem import are_equal, hash_of
from .mask_lists import MASS, MaskList, branch_of

SLOTS = 64
_VERY_OFTEN = 12
_DIGEST, _LEAD, _KEPT_ROW = 0, 1, 2


@routine
def drop_copies(masks: MaskList, stride: int, slots: NDArray[np.int64]) -> bool:
    """Look for them in every `stride`-th row. Returns whether any were dropped."""
    if masks.size[0] < _VERY_OFTEN or _elect(masks, stride, slots) < _VERY_OFTEN:
        return False
    size = 0
    for row in range(masks.size[0]):
        digest = _digest_of(masks, row)
        slot = slots[digest & (SLOTS - 1)]
        if slot[_DIGEST] == digest and slot[_LEAD] >= _VERY_OFTEN:
            if slot[_KEPT_ROW] < 0:
                slot[_KEPT_ROW] = size
            elif _is_copy(masks, row, slot[_KEPT_ROW]):
                continue
        for word in range(masks.masks.shape[1]):
            masks.masks[size, word] = masks.masks[row, word]
        masks.codes[size, 0], masks.masses[size, MASS] = (
            masks.codes[row, 0],
            masks.masses[row, MASS],
        )
        size += 1
    dropped, masks.size[0] = size < masks.size[0], size
    return dropped


@step
def _elect(masks: MaskList, stride: int, slots: NDArray[np.int64]) -> int:
    """Find the mask that has the majority in each slot, if any. Returns the largest lead."""
    for index in range(SLOTS):
        slots[index, _LEAD], slots[index, _KEPT_ROW] = 0, -1
    for row in range(0, masks.size[0], stride):
        digest = _digest_of(masks, row)
        slot = slots[np.uint64(digest & (SLOTS - 1))]
        slot[_DIGEST] = slot[_DIGEST] if slot[_LEAD] else digest
        slot[_LEAD] += 2 * (slot[_DIGEST] == digest) - 1
    largest = 0
    for index in range(SLOTS):
        largest = max(largest, slots[index, _LEAD])
    return largest


@step
def _digest_of(masks: MaskList, row: int) -> int:
    return hash_of(masks.masks, row) + branch_of(masks, row)


@step
def _is_copy(masks: MaskList, row: int, other: int) -> bool:
    return are_equal(masks.masks, row, other) and branch_of(masks, row) == branch_of(masks, other)
