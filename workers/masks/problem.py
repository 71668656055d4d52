"""The one question that every search answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..decoders import Decoder
from ..intrinsics import count_ones
from ..jit import step


class Problem(NamedTuple):
    """Which weights fail at most `errors` of these patterns?

    The error mask of a branch's weights has bit μ set where its field does not exceed the
    threshold. A mask is a row of 64-bit words, and its weight is the number of its set bits.
    """

    inputs: NDArray[np.int64]  # (K, P, n)
    thresholds: NDArray[np.int64]  # (K, P)
    decoder: Decoder
    errors: int
    # False lets a search skip solutions of unlikely shapes. Such a search proves nothing.
    exhaustive: bool


@step
def words_for(P: int) -> int:
    return (P + 63) >> 6


@step
def weight_of(masks: NDArray[np.int64], index: int) -> int:
    weight = 0
    for word in range(masks.shape[1]):
        weight += count_ones(masks[index, word])
    return weight


@step
def are_equal(masks: NDArray[np.int64], first: int, second: int) -> bool:
    difference = 0
    for word in range(masks.shape[1]):
        difference |= masks[first, word] ^ masks[second, word]
    return difference == 0


@step
def hash_of(masks: NDArray[np.int64], index: int) -> int:
    """32 bits that depend on the whole mask."""
    digest = 0
    for word in range(masks.shape[1]):
        digest ^= masks[index, word]
        digest = (digest ^ digest >> 29) * 0x2545F4914F6CDD1D
    return digest >> 32 & 0xFFFFFFFF
