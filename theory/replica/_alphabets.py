"""Replica symmetry for weights from any alphabet.

With Q = ⟨J²⟩ and the overlap q in units of Q, the patterns' side is that of ±1 weights at the
margin κ/√Q. A weight has the measure exp(z√q̂ J + (Q̂ − q̂/2) J²), and

    φ = −Q̂Q + q̂qQ/2 + ⟨ln Σ_J exp(...)⟩ + αG,      q̂ = αA/Q,      Q̂ = q̂q/2 + α ∂G/∂Q.

The saddle points are followed along q̂, which rises with the load.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import logsumexp

from ...common.alphabets import PLAIN
from ._machine import Machine
from ._quadrature import line
from ._terms import margin_slope, pattern_terms

_MAX_OVERLAP = 0.97
# The tilts Q̂ that are tried for a largest value, in units of one over the range of J².
_TILTS = np.sinh(np.linspace(-6, 6, 49))


class Saddle(NamedTuple):
    alpha: float
    Q: float
    q: float
    qhat: float
    phi: float
    error: float
    entropy: float
    stiffness: float  # ⟨(the variance of J)²⟩/Q²


def _normalised(machine: Machine, Q: float) -> Machine:
    """That with ±1 weights whose patterns' side is the same."""
    return replace(machine, kappa=machine.kappa / math.sqrt(Q), alphabet=PLAIN)


def _weights(machine: Machine, qhat: float, Qhat: float) -> tuple[float, float, float, float]:
    """Q, q, the weights' side of φ, and the stiffness."""
    J = np.array(machine.alphabet.values, float)
    z, weights = line(0.4 / max(2, math.sqrt(qhat) * np.diff(J).max()))
    exponents = np.outer(z * math.sqrt(qhat), J) + (Qhat - qhat / 2) * J**2
    logarithms = logsumexp(exponents, axis=1)
    chances = np.exp(exponents - logarithms[:, None])
    means, squares = chances @ J, chances @ J**2
    Q = max(float(weights @ squares), 1e-100)
    q = float(weights @ means**2) / Q
    entropy = float(weights @ logarithms) - Qhat * Q + qhat * q * Q / 2
    return Q, q, entropy, float(weights @ (squares - means**2) ** 2) / Q**2


def _saddle(machine: Machine, alpha: float | None, qhat: float, Qhat: float, T: float) -> Saddle:
    """Without a load, at the one that has this q̂."""
    Q, q, entropy, stiffness = _weights(machine, qhat, Qhat)
    if q > _MAX_OVERLAP:
        raise ValueError(
            f"the solution of {machine.name} with the weights {machine.alphabet.name} lies beyond "
            f"q = {_MAX_OVERLAP}, the solver's range: use a smaller load or margin, or fewer values"
        )
    terms = pattern_terms(_normalised(machine, Q), q, T)
    alpha = Q * qhat / terms.A if alpha is None else alpha
    phi = entropy + alpha * terms.G
    entropy = phi + (alpha * terms.error / T if T else 0)
    return Saddle(alpha, Q, q, qhat, phi, terms.error, entropy, stiffness)


def _along(machine: Machine, qhat: float, T: float) -> Saddle:
    def imbalance(Qhat: float) -> float:
        found = _saddle(machine, None, qhat, Qhat, T)
        plain = _normalised(machine, found.Q)
        pull = -plain.kappa * margin_slope(plain, found.q, T) / (2 * found.Q)
        return Qhat - qhat * found.q / 2 - found.alpha * pull

    if not qhat:
        return _saddle(machine, 0.0, 0.0, 0.0, T)
    Qhat = brentq(lambda Qhat: Qhat - qhat * _weights(machine, qhat, Qhat)[1] / 2, 0, qhat / 2)
    if machine.kappa:
        near, step = Qhat, math.copysign(qhat / 16, machine.kappa)
        while imbalance(near + step) * step < 0:
            near, step = near + step, 1.5 * step
        Qhat = brentq(imbalance, near, near + step, xtol=1e-10)
    return _saddle(machine, None, qhat, Qhat, T)


def _first(machine: Machine, excess: Callable[[Saddle], float], T: float) -> Saddle:
    """The saddle point at which a function that starts negative reaches zero."""
    along = cache(lambda qhat: _along(machine, qhat, T))
    low, step = 0.0, 0.25 / _weights(machine, 0, 0)[0]
    while True:
        try:
            if excess(along(low + step)) >= 0:
                return along(brentq(lambda qhat: excess(along(qhat)), low, low + step, xtol=1e-11))
            low, step = low + step, low + step
        except ValueError:  # The step may have gone past the root, and out of the solver's range.
            if (step := step / 4) < 1e-3 * low or not step:
                raise


def _best_tilt(machine: Machine, value: Callable[[float], float]) -> float:
    """The Q̂ at which a function is largest."""
    tilts = _TILTS / max(np.ptp(np.square(machine.alphabet.values)), 1)
    best = int(np.argmax([value(tilt) for tilt in tilts]))
    bounds = tilts[max(best - 1, 0)], tilts[min(best + 1, len(tilts) - 1)]
    found = minimize_scalar(lambda tilt: -value(tilt), bounds=bounds, options={"xatol": 1e-9})
    return float(found.x)


def annealed_load(machine: Machine) -> float:
    """The mean number of solutions is ruled by the weights of one norm."""
    if not machine.kappa:
        return machine.alphabet.bits
    if 0 in machine.alphabet.values and machine.threshold(machine.kappa) < 0:
        return math.inf

    def load(tilt: float) -> float:
        Q, _, entropy, _ = _weights(machine, 0, tilt)
        return entropy / math.log(2) * _normalised(machine, Q).annealed_load() if Q > 1e-2 else 0.0

    return load(_best_tilt(machine, load))


def _require_solution(machine: Machine) -> None:
    which = f"{machine.name} with the weights {machine.alphabet.name}"
    if annealed_load(machine) == math.inf:
        raise ValueError(f"{which} stores everything with zeros: use a margin that they fail")
    if machine.is_two_sided and not machine.alphabet.is_symmetric:
        raise ValueError(f"{which} has only annealed_bound: use a symmetric alphabet")


def at_load(machine: Machine, alpha: float, T: float) -> Saddle:
    _require_solution(machine)
    if machine.is_two_sided:  # The overlap stays 0.
        tilt = _best_tilt(machine, lambda tilt: _saddle(machine, alpha, 0, tilt, T).phi)
        return _saddle(machine, alpha, 0, tilt, T)
    return _first(machine, lambda saddle: saddle.alpha - alpha, T)


@cache
def at_capacity(machine: Machine) -> Saddle:
    _require_solution(machine)
    if machine.is_two_sided:
        return at_load(machine, annealed_load(machine), 0)
    return _first(machine, lambda saddle: -saddle.entropy, 0)


def replicon_of(machine: Machine, saddle: Saddle, T: float) -> float:
    terms = pattern_terms(_normalised(machine, saddle.Q), saddle.q, T, stability=True)
    return saddle.alpha * terms.B * saddle.stiffness
