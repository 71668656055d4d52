"""The longest prefix that a parity machine stores, nearly always from one search.

A pattern halves the number of solutions, whatever they are, so it is known in advance at which P
a few dozen will be left. Once all of those are listed, the one that goes furthest is the best of
all weights. The Hebb rule, with which other networks start, says nothing about parity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel
from ...model.samples import draw_sample
from ..findings import Findings, new_findings
from ..interface import Score
from ..searches.problem import Leeway
from ..shard import Shard
from .climb import Optima
from .goals import Goal, problem_of_storing, score_of

# The first search expects up to 2^6 solutions, sign copies apart, and has room for many more.
_EXPECTED_BITS = 6
_ROOM = 1024


@kernel
def parity_prefixes(search: Any, shard: Shard, Ps: NDArray, optima: Optima) -> int:
    """At the one P. Returns how many samples were finished."""
    stream, found = shard.stream, np.empty((_ROOM, shard.stream.branches), np.int64)
    findings = new_findings(found, len(found), shard.stop)
    for index in range(len(optima.scores)):
        P = Ps[0]
        while True:
            sample = draw_sample(stream, shard.first + index, P)
            goal = Goal(Score.PREFIX, P, sample, shard.decoder, np.empty(0))
            stored, most = _longest_prefix(search, goal, findings, optima.witnesses[index, 0])
            optima.scores[index, 0], optima.ceilings[index, 0] = stored, most
            if is_raised(shard.stop):
                return index
            if stored < P or stream.given_inputs.size or stream.most_rows <= P:
                break
            P = min(2 * P, stream.most_rows)
    return len(optima.scores)


@allocating
def _longest_prefix(search: Any, goal: Goal, findings: Findings, best: NDArray) -> tuple[int, int]:
    """The least and the most that it can be, which differ only after a stop.

    If a search finds none or too many, P moves in growing leaps, and then by bisection.
    """
    K, _, n = goal.sample.inputs.shape
    stored, too_long = int(score_of(goal, best, np.int64(0), -np.inf)), goal.P + 1
    choices = K * (n - 1)
    P, leap = min(max(choices + 1 - min(n // 2, _EXPECTED_BITS), stored + 1), goal.P), 2
    while stored + 1 < too_long and not is_raised(findings.stop):
        findings.counts[0] = findings.counts[1] = 0
        search(problem_of_storing(goal, P, Leeway(0, 1.0, np.bool_(True), 0, 1)), findings)
        for index in range(findings.counts[1]):
            reached = int(score_of(goal, findings.codes[index], P, -np.inf))
            if reached > stored:
                stored = reached
                for branch in range(K):
                    best[branch] = findings.codes[index, branch]
        leap *= 2
        if is_raised(findings.stop):
            break
        if findings.counts[0] == 0:
            too_long, P = P, max(P - leap, (stored + P) // 2)
        elif findings.counts[0] >= findings.enough:
            P = min(stored + leap, (stored + too_long) // 2)
        else:
            too_long = stored + 1
    return stored, too_long - 1
