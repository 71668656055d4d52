"""The replica-symmetric saddle point at any load and temperature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from numpy.typing import ArrayLike
from scipy.optimize import brentq

from .._numbers import Record, Values, checked, elementwise_record
from .._parameters import documented
from ._alphabets import at_load, replicon_of
from ._machine import Machine, machine_for
from ._terms import pattern_terms, weight_terms

MAX_OVERLAP = 0.95
MAX_LOAD = 1e4
MAX_TEMPERATURE = 1e4
_BRACKETS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, MAX_OVERLAP)


@dataclass(frozen=True)
class SymmetricSolution:
    """The replica-symmetric solution. Extensive quantities are per weight, entropies in nats."""

    Q: Values  # the mean square of a weight
    q: Values
    qhat: Values
    phi: Values  # mean ln Z / N
    free_energy: Values  # −Tφ
    energy: Values
    error: Values  # the fraction of patterns not stored
    entropy: Values
    replicon: Values  # Λ; the solution is locally stable while Λ < 1


@documented
def symmetric_solution(
    alpha: ArrayLike,
    *,
    T: ArrayLike = 0.0,
    network: str = "committee:3",
    kappa: ArrayLike = 0.0,
    alphabet: str = "-1/1",
) -> SymmetricSolution:
    """Solve q = ⟨tanh²(z√q̂)⟩, q̂ = −2α dG/dq at the load alpha and temperature T.

    The solution is physical only where its entropy is not negative; elsewhere
    `frozen_solution` takes over. It is followed up to q = 0.95, and raises ValueError beyond.

    Returns
    -------
    record
        `Q`, `q`, `qhat`, `phi`, `free_energy`, `energy`, `error`, `entropy` and `replicon`.

    Examples
    --------
    >>> solution = symmetric_solution(0.5)
    >>> round(solution.q, 4), round(solution.entropy, 4)
    (0.2174, 0.3316)
    """

    def solve(machine: Machine, alpha: float, T: float) -> SymmetricSolution:
        machine = machine_for(network, machine.kappa, alphabet)
        if not machine.alphabet.is_plain:
            return _of_alphabet(machine, alpha, T)
        return solution_at(machine, alpha, T, overlap(machine, alpha, lambda q: T))

    return at_each_point(SymmetricSolution, solve, network, alpha, T, kappa)


def _of_alphabet(machine: Machine, alpha: float, T: float) -> SymmetricSolution:
    found = at_load(machine, alpha, T)
    energies = -T * found.phi if T else 0.0, alpha * found.error, found.error
    replicon = replicon_of(machine, found, T)
    return SymmetricSolution(
        found.Q, found.q, found.qhat, found.phi, *energies, found.entropy, replicon
    )


def at_each_point(
    kind: type[Record],
    solve: Callable[..., Record],
    network: str,
    alpha: ArrayLike,
    T: ArrayLike,
    kappa: ArrayLike,
) -> Record:
    """The records solve(machine, alpha, T) at all the loads, temperatures and margins."""
    return elementwise_record(
        kind,
        lambda alpha, T, kappa: solve(machine_for(network, kappa), alpha, T),
        checked("alpha", alpha, 0, MAX_LOAD),
        checked("T", T, 0, MAX_TEMPERATURE),
        checked("kappa", kappa),
    )


def overlap(machine: Machine, alpha: float, temperature: Callable[[float], float]) -> float:
    """The saddle point's q, at a temperature that may itself depend on q."""
    if machine.has_sign_copies or alpha == 0:
        return 0.0
    return first_root(
        lambda q: weight_terms(q).qhat - alpha * pattern_terms(machine, q, temperature(q)).A,
        f"the replica-symmetric solution of {machine.name} at alpha = {alpha:g}",
        "use a smaller load or a higher temperature",
    )


def first_root(function: Callable[[float], float], subject: str, way_out: str) -> float:
    """The smallest overlap at which a function that starts negative reaches zero."""
    function = cache(function)
    for low, high in pairwise(_BRACKETS):
        if function(high) >= 0:
            return brentq(function, low, high, xtol=1e-13, rtol=1e-10)
    raise ValueError(f"{subject} lies beyond q = {MAX_OVERLAP}, the solver's range: {way_out}")


def entropy_at(machine: Machine, alpha: float, T: float, q: float) -> float:
    terms = pattern_terms(machine, q, T)
    return weight_terms(q).entropy + alpha * (terms.G + (terms.error / T if T else 0))


def replicon_at(machine: Machine, alpha: float, T: float, q: float) -> float:
    return alpha * pattern_terms(machine, q, T, stability=True).B * weight_terms(q).stiffness


def solution_at(machine: Machine, alpha: float, T: float, q: float) -> SymmetricSolution:
    weights, patterns = weight_terms(q), pattern_terms(machine, q, T)
    phi = weights.entropy + alpha * patterns.G
    return SymmetricSolution(
        Q=1.0,
        q=q,
        qhat=weights.qhat,
        phi=phi,
        free_energy=-T * phi if T else 0.0,
        energy=alpha * patterns.error,
        error=patterns.error,
        entropy=entropy_at(machine, alpha, T, q),
        replicon=replicon_at(machine, alpha, T, q),
    )
