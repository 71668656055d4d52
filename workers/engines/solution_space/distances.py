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
def subset_of(lists: Lists, index: int) -> NDArray[np.int64]:
    """The same codes whether the sample's list is whole or has been thinned already."""
    kept = np.empty((SUBSET_ROOM, lists.codes.shape[1]), np.int64)
    subset = new_subset(kept, lists.counts[index], lists.keys[index], lists.stop)
    for row in range(lists.starts[index], lists.starts[index] + lists.sizes[index]):
        report(subset, lists.codes[row])
    return kept[: subset.counts[1]]


@kernel
def pairs_by_distance(lists: Lists, N: int) -> NDArray[np.int64]:
    """(sample, d)."""
    pairs = np.zeros((lists.sizes.size, N + 1), np.int64)
    for index in range(len(pairs)):
        _tally(subset_of(lists, index), pairs[index])
    return pairs


@step
def _tally(codes: NDArray[np.int64], pairs: NDArray[np.int64]) -> None:
    for first in range(len(codes)):
        for second in range(first):
            distance = 0
            for branch in range(codes.shape[1]):
                distance += count_ones(codes[first, branch] ^ codes[second, branch])
            pairs[distance] += 1
