"""Where a search leaves the solutions that it finds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling.intrinsics import is_raised, lowest_one
from ..compiling.jit import allocating, kernel, routine, share, step

EVERY_SOLUTION = 2**63 - 1
ALL_KEPT = 2**32
# A subset is all solutions up to this many, and else about this many of them.
SUBSET_SIZE = 1024
# A subset of twice its mean size has a probability below 1e-170.
SUBSET_ROOM = 2 * SUBSET_SIZE
CENSUS = 2
# SplitMix64 scrambles the multiples of this number.
SPLITMIX_STEP = 0x9E3779B97F4A7C15 - 2**64


class Findings(NamedTuple):
    """A search reports each solution once. If it reports fewer than `enough`, there are no more."""

    codes: NDArray[np.int64]  # (room, word): the codes of the solutions kept
    # The solutions reported, and those kept. If it is longer, the rest is a census: for each byte
    # of a code, how many of the solutions have each value there.
    counts: NDArray[np.int64]
    enough: int
    # A solution is kept if its 32-bit hash under `key` is below `cutoff`. That thins them
    # uniformly, and in the same way in whatever order they are found.
    key: int
    cutoff: int
    stop: NDArray[np.uint8]  # a flag, and perhaps a place for the search's progress


@allocating
def new_findings(codes: NDArray[np.int64], enough: int, stop: NDArray[np.uint8]) -> Findings:
    """They keep the first solutions, as many as `codes` has room for."""
    return Findings(codes, np.zeros(CENSUS, np.int64), enough, 0, ALL_KEPT, stop)


@allocating
def new_subset(codes: NDArray[np.int64], count: int, key: int, stop: NDArray[np.uint8]) -> Findings:
    """Findings that keep a uniform subset of `count` solutions."""
    return Findings(codes, np.zeros(CENSUS, np.int64), EVERY_SOLUTION, key, cutoff_for(count), stop)


def cutoff_for(count: int) -> int:
    return ALL_KEPT * SUBSET_SIZE // max(count, SUBSET_SIZE)


share(cutoff_for)


@kernel
def key_of(inputs: NDArray[np.int64]) -> int:
    """A hash of the sample. It ignores powers of two, which are only the units of a row."""
    key = 0
    for value in inputs.flat:
        key = scramble(key + (value >> (lowest_one(value) & 63)))
    return key


@step
def report(findings: Findings, codes: NDArray[np.int64]) -> None:
    findings.counts[0] += 1
    if findings.counts.size > CENSUS:
        _enter_in_census(findings.counts, codes)
    kept = findings.counts[1]
    if kept == len(findings.codes):
        return
    digest = findings.key
    for branch in range(codes.size):
        digest = scramble(digest + codes[branch])
    if digest & (ALL_KEPT - 1) < findings.cutoff:
        for branch in range(codes.size):
            findings.codes[kept, branch] = codes[branch]
        findings.counts[1] += 1


@routine
def _enter_in_census(counts: NDArray[np.int64], codes: NDArray[np.int64]) -> None:
    """Bytes of zero may be left out."""
    for word in range(codes.size):
        rest, place = np.uint64(codes[word]), np.uint64(CENSUS + 8 * 256 * word)
        while rest:
            counts[place + (rest & np.uint64(255))] += 1
            rest, place = rest >> np.uint64(8), place + np.uint64(256)


@step
def is_over(findings: Findings) -> bool:
    return findings.counts[0] >= findings.enough or is_raised(findings.stop)


@step
def note_progress(findings: Findings, percent: int) -> None:
    """For a search whose pieces are too few to show it."""
    if findings.stop.size > 1:
        findings.stop[1] = percent


@step
def scramble(word: int) -> int:
    """The output function of SplitMix64: every bit of the result depends on every bit given."""
    bits = np.uint64(word) + np.uint64(SPLITMIX_STEP)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))
