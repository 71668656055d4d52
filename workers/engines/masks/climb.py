"""From searches to optima: keep asking for weights that beat the best known.

Most solutions follow the Hebb rule on the inputs where its vote is strongest. So the early rounds
fix those weights and search the few others, cheaply, for a good start. The last round fixes
nothing and is exhaustive: when it has listed all the weights that beat the best known, the best
of them is the optimum. The early rounds affect only the time that this takes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, step
from ...model.decoders import Decoder, stability_of
from ...model.samples import Sample, field_of, largest_field
from ..findings import ALL_KEPT, Findings
from .problem import Problem

# The scores to maximise: the stored prefix, the least stability, and minus the errors.
PREFIX, STABILITY, FEWEST_ERRORS = range(3)

_WITNESSES_A_SEARCH = 48
_FREED_A_ROUND = 3
_LEAP = 3
# Up to this many inputs a branch, the tree search is the quickest for every network.
SMALL_BRANCH = 7


class _Hebb(NamedTuple):
    codes: NDArray[np.int64]  # (K,): the weights that the Hebb rule gives
    order: NDArray[np.int64]  # (K, n): inputs from its weakest vote to its strongest


@allocating
def climb(
    small_search: Any,
    large_search: Any,
    decoder: Decoder,
    sample: Sample,
    goal: int,
    P: int,
    ceiling: float,
    best: NDArray[np.int64],
    stop: NDArray[np.uint8],
) -> float:
    """The highest score on the first P patterns. `best` holds start codes, then the witness.

    The caller may know that no score exceeds `ceiling`; reaching it then ends the climb.
    """
    K, _, n = sample.inputs.shape
    found = np.empty((_WITNESSES_A_SEARCH, K), np.int64)
    findings = Findings(found, np.zeros(2, np.int64), _WITNESSES_A_SEARCH, 0, ALL_KEPT, stop)
    candidate = np.empty(K, np.int64)
    cosines = np.empty(K)
    ceiling = min(ceiling, P if goal == PREFIX else np.inf if goal == STABILITY else 0)
    score = _score(decoder, sample, goal, P, np.int64(0), best, -np.inf, cosines)

    free = _first_round(n, goal)
    # A longer prefix is sought in leaps: the first to where few solutions should be left.
    leap = max(1, int(0.75 * K * free))
    while score < ceiling and not is_raised(stop):
        patterns = min(P, int(score) + leap) if goal == PREFIX else P
        hebb = _hebb_rule(sample, patterns)
        problem = _better_than(decoder, sample, goal, patterns, score, hebb, free)
        findings.counts[0] = findings.counts[1] = 0
        if free <= SMALL_BRANCH:
            small_search(problem, findings)
        else:
            large_search(problem, findings)

        for index in range(findings.counts[1]):
            _restore(hebb, found[index], candidate)
            reached = _score(decoder, sample, goal, P, patterns, candidate, score, cosines)
            if reached > score:
                score = reached
                for branch in range(K):
                    best[branch] = candidate[branch]

        leapt_too_far = goal == PREFIX and patterns > score + (1 if free == n else _LEAP)
        if leapt_too_far:
            leap = max(1, patterns - int(score) - _LEAP)
            continue
        if findings.counts[0] < findings.enough:  # This round has listed them all.
            if free == n:
                break
            free = min(free + _FREED_A_ROUND, n - 1) if free < n - 1 else n
        leap = _LEAP if free < n - 1 else 1
    return score


@step
def _first_round(n: int, goal: int) -> int:
    """How many weights of a branch to leave free: few enough for a small search, and in step."""
    if n <= SMALL_BRANCH:
        return n if goal == PREFIX else min(n, SMALL_BRANCH - 2)
    return SMALL_BRANCH - (SMALL_BRANCH - (n - 1)) % _FREED_A_ROUND


@allocating
def _hebb_rule(sample: Sample, P: int) -> _Hebb:
    K, _, n = sample.inputs.shape
    hebb = _Hebb(np.zeros(K, np.int64), np.empty((K, n), np.int64))
    votes = np.zeros((K, n))
    for branch in range(K):
        for mu in range(P):
            scale = 1 / sample.norms[branch, mu]
            for i in range(n):
                votes[branch, i] += sample.inputs[branch, mu, i] * scale
        for i in range(n):
            hebb.codes[branch] |= (votes[branch, i] < 0) << i
            rank = 0
            for j in range(n):
                rank += (abs(votes[branch, j]), j) < (abs(votes[branch, i]), i)
            hebb.order[branch, rank] = i
    return hebb


@allocating
def _better_than(
    decoder: Decoder, sample: Sample, goal: int, P: int, score: float, hebb: _Hebb, free: int
) -> Problem:
    """The problem of beating `score` by flipping some of the `free` weakest Hebb weights."""
    K, _, n = sample.inputs.shape
    inputs = np.empty((K, P, free), np.int64)
    thresholds = np.empty((K, P), np.int64)
    for branch in range(K):
        for mu in range(P):
            threshold = sample.margins[branch, mu]
            if goal == STABILITY:
                threshold = largest_field(score, sample.norms[branch, mu])
            thresholds[branch, mu] = threshold
        for rank in range(n):
            i = hebb.order[branch, rank]
            sign = 1 - 2 * (hebb.codes[branch] >> i & 1)
            for mu in range(P):
                if rank < free:
                    inputs[branch, mu, rank] = sign * sample.inputs[branch, mu, i]
                else:
                    thresholds[branch, mu] -= sign * sample.inputs[branch, mu, i]
    errors = int(-score) - 1 if goal == FEWEST_ERRORS else 0
    wrong_votes = K * P if free == n else _likely_wrong_votes(sample, goal, P, score)
    return Problem(inputs, thresholds, decoder, errors, wrong_votes)


@step
def _likely_wrong_votes(sample: Sample, goal: int, P: int, score: float) -> int:
    """A number of wrong votes that most solutions of a committee of three stay within.

    If a branch is wrong with probability p, a stored pattern has a wrong vote with probability
    3p/(1 + 2p). That is 3/4 at κ = 0 and rises by 0.3 for each unit of κ. The rest is slack.
    """
    cosine = score if goal == STABILITY else sample.margins[0, 0] / sample.norms[0, 0]
    kappa = cosine * math.sqrt(sample.inputs.shape[2])
    return int(P * min(max(0.8 + 0.3 * kappa, 0.4), 1.0))


@step
def _restore(hebb: _Hebb, flips: NDArray[np.int64], codes: NDArray[np.int64]) -> None:
    """Turn a solution of that problem into codes of the sample's own weights."""
    for branch in range(codes.size):
        codes[branch] = hebb.codes[branch]
        for rank in range(hebb.order.shape[1]):
            codes[branch] ^= (flips[branch] >> rank & 1) << hebb.order[branch, rank]


