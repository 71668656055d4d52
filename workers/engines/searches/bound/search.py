"""The search for a perceptron: branch and bound, with a linear programme at each node.

Real weights in [−1, 1] can do all that ±1 can. If not even they can store the patterns, the
programme gives multipliers that prove it (cuts.py), and the node ends. If errors are left, one of
the patterns in that proof must be among them: the node branches on whether the likeliest is. And
if real weights do store the patterns, it branches on the sign of one that is far from ±1.

A linear programme takes the scales, means and correlations of the inputs in its stride.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, read
from ....compiling.intrinsics import lowest_one
from ....compiling.jit import allocating, kernel, share, step
from ....compiling.vectors import aligned_bytes, store
from ....model.digits import uses_all_spellings
from ...findings import Findings, is_over
from ..problem import Problem
from . import saved_tableaus
from .choices import (
    ERRORS_LEFT,
    FIRST_PATTERN,
    FREE,
    MADE,
    WRONG,
    Choices,
    choose,
    go_back_to,
    new_choices,
)
from .cuts import Cut, add_up, new_cut
from .last_weights import LAST_WEIGHTS, new_last, try_last_weights
from .relaxation import follow, restart, solve
from .rows import ANY_PARITY, Array, Rows, has_one_size, rows_of
from .spellings import choose_implied
from .tableau import NOWHERE, Tableau, drop, new_tableau, size_with, weights_among

share(saved_tableaus)

# With ±1 inputs and this many weights, two searches with higher needs are quicker than one.
_FEWEST_FOR_PARITIES = 15
# If the slack is further than this from the level, rounding errors have piled up in the tableau.
_DRIFT = 1e-7
# About one part in so many of the work lies under the likeliest error.
_ERROR_SHARE = 6
_VARIABLE, _VALUE, _MADE, _SIZE = range(4)


class _Node(NamedTuple):
    rows: Rows
    choices: Choices
    tableau: Tableau
    cut: Cut
    reals: Array  # scratch, by weight
    excess: Array  # scratch, by pattern


@kernel
def search(problem: Problem, findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    binary = 0
    for mu in range(P):
        binary += has_one_size(problem.inputs[0, mu])
    has_parities = 2 * binary > P and n >= _FEWEST_FOR_PARITIES
    for parity in range(0 if has_parities else ANY_PARITY, 2 if has_parities else 0):
        pieces = np.zeros(2, np.int64)
        pieces[1] = problem.leeway.pieces
        is_split = has_parities and pieces[1] > 1
        if not is_split or _takes_first(problem, pieces, np.int64(2)) == (parity == 0):
            _search(problem, rows_of(problem, parity), pieces, findings)


@step
def _takes_first(problem: Problem, pieces: NDArray[np.int64], part: int) -> bool:
    """Divide the range of pieces that come to a branching, and keep the side that has this one."""
    middle = pieces[0] + max(1, (pieces[1] - pieces[0]) // part)
    is_first = problem.leeway.piece < middle
    pieces[np.int64(is_first)] = middle
    return is_first


@allocating
def _search(problem: Problem, rows: Rows, pieces: NDArray[np.int64], findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    choices, tableau, last = new_choices(problem), new_tableau(n, P), new_last(n, P)
    node = _Node(rows, choices, tableau, new_cut(n), np.empty(n), np.empty(rows.needs.size))
    waiting = np.empty((n + problem.errors + 1, 4), np.int64)
    room, size = saved_tableaus(n), size_with(tableau, n + 1)
    saved = aligned_bytes(8 * room * size).view(np.float64).reshape((room, size))
    depth, is_current = 0, False
    while not is_over(findings):
        variable, value, is_spelt = NOWHERE, 0.0, True
        if not uses_all_spellings(problem.digits):
            is_spelt, is_current = choose_implied(
                problem.digits, rows, choices, tableau, is_current
            )
        if is_spelt and not _is_leaf(choices):
            variable, value = _examine(problem, node, is_current)
        if is_spelt and _is_leaf(choices) and problem.leeway.piece == pieces[0]:
            try_last_weights(problem, rows, choices, last, findings)

        is_current = True
        if variable == NOWHERE:
            depth -= 1
            if depth < 0:
                return
            variable, value = waiting[depth, _VARIABLE], float(waiting[depth, _VALUE])
            go_back_to(choices, waiting[depth, _MADE])
            is_current = depth < room
            if is_current:
                _copy(saved[depth], tableau.whole, waiting[depth, _SIZE])
        elif pieces[1] - pieces[0] > 1:
            part = 2 if variable < FIRST_PATTERN else _ERROR_SHARE
            value = value if _takes_first(problem, pieces, part) else -value
        else:
            waiting[depth, _VARIABLE], waiting[depth, _VALUE] = variable, -value
            waiting[depth, _MADE] = choices.counts[MADE]
            waiting[depth, _SIZE] = size_with(tableau, tableau.columns[0])
            if depth < room:
                _copy(tableau.whole, saved[depth], waiting[depth, _SIZE])
            depth += 1
        choose(choices, variable, value)
        is_current = is_current and not _is_leaf(choices) and follow(tableau, rows, variable, value)


@step
def _is_leaf(choices: Choices) -> bool:
    return choices.counts[FREE] <= (0 if choices.counts[ERRORS_LEFT] else LAST_WEIGHTS)


@step
def _copy(source: Array, target: Array, size: int) -> None:
    for start in range(0, size, LANES):
        store(target, start, read(source, start))


@step
def _examine(problem: Problem, node: _Node, is_current: bool) -> tuple[int, float]:
    """The variable to branch on and its likelier value, or NOWHERE at an end or a leaf."""
    rows, choices, tableau, cut, reals, excess = node
    while True:
        if not is_current:
            restart(tableau, rows, choices, reals)
        solve(tableau, rows, choices, reals, excess)
        slack, allowance, culprit = add_up(problem, rows, choices, tableau, cut)
        if allowance < 0:
            return NOWHERE, 0.0
        if not is_current or abs(slack - tableau.level[0]) < _DRIFT:
            break
        is_current = False
    if culprit != NOWHERE:
        return culprit, WRONG
    _fix_forced(node, allowance)
    return (NOWHERE, 0.0) if _is_leaf(choices) else _most_urgent(tableau, cut)


@step
def _fix_forced(node: _Node, allowance: float) -> None:
    tableau = node.tableau
    for column in range(tableau.columns[0] - 1, -1, -1):
        i = tableau.column_variables[column]
        # The test reads a pull for patterns too, to spare a branch that cannot be predicted.
        is_weight = i < FIRST_PATTERN
        place = np.uint64(i * is_weight)
        if is_weight & (2 * node.cut.pulls[place] * tableau.directions[place] > allowance):
            choose(node.choices, np.int64(i), tableau.directions[place])
            drop(tableau, column)


@step
def _most_urgent(tableau: Tableau, cut: Cut) -> tuple[int, float]:
    """A weight that matters, is far from both ends, and cannot be moved there cheaply."""
    chosen, most, distance = NOWHERE, 0.0, 0.0
    for start in range(0, tableau.values.size, LANES):
        weights = weights_among(tableau.row_variables, start)
        while weights:
            row = np.uint64(start + lowest_one(weights))
            weights &= weights - 1
            i, value = int(np.int64(tableau.row_variables[row])), tableau.values[row]
            urgency = cut.sways[i] ** 2 * value * (2 - value) / tableau.norms[row]
            if urgency > most or chosen == NOWHERE:
                chosen, most, distance = i, urgency, value
    if chosen == NOWHERE:
        for i in tableau.column_variables[: tableau.columns[0]]:
            if i < FIRST_PATTERN and (chosen == NOWHERE or cut.sways[i] > most):
                chosen, most = int(np.int64(i)), cut.sways[i]
    return chosen, tableau.directions[chosen] * (-1 if distance > 1 else 1)
