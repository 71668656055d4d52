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
from ...model.decoders import Decoder
from ...model.samples import Stream, draw_sample
from ..findings import ALL_KEPT, Findings
from .goals import PREFIX, Goal, score_of

# The first search expects up to 2^6 solutions, sign copies apart, and has room for many more.
_EXPECTED_BITS = 6
_ROOM = 1024


@kernel
def parity_prefixes(
    match_halves: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    stop: NDArray[np.uint8],
    horizon: int,
    scores: NDArray[np.float64],
    witnesses: NDArray[np.int64],
) -> int:
    """Fill scores and witnesses (sample,), and return how many samples were finished."""
    found = np.empty((_ROOM, witnesses.shape[1]), np.int64)
    findings = Findings(found, np.zeros(2, np.int64), _ROOM, 0, ALL_KEPT, stop)
    for index in range(scores.size):
        P = horizon
        while True:
            goal = Goal(PREFIX, P, draw_sample(stream, first + index, P), decoder, np.empty(0))
            scores[index] = _longest_prefix(match_halves, goal, findings, witnesses[index])
            if is_raised(stop):
                return index
            if scores[index] < P or stream.given.inputs.size:
                break
            P *= 2
    return scores.size


@allocating
def _longest_prefix(
    match_halves: Any, goal: Goal, findings: Findings, best: NDArray[np.int64]
) -> int:
    """If a search finds none or too many, P moves in growing leaps, and then by bisection."""
    K, _, n = goal.sample.inputs.shape
    stored, too_long = int(score_of(goal, best, np.int64(0), -np.inf)), goal.P + 1
    choices = K * (n - 1)
    P, leap = min(max(choices + 1 - min(n // 2, _EXPECTED_BITS), stored + 1), goal.P), 2
    while stored + 1 < too_long and not is_raised(findings.stop):
        findings.counts[0] = findings.counts[1] = 0
        match_halves(goal.sample.inputs, P, np.int64(1), findings)
        for index in range(findings.counts[1]):
            reached = int(score_of(goal, findings.codes[index], P, -np.inf))
            if reached > stored:
                stored = reached
                for branch in range(K):
                    best[branch] = findings.codes[index, branch]
        leap *= 2
        if findings.counts[0] == 0:
            too_long, P = P, max(P - leap, (stored + P) // 2)
        elif findings.counts[0] >= findings.enough:
            P = min(stored + leap, (stored + too_long) // 2)
        else:
            break
    return stored
