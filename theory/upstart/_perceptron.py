"""The least error rates of one perceptron with real weights, a threshold and a margin."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit

from .._numbers import Floats, Values, check_choice, checked, elementwise, elementwise_record
from .._parameters import documented
from ._continuation import solve
from ._equations import ANSAETZE, saturation

MAX_MARGIN = 1.0
# Beyond this the 1RSB overlap q₀ starts to jump as the bias grows, and roots coexist.
MAX_LOAD = {"rs": 1e7, "1rsb": 1e4}
MAX_BIAS = 1 - 1e-9
# The overshoot α/α_c − 1 below which the errors, fewer than 1e-8, are lost in rounding.
_NO_ERRORS = 1e-7


@dataclass(frozen=True)
class ErrorRates:
    """Fractions of all patterns that miss the margin, and the order parameters behind them.

    Without errors x is infinite. Under replica symmetry w is 0 and q0 is 1.
    """

    total: Values
    wrongly_off: Values  # target 1
    wrongly_on: Values  # target 0
    theta: Values
    x: Values  # β(1 − q₁)
    w: Values  # βm
    q0: Values


@documented
def perceptron_capacity(*, bias: ArrayLike = 0.0, kappa: ArrayLike = 0.0) -> Values:
    """The load up to which one perceptron with real weights makes no errors.

    Returns
    -------
    float or array
        A load.

    Examples
    --------
    >>> perceptron_capacity(bias=[0, 0.9]).round(4)
    array([2.    , 6.0828])
    """

    def load(bias: float, kappa: float) -> float:
        majority, _ = saturation(np.array(-2 * math.atanh(abs(bias))), np.array(kappa))
        return float(2 * majority / (1 + abs(bias)))

    return elementwise(load, checked("bias", bias, -MAX_BIAS, MAX_BIAS), checked_margin(kappa))


@documented
def error_rates(
    alpha: ArrayLike, *, bias: ArrayLike = 0.0, kappa: ArrayLike = 0.0, ansatz: str = "1rsb"
) -> ErrorRates:
    """The least error rates at the load alpha, under the ansatz "rs" or "1rsb".

    Of two mirror solutions without bias, that with θ ≥ 0 is given. Below saturation the
    threshold is that at saturation. Just above it, for α/α_c − 1 < 0.002 + 0.03κ, "1rsb" returns
    the replica-symmetric solution, whose rates differ by less than 2e-6.

    Returns
    -------
    record
        `total`, `wrongly_off` and `wrongly_on`, with `theta`, `x`, `w` and `q0`.

    Examples
    --------
    >>> round(error_rates(4, ansatz="rs").total, 4), round(error_rates(4).total, 4)
    (0.062, 0.0774)
    """
    check_choice("ansatz", ansatz, ANSAETZE)

    def rates(alpha: float, bias: float, kappa: float) -> ErrorRates:
        # Only the ratio of the class loads matters below saturation, down to α = 0.
        loads = max(alpha, 1e-3) * (1 - abs(bias)) / 2, max(alpha, 1e-3) * (1 + abs(bias)) / 2
        errors, state = least_errors(*loads, kappa, ansatz)
        off, on = errors[:: -1 if bias > 0 else 1] / sum(loads)
        theta = abs(state[-1]) * (-1 if bias > 0 else 1)
        w, q0 = (math.exp(state[1]), expit(state[2])) if len(state) == 4 else (0.0, 1.0)
        return ErrorRates(off + on, off, on, theta, math.exp(2 * state[0]) / 2, w, q0)

    return elementwise_record(
        ErrorRates,
        rates,
        checked("alpha", alpha, 0, MAX_LOAD[ansatz]),
        checked("bias", bias, -MAX_BIAS, MAX_BIAS),
        checked_margin(kappa),
    )


@documented
def threshold_onset(kappa: ArrayLike, *, ansatz: str = "1rsb") -> Values:
    """α_p: the load above which unbiased targets are best learned with a threshold θ ≠ 0.

    It is infinite without a margin.

    Returns
    -------
    float or array
        α_p.

    Examples
    --------
    >>> round(threshold_onset(0.5), 2)
    8.01
    """
    check_choice("ansatz", ansatz, ANSAETZE)
    return elementwise(lambda kappa: _threshold_onset(kappa, ansatz), checked_margin(kappa))


def checked_margin(kappa: ArrayLike) -> Floats:
    return checked("kappa", kappa, 0, MAX_MARGIN)


@lru_cache(maxsize=256)
def least_errors(
    minority: float, majority: float, kappa: float, ansatz: str, pinned: bool = False
) -> tuple[Floats, Floats]:
    """The error loads of the two classes, and the saddle point's state."""
    unit = np.array([[math.log(minority), math.log(majority), kappa]])
    limit, theta = saturation(unit[0, 0] - unit[0, 1], unit[0, 2])
    overshoot = majority / limit - 1
    if overshoot < _NO_ERRORS:
        return np.zeros(2), np.array([math.inf, theta])
    # Next to saturation the 1RSB saddle point is too flat to locate, and merges with the RS one.
    solver = ANSAETZE["rs" if overshoot < 0.002 + 0.03 * kappa else ansatz]
    pinned = minority == majority and (pinned or _threshold_pull(majority, kappa, ansatz) > 0)
    state = solve(solver, unit, pinned=pinned)
    if pinned:
        state[:, -1] = 0
    return solver.equations(state, unit)[1][0], state[0]


def _threshold_pull(class_load: float, kappa: float, ansatz: str) -> float:
    """Positive while θ = 0 is the minimum for unbiased targets."""
    _, state = least_errors(class_load, class_load, kappa, ansatz, pinned=True)
    unit = np.array([math.log(class_load), math.log(class_load), kappa])
    nudge = 1e-3
    solver = ANSAETZE["rs" if len(state) == 2 else "1rsb"]
    return float(solver.equations(np.append(state[:-1], nudge), unit)[0][-1] / nudge)


@lru_cache(maxsize=64)
def _threshold_onset(kappa: float, ansatz: str) -> float:
    if kappa == 0:
        return math.inf
    pull = cache(lambda log_alpha: _threshold_pull(math.exp(log_alpha) / 2, kappa, ansatz))
    low = math.log(2 * perceptron_capacity(kappa=kappa))
    while pull(low + 1) > 0:
        low += 1
        if low + 1 > math.log(MAX_LOAD[ansatz]):
            raise ValueError(
                f"at kappa = {kappa:g} the threshold stays 0 up to the largest load solved, "
                f"about {MAX_LOAD[ansatz]:g}: use a larger kappa"
            )
    return math.exp(brentq(pull, low, low + 1, xtol=1e-7))
