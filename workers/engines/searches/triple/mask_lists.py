"""Lists of masks, each with its mass and the range of masses that a partner may have."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, step

MASS, LEAST, MOST = 0, 1, 2


class MaskList(NamedTuple):
    masks: NDArray[np.int64]  # (room, words)
    codes: NDArray[np.int64]  # (room, 1), or (room, 2) for unions; each is number << 2 | branch
    masses: NDArray[np.int16]  # (room, 3): its own MASS, and the LEAST and MOST of a partner
    size: NDArray[np.int64]  # (1,)


@allocating
def new_list(room: int, words: int, branches: int) -> MaskList:
    masks, codes = np.empty((room, words), np.int64), np.empty((room, branches), np.int64)
    return MaskList(masks, codes, np.empty((room, 3), np.int16), np.zeros(1, np.int64))


@step
def room_left(masks: MaskList) -> int:
    return len(masks.masks) - masks.size[0]


@step
def branch_of(masks: MaskList, row: int) -> int:
    return masks.codes[np.uint64(row), 0] & 3
