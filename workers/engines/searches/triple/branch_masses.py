"""The masks of all three branches, tabulated, with a first look at their masses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import is_raised
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import Vector, filled, smallest
from ..problem import Problem
from ..sizes import TILE
from .byte_tables import NO_ERRORS, Tables, build_tables, errors_on
from .pattern_masses import TOTAL_MASS, weigh_patterns


class Branches(NamedTuple):
    problem: Problem  # with the heaviest patterns first
    masses: NDArray[np.uint8]  # of the patterns, padded to whole words
    weighed: int  # the patterns from this one on have no mass
    tables: Tables
    lightest: NDArray[np.int8]  # (K, tiles, left codes): the least that `weigh_tile` gives
    floors: NDArray[np.int64]  # (K,): no mask of the branch is lighter


@allocating
def new_branches(
    unsorted: Problem, lightest: NDArray[np.int8], stop: NDArray[np.uint8]
) -> Branches:
    """Without `lightest` and `floors`. The tables are left unfinished if `stop` is raised."""
    problem, masses = weigh_patterns(unsorted)
    weighed = masses.size
    while not masses[weighed - 1]:
        weighed -= 1
    tables = build_tables(problem, stop)
    return Branches(problem, masses, weighed, tables, lightest, np.empty(3, np.int64))


@routine
def note_lightest(branches: Branches, first: int, end: int, stop: NDArray[np.uint8]) -> None:
    """For these tiles, which are counted through all three branches."""
    _, tiles, left_codes = branches.lightest.shape
    for place in range(first, end):
        branch, tile = divmod(place, tiles)
        for left_code in range(0 if is_raised(stop) else left_codes):
            masses = weigh_tile(branches, branch, tile, left_code)
            branches.lightest[branch, tile, left_code] = smallest(masses)


@step
def note_floors(branches: Branches) -> None:
    for branch in range(3):
        floor = np.int8(NO_ERRORS + TOTAL_MASS)
        for lightest in branches.lightest[branch].flat:
            floor = min(floor, lightest)
        branches.floors[branch] = floor - NO_ERRORS


@step
def weigh_tile(branches: Branches, branch: int, tile: int, left_code: int) -> Vector:
    """For each of a tile's weight vectors, NO_ERRORS plus at most its mass."""
    sums = filled(NO_ERRORS, 8, TILE)
    for mu in range(branches.weighed):
        errors = errors_on(branches.tables, branch, tile, left_code, mu)
        sums = sums + (errors & branches.masses[mu])
    return sums
