"""The distribution of Hamming distances d between solutions, whose overlap is q = 1 − 2d/N.

Up to OVERLAP_SOLUTIONS solutions, it is taken over all pairs. Beyond that, it is taken over all
pairs of a uniform subset of about that size, in which every pair is equally likely to be.
"""

import numpy as np
from numpy.typing import NDArray

from ..compiling.intrinsics import count_ones, lowest_one
from ..compiling.jit import kernel
from .findings import ALL_KEPT, Findings, scramble
from .interface import OVERLAP_SOLUTIONS

# A subset of twice its mean size has a probability below 1e-170.
ROOM = 2 * OVERLAP_SOLUTIONS


@kernel
def cutoff_for(solutions: int) -> int:
    return ALL_KEPT * OVERLAP_SOLUTIONS // max(solutions, OVERLAP_SOLUTIONS)


@kernel
def key_of(inputs: NDArray[np.int64]) -> int:
    """A hash of the sample. It ignores powers of two, which are only the units of a row."""
    key = 0
    for value in inputs.flat:
        key = scramble(key + (value >> (lowest_one(value) & 63)))
    return key


@kernel
def tally_distances(findings: Findings, fractions: NDArray[np.float32]) -> None:
    """Fill in the fraction of pairs of kept solutions at each distance, or zeros if none."""
    kept = findings.counts[1]
    pairs = np.zeros(fractions.size, np.int64)
    for first in range(kept):
        for second in range(first):
            distance = 0
            for branch in range(findings.codes.shape[1]):
                difference = findings.codes[first, branch] ^ findings.codes[second, branch]
                distance += count_ones(difference)
            pairs[distance] += 1
    for distance in range(fractions.size):
        fractions[distance] = pairs[distance] / max(1, kept * (kept - 1) // 2)
