"""The loads at which the zero-temperature solution changes, and what follows from them."""

import math
import warnings
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import bdtr, ndtr, roots_legendre

from .._numbers import Values, checked, elementwise
from .._parameters import documented
from ._alphabets import at_capacity, replicon_of
from ._machine import MAX_ANNEALED_LOAD, MAX_MARGIN, Machine, machine_for
from ._quadrature import sobol
from ._symmetric import entropy_at, first_root, replicon_at
from ._terms import pattern_terms, weight_terms


class UnstableWarning(UserWarning):
    """A prediction lies where the replica-symmetric solution is unstable, so it is unreliable."""


@documented
def capacity(
    *, network: str = "committee:3", kappa: ArrayLike = 0.0, alphabet: str = "-1/1"
) -> Values:
    """The predicted capacity α_S: the load at which the replica-symmetric entropy vanishes.

    Warns with `UnstableWarning` if that load lies beyond the de Almeida–Thouless line.

    Returns
    -------
    float or array
        α_S.

    Examples
    --------
    >>> round(capacity(network="committee:3"), 4)
    0.9206
    >>> capacity(network="perceptron", kappa=[0, 0.5]).round(4)
    array([0.8331, 0.4557])
    """
    margins = checked("kappa", kappa)
    loads = elementwise(
        lambda kappa: zero_entropy(machine_for(network, kappa, alphabet))[0], margins
    )
    _warn_if_unstable(network, margins, alphabet)
    return loads


@documented
def optimal_margin(alpha: ArrayLike, *, network: str = "committee:3") -> Values:
    """The largest margin κ with which the load alpha can be stored: the inverse of `capacity`.

    It is negative above the capacity. Divide by √(N/K) to compare it with K_opt.

    Returns
    -------
    float or array
        κ(α).

    Examples
    --------
    >>> round(optimal_margin(0.5), 4)
    0.3642
    """
    machine_for(network).require_margin()
    margins = elementwise(
        lambda alpha: _optimal_margin(network, alpha),
        checked("alpha", alpha, 0, MAX_ANNEALED_LOAD / 10),
    )
    _warn_if_unstable(network, margins)
    return margins


@documented
def instability_load(*, network: str = "committee:3", kappa: ArrayLike = 0.0) -> Values:
    """α_AT, where the zero-temperature solution turns unstable (de Almeida–Thouless, Λ = 1).

    Returns
    -------
    float or array
        α_AT.

    Examples
    --------
    >>> round(instability_load(), 3)
    1.284
    """
    return elementwise(
        lambda kappa: _instability_load(machine_for(network, kappa)), checked("kappa", kappa)
    )


@documented
def saturation_load(*, network: str = "committee:3", kappa: ArrayLike = 0.0) -> Values:
    """α_E, where q reaches 1 and the replica-symmetric energy would leave zero.

    It is not a capacity. It is infinite for K = ∞, and for parity, whose overlap stays 0.

    Returns
    -------
    float or array
        α_E.

    Examples
    --------
    >>> round(saturation_load(), 4)
    2.5625
    """
    return elementwise(
        lambda kappa: _saturation_load(machine_for(network, kappa)), checked("kappa", kappa)
    )


@documented
def p_max_variance_slope(*, network: str = "committee:3", kappa: ArrayLike = 0.0) -> Values:
    """The predicted b in Var(p_max) = a + bN, which is Var(ln Z)/N over ⟨ln Ψ⟩² at α_S.

    Returns
    -------
    float or array
        b.

    Examples
    --------
    >>> round(p_max_variance_slope(), 3)
    0.177
    """

    def slope(kappa: float) -> float:
        machine = machine_for(network, kappa)
        alpha, q = zero_entropy(machine)
        weights, patterns = weight_terms(q), pattern_terms(machine, q, 0)
        return (weights.variance + alpha * patterns.variance - q * weights.qhat) / patterns.G**2

    return elementwise(slope, checked("kappa", kappa))


