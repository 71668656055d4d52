"""In which orders to take the three branches. Every choice gives the same solutions.

Usually light masks are rare, and each solution is built up from its lightest mask to its heaviest.
Under a very negative threshold most masks are light, and that would only triple the work. And a
branch with few distinct masks, as degenerate patterns give, is best taken first whatever its mass.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones
from ....compiling.jit import allocating, step
from ....compiling.vectors import load, store, to_bits
from ...findings import scramble
from ..sizes import TILE
from .branch_masses import Branches, weigh_tile
from .byte_tables import NO_ERRORS, mask_word

LIGHTEST = -1
_TILES_POLLED = 12
_RARE = 0.15
# Among the masks polled of a branch, so many repeats mean that it has about a hundred or fewer.
_MASKS_POLLED, _REPEATS = 24, 3


class Order(NamedTuple):
    first: int  # a branch, or LIGHTEST
    second_is_lighter: np.bool_  # than the third; or else it is the lower branch of the two


@allocating
def choose_order(branches: Branches, total: int) -> Order:
    if branches.problem.leeway.skips_copies:
        polled = np.empty(_MASKS_POLLED, np.int64)
        for branch in range(3):
            if _is_repetitive(branches, branch, polled):
                return Order(branch, np.bool_(True))
    are_rare = _light_share(branches, total // 3, np.empty(TILE, np.int8)) < _RARE
    return Order(LIGHTEST if are_rare else 0, np.bool_(are_rare))


@step
def _random_pair(index: int, first: int, second: int) -> tuple[int, int]:
    """Numbers below these two."""
    bits = scramble(index)
    return (bits & 2**32 - 1) * first >> 32, (bits >> 32 & 2**32 - 1) * second >> 32


@step
def _is_repetitive(branches: Branches, branch: int, polled: NDArray[np.int64]) -> bool:
    tables, repeats = branches.tables, 0
    for index in range(polled.size):
        right, left = _random_pair(index, tables.rights, tables.left.shape[1])
        number = left << tables.right_bits | right
        polled[index] = mask_word(branches.problem, tables, branch, number, np.int64(0))
        repeats += to_bits(load(polled, 0, _MASKS_POLLED) == polled[index]) & (1 << index) - 1 > 0
    return repeats >= _REPEATS


@step
def _light_share(branches: Branches, light_mass: int, masses: NDArray[np.int8]) -> float:
    _, tiles, left_codes = branches.lightest.shape
    heavy = 0
    for polled in range(_TILES_POLLED):
        tile, left_code = _random_pair(polled, tiles, left_codes)
        store(masses, 0, weigh_tile(branches, polled % 3, tile, left_code))
        heavy += count_ones(to_bits(load(masses, 0, 64) > NO_ERRORS + light_mass))
    return 1 - heavy / (64 * _TILES_POLLED)
