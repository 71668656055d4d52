"""From searches to optima: keep asking for weights that beat the best known.

The early rounds fix most weights by the Hebb rule and search the few others, cheaply, for a good
start. The last round fixes nothing and is exhaustive: when it has listed all the weights that beat
the best known, the best of them is the optimum. The early rounds affect only the time this takes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, step
from ..findings import ALL_KEPT, Findings
from .goals import PREFIX, Goal, highest_score, problem_of_beating, score_of
from .hebb import fix_strongest, hebb_rule, restore
from .sizes import SMALL_BRANCH

_WITNESSES_A_SEARCH = 48
_FREED_A_ROUND = 3
_LEAP = 3
# Fixing a weight saves a perceptron little, so its early rounds end further from the last.
_PERCEPTRON_GAP = 10


class _Climb(NamedTuple):
    goal: Goal
    ceiling: float
    findings: Findings
    best: NDArray[np.int64]  # (K,)
    candidate: NDArray[np.int64]  # (K,)


@allocating
def climb(
    small_search: Any,
    large_search: Any,
    goal: Goal,
    ceiling: float,
    best: NDArray[np.int64],
    stop: NDArray[np.uint8],
) -> float:
    """The highest score. `best` holds the codes to start from, and then the witness.

    The caller may know that no score exceeds `ceiling`; reaching it then ends the climb.
    """
    found = np.empty((_WITNESSES_A_SEARCH, best.size), np.int64)
    findings = Findings(found, np.zeros(2, np.int64), _WITNESSES_A_SEARCH, 0, ALL_KEPT, stop)
    ceiling = min(ceiling, highest_score(goal))
    state = _Climb(goal, ceiling, findings, best, np.empty(best.size, np.int64))
    score = score_of(goal, best, np.int64(0), -np.inf)
    if goal.kind == PREFIX:
        return _climb_in_leaps(small_search, large_search, state, score)
    return _climb_at_fixed_P(small_search, large_search, state, score)


@allocating
def _climb_at_fixed_P(small_search: Any, large_search: Any, state: _Climb, score: float) -> float:
    """Free more weights whenever a round has listed all that beat the score."""
    n = state.goal.sample.inputs.shape[2]
    free = min(n, SMALL_BRANCH - 2) if n <= SMALL_BRANCH else _first_round(n)
    while free <= n and _goes_on(state, score):
        score = _round(small_search, large_search, state, score, state.goal.P, free)
        if _listed_all(state.findings):
            free = _next_round(free, n, state.best.size)
    return score


@allocating
def _climb_in_leaps(small_search: Any, large_search: Any, state: _Climb, score: float) -> float:
    """The same for the stored prefix, where a round asks for `leap` more patterns at once.

    One more would have too many solutions to list. But a leap that finds nothing says nothing of
    the patterns that it passed over, so it is tried again shorter. The last round ends the climb
    only if it passed over none.
    """
    K, _, n = state.goal.sample.inputs.shape
    free = n if n <= SMALL_BRANCH else _first_round(n)
    leap = max(1, int(0.75 * K * free))  # To where few solutions should be left.
    while free <= n and _goes_on(state, score):
        P = min(state.goal.P, int(score) + leap)
        score = _round(small_search, large_search, state, score, P, free)
        fell_short = P - int(score)
        if fell_short > (1 if free == n else _LEAP):
            leap = max(1, fell_short - _LEAP)
            continue
        if _listed_all(state.findings):
            free = _next_round(free, n, state.best.size)
        leap = _LEAP if free < n - 1 else 1
    return score


@allocating
def _round(
    small_search: Any, large_search: Any, state: _Climb, score: float, P: int, free: int
) -> float:
    """Search `free` weights a branch on P patterns, and keep the best that is found."""
    goal, findings = state.goal, state.findings
    hebb = hebb_rule(goal.sample, P)
    exhaustive = free == goal.sample.inputs.shape[2]
    problem = fix_strongest(problem_of_beating(goal, score, P, exhaustive), hebb, free)
    findings.counts[0] = findings.counts[1] = 0
    if free <= SMALL_BRANCH:
        small_search(problem, findings)
    else:
        large_search(problem, findings)

    for index in range(findings.counts[1]):
        restore(hebb, findings.codes[index], state.candidate)
        reached = score_of(goal, state.candidate, P, score)
        if reached > score:
            score = reached
            for branch in range(state.best.size):
                state.best[branch] = state.candidate[branch]
    return score


@step
def _goes_on(state: _Climb, score: float) -> bool:
    return score < state.ceiling and not is_raised(state.findings.stop)


@step
def _listed_all(findings: Findings) -> bool:
    return findings.counts[0] < findings.enough


@step
def _first_round(n: int) -> int:
    """How many weights of a branch to leave free: few enough for a small search, and in step."""
    return SMALL_BRANCH - (SMALL_BRANCH - (n - 1)) % _FREED_A_ROUND


@step
def _next_round(free: int, n: int, K: int) -> int:
    """In steps up to the last early round, then n, then n + 1 for the end."""
    last_early = n - (_PERCEPTRON_GAP if K == 1 else 1)
    return min(free + _FREED_A_ROUND, n - 1) if free < last_early else max(free + 1, n)