@lru_cache(maxsize=1024)
def zero_entropy(machine: Machine) -> tuple[float, float]:
    """α_S and the overlap there."""
    if not machine.alphabet.is_plain:
        return at_capacity(machine).alpha, at_capacity(machine).q
    if machine.has_sign_copies:
        return machine.annealed_load(), 0.0
    q = first_root(
        lambda q: -entropy_at(machine, _load(machine, q), 0, q),
        f"the capacity of {machine.name} at kappa = {machine.kappa:g}",
        "use a smaller margin",
    )
    return _load(machine, q), q


def _load(machine: Machine, q: float) -> float:
    """The load whose zero-temperature saddle point has the overlap q."""
    return weight_terms(q).qhat / pattern_terms(machine, q, 0).A


def _warn_if_unstable(network: str, margins: ArrayLike, alphabet: str = "-1/1") -> None:
    for kappa in np.unique(margins):
        machine = machine_for(network, float(kappa), alphabet)
        alpha, q = zero_entropy(machine)
        replicon = (
            replicon_at(machine, alpha, 0, q)
            if machine.alphabet.is_plain
            else replicon_of(machine, at_capacity(machine), 0)
        )
        if replicon > 1:
            warnings.warn(
                f"the capacity {alpha:.4g} of {machine.name} at kappa = {kappa:.4g} is unreliable: "
                f"replica symmetry is unstable there (replicon {replicon:.3g} > 1)",
                UnstableWarning,
                stacklevel=3,
            )
            return


def _optimal_margin(network: str, alpha: float) -> float:
    @cache
    def excess(kappa: float) -> float:
        return math.log(zero_entropy(machine_for(network, kappa))[0] / alpha)

    # Steps shrink with the network, whose capacity varies with κ about as exp(−κ√K).
    step = 0.4 / math.sqrt(machine_for(network).branches)
    if alpha > 0:
        step = math.copysign(step, excess(0.0))
        near = 0.0
        while abs(near) < MAX_MARGIN:
            far = min(max(near + step, -MAX_MARGIN), MAX_MARGIN)
            if excess(near) * excess(far) <= 0:
                return brentq(excess, near, far, xtol=1e-9)
            near = far
    raise ValueError(
        f"the optimal margin at alpha = {alpha:g} is beyond {MAX_MARGIN:g} in size, "
        "the solver's range: use a load nearer the capacity"
    )


def _instability_load(machine: Machine) -> float:
    if machine.has_sign_copies:
        per_load = replicon_at(machine, 1, 0, 0)
        return 1 / per_load if per_load else math.inf
    q = first_root(
        lambda q: replicon_at(machine, _load(machine, q), 0, q) - 1,
        f"the instability of {machine.name} at kappa = {machine.kappa:g}",
        "use a smaller margin",
    )
    return _load(machine, q)


def _saturation_load(machine: Machine) -> float:
    """2/πC, where C is the mean squared shift of the fields that it takes to store a pattern."""
    if machine.has_sign_copies or machine.is_infinite:
        return math.inf
    K, kappa = machine.branches, machine.kappa
    if len(machine.fan_ins) > 1:
        x, weights = sobol(K, 2**17 if K <= 15 else 2**14)
        cost = np.maximum(kappa - x, 0) ** 2
        for fan_in in reversed(machine.fan_ins):
            cost = np.sort(cost.reshape(fan_in, -1), axis=0)[: fan_in // 2 + 1].sum(0)
        return 2 / (math.pi * float(weights @ cost))
    # A short branch is shifted if fewer than a majority of the others are ahead of it.
    reach = max(kappa, 0) + 12 / math.sqrt(K)
    nodes, weights = roots_legendre(200)
    shift = reach * (nodes + 1) / 2
    x = kappa - shift
    density = np.exp(-x * x / 2) / math.sqrt(2 * math.pi) * bdtr(K // 2, K - 1, ndtr(-x))
    return 2 / (math.pi * K * reach / 2 * float(weights @ (density * shift**2)))
