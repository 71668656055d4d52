"""A linear programme and its dual simplex method, in a dense tableau of floats.

Let the free weights be real, between −1 and 1, and raise the *level* t by which every field exceeds
its need. Each variable is a distance from a bound: that of a weight from the end that its
`direction` names, up to 2, or that of a field from need + t. Those in the columns are 0, and each
has a *cost*, by which it would lower t. Those in the rows follow from them.

The costs stay positive, so t is always an upper bound, and falls with each pivot. The costs of the
patterns are the multipliers that cuts.py wants. Nothing here has to be right for a search to be.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, Floats, as_whole, at_least, doubles, if_negative, read
from ....compiling.intrinsics import lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import Vector, filled, greatest, larger, load, store, to_bits
from .choices import FIRST_PATTERN
from .rows import Array, aligned_zeros, padded

NOWHERE, NO_VARIABLE = -1, 2**30
# Smaller violations and slopes are taken for rounding errors.
NOISE = 1e-10
_PLACES = 2**16 - 1
_LANE_NUMBERS = np.arange(LANES)
_MOST_ROWS = 4 * FIRST_PATTERN + 2 * LANES
_ONE_IN_THE_MIDDLE = np.eye(1, 2 * _MOST_ROWS, _MOST_ROWS)[0]


class Tableau(NamedTuple):
    whole: Array  # all that follows but `slopes`, so that one copy saves it
    level: Array  # (1,)
    columns: NDArray[np.int32]  # (1,): how many there are, which is the free weights and one more
    directions: Array  # by weight: ±1
    column_variables: NDArray[np.int32]
    costs: Array
    row_variables: NDArray[np.int32]
    values: Array
    tops: Array  # the upper bounds of the values
    norms: Array  # 1 plus the squares of a row
    table: Array  # (column, row): what a unit of the one adds to the other
    slopes: Array  # scratch, for one row


@allocating
def new_tableau(n: int, P: int) -> Tableau:
    """If the patterns are very many, it has rows only for those that matter at the moment."""
    rows, columns = padded(P if 4 * n + LANES >= P else 2 * n + LANES), padded(n + 1)
    start = LANES + 3 * columns
    whole = aligned_zeros(1, start + (n + 5) * rows + columns + LANES)[0]
    by_column = whole[LANES:start].reshape((3, columns))
    by_row = whole[start : start + (n + 5) * rows].reshape((n + 5, rows))
    return Tableau(
        whole,
        whole[:1],
        whole[1:2].view(np.int32),
        by_column[0],
        by_column[1].view(np.int32)[:columns],
        by_column[2],
        by_row[0].view(np.int32)[:rows],
        by_row[1],
        by_row[2],
        by_row[3],
        by_row[4:],
        whole[start + by_row.size :],
    )


@step
def size_with(tableau: Tableau, columns: int) -> int:
    """How much of `whole` is in use."""
    return LANES + 3 * tableau.costs.size + (4 + columns) * tableau.values.size


@step
def ranked(scores: Floats, start: int) -> Vector:
    """Keys that sort like the positive scores, and end in their places."""
    return as_whole(scores) & ~_PLACES | load(_LANE_NUMBERS, 0, LANES) + start


@step
def place_of_best(keys: Vector) -> int:
    best = greatest(keys)
    return best & _PLACES if best > _PLACES else NOWHERE


@step
def worst_row(tableau: Tableau, near: float) -> int:
    """The one whose bound is furthest away in the space of the columns, unless that is near."""
    keys = filled(0, 64, LANES)
    for start in range(0, tableau.values.size, LANES):
        values = read(tableau.values, start)
        beyond = at_least(0 - values, values - read(tableau.tops, start))
        scores = if_negative(NOISE - beyond, beyond * beyond / read(tableau.norms, start), 0)
        scores = scores - near * near
        keys = larger(keys, ranked(scores, start))
    return place_of_best(keys)


@step
def pivot(tableau: Tableau, row: int) -> int:
    """Raise a row to 0 by the cheapest column, which then swaps with it. Returns that column."""
    columns, slopes, table = np.int64(tableau.columns[0]), tableau.slopes, tableau.table
    store(slopes, columns, doubles(0))
    for column in range(columns):
        slopes[column] = table[column, np.uint64(row)]
    entering = _cheapest_column(tableau, columns)
    if entering == NOWHERE:
        return NOWHERE
    inverse, value = 1 / slopes[entering], tableau.values[row]
    price = tableau.costs[entering] * inverse
    for start in range(0, columns, LANES):
        costs = read(tableau.costs, start) - price * read(slopes, start)
        store(tableau.costs, start, at_least(costs, 0))
    tableau.costs[entering] = price
    tableau.level[0] += price * value

    # With these two 1s, the same step serves the row and the column that swap.
    slopes[entering] -= 1
    height = tableau.values.size
    for start in range(0, height, LANES):
        one = read(_ONE_IN_THE_MIDDLE, _MOST_ROWS - row + start)
        shares = (read(table, entering * height + start) + one) * inverse
        norms = doubles(1)
        for column in range(columns):
            entries = read(table, column * height + start) - slopes[column] * shares
            store(table, column * height + start, entries)
            norms = norms + entries * entries
        store(tableau.norms, start, norms)
        store(tableau.values, start, read(tableau.values, start) - value * shares)
    variable = tableau.column_variables[entering]
    tableau.column_variables[entering] = tableau.row_variables[row]
    tableau.row_variables[row] = variable
    tableau.tops[row] = 2 if variable < FIRST_PATTERN else np.inf
    return entering


@step
def _cheapest_column(tableau: Tableau, columns: int) -> int:
    keys = filled(0, 64, LANES)
    for start in range(0, columns, LANES):
        slopes = read(tableau.slopes, start)
        # Among columns that cost nothing, the steepest keeps the numbers small.
        gains = slopes / (read(tableau.costs, start) + NOISE / 64)
        keys = larger(keys, ranked(if_negative(NOISE - slopes, gains, 0), start))
    return place_of_best(keys)


@step
def reflect(tableau: Tableau, row: int, end: float) -> None:
    """Measure a row backwards, from this end."""
    tableau.values[row] = end - tableau.values[row]
    for column in range(tableau.columns[0]):
        tableau.table[column, np.uint64(row)] *= -1


@step
def shift(tableau: Tableau, column: int, amount: float) -> None:
    """Move the bound of a column."""
    tableau.level[0] -= amount * tableau.costs[column]
    for start in range(0, tableau.values.size, LANES):
        change = amount * read(tableau.table, (column, start))
        store(tableau.values, start, read(tableau.values, start) + change)


@step
def drop(tableau: Tableau, column: int) -> None:
    """Leave a column at its bound for good. The last one takes its place."""
    last = tableau.columns[0] = tableau.columns[0] - 1
    for start in range(0, tableau.values.size, LANES):
        store(tableau.table, (column, start), read(tableau.table, (last, start)))
    tableau.costs[column] = tableau.costs[last]
    tableau.column_variables[column] = tableau.column_variables[last]
    tableau.column_variables[last] = NO_VARIABLE


@step
def place_of(variables: NDArray[np.int32], count: int, variable: int) -> int:
    for start in range(0, count, LANES):
        matches = to_bits(load(variables, start, LANES) == variable)
        if matches:
            return start + lowest_one(matches)
    return NOWHERE


@step
def weights_among(variables: NDArray[np.int32], start: int) -> int:
    """A bit for each of LANES variables that is a weight."""
    return to_bits(load(variables, start, LANES) - FIRST_PATTERN)
