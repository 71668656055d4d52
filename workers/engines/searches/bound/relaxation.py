"""Keeping the linear programme in step with the choices, and solving it."""

import numpy as np

from ....compiling.floats import LANES, at_least, doubles, if_negative, read
from ....compiling.jit import routine, step
from ....compiling.vectors import filled, larger, store
from .choices import ERRORS_LEFT, FIRST_PATTERN, WRONG, Choices, need_of
from .rows import Array, Rows, fields_of
from .tableau import (
    NO_VARIABLE,
    NOISE,
    NOWHERE,
    Tableau,
    drop,
    pivot,
    place_of,
    place_of_best,
    ranked,
    reflect,
    shift,
    worst_row,
)

# Pivots may go round in a circle. A node that ends early is only cut less well.
_MOST_PIVOTS_A_WEIGHT = 12
_ROWS_AT_ONCE = 8
# A bound that is broken by less than this share of the level will not bring that down to zero.
_NEAR = 0.6


@routine
def restart(tableau: Tableau, rows: Rows, choices: Choices, reals: Array) -> None:
    """From the weights that are best for the first pattern alone. `reals` is scratch."""
    P, n = len(rows.by_pattern), len(rows.by_weight)
    for column in range(tableau.costs.size):
        tableau.column_variables[column], tableau.costs[column] = NO_VARIABLE, 0
    tableau.column_variables[0], tableau.costs[0] = FIRST_PATTERN, 1
    columns, level = 1, -need_of(rows, choices, np.int64(0))
    for i in range(n):
        value = rows.by_pattern[0, i]
        reals[i] = tableau.directions[i] = choices.values[i] or (-1.0 if value < 0 else 1.0)
        level += reals[i] * value
        if not choices.values[i]:
            tableau.column_variables[columns], tableau.costs[columns] = i, abs(value)
            columns += 1
    tableau.columns[0], tableau.level[0] = columns, level

    for start in range(0, tableau.values.size, LANES):
        store(tableau.values, start, fields_of(rows, reals, start) - level)
        store(tableau.table, start, doubles(1))
        for column in range(1, columns):
            i = tableau.column_variables[column]
            slopes = tableau.costs[column] - reals[i] * read(rows.by_weight, (i, start))
            store(tableau.table, (column, start), slopes)
    for row in range(tableau.values.size):
        is_used = 0 < row < P
        tableau.row_variables[row] = FIRST_PATTERN + row if is_used else NO_VARIABLE
        tableau.values[row] -= need_of(rows, choices, row) if is_used else -np.inf
        tableau.tops[row], tableau.norms[row] = np.inf, 1


@step
def follow(tableau: Tableau, rows: Rows, variable: int, value: float) -> bool:
    """Take over a choice. Returns False if rounding errors prevent that."""
    column = place_of(tableau.column_variables, tableau.columns[0], variable)
    if variable >= FIRST_PATTERN:
        if value == WRONG:
            shift(tableau, column, -rows.reliefs[variable - FIRST_PATTERN])
        return True
    is_far, tableau.directions[variable] = tableau.directions[variable] != value, value
    if column == NOWHERE:
        row = place_of(tableau.row_variables, tableau.values.size, variable)
        if is_far:
            tableau.values[row] -= 2
        if tableau.values[row] > 0:
            reflect(tableau, row, 0.0)
        column = pivot(tableau, row)
        if column == NOWHERE:
            return False
    elif is_far:
        shift(tableau, column, 2.0)
    drop(tableau, column)
    return True


@step
def solve(tableau: Tableau, rows: Rows, choices: Choices, reals: Array, excess: Array) -> None:
    """Pivot until no bound is broken, or the level shows that the node has no solution."""
    # With errors left, the lowest level names the patterns that are most to blame.
    floor = -np.inf if choices.counts[ERRORS_LEFT] else -NOISE
    for _ in range(_MOST_PIVOTS_A_WEIGHT * (tableau.columns[0] + 4)):
        if tableau.level[0] < floor:
            return
        row = worst_row(tableau, _NEAR * max(tableau.level[0], 0))
        if row == NOWHERE:
            has_all = tableau.values.size >= len(rows.by_pattern)
            if has_all or not _bring_in_patterns(tableau, rows, choices, reals, excess):
                return
            continue
        if tableau.values[row] > 0:
            reflect(tableau, row, 2.0)
            tableau.directions[tableau.row_variables[row]] *= -1
        if pivot(tableau, row) == NOWHERE:
            return


@routine
def _bring_in_patterns(
    tableau: Tableau, rows: Rows, choices: Choices, reals: Array, excess: Array
) -> bool:
    """Put the worst of the patterns that have no row in place of the safest, if any fall short."""
    for i in range(len(rows.by_weight)):
        reals[i] = tableau.directions[i]
    for row in range(tableau.values.size):
        if tableau.row_variables[row] < FIRST_PATTERN:
            reals[tableau.row_variables[row]] *= 1 - tableau.values[row]
    for start in range(0, excess.size, LANES):
        fates, reliefs = read(choices.values, FIRST_PATTERN + start), read(rows.reliefs, start)
        needs = read(rows.needs, start) - if_negative(fates, reliefs, 0)
        store(excess, start, fields_of(rows, reals, start) - needs - tableau.level[0])
    for variables in tableau.row_variables, tableau.column_variables:
        for variable in variables:
            if FIRST_PATTERN <= variable < NO_VARIABLE:
                excess[variable - FIRST_PATTERN] = 0

    for brought in range(_ROWS_AT_ONCE):
        mu = _worst_pattern(excess)
        if mu == NOWHERE:
            return brought > 0
        row = _safest_row(tableau)
        _write_row(tableau, rows.by_pattern[mu], row)
        tableau.row_variables[row], tableau.values[row] = FIRST_PATTERN + mu, excess[mu]
        excess[mu] = 0
    return True


@step
def _worst_pattern(excess: Array) -> int:
    keys = filled(0, 64, LANES)
    for start in range(0, excess.size, LANES):
        keys = larger(keys, ranked(at_least(-NOISE - read(excess, start), 0), start))
    return place_of_best(keys)


@step
def _safest_row(tableau: Tableau) -> int:
    """Of those that hold no weight."""
    safest, most = NOWHERE, 0.0
    for row in range(tableau.values.size):
        is_safer = safest == NOWHERE or tableau.values[row] > most
        if is_safer and tableau.row_variables[row] >= FIRST_PATTERN:
            safest, most = row, tableau.values[row]
    return safest


@step
def _write_row(tableau: Tableau, pattern: Array, row: int) -> None:
    """A column moves a pattern's excess through the level, and through the weights."""
    columns, slopes = tableau.columns[0], tableau.slopes
    for column in range(columns):
        i, slopes[column] = tableau.column_variables[column], tableau.costs[column]
        if i < FIRST_PATTERN:
            slopes[column] -= pattern[i] * tableau.directions[i]
    for other in range(tableau.values.size):
        i = tableau.row_variables[other]
        if i < FIRST_PATTERN:
            for column in range(columns):
                slopes[column] -= pattern[i] * tableau.directions[i] * tableau.table[column, other]
    tableau.norms[row] = 1
    for column in range(columns):
        tableau.table[column, row] = slopes[column]
        tableau.norms[row] += slopes[column] ** 2
