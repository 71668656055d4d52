"""Trying every choice of a perceptron's last few weights, as sums from two small tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import Vector, filled, larger, load, store, to_bits
from ....model.samples import field_of
from ...findings import Findings, report
from ..problem import Problem
from .coarse_fields import ANY_PARITY, LANES, Coarse

_HALF = 4
LAST_WEIGHTS = 2 * _HALF
_ODD_CHOICES = sum(choice.bit_count() % 2 << choice for choice in range(1 << _HALF))


class Halves(NamedTuple):
    """Bit k of a choice is set where the k-th weight of that half is −1."""

    fields: NDArray[np.int16]  # (2, choices, width); the second half's include all that is fixed
    highest: NDArray[np.int16]  # (width,): over the first half's choices
    codes: NDArray[np.int64]  # (1,): scratch


@allocating
def new_halves(width: int) -> Halves:
    fields = np.empty((2, 1 << _HALF, width), np.int16)
    return Halves(fields, np.empty(width, np.int16), np.empty(1, np.int64))


@step
def try_last_weights(
    problem: Problem,
    coarse: Coarse,
    excess: NDArray[np.int16],
    free: NDArray[np.uint8],
    code: int,
    halves: Halves,
    findings: Findings,
) -> None:
    """`excess` is the field of the fixed weights, `code`, less the need."""
    split = min(free.size, _HALF)
    for mu in range(0, excess.size, LANES):
        _tabulate(coarse, free[:split], filled(0, 16, LANES), halves.fields[0], mu)
        _tabulate(coarse, free[split:], load(excess, mu, LANES), halves.fields[1], mu)
        highest = filled(0, 16, LANES)
        for i in free[:split]:
            column = load(coarse.inputs, (i, mu), LANES)
            highest = highest + larger(column, filled(0, 16, LANES) - column)
        store(halves.highest, mu, highest)
    for second in range(1 << free.size - split):
        passing = _passing_choices(halves, second, 1 << split)
        if coarse.parity != ANY_PARITY:
            is_odd = (coarse.parity + count_ones(code) + count_ones(second)) & 1
            passing &= _ODD_CHOICES if is_odd else ~_ODD_CHOICES
        while passing:
            first = lowest_one(passing)
            passing &= passing - 1
            halves.codes[0] = code
            for k in range(free.size):
                halves.codes[0] |= ((second << split | first) >> k & 1) << free[k]
            if _settle_doubts(problem, coarse, halves, first, second):
                report(findings, halves.codes)


@step
def _tabulate(
    coarse: Coarse, inputs: NDArray[np.uint8], start: Vector, table: NDArray[np.int16], mu: int
) -> None:
    store(table, (0, mu), start)
    for k in range(inputs.size):
        column = load(coarse.inputs, (inputs[k], mu), LANES)
        for choice in range(1 << k):
            fields = load(table, (choice, mu), LANES)
            store(table, (choice, mu), fields + column)
            store(table, (choice | 1 << k, mu), fields - column)


@step
def _passing_choices(halves: Halves, second: int, choices: int) -> int:
    """A bit for each choice of the first half with which no pattern is certainly wrong."""
    passing = (1 << choices) - 1
    for mu in range(0, halves.highest.size, LANES):
        rest = load(halves.fields, (1, second, mu), LANES)
        if not passing or to_bits(rest + load(halves.highest, mu, LANES)):
            return 0
        for first in range(choices):
            is_wrong = to_bits(rest + load(halves.fields, (0, first, mu), LANES)) != 0
            passing &= ~(is_wrong << first)
    return passing


@step
def _settle_doubts(
    problem: Problem, coarse: Coarse, halves: Halves, first: int, second: int
) -> bool:
    """Whether the patterns that are too close to call are right, by their exact fields."""
    for start in range(0, halves.highest.size, LANES):
        excess = load(halves.fields, (0, first, start), LANES)
        excess = excess + load(halves.fields, (1, second, start), LANES)
        doubtful = to_bits(load(coarse.doubts, start, LANES) > excess)
        while doubtful:
            mu = start + lowest_one(doubtful)
            doubtful &= doubtful - 1
            if field_of(problem.inputs, 0, mu, halves.codes[0]) <= problem.thresholds[0, mu]:
                return False
    return True
