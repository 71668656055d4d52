"""The two halves of the replica-symmetric free energy: the weights' and the patterns'."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from .._numbers import Floats
from ._decoder import TINY, Votes, branch_votes, through_link, tree_votes
from ._machine import PERCEPTRON, Machine
from ._quadrature import branch_rule, line

# The committee from which the 1/K correction to K = ∞ is taken.
_ANCHOR = Machine("committee:31", (31,))
# Branch values handled at once: enough to hide NumPy's overhead, few enough to stay in cache.
_BLOCK = 2**15


class WeightTerms(NamedTuple):
    """Averages over the field z√q̂ on one weight, at the q̂ that gives the overlap q."""

    qhat: float
    entropy: float  # −q̂(1 − q)/2 + ⟨ln 2cosh⟩
    variance: float  # of ln 2cosh
    stiffness: float  # ⟨cosh⁻⁴⟩


class PatternTerms(NamedTuple):
    """Averages over the branch fields of one pattern."""

    G: float  # ⟨ln W⟩
    A: float  # −2 dG/dq
    error: float
    variance: float  # of ln W
    B: float  # the squared Hessian of ln W; NaN unless the stability was asked for


@lru_cache(maxsize=256)
def weight_terms(q: float) -> WeightTerms:
    def fields(qhat: float) -> tuple[Floats, Floats]:
        z, weights = line(0.2 / max(1, math.sqrt(qhat)))
        return z * math.sqrt(qhat), weights

    def excess(qhat: float) -> float:
        h, weights = fields(qhat)
        return float(weights @ np.tanh(h) ** 2) - q

    # q̂ = q + 2q² + ... for a small overlap, and 2/π(1 − q)² for a large one.
    qhat = brentq(excess, q / 2, 2 * q / (1 - q) ** 2, xtol=TINY, rtol=1e-14) if q else 0.0
    h, weights = fields(qhat)
    mean, variance = _moments(np.logaddexp(h, -h), weights)
    stiffness = float(weights @ (1 - np.tanh(h) ** 2) ** 2)
    return WeightTerms(qhat, mean - qhat * (1 - q) / 2, variance, stiffness)


def pattern_terms(machine: Machine, q: float, T: float, *, stability: bool = False) -> PatternTerms:
    penalty = boltzmann_factor(T)
    if machine.is_parity:
        return _parity_terms(machine.branches, penalty)
    if machine.is_two_sided:
        return _two_sided_terms(machine.kappa, penalty)
    if machine.is_wide:
        limit = _infinite_committee_terms(q, T, stability)
        terms = towards_infinite_committee(
            machine, limit, lambda anchor: pattern_terms(anchor, q, T, stability=stability)
        )
        return PatternTerms(*terms.tolist())

    votes, weights = output_votes(machine, q, stability)
    W = penalty + (1 - penalty) * votes.right
    if weights[W < 1e10 * TINY].sum() > 1e-9:
        raise ValueError(
            f"the averages for {machine.name} underflow at q = {q:.3g}, "
            f"kappa = {machine.kappa:g}: use a smaller load or margin"
        )
    r = (1 - penalty) * votes.right / W
    G, variance = _moments(np.log(W), weights)
    return PatternTerms(
        G=G,
        A=float(weights @ (r * r * votes.gg)),
        error=float(weights @ (penalty * votes.wrong / W)),
        variance=variance,
        B=float(weights @ through_link(r, votes)[1]) if stability else math.nan,
    )


def margin_slope(machine: Machine, q: float, T: float) -> float:
    """∂G/∂κ of a tree, by parts in the Gaussian fields."""
    x, weights = branch_rule(machine.fan_ins, q, machine.kappa, stability=False)
    W = boltzmann_factor(T) + (1 - boltzmann_factor(T)) * output_votes(machine, q, False)[0].right
    return -float(weights @ (x.sum(axis=0) * np.log(W))) / math.sqrt(q)


def boltzmann_factor(T: float) -> float:
    """The weight exp(−1/T) of one error."""
    return math.exp(-1 / T) if T else 0.0


def committee_overlap(q: float) -> float:
    """The overlap of the hidden units' outputs, through which K = ∞ looks like a perceptron."""
    return 2 / math.pi * math.asin(q)


def towards_infinite_committee(
    machine: Machine, limit: ArrayLike, average: Callable[[Machine], ArrayLike]
) -> Floats:
    """An average for a committee too wide to integrate, from its limit and its 1/K correction."""
    limit = np.asarray(limit)
    if machine.is_infinite:
        return limit
    return limit + (np.asarray(average(_ANCHOR)) - limit) * (_ANCHOR.branches / machine.branches)


@lru_cache(maxsize=16)
def output_votes(machine: Machine, q: float, stability: bool) -> tuple[Votes, Floats]:
    """The costly part of the averages, which is the same at every temperature."""
    x, weights = branch_rule(machine.fan_ins, q, machine.kappa, stability=stability)
    blocks = [
        tree_votes(
            machine.fan_ins, branch_votes(math.sqrt(q) * block, q, machine.kappa, hessian=stability)
        )
        for block in np.array_split(x, math.ceil(x.size / _BLOCK), axis=1)
    ]
    columns = zip(*blocks, strict=True)
    return Votes._make(None if c[0] is None else np.concatenate(c) for c in columns), weights


def _parity_terms(K: int, penalty: float) -> PatternTerms:
    """At q = 0, the only overlap at which parity is solved."""
    contrast = (1 - penalty) / (1 + penalty)
    return PatternTerms(
        G=math.log((1 + penalty) / 2),
        A=0.0,
        error=penalty / (1 + penalty),
        variance=0.0,
        B=8 * (contrast / math.pi) ** 2 if K == 2 else 0.0,
    )


def _two_sided_terms(kappa: float, penalty: float) -> PatternTerms:
    """At q = 0, where the field lies within ±κ with the same probability for every pattern."""
    outside = math.erfc(kappa / math.sqrt(2))
    W = 1 - (1 - penalty) * outside
    curvature = (1 - penalty) * kappa * math.sqrt(2 / math.pi) * math.exp(-(kappa**2) / 2) / W
    return PatternTerms(
        G=math.log(W), A=0.0, error=penalty * outside / W, variance=0.0, B=curvature**2
    )


def _infinite_committee_terms(q: float, T: float, stability: bool) -> PatternTerms:
    one = pattern_terms(PERCEPTRON, committee_overlap(q), T, stability=stability)
    slope = 2 / math.pi / math.sqrt(1 - q * q)
    curvature = q * slope / (1 - q * q)
    return one._replace(A=one.A * slope, B=one.B * slope**2 + one.A * curvature)


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(weights @ values)
    return mean, float(weights @ (values - mean) ** 2)
