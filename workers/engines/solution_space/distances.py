"""The distribution of Hamming distances d between solutions, whose overlap is q = 1 − 2d/N.

It is taken over all pairs of a sample's subset (findings.py). That holds all its solutions if they
are few, and otherwise every pair is equally likely to be in it.
"""

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import count_ones
from ...compiling.jit import kernel, step
from ..findings import SUBSET_ROOM, new_subset, report
from ..interface import Lists


@kernel
def distance_shares(lists: Lists, N: int) -> NDArray[np.float32]:
    """The share (sample, d) of the pairs at each distance, or zeros where there is no pair."""
    shares = np.empty((lists.sizes.size, N + 1), np.float32)
    kept, pairs = np.empty((SUBSET_ROOM, lists.codes.shape[1]), np.int64), np.empty(N + 1, np.int64)
    for index in range(len(shares)):
        subset = new_subset(kept, lists.counts[index], lists.keys[index], lists.stop)
        for row in range(lists.starts[index], lists.starts[index] + lists.sizes[index]):
            report(subset, lists.codes[row])
        _tally(kept[: subset.counts[1]], pairs, shares[index])
    return shares


@step
def _tally(codes: NDArray[np.int64], pairs: NDArray[np.int64], shares: NDArray[np.float32]) -> None:
    pairs[:] = 0
    for first in range(len(codes)):
        for second in range(first):
            distance = 0
            for branch in range(codes.shape[1]):
                distance += count_ones(codes[first, branch] ^ codes[second, branch])
            pairs[distance] += 1
    for distance in range(shares.size):
        shares[distance] = pairs[distance] / max(1, len(codes) * (len(codes) - 1) // 2)
