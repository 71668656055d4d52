"""How many solutions lie within each distance of each solution.

All pairs are visited. A vector holds one byte of each of 64 centres, so a few operations give
their distances to another solution, and one comparison says which of those are within d.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, step
from ...compiling.vectors import aligned_bytes, filled, greatest, larger, load, ones, store
from ...model.streams import logarithm
from ..interface import Lists

MEAN, LARGEST = 0, 1
_LANES = 64
# A byte can count so many solutions.
_STRETCH = 127
# Logarithms are summed in these units, so that the order of the solutions does not matter.
_UNIT = 2.0**-38
# A shorter list is always finished, so that a stop does not waste its search.
_POLLED_FROM = 2**13


class _Block(NamedTuple):
    """Scratch, for 64 centres."""

    distances: NDArray[np.int8]  # (solution of a stretch, centre), flat
    tallies: NDArray[np.int8]  # (4 distances, centre), flat
    beyond: NDArray[np.int32]  # (d, centre): the solutions that are further away than d


@kernel
def log_counts_within(lists: Lists, N: int, branches: int) -> NDArray[np.float64]:
    """(sample, MEAN or LARGEST over the centres, d), which is NaN without a solution.

    It ends at the first long list that a stop cuts short.
    """
    found = np.full((lists.sizes.size, 2, N + 1), np.nan)
    logarithms = np.zeros(1 + (lists.sizes.max() if len(found) else 0), np.int64)
    for count in range(1, logarithms.size):
        logarithms[count] = round(logarithm(float(count)) / _UNIT)
    beyond = np.empty((N + 4, _LANES), np.int32)
    block = _Block(aligned_bytes(_STRETCH * _LANES), aligned_bytes(4 * _LANES), beyond)
    sums, fewest = np.empty(N + 1, np.int64), np.empty(N + 1, np.int64)
    for index in range(len(found)):
        Z = lists.sizes[index]
        planes = _byte_planes(lists.codes[lists.starts[index] :][:Z], N, branches)
        sums[:], fewest[:] = 0, Z
        for first in range(0, Z, _LANES):
            if Z > _POLLED_FROM and is_raised(lists.stop):
                return found[:index]
            _count_beyond(planes, Z, first, block)
            for d in range(N + 1):
                total, least = sums[d], fewest[d]
                for centre in range(min(_LANES, Z - first)):
                    total += logarithms[np.uint64(Z - beyond[d, centre])]
                    least = min(least, beyond[d, centre])
                sums[d], fewest[d] = total, least
        for d in range(N + 1 if Z else 0):
            found[index, MEAN, d] = sums[d] / Z * _UNIT
            found[index, LARGEST, d] = logarithms[Z - fewest[d]] * _UNIT
    return found


@allocating
def _byte_planes(codes: NDArray[np.int64], N: int, branches: int) -> NDArray[np.int8]:
    """(byte, solution): the N bits of each, side by side. Spare centres are copies of the first."""
    Z, n = len(codes), N // branches
    padded = -(-Z // _LANES) * _LANES
    planes = aligned_bytes((N + 7) // 8 * padded).reshape(((N + 7) // 8, padded))
    for solution in range(padded):
        row, low, high = solution if solution < Z else 0, np.uint64(0), np.uint64(0)
        for word in range(codes.shape[1]):
            code, place = np.uint64(codes[row, word]), word * min(n, 64)
            low |= code << np.uint64(place) if place < 64 else np.uint64(0)
            if place + n > 64 and place:
                high |= (
                    code >> np.uint64(64 - place) if place < 64 else code << np.uint64(place - 64)
                )
        for byte in range(len(planes)):
            planes[byte, solution] = (low if byte < 8 else high) >> np.uint64(8 * byte & 63)
    return planes


@step
def _count_beyond(planes: NDArray[np.int8], Z: int, first: int, block: _Block) -> None:
    for d in range(len(block.beyond)):
        for centre in range(_LANES):
            block.beyond[d, centre] = 0
    for start in range(0, Z, _STRETCH):
        length = min(_STRETCH, Z - start)
        furthest = _note_distances(planes, first, start, length, block.distances)
        for d in range(0, furthest, 4):
            _tally_four(block, length, d)
            for k in range(4):
                for centre in range(_LANES):
                    block.beyond[d + k, centre] += block.tallies[k * _LANES + centre]


@step
def _note_distances(
    planes: NDArray[np.int8], first: int, start: int, length: int, distances: NDArray[np.int8]
) -> int:
    """Returns the largest."""
    furthest = filled(0, 8, _LANES)
    for k in range(length):
        distance = filled(0, 8, _LANES)
        for byte in range(len(planes)):
            other = planes[byte, np.uint64(start + k)]
            distance = distance + ones(load(planes, (byte, first), _LANES) ^ other)
        store(distances, k * _LANES, distance)
        furthest = larger(furthest, distance)
    return greatest(furthest)


@step
def _tally_four(block: _Block, length: int, d: int) -> None:
    """The solutions of a stretch that are beyond d, d + 1, d + 2 and d + 3. True is −1."""
    a = b = c = e = filled(0, 8, _LANES)
    for k in range(length):
        excess = load(block.distances, k * _LANES, _LANES) - d
        a, b, c, e = a - (excess > 0), b - (excess > 1), c - (excess > 2), e - (excess > 3)
    store(block.tallies, 0, a)
    store(block.tallies, _LANES, b)
    store(block.tallies, 2 * _LANES, c)
    store(block.tallies, 3 * _LANES, e)
