"""The probability Ψ that a tree of majorities votes right, and the derivatives of ln Ψ.

Arrays have the units on their first axis and quadrature points on their last. Probabilities of
being right and wrong are carried separately and only ever added and multiplied, so both keep
their relative accuracy far into the tails.
"""

import math
from collections.abc import Callable
from operator import methodcaller
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .._numbers import Floats

TINY = 1e-300


class Votes(NamedTuple):
    """Units that are right with probability p, and how ln p depends on the fields below them.

    With g and H the gradient and Hessian of ln p, three scalars are all that the layer above
    needs. The last two serve the stability condition alone, and cost the most.
    """

    right: Floats
    wrong: Floats
    gg: Floats
    gHg: Floats | None = None
    HH: Floats | None = None


def branch_votes(fields: Floats, q: float, kappa: float, *, hessian: bool) -> Votes:
    """Branches whose fields have these means and the variance 1 − q."""
    width = math.sqrt(1 - q)
    u = np.clip((fields - kappa) / width, -37, 37)
    smaller = ndtr(-np.abs(u))
    right, wrong = np.where(u < 0, smaller, 1 - smaller), np.where(u < 0, 1 - smaller, smaller)
    g = np.exp(-u * u / 2) / (right * width * math.sqrt(2 * math.pi))
    if not hessian:
        return Votes(right, wrong, g * g)
    H = -g * (u / width + g)
    return Votes(right, wrong, g * g, g * g * H, H * H)


def tree_votes(fan_ins: tuple[int, ...], votes: Votes) -> Votes:
    """The output unit's vote, given the branches'."""
    for fan_in in reversed(fan_ins):
        votes = _majority(_mapped(votes, methodcaller("reshape", fan_in, -1)))
    return _mapped(votes, np.ravel)


def tree_probability(
    fan_ins: tuple[int, ...], right: Floats, wrong: Floats
) -> tuple[Floats, Floats]:
    """Ψ and 1 − Ψ alone."""
    for fan_in in reversed(fan_ins):
        counts = _running_counts(right.reshape(fan_in, -1), wrong.reshape(fan_in, -1))[-1]
        right, wrong = counts[fan_in // 2 + 1 :].sum(0), counts[: fan_in // 2 + 1].sum(0)
    return right.ravel(), wrong.ravel()


def through_link(r: Floats, votes: Votes) -> tuple[Floats, Floats]:
    """gHg and HH of ln(a + bp), given those of ln p and the share r = bp/(a + bp)."""
    assert votes.gHg is not None
    assert votes.HH is not None
    bend = (1 - r) * votes.gg
    return (
        r**3 * (votes.gHg + bend * votes.gg),
        r**2 * (votes.HH + 2 * (1 - r) * votes.gHg + bend**2),
    )


def _mapped(votes: Votes, change: Callable[[Floats], Floats]) -> Votes:
    return Votes._make(None if array is None else change(array) for array in votes)


def _majority(inputs: Votes) -> Votes:
    K = len(inputs.right)
    half = K // 2
    before = _running_counts(inputs.right, inputs.wrong)
    after = _running_counts(inputs.right[:0:-1], inputs.wrong[:0:-1])[::-1]
    right = np.maximum(before[K][half + 1 :].sum(0), TINY)
    wrong = before[K][: half + 1].sum(0)
    # An input decides when the others tie; r is d ln Ψ / d ln p.
    ties = np.array([_chance_of(half, before[j], after[j]) for j in range(K)])
    r = inputs.right * ties / right
    gg = (r * r * inputs.gg).sum(0)
    if inputs.HH is None:
        return Votes(right, wrong, gg)

    gHg, HH = (term.sum(0) for term in through_link(r, inputs))
    for i in range(K):
        others = before[i]
        for j in range(i + 1, K):
            mixed = _chance_of(half - 1, others, after[j]) - _chance_of(half, others, after[j])
            H = inputs.right[i] * inputs.right[j] * mixed / right - r[i] * r[j]
            weighted = 2 * H * inputs.gg[i] * inputs.gg[j]
            gHg += weighted * r[i] * r[j]
            HH += weighted * H
            others = _with_one_more(others, inputs.right[j], inputs.wrong[j])[: half + 1]
    return Votes(right, wrong, gg, gHg, HH)


def _running_counts(right: Floats, wrong: Floats) -> list[Floats]:
    """For j = 0, 1, ...: the distribution of the number of right votes among the first j."""
    counts = [np.ones((1, right.shape[1]))]
    for p, not_p in zip(right, wrong, strict=True):
        counts.append(_with_one_more(counts[-1], p, not_p))
    return counts


def _with_one_more(counts: Floats, right: Floats, wrong: Floats) -> Floats:
    grown = np.empty((len(counts) + 1, counts.shape[1]))
    np.multiply(counts, wrong, out=grown[:-1])
    grown[-1] = 0
    grown[1:] += counts * right
    return grown


def _chance_of(total: int, first: Floats, second: Floats) -> Floats:
    """The probability that two independent counts add up to `total`."""
    low, high = max(0, total - len(second) + 1), min(total, len(first) - 1)
    return np.einsum(
        "cp,cp->p", first[low : high + 1], second[total - high : total - low + 1][::-1]
    )
