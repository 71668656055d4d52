"""How the upstart capacity grows with ln K, and how that compares with the bound."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from .._numbers import Values, check_choice, checked, elementwise
from .._parameters import documented
from ._perceptron import checked_margin
from ._recursion import MAX_UNITS, Setting, capacity, units_needed

# Odd sizes about a factor √2 apart, across the plateau of the 1RSB slope.
_PLATEAU = np.array([11, 15, 21, 31, 45, 65, 91])


class SlopeFit(NamedTuple):
    """γ(κ) ≈ amplitude · exp(exponent · κ)."""

    amplitude: float
    exponent: float


@documented
def mitchison_durbin_bound(K: ArrayLike) -> Values:
    """log₂ K: for large K, the most patterns per weight that K hidden units can store.

    Returns
    -------
    float or array
        A capacity per weight.

    Examples
    --------
    >>> mitchison_durbin_bound(8)
    3.0
    """
    return elementwise(math.log2, checked("K", K, 1))


@documented
def slope(kappa: ArrayLike = 0.0, *, ansatz: str = "1rsb", rule: str = "additive") -> Values:
    """γ: the steepest secant of α_c against ln K among K = 11, 15, 21, 31, 45, 65 and 91.

    The 1RSB slope has a plateau there and falls beyond it, so γ is not an asymptotic law. The
    first unit is pinned.

    Returns
    -------
    float or array
        γ.

    Examples
    --------
    >>> round(slope(0.0), 3)
    0.363
    """

    def steepest(kappa: float) -> float:
        loads = capacity(_PLATEAU, kappa=kappa, ansatz=ansatz, rule=rule)
        return float(np.max(np.diff(loads) / np.diff(np.log(_PLATEAU))))

    return elementwise(steepest, checked_margin(kappa))


@documented
def fit_slope(
    kappa: ArrayLike = (0.0, 0.05, 0.1), *, ansatz: str = "1rsb", rule: str = "additive"
) -> SlopeFit:
    """The least-squares line through ln γ at these margins. It holds up to about κ = 0.15.

    Parameters
    ----------
    kappa : sequence
        The margins.

    Returns
    -------
    record
        `amplitude` and `exponent` of γ = amplitude × exp(exponent × κ).

    Examples
    --------
    >>> round(fit_slope([0.0, 0.1]).exponent, 1)
    -6.8
    """
    margins = np.unique(checked_margin(kappa))
    if len(margins) < 2:
        raise ValueError("a fit needs two different margins: use kappa such as [0, 0.05, 0.1]")
    slopes = slope(margins, ansatz=ansatz, rule=rule)
    if slopes.min() <= 0:
        raise ValueError(
            f"the slope is not positive at kappa = {margins[slopes <= 0][0]:g}, "
            "so no exponential fits: use smaller margins"
        )
    exponent, intercept = np.polyfit(margins, np.log(slopes), 1)
    return SlopeFit(math.exp(intercept), float(exponent))


@documented
def bound_crossing(*, reading: str = "slope", rule: str = "additive") -> int:
    """The K at which the replica-symmetric curve at κ = 0 passes the Mitchison–Durbin bound.

    Parameters
    ----------
    reading : "slope" or "value"
        Where dα_c/d ln K reaches 1/ln 2, or where α_c reaches log₂ K.

    Returns
    -------
    int
        K.

    Examples
    --------
    >>> bound_crossing(rule="overlap")
    82
    """
    check_choice("reading", reading, ("slope", "value"))
    setting = Setting(0.0, "rs", rule, "pinned")

    def value_excess(log_load: float) -> float:
        K = units_needed(math.exp(log_load), setting, MAX_UNITS["rs"] * 4)
        return 2 * math.exp(log_load) / K - math.log2(K)

    def slope_excess(log_K: float) -> float:
        """Secants between neighbouring odd sizes, joined by straight lines."""
        sizes = 2 * math.floor(math.exp(log_K) / 2) + np.array([-1, 1, 3])
        secants = np.diff(capacity(sizes, ansatz="rs", rule=rule)) / np.diff(np.log2(sizes))
        return float(np.interp(math.exp(log_K), sizes[1:] - 1, secants)) - 1

    # The curve starts above the bound, which holds only for large K, but is below it from here.
    low = 4.0
    excess = cache(value_excess if reading == "value" else slope_excess)
    while excess(low + 1) < 0:
        low += 1
    root = math.exp(brentq(excess, low, low + 1, xtol=1e-5))
    return round(units_needed(root, setting, MAX_UNITS["rs"]) if reading == "value" else root)
