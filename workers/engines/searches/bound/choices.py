"""What the path to a node has settled: the signs of some weights, and some patterns' fate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, step
from ..problem import Problem
from .rows import Array, Rows, padded

# Weight i is variable i, and pattern μ is variable FIRST_PATTERN + μ.
FIRST_PATTERN = 128
RIGHT, WRONG = 1.0, -1.0
MADE, FREE, ERRORS_LEFT = range(3)


class Choices(NamedTuple):
    values: Array  # by variable: a weight's sign, a pattern's RIGHT or WRONG, or 0 while it is open
    order: NDArray[np.int64]  # the variables as they were chosen
    counts: NDArray[np.int64]  # the choices MADE, the FREE weights and the ERRORS_LEFT


@allocating
def new_choices(problem: Problem) -> Choices:
    _, P, n = problem.inputs.shape
    counts = np.zeros(3, np.int64)
    counts[FREE], counts[ERRORS_LEFT] = n, problem.errors
    return Choices(np.zeros(FIRST_PATTERN + padded(P)), np.empty(n + P, np.int64), counts)


@step
def choose(choices: Choices, variable: int, value: float) -> None:
    choices.values[variable], choices.order[choices.counts[MADE]] = value, variable
    _count(choices, variable, np.int64(1))


@step
def go_back_to(choices: Choices, made: int) -> None:
    while choices.counts[MADE] > made:
        variable = choices.order[choices.counts[MADE] - 1]
        _count(choices, variable, np.int64(-1))
        choices.values[variable] = 0


@step
def _count(choices: Choices, variable: int, change: int) -> None:
    choices.counts[MADE] += change
    if variable < FIRST_PATTERN:
        choices.counts[FREE] -= change
    elif choices.values[variable] == WRONG:
        choices.counts[ERRORS_LEFT] -= change


@step
def need_of(rows: Rows, choices: Choices, mu: int) -> float:
    is_wrong = choices.values[FIRST_PATTERN + mu] == WRONG
    return rows.needs[mu] - rows.reliefs[mu] if is_wrong else rows.needs[mu]
