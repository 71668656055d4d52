"""Lists of masks, each with the range of counts that a partner may have."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, step

LEAST, MOST = 0, 1


class MaskList(NamedTuple):
    masks: NDArray[np.int64]  # (room, words)
    codes: NDArray[np.int64]  # (room, 1), or (room, 2) for unions; each is code << 2 | branch
    windows: NDArray[np.int32]  # (room, 2): the LEAST and MOST count of a partner
    size: NDArray[np.int64]  # (1,)


@allocating
def new_list(room: int, words: int, branches: int) -> MaskList:
    masks, codes = np.empty((room, words), np.int64), np.empty((room, branches), np.int64)
    return MaskList(masks, codes, np.empty((room, 2), np.int32), np.zeros(1, np.int64))


@step
def room_left(masks: MaskList) -> int:
    return len(masks.masks) - masks.size[0]
