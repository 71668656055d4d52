"""The masks of all three branches, tabulated, with a first look at their masses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import is_raised
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import Vector, filled, smallest
from ..byte_tables import NO_ERRORS, Tables, build_tables, errors_on
from ..problem import Problem
from ..sizes import TILE
from .pattern_masses import TOTAL_MASS, weigh_patterns


class Branches(NamedTuple):
    problem: Problem  # with the heaviest patterns first
    masses: NDArray[np.uint8]  # of the patterns, padded to whole words
    weighed: int  # the patterns from this one on have no mass
    tables: Tables
    lightest: NDArray[np.int8]  # (K, tiles, left codes): the least that `weigh_tile` gives
    floors: NDArray[np.int64]  # (K,): no mask of the branch is lighter


@allocating
def new_branches(unsorted: Problem, stop: NDArray[np.uint8]) -> Branches:
    """It is left unfinished if `stop` is raised."""
    problem, masses = weigh_patterns(unsorted)
    weighed = masses.size
    while not masses[weighed - 1]:
        weighed -= 1
    tables = build_tables(problem, stop)
    lightest = np.empty((3, tables.tiles.shape[1], tables.left.shape[1]), np.int8)
    branches = Branches(problem, masses, weighed, tables, lightest, np.empty(3, np.int64))
    for branch in range(3):
        branches.floors[branch] = _note_lightest(branches, branch, stop)
    return branches


@routine
def _note_lightest(branches: Branches, branch: int, stop: NDArray[np.uint8]) -> int:
    _, tiles, left_codes = branches.lightest.shape
    floor = TOTAL_MASS
    for tile in range(tiles):
        for left_code in range(0 if is_raised(stop) else left_codes):
            lightest = smallest(weigh_tile(branches, branch, tile, left_code))
            branches.lightest[branch, tile, left_code] = lightest
            floor = min(floor, lightest - NO_ERRORS)
    return floor


@step
def weigh_tile(branches: Branches, branch: int, tile: int, left_code: int) -> Vector:
    """For each of a tile's weight vectors, NO_ERRORS plus at most its mass."""
    sums = filled(NO_ERRORS, 8, TILE)
    for mu in range(branches.weighed):
        errors = errors_on(branches.tables, branch, tile, left_code, mu)
        sums = sums + (errors & branches.masses[mu])
    return sums
