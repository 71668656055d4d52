"""Learning from a teacher with ±1 weights, without noise or margin.

The teacher is a typical student, so one overlap q serves for both. With Ψ the chance that a
student gives the label +1, the entropy is −q̂(1 + q)/2 + ⟨ln 2cosh(q̂ + z√q̂)⟩ + 2α⟨Ψ ln Ψ⟩.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr

from .._numbers import Floats, Values, checked, elementwise_record
from .._parameters import documented
from ._decoder import TINY, tree_probability
from ._machine import PERCEPTRON, Machine, machine_for, plain_machine
from ._quadrature import line, sobol
from ._symmetric import first_root
from ._terms import committee_overlap, output_votes, pattern_terms, towards_infinite_committee


@dataclass(frozen=True)
class Learning:
    """The students that agree with the teacher on all patterns."""

    q: Values
    entropy: Values  # ln Z / N
    gibbs_error: Values  # of one of them, on a new pattern
    bayes_error: Values  # of their majority vote
    replicon: Values  # Λ; the solution is locally stable while Λ < 1


class _Weights(NamedTuple):
    qhat: float
    entropy: float
    stiffness: float  # ⟨cosh⁻⁴⟩


@documented
def learning(alpha: ArrayLike, *, network: str = "committee:3") -> Learning:
    """How well the students of a teacher generalise, at the load alpha.

    From `learning_load` on only the teacher is left: q is 1, and all else 0.

    Returns
    -------
    record
        `q`, `entropy`, `gibbs_error`, `bayes_error` and `replicon`.

    Examples
    --------
    >>> learning([1, 1.5], network="perceptron").gibbs_error.round(4)
    array([0.3105, 0.    ])
    """
    machine = _student(network)
    return elementwise_record(Learning, lambda load: _at(machine, load), checked("alpha", alpha, 0))


@documented
def learning_load(*, network: str = "committee:3") -> float:
    """The load at which the students' entropy vanishes, and their errors jump to zero.

    Returns
    -------
    float
        A load.

    Examples
    --------
    >>> round(float(learning_load(network="perceptron")), 4)
    1.2447
    """
    return _last(_student(network))[0]


def _student(network: str) -> Machine:
    if plain_machine(network).is_two_sided:
        raise ValueError(f"{network} has no labels for a teacher to give: use another network")
    return machine_for(network)


@lru_cache(maxsize=64)
def _last(machine: Machine) -> tuple[float, float]:
    """The load at which the entropy vanishes, and the overlap just before."""
    if machine.is_parity:
        return 1.0, 0.0

    def load(q: float) -> float:
        return _weights(q).qhat / _patterns(machine, q)[1]

    q = first_root(
        lambda q: -_weights(q).entropy - load(q) * _patterns(machine, q)[0],
        f"perfect learning by {machine.name}",
        "use another network",
    )
    return load(q), q


def _at(machine: Machine, alpha: float) -> Learning:
    last_load, last_q = _last(machine)
    if alpha >= last_load:
        return Learning(1.0, 0.0, 0.0, 0.0, 0.0)
    if machine.is_parity:  # Its students learn nothing until then.
        replicon = alpha * pattern_terms(machine, 0, 0).B
        return Learning(0.0, (1 - alpha) * math.log(2), 0.5, 0.5, replicon)
    q = brentq(
        lambda q: _weights(q).qhat - alpha * _patterns(machine, q)[1], 0, last_q + 1e-3, xtol=1e-11
    )
    weights, (G, _, B) = _weights(q), _patterns(machine, q, stability=True)
    gibbs, bayes = _errors(machine, q)
    return Learning(q, weights.entropy + alpha * G, gibbs, bayes, alpha * B * weights.stiffness)


@lru_cache(maxsize=256)
def _weights(q: float) -> _Weights:
    """At the q̂ for which ⟨tanh(q̂ + z√q̂)⟩ = q."""

    def fields(qhat: float) -> tuple[Floats, Floats]:
        z, weights = line(0.2 / max(1, math.sqrt(qhat)))
        return qhat + z * math.sqrt(qhat), weights

    def excess(qhat: float) -> float:
        h, weights = fields(qhat)
        return float(weights @ np.tanh(h) ** 2) - q

    qhat = brentq(excess, q / 2, 2 * q / (1 - q) ** 2, xtol=TINY, rtol=1e-14) if q else 0.0
    h, weights = fields(qhat)
    entropy = float(weights @ np.logaddexp(h, -h)) - qhat * (1 + q) / 2
    return _Weights(qhat, entropy, float(weights @ (1 - np.tanh(h) ** 2) ** 2))


def _patterns(machine: Machine, q: float, *, stability: bool = False) -> Floats:
    """G, A and B as for random labels, except that a label now has the chance Ψ and not 1/2.

    A is 2 dG/dq here.
    """
    if machine.is_wide:
        G, A, B = _patterns(PERCEPTRON, committee_overlap(q), stability=stability)
        slope = 2 / math.pi / math.sqrt(1 - q * q)
        limit = G, A * slope, B * slope**2 + A * q * slope / (1 - q * q)
        return towards_infinite_committee(
            machine, limit, lambda anchor: _patterns(anchor, q, stability=stability)
        )
    votes, weights = output_votes(machine, q, stability)
    terms = np.log(votes.right), votes.gg, votes.gg * np.nan if votes.HH is None else votes.HH
    return np.array(terms) @ (2 * weights * votes.right)


def _errors(machine: Machine, q: float) -> Floats:
    """2⟨Ψ(1 − Ψ)⟩ and ⟨min(Ψ, 1 − Ψ)⟩. That has a kink, which a grid resolves badly."""
    if machine.is_wide:
        limit = _errors(PERCEPTRON, committee_overlap(q))
        return towards_infinite_committee(machine, limit, lambda anchor: _errors(anchor, q))
    votes, weights = output_votes(machine, q, False)
    gibbs = 2 * weights @ (votes.right * votes.wrong)
    z, weights = sobol(machine.branches, 2**17 if machine.branches <= 7 else 2**14)
    fields = z * math.sqrt(q / (1 - q))
    chances = tree_probability(machine.fan_ins, ndtr(fields), ndtr(-fields))
    return np.array([gibbs, weights @ np.minimum(*chances)])
