"""Trying every choice of a perceptron's last few weights, as sums from two small tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.floats import LANES, as_whole, at_most, doubles, magnitude, read
from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import store, to_bits
from ....model.digits import is_wholly_spelt
from ....model.samples import whole_field
from ...findings import Findings, report
from ..problem import Problem
from .choices import FIRST_PATTERN, RIGHT, WRONG, Choices
from .rows import ANY_PARITY, ROUNDING, Array, Rows, aligned_zeros, fields_of

_HALF = 4
LAST_WEIGHTS = 2 * _HALF
# The k-th weight of a half, in each of its choices: −1 where bit k is set.
_SIGNS = 1.0 - 2 * (np.arange(LANES) >> np.arange(_HALF)[:, None] & 1)
_ODD_CHOICES = sum(choice.bit_count() % 2 << choice for choice in range(LANES))


class Last(NamedTuple):
    """All scratch."""

    free: NDArray[np.int64]
    # (pattern, choice of the first half and then of the second, which has all that is fixed too)
    tables: Array
    excess: Array
    fixed: NDArray[np.int64]
    codes: NDArray[np.int64]


@allocating
def new_last(n: int, P: int) -> Last:
    words = n + 63 >> 6
    free, codes = np.empty(n + 1, np.int64), np.empty((2, words), np.int64)
    tables = aligned_zeros(P + 1, 2 * LANES)
    return Last(free, tables[:P], tables[P], codes[0], codes[1])


@routine
def try_last_weights(
    problem: Problem, rows: Rows, choices: Choices, last: Last, findings: Findings
) -> None:
    """With any weights free, no errors may be left."""
    free, minuses = _note_weights(len(rows.by_weight), choices, last)
    count = _tabulate(rows, choices, last, free) if free else 0
    for second in range(1 << max(free - _HALF, 0)):
        least = doubles(1)
        for row in range(count):
            least = at_most(read(last.tables, (row, 0)) + last.tables[row, LANES + second], least)
        passing = ~to_bits(as_whole(least + ROUNDING)) & (1 << (1 << min(free, _HALF))) - 1
        doubtful = -1 if problem.errors or not free else to_bits(as_whole(least - ROUNDING))
        if rows.parity != ANY_PARITY:
            is_odd = rows.parity + minuses + count_ones(second) & 1
            passing &= _ODD_CHOICES if is_odd else ~_ODD_CHOICES
        while passing:
            first = lowest_one(passing)
            passing &= passing - 1
            _write_codes(last, second << _HALF | first)
            if not is_wholly_spelt(problem.digits, last.codes, len(rows.by_weight)):
                continue
            if not doubtful >> first & 1 or _is_solution(problem, choices, last.codes):
                report(findings, last.codes)


@step
def _note_weights(n: int, choices: Choices, last: Last) -> tuple[int, int]:
    """Returns how many are free, and how many are −1."""
    free = minuses = 0
    last.fixed[0] = last.fixed[-1] = 0
    for i in range(n):
        last.free[free], is_minus = i, int(choices.values[i] < 0)
        last.fixed[i >> 6] |= is_minus << (i & 63)
        free, minuses = free + (choices.values[i] == 0), minuses + is_minus
    return free, minuses


@step
def _tabulate(rows: Rows, choices: Choices, last: Last, free: int) -> int:
    """Fill a row for each pattern that must be right and might not be. Returns how many."""
    count = 0
    for start in range(0, rows.needs.size, LANES):
        excess = worst = fields_of(rows, choices.values, start) - read(rows.halfways, start)
        store(last.excess, 0, excess)
        for k in range(free):
            worst = worst - magnitude(read(rows.by_weight, (last.free[k], start)))
        at_risk = to_bits(as_whole(worst - ROUNDING))
        at_risk &= ~to_bits(as_whole(read(choices.values, FIRST_PATTERN + start)))
        while at_risk:
            lane = lowest_one(at_risk)
            at_risk &= at_risk - 1
            first, second = doubles(0), doubles(last.excess[lane])
            for k in range(min(free, _HALF)):
                first = first + rows.by_pattern[start + lane, last.free[k]] * read(_SIGNS, (k, 0))
            for k in range(free - _HALF):
                value = rows.by_pattern[start + lane, last.free[_HALF + k]]
                second = second + value * read(_SIGNS, (k, 0))
            store(last.tables, (count, 0), first)
            store(last.tables, (count, LANES), second)
            count += 1
    return count


@step
def _write_codes(last: Last, choice: int) -> None:
    last.codes[0], last.codes[-1] = last.fixed[0], last.fixed[-1]
    while choice:
        i = last.free[lowest_one(choice)]
        last.codes[np.uint64(i >> 6)] |= 1 << (i & 63)
        choice &= choice - 1


@step
def _is_solution(problem: Problem, choices: Choices, codes: NDArray[np.int64]) -> bool:
    """By the exact fields. It belongs to this node only if the patterns have the chosen fates."""
    errors = 0
    for mu in range(problem.inputs.shape[1]):
        is_wrong = whole_field(problem.inputs, 0, mu, codes) <= problem.thresholds[0, mu]
        errors += is_wrong
        is_elsewhere = choices.values[FIRST_PATTERN + mu] == (RIGHT if is_wrong else WRONG)
        if errors > problem.errors or (is_elsewhere and not problem.leeway.skips_copies):
            return False
    return True
