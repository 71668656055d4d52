"""From searches to optima: keep asking for weights that beat the best known.

The early rounds fix most weights by the Hebb rule and search the few others, cheaply, for a good
start. The last round fixes nothing and is exhaustive: when it has listed all the weights that beat
the best known, the best of them is the optimum. The early rounds affect only the time this takes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, step
from ...model.samples import draw_sample
from ..findings import Findings, new_findings
from ..interface import Score
from ..searches.problem import Leeway
from ..searches.sizes import SMALL_BRANCH
from ..shard import Shard
from .goals import Goal, highest_score, likely_wrong_share, problem_of_beating, score_of, with_P
from .hebb import Hebb, fix_strongest, hebb_rule, restore

_WITNESSES_A_SEARCH = 64
_FREED_A_ROUND = 3
_LEAP = 3
# The weights of a branch that the last early round leaves fixed. That saves a perceptron little.
_GAP, _PERCEPTRON_GAP = 2, 11
# The best weights for so few more patterns are as good a start as the first rounds would give.
_NEARBY = 4


class _Climb(NamedTuple):
    findings: Findings
    small_search: Any  # for up to SMALL_BRANCH free weights a branch
    large_search: Any
    spare_memory: int
    best: NDArray[np.int64]  # (K,)
    candidate: NDArray[np.int64]  # (K,)


@kernel
def climb_samples(
    small_search: Any,
    large_search: Any,
    kind: Score,
    shard: Shard,
    Ps: NDArray[np.int64],
    scores: NDArray[np.float64],
    witnesses: NDArray[np.int64],
) -> int:
    """Fill scores and witnesses (sample, P), and return how many samples were finished."""
    K, stream = shard.stream.branches, shard.stream
    found, cosines = np.empty((_WITNESSES_A_SEARCH, K), np.int64), np.empty(K)
    findings, candidate = new_findings(found, len(found), shard.stop), np.empty(K, np.int64)
    for index in range(len(scores)):
        P, best = Ps[-1], np.zeros(K, np.int64)
        state = _Climb(findings, small_search, large_search, shard.spare_memory, best, candidate)
        while True:
            sample = draw_sample(stream, shard.first + index, P)
            goal = Goal(kind, P, sample, shard.decoder, cosines)
            if kind != Score.PREFIX:
                _best_scores(state, goal, Ps, scores[index], witnesses[index])
                break
            scores[index, 0] = _longest_prefix(state, goal)
            _copy(best, witnesses[index, 0])
            if scores[index, 0] < P or stream.given_inputs.size:
                break
            P *= 2
        if is_raised(shard.stop):
            return index
    return len(scores)


@allocating
def _longest_prefix(state: _Climb, goal: Goal) -> float:
    """The highest score of PREFIX. It starts from `state.best`, and leaves its witness there.

    A round asks for `leap` more patterns at once, as one more would have too many solutions to
    list. But a leap that finds nothing says nothing of the patterns that it passed over, so it is
    tried again shorter. The last round ends the climb only if it passed over none.
    """
    K, _, n = goal.sample.inputs.shape
    score, stop = score_of(goal, state.best, np.int64(0), -np.inf), state.findings.stop
    free = n if n <= SMALL_BRANCH else _first_round(K, n)
    leap = max(1, int(0.75 * K * free))  # To where few solutions should be left.
    while free <= n and score < goal.P and not is_raised(stop):
        P = min(goal.P, int(score) + leap)
        hebb = hebb_rule(goal.sample, P)
        score = _round(state, goal, hebb, score, P, free)
        fell_short = P - int(score)
        if fell_short > (1 if free == n else _LEAP):
            leap = max(1, fell_short - _LEAP)
            continue
        if _listed_all(state.findings):
            free = _next_round(free, K, n)
        leap = _LEAP if free < n - _GAP else 1
    return score


@allocating
def _best_scores(
    state: _Climb, goal: Goal, Ps: NDArray, scores: NDArray[np.float64], witnesses: NDArray
) -> None:
    """Fill scores (P,) and witnesses (P, K) with the optima at these rising P.

    More patterns cannot raise a score. So the early rounds go from the largest P down, each from
    the weights of the one before; and the last rounds go up, each optimum bounding the next.
    """
    K, _, n = goal.sample.inputs.shape
    for row in range(Ps.size - 1, -1, -1):
        is_near = row + 1 < Ps.size and Ps[row + 1] - Ps[row] <= _NEARBY
        free = _last_early_round(K, n) if is_near else _first_round(K, n)
        at_P = with_P(goal, Ps[row])
        _climb_from(state, at_P, np.inf, free, n - 1)
        _copy(state.best, witnesses[row])
    ceiling = np.inf
    for row in range(Ps.size):
        at_P = with_P(goal, Ps[row])
        score = score_of(at_P, state.best, np.int64(0), -np.inf)
        if score_of(at_P, witnesses[row], np.int64(0), score) > score:
            _copy(witnesses[row], state.best)
        scores[row] = ceiling = _climb_from(state, at_P, ceiling, n, n)
        _copy(state.best, witnesses[row])


@allocating
def _climb_from(state: _Climb, goal: Goal, ceiling: float, free: int, most_free: int) -> float:
    """Free more weights whenever a round has listed all that beat the score."""
    K, _, n = goal.sample.inputs.shape
    score = score_of(goal, state.best, np.int64(0), -np.inf)
    ceiling, hebb = min(ceiling, highest_score(goal)), hebb_rule(goal.sample, goal.P)
    while free <= most_free and score < ceiling and not is_raised(state.findings.stop):
        score = _round(state, goal, hebb, score, goal.P, free)
        if _listed_all(state.findings):
            free = _next_round(free, K, n)
    return score


@allocating
def _round(state: _Climb, goal: Goal, hebb: Hebb, score: float, P: int, free: int) -> float:
    """Search `free` weights a branch on P patterns, and keep the best that is found."""
    findings = state.findings
    exhaustive = free == goal.sample.inputs.shape[2]
    wrong_share = 1.0 if exhaustive else likely_wrong_share(goal, score)
    leeway = Leeway(state.spare_memory, wrong_share, np.bool_(True))
    problem = fix_strongest(problem_of_beating(goal, score, P, leeway), hebb, free)
    findings.counts[0] = findings.counts[1] = 0
    if free <= SMALL_BRANCH:
        state.small_search(problem, findings)
    else:
        state.large_search(problem, findings)

    for index in range(findings.counts[1]):
        restore(hebb, findings.codes[index], state.candidate)
        reached = score_of(goal, state.candidate, P, score)
        if reached > score:
            score = reached
            _copy(state.candidate, state.best)
    return score


@step
def _copy(codes: NDArray[np.int64], target: NDArray[np.int64]) -> None:
    for branch in range(codes.size):
        target[branch] = codes[branch]


@step
def _listed_all(findings: Findings) -> bool:
    return findings.counts[0] < findings.enough


@step
def _last_early_round(K: int, n: int) -> int:
    """How many weights of a branch it leaves free, or n if there is no early round."""
    if K == 1 and n > SMALL_BRANCH:
        return max(n - _PERCEPTRON_GAP, SMALL_BRANCH - _GAP)
    return n - _GAP if n > _GAP else n


@step
def _first_round(K: int, n: int) -> int:
    """Few enough weights for a small search, and in step with the later rounds."""
    last = _last_early_round(K, n)
    return min(last, SMALL_BRANCH - (SMALL_BRANCH - last) % _FREED_A_ROUND)


@step
def _next_round(free: int, K: int, n: int) -> int:
    """In steps up to the last early round, then n, then n + 1 for the end."""
    return free + _FREED_A_ROUND if free < _last_early_round(K, n) else max(free + 1, n)
