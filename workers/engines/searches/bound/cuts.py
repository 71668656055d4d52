"""The inequality that ends a node, added up afresh from the patterns themselves.

A solution needs  Σ_i J_i x_μi − need_μ >= 0  for every pattern μ that it gets right. Add these up
with any multipliers λ_μ >= 0. With the pull a_i = Σ_μ λ_μ x_μi on each weight,

    0  <=  Σ_fixed J_i a_i + Σ_free |a_i| − λ·need  =:  slack.

A pattern that may yet be an error is in that sum too, once its relief is added. So the slack, the
reliefs of the errors that are left, and all that rounding can cost make an *allowance*. If that is
negative the node has no solution, and a weight with 2|a_i| above it must have the sign of a_i.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, doubles, if_negative, magnitude, read, total
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import store
from ..problem import Problem
from .choices import ERRORS_LEFT, FIRST_PATTERN, WRONG, Choices, need_of
from .rows import ROUNDING, Array, Rows, aligned_zeros, padded
from .tableau import NOWHERE, Tableau


class Cut(NamedTuple):
    patterns: NDArray[np.int64]  # those that have a multiplier
    multipliers: Array
    pulls: Array  # by weight
    sways: Array  # by weight: Σ λ x², which says how much it matters to the hard patterns


class Verdict(NamedTuple):
    slack: float
    allowance: float
    # If one of the patterns must be an error: the likeliest that is still open, as a variable.
    culprit: int


@allocating
def new_cut(n: int) -> Cut:
    arrays = aligned_zeros(3, padded(n + 1))
    return Cut(np.empty(n + 1, np.int64), arrays[0], arrays[1], arrays[2])


@step
def add_up(problem: Problem, rows: Rows, choices: Choices, tableau: Tableau, cut: Cut) -> Verdict:
    count = _take_multipliers(tableau, cut)
    slack = _best_field(rows, choices, cut, count)
    rounding, relief, culprit = ROUNDING, 0.0, NOWHERE
    for index in range(count):
        mu, multiplier = cut.patterns[index], cut.multipliers[index]
        slack -= multiplier * need_of(rows, choices, mu)
        rounding += multiplier * ROUNDING
        is_open = choices.counts[ERRORS_LEFT] and not choices.values[FIRST_PATTERN + mu]
        if is_open and multiplier * rows.reliefs[mu] > relief:
            relief, culprit = multiplier * rows.reliefs[mu], FIRST_PATTERN + mu
    allowance = slack + rounding + choices.counts[ERRORS_LEFT] * relief
    if abs(slack) <= rounding and _has_contradiction(problem, choices, cut, count):
        return Verdict(slack, allowance if culprit != NOWHERE else -1.0, culprit)
    return Verdict(slack, allowance, culprit if slack < -rounding else NOWHERE)


@step
def _take_multipliers(tableau: Tableau, cut: Cut) -> int:
    count = np.uint64(0)
    for column in range(tableau.columns[0]):
        mu, cost = tableau.column_variables[column] - FIRST_PATTERN, tableau.costs[column]
        cut.patterns[count], cut.multipliers[count] = mu, cost
        count += np.uint64((mu >= 0) & (cost > 0))
    return int(np.int64(count))


@step
def _best_field(rows: Rows, choices: Choices, cut: Cut, count: int) -> float:
    """Note the pulls and sways. Returns the largest field that weights can have on the pulls."""
    fields = doubles(0)
    for start in range(0, rows.by_pattern.shape[1], LANES):
        pulls = sways = doubles(0)
        for index in range(count):
            inputs = read(rows.by_pattern, (cut.patterns[index], start))
            shares = cut.multipliers[index] * inputs
            pulls, sways = pulls + shares, sways + shares * inputs
        store(cut.pulls, start, pulls)
        store(cut.sways, start, sways)
        signs = read(choices.values, start)
        fields = fields + if_negative(magnitude(signs) - 1, magnitude(pulls), signs * pulls)
    return total(fields)


@routine
def _has_contradiction(problem: Problem, choices: Choices, cut: Cut, count: int) -> bool:
    """Whether two patterns are opposite, and cannot both be right.

    With real inputs their slack is zero but for rounding, so only the whole numbers can tell.
    """
    inputs, thresholds = problem.inputs[0], problem.thresholds[0]
    for first in range(count):
        for second in range(first if cut.multipliers[first] > 0.1 else 0):
            mu, nu = cut.patterns[first], cut.patterns[second]
            fates = choices.values[FIRST_PATTERN + mu], choices.values[FIRST_PATTERN + nu]
            is_possible = WRONG in fates or thresholds[mu] < -1 - thresholds[nu]
            for i in range(inputs.shape[1]):
                is_possible |= inputs[mu, i] != -inputs[nu, i]
            if not is_possible:
                return True
    return False
