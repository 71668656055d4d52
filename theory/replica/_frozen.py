"""The frozen solution: one step of symmetry breaking with q₁ = 1, below the temperature T_c."""

import math
from dataclasses import dataclass
from functools import lru_cache

from numpy.typing import ArrayLike
from scipy.optimize import brentq

from .._numbers import Values, checked, elementwise
from .._parameters import documented
from ._machine import Machine, machine_for
from ._symmetric import MAX_LOAD, at_each_point, entropy_at, overlap, solution_at
from ._terms import pattern_terms
from ._thresholds import zero_entropy


@dataclass(frozen=True)
class FrozenSolution:
    """Two replicas have the overlap q0 with probability m, and else 1. The entropy is zero."""

    T_c: Values
    m: Values  # T/T_c
    q0: Values
    qhat0: Values  # infinite at T = 0
    free_energy: Values  # per weight; equal to the energy
    error: Values  # the fraction of patterns not stored
    replicon: Values  # Λ of the replica-symmetric solution at T_c


@dataclass(frozen=True)
class Equilibrium:
    """Per weight. The energy counts errors, and the entropy is in nats."""

    free_energy: Values
    energy: Values
    entropy: Values


@documented
def equilibrium(
    alpha: ArrayLike, *, T: ArrayLike = 0.0, network: str = "committee:3", kappa: ArrayLike = 0.0
) -> Equilibrium:
    """The replica-symmetric solution above T_c(α). Below it, all stays as it was at T_c.

    Returns
    -------
    record
        `free_energy`, `energy` and `entropy`, per weight.

    Examples
    --------
    >>> equilibrium(1.5, T=[0.1, 0.3, 1.0]).energy.round(4)
    array([0.1187, 0.1187, 0.4202])
    """

    def solve(machine: Machine, alpha: float, T: float) -> Equilibrium:
        T_c, q = _freezing_point(machine, alpha)
        if T_c and T_c >= T:
            energy = alpha * pattern_terms(machine, q, T_c).error
            return Equilibrium(energy, energy, 0.0)
        q = overlap(machine, alpha, lambda q: T)
        energy = alpha * pattern_terms(machine, q, T).error
        entropy = entropy_at(machine, alpha, T, q)
        return Equilibrium(energy - T * entropy, energy, entropy)

    return at_each_point(Equilibrium, solve, network, alpha, T, kappa)


@documented
def freezing_temperature(
    alpha: ArrayLike, *, network: str = "committee:3", kappa: ArrayLike = 0.0
) -> Values:
    """T_c(α), where the replica-symmetric entropy vanishes. It is 0 up to the capacity.

    Returns
    -------
    float or array
        T_c.

    Examples
    --------
    >>> freezing_temperature([0.5, 1.5]).round(4)
    array([0.    , 0.3387])
    """
    return elementwise(
        lambda alpha, kappa: _freezing_point(machine_for(network, kappa), alpha)[0],
        checked("alpha", alpha, 0, MAX_LOAD),
        checked("kappa", kappa),
    )


@documented
def ground_state_error(
    alpha: ArrayLike, *, network: str = "committee:3", kappa: ArrayLike = 0.0
) -> Values:
    """The least fraction of patterns that any weights get wrong. It is 0 up to the capacity.

    Returns
    -------
    float or array
        Errors over patterns.

    Examples
    --------
    >>> ground_state_error([0.5, 1.5]).round(4)
    array([0.    , 0.0791])
    """

    def error(alpha: float, kappa: float) -> float:
        machine = machine_for(network, kappa)
        T_c, q = _freezing_point(machine, alpha)
        return pattern_terms(machine, q, T_c).error if T_c else 0.0

    return elementwise(error, checked("alpha", alpha, 0, MAX_LOAD), checked("kappa", kappa))


@documented
def frozen_solution(
    alpha: ArrayLike, *, T: ArrayLike = 0.0, network: str = "committee:3", kappa: ArrayLike = 0.0
) -> FrozenSolution:
    """The solution above the capacity for T ≤ T_c(α). Raises ValueError outside that phase.

    Returns
    -------
    record
        `T_c`, `m`, `q0`, `qhat0`, `free_energy`, `error` and `replicon`.

    Examples
    --------
    >>> frozen = frozen_solution(1.5, T=0.1)
    >>> round(frozen.m, 4), round(frozen.q0, 4)
    (0.2952, 0.4029)
    """

    def solve(machine: Machine, alpha: float, T: float) -> FrozenSolution:
        T_c, q = _freezing_point(machine, alpha)
        if T_c == 0 or T_c < T:
            raise ValueError(
                f"{machine.name} is not frozen at alpha = {alpha:g}, T = {T:g} "
                f"(T_c = {T_c:.6g}): use symmetric_solution"
            )
        at_T_c, m = solution_at(machine, alpha, T_c, q), T / T_c
        qhat0 = at_T_c.qhat / m / m if m else math.inf if q else 0.0
        return FrozenSolution(T_c, m, q, qhat0, at_T_c.free_energy, at_T_c.error, at_T_c.replicon)

    return at_each_point(FrozenSolution, solve, network, alpha, T, kappa)


@lru_cache(maxsize=1024)
def _freezing_point(machine: Machine, alpha: float) -> tuple[float, float]:
    """T_c and the overlap there.

    The search in T is the inner one, because at a fixed q a new temperature costs little.
    """
    alpha_S, q_S = zero_entropy(machine)
    if alpha <= alpha_S:
        return 0.0, q_S

    def temperature(q: float) -> float:
        def entropy(T: float) -> float:
            return entropy_at(machine, alpha, T, q)

        if entropy(0) >= 0:
            return 0.0
        low, high = 0.0, 0.5
        while entropy(high) < 0:
            low, high = high, 2 * high
        return brentq(entropy, low, high, xtol=1e-12)

    q = overlap(machine, alpha, temperature)
    return temperature(q), q
