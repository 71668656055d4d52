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
from ..findings import ALL_KEPT, CENSUS, Findings
from ..interface import Score
from ..searches.problem import Leeway
from ..searches.sizes import SMALL_BRANCH
from ..shard import Shard
from .choice import Rounds
from .goals import Goal, highest_score, likely_wrong_share, problem_of_beating, score_of, with_P
from .hebb import Hebb, fix_strongest, hebb_rule, restore

_LEAP = 3
# The best weights for so few more patterns are as good a start as the first rounds would give.
_NEARBY = 4
_SCORE, _CEILING = 0, 1


class Optima(NamedTuple):
    """By sample and P. Those of a sample that was stopped are the best that is known of it."""

    scores: NDArray[np.float64]
    ceilings: NDArray[np.float64]  # no weights score more
    witnesses: NDArray[np.int64]


class _Climb(NamedTuple):
    strict: Any
    lenient: Any
    small: Any
    rounds: Rounds
    spare_memory: int
    stop: NDArray[np.uint8]
    best: NDArray[np.int64]  # its code
    bounds: NDArray[np.float64]  # its SCORE, and the CEILING
    # Scratch.
    found: NDArray[np.int64]
    counts: NDArray[np.int64]
    candidate: NDArray[np.int64]


@kernel
def climb_samples(
    strict: Any,
    lenient: Any,
    small: Any,
    rounds: Rounds,
    kind: Score,
    shard: Shard,
    Ps: NDArray[np.int64],
    optima: Optima,
) -> int:
    """Each climb starts from the first of its witnesses. Returns how many were finished."""
    stream, words = shard.stream, optima.witnesses.shape[2]
    found, cosines = np.empty((rounds.witnesses + 2, words), np.int64), np.empty(stream.branches)
    state = _Climb(
        strict,
        lenient,
        small,
        rounds,
        shard.spare_memory,
        shard.stop,
        found[0],
        np.empty(2),
        found[2:],
        np.empty(CENSUS, np.int64),
        found[1],
    )
    for index in range(len(optima.scores)):
        P, witnesses = Ps[-1], optima.witnesses[index]
        _copy(witnesses[0], state.best)
        while True:
            sample = draw_sample(stream, shard.first + index, P)
            goal = Goal(kind, P, sample, shard.decoder, cosines)
            if kind != Score.PREFIX:
                _best_scores(state, goal, Ps, optima, index)
                break
            _longest_prefix(state, goal)
            _note(state, optima, index, np.int64(0))
            if state.bounds[_SCORE] < P or stream.given_inputs.size or stream.most_rows <= P:
                break
            P = min(2 * P, stream.most_rows)
        if is_raised(shard.stop):
            return index
    return len(optima.scores)


@allocating
def _longest_prefix(state: _Climb, goal: Goal) -> None:
    """The highest score of PREFIX, starting from `state.best`.

    A round asks for `leap` more patterns at once, as one more would have too many solutions to
    list. But a leap that finds nothing says nothing of the patterns that it passed over, so it is
    tried again shorter. The last round ends the climb only if it passed over none.
    """
    free, bounds = state.rounds.free, state.bounds
    round_, last = 0, free.size - 1
    leap = max(1, int(0.75 * len(goal.sample.inputs) * free[0]))  # To where few should be left.
    _start(state, goal, np.inf)
    _bisect_many_patterns(state, goal)
    if bounds[_SCORE] > state.rounds.many_patterns:
        round_, leap = last, 1
    while _is_open(state):
        P = int(min(bounds[_CEILING], bounds[_SCORE] + leap))
        listed_all = _round(state, goal, hebb_rule(goal.sample, P), round_, P - 1.0, P)
        fell_short = P - int(bounds[_SCORE])
        if fell_short > (1 if round_ == last else _LEAP):
            leap = max(1, fell_short - _LEAP)
            continue
        round_ += listed_all and round_ < last
        leap = _LEAP if free[round_] < free[last] - 2 else 1


@allocating
def _bisect_many_patterns(state: _Climb, goal: Goal) -> None:
    """From above, since patterns that a teacher stores are hardest while they are still few."""
    bounds, last, P = state.bounds, state.rounds.free.size - 1, goal.P
    least = max(int(bounds[_SCORE]), state.rounds.many_patterns)
    while _is_open(state) and bounds[_CEILING] > least + state.rounds.free[last] // 4:
        _round(state, goal, hebb_rule(goal.sample, P), last, P - 1.0, P)
        least = max(least, int(bounds[_SCORE]))
        P = (least + int(bounds[_CEILING]) + 1) // 2