@step
def _score(
    decoder: Decoder,
    sample: Sample,
    goal: int,
    P: int,
    stored: int,
    codes: NDArray[np.int64],
    to_beat: float,
    cosines: NDArray[np.float64],
) -> float:
    """The score of these weights, exact if above `to_beat`. A prefix of `stored` is known."""
    if goal == PREFIX:
        for mu in range(stored, P):
            if not _is_stored(decoder, sample, mu, codes):
                return float(mu)
        return float(P)
    score = np.inf if goal == STABILITY else 0.0
    for mu in range(P):
        if goal == STABILITY:
            for branch in range(codes.size):
                field = field_of(sample.inputs, branch, mu, codes[branch])
                cosines[branch] = field / sample.norms[branch, mu]
            score = min(score, stability_of(decoder, cosines))
        else:
            score -= not _is_stored(decoder, sample, mu, codes)
        if score <= to_beat:
            break
    return score


@step
def _is_stored(decoder: Decoder, sample: Sample, mu: int, codes: NDArray[np.int64]) -> bool:
    right = 0
    for branch in range(codes.size):
        field = field_of(sample.inputs, branch, mu, codes[branch])
        if decoder.zero_fails and field == 0:
            return False
        right |= (field > sample.margins[branch, mu]) << branch
    return decoder.stores[right]
