"""The scores of given weights, and the problems of storing patterns and of beating a score."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, step
from ...model.decoders import Decoder, stability_of
from ...model.digits import is_plain
from ...model.samples import Sample, is_stored, largest_field, whole_field
from ..interface import Score
from ..searches.problem import Leeway, Problem


class Goal(NamedTuple):
    """A score, on the first P patterns of a sample."""

    kind: Score
    P: int
    sample: Sample
    decoder: Decoder
    cosines: NDArray[np.float64]  # (K,): scratch


@allocating
def with_P(goal: Goal, P: int) -> Goal:
    return Goal(goal.kind, P, goal.sample, goal.decoder, goal.cosines)


@step
def highest_score(goal: Goal) -> float:
    if goal.kind == Score.PREFIX:
        return goal.P
    # A stability is a cosine, but for rounding.
    return 0.0 if goal.kind == Score.FEWEST_ERRORS else 1.0 + 1e-12 * (goal.kind == Score.STABILITY)


@allocating
def problem_of_storing(goal: Goal, P: int, leeway: Leeway) -> Problem:
    inputs, margins = goal.sample.inputs[:, :P].copy(), goal.sample.margins[:, :P].copy()
    return Problem(inputs, margins, goal.decoder, goal.sample.digits, 0, leeway)


@allocating
def problem_of_beating(goal: Goal, score: float, P: int, leeway: Leeway) -> Problem:
    """Its solutions beat `score` on P patterns. A longer prefix is asked for by P alone."""
    sample = goal.sample
    thresholds = np.empty((len(sample.inputs), P), np.int64)
    for branch in range(len(thresholds)):
        for mu in range(P):
            thresholds[branch, mu] = sample.margins[branch, mu]
            if goal.kind == Score.STABILITY:
                thresholds[branch, mu] = largest_field(score, sample.norms[branch, mu])
    errors = int(-score) - 1 if goal.kind == Score.FEWEST_ERRORS else 0
    return Problem(sample.inputs, thresholds, goal.decoder, sample.digits, errors, leeway)


@step
def likely_wrong_share(goal: Goal, score: float) -> float:
    """Most solutions of a committee of three have a wrong vote on no more than this share.

    If a branch is wrong with probability p, a stored pattern has a wrong vote with probability
    3p/(1 + 2p). That is 3/4 at κ = 0 and rises by 0.3 for each unit of κ. The rest is slack.
    """
    sample = goal.sample
    if not is_plain(sample.digits):
        return 1.0
    cosine = score if goal.kind == Score.STABILITY else sample.margins[0, 0] / sample.norms[0, 0]
    kappa = cosine * math.sqrt(sample.inputs.shape[2])
    return min(max(0.9 + 0.3 * kappa, 0.4), 1.0)


@step
def score_of(goal: Goal, codes: NDArray[np.int64], stored: int, to_beat: float) -> float:
    """The score of these weights, exact if above `to_beat`. A prefix of `stored` is known."""
    if goal.kind == Score.PREFIX:
        return _stored_prefix(goal, codes, stored)
    if goal.kind == Score.ALL_STORED:
        return 1.0 * (_stored_prefix(goal, codes, stored) == goal.P)
    if goal.kind == Score.STABILITY:
        return _least_stability(goal, codes, to_beat)
    return -_errors(goal, codes, -to_beat)


@step
def _stored_prefix(goal: Goal, codes: NDArray[np.int64], stored: int) -> float:
    while stored < goal.P and is_stored(goal.sample, goal.decoder, codes, stored):
        stored += 1
    return float(stored)


@step
def _least_stability(goal: Goal, codes: NDArray[np.int64], to_beat: float) -> float:
    least = np.inf
    for mu in range(goal.P):
        for branch in range(len(goal.sample.inputs)):
            field = whole_field(goal.sample.inputs, branch, mu, codes)
            goal.cosines[branch] = field / goal.sample.norms[branch, mu]
        least = min(least, stability_of(goal.decoder, goal.cosines))
        if least <= to_beat:
            break
    return least


@step
def _errors(goal: Goal, codes: NDArray[np.int64], too_many: float) -> float:
    errors = 0.0
    for mu in range(goal.P):
        errors += not is_stored(goal.sample, goal.decoder, codes, mu)
        if errors >= too_many:
            break
    return errors
