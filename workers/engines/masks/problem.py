"""The one question that every search answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import count_ones
from ...compiling.jit import share, step
from ...model.decoders import Decoder
from . import sizes

share(sizes.words_for, sizes.right_bits, sizes.union_room, sizes.batch_room, sizes.key_bits)

_ODD_CONSTANT = 0x2545F4914F6CDD1D


class Problem(NamedTuple):
    """Which weights fail at most `errors` of these patterns?

    The error mask of a branch's weights has bit μ set where its field does not exceed the
    threshold. A mask is a row of 64-bit words, and its count is the number of its set bits.
    A light mask is one with a low count.
    """

    inputs: NDArray[np.int64]  # (K, P, n)
    thresholds: NDArray[np.int64]  # (K, P)
    decoder: Decoder
    errors: int
    # A search may skip solutions whose counts add up to more than this. K·P skips none.
    wrong_votes: int


# The helpers below treat word 0 apart from the rest: most masks have no other, and then they
# skip the loop's set-up. Unsigned rows spare Numba's test for a negative index.


@step
def count_of(masks: NDArray[np.int64], row: int) -> int:
    count = count_ones(masks[np.uint64(row), 0])
    for word in range(1, masks.shape[1]):
        count += count_ones(masks[row, word])
    return count


@step
def are_equal(masks: NDArray[np.int64], row: int, other_row: int) -> bool:
    difference = masks[np.uint64(row), 0] ^ masks[np.uint64(other_row), 0]
    for word in range(1, masks.shape[1]):
        difference |= masks[row, word] ^ masks[other_row, word]
    return difference == 0


@step
def are_disjoint(
    masks: NDArray[np.int64], row: int, others: NDArray[np.int64], other_row: int
) -> bool:
    shared = masks[np.uint64(row), 0] & others[np.uint64(other_row), 0]
    for word in range(1, masks.shape[1]):
        shared |= masks[row, word] & others[other_row, word]
    return shared == 0


@step
def hash_of(masks: NDArray[np.int64], row: int) -> int:
    """32 bits that depend on the whole mask."""
    digest = masks[np.uint64(row), 0]
    for word in range(1, masks.shape[1]):
        digest = digest * _ODD_CONSTANT + masks[row, word]
    return (digest ^ digest >> 29) * _ODD_CONSTANT >> 32 & 0xFFFFFFFF