@allocating
def _best_scores(state: _Climb, goal: Goal, Ps: NDArray, optima: Optima, index: int) -> None:
    """The optima of one sample at these rising P.

    More patterns cannot raise a score. So the early rounds go from the largest P down, each from
    the weights of the one before; and the last rounds go up, each optimum bounding the next.
    """
    last, witnesses = state.rounds.free.size - 1, optima.witnesses[index]
    for row in range(Ps.size - 1, -1, -1):
        is_near = row + 1 < Ps.size and Ps[row + 1] - Ps[row] <= _NEARBY
        _climb(state, with_P(goal, Ps[row]), np.inf, max(last - 1, 0) * is_near, last)
        _copy(state.best, witnesses[row])
    ceiling = np.inf
    for row in range(Ps.size):
        at_P = with_P(goal, Ps[row])
        score = score_of(at_P, state.best, np.int64(0), -np.inf)
        if score_of(at_P, witnesses[row], np.int64(0), score) > score:
            _copy(witnesses[row], state.best)
        _climb(state, at_P, ceiling, last, last + 1)
        _note(state, optima, index, row)
        ceiling = state.bounds[_CEILING]


@allocating
def _climb(state: _Climb, goal: Goal, ceiling: float, round_: int, end: int) -> None:
    """Go on to the next round whenever one has listed all that beat the score.

    Each error multiplies the time of the strict search. So while it serves the last round, that
    asks for the fewest errors that may yet do, and lowers the ceiling if they do not.
    """
    bounds, hebb, last = state.bounds, hebb_rule(goal.sample, goal.P), state.rounds.free.size - 1
    _start(state, goal, ceiling)
    while round_ < end and _is_open(state):
        is_from_above = goal.kind == Score.FEWEST_ERRORS and round_ == last
        is_from_above &= -bounds[_CEILING] <= state.rounds.strict_errors[last]
        to_beat = bounds[_CEILING] - 1 if is_from_above else bounds[_SCORE]
        listed_all = _round(state, goal, hebb, round_, to_beat, goal.P)
        round_ += listed_all and round_ < last


@allocating
def _round(state: _Climb, goal: Goal, hebb: Hebb, round_: int, to_beat: float, P: int) -> bool:
    """Search on P patterns, and keep the best that is found. Returns whether it listed all."""
    bounds, free = state.bounds, state.rounds.free[round_]
    is_exhaustive = round_ == state.rounds.free.size - 1
    wrong_share = 1.0 if is_exhaustive else likely_wrong_share(goal, to_beat)
    leeway = Leeway(state.spare_memory, wrong_share, np.bool_(True), 0, 1)
    problem = fix_strongest(problem_of_beating(goal, to_beat, P, leeway), hebb, free)
    any_will_do = goal.kind != Score.STABILITY and to_beat + 1 >= bounds[_CEILING]
    # Where a bisection has few solutions to find, each takes as long as the first.
    any_will_do |= goal.kind == Score.PREFIX and to_beat > state.rounds.many_patterns
    enough = 1 if any_will_do else len(state.found)
    findings = Findings(state.found, state.counts, enough, 0, ALL_KEPT, state.stop)
    findings.counts[0] = findings.counts[1] = 0
    if problem.errors <= state.rounds.strict_errors[round_]:
        state.strict(problem, findings)
    elif free <= SMALL_BRANCH:
        state.small(problem, findings)
    else:
        state.lenient(problem, findings)

    for index in range(findings.counts[1]):
        restore(hebb, findings.codes[index], free, state.candidate)
        reached = score_of(goal, state.candidate, P, bounds[_SCORE])
        if reached > bounds[_SCORE]:
            bounds[_SCORE] = reached
            _copy(state.candidate, state.best)
    listed_all = findings.counts[0] < enough
    if listed_all and is_exhaustive and not is_raised(state.stop):
        bounds[_CEILING] = max(bounds[_SCORE], to_beat)
    return listed_all


@step
def _start(state: _Climb, goal: Goal, ceiling: float) -> None:
    state.bounds[_SCORE] = score_of(goal, state.best, np.int64(0), -np.inf)
    state.bounds[_CEILING] = min(ceiling, highest_score(goal))


@step
def _is_open(state: _Climb) -> bool:
    return state.bounds[_SCORE] < state.bounds[_CEILING] and not is_raised(state.stop)


@step
def _note(state: _Climb, optima: Optima, index: int, row: int) -> None:
    optima.scores[index, row] = state.bounds[_SCORE]
    optima.ceilings[index, row] = state.bounds[_CEILING]
    _copy(state.best, optima.witnesses[index, row])


@step
def _copy(codes: NDArray[np.int64], target: NDArray[np.int64]) -> None:
    for word in range(codes.size):
        target[word] = codes[word]
