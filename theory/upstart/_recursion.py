"""The upstart II recursion for the error loads, and the capacity that follows from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from .._numbers import Floats, Values, check_choice, checked, checked_whole, elementwise
from .._parameters import documented
from ._equations import ANSAETZE
from ._perceptron import checked_margin, least_errors, perceptron_capacity
from ._tables import Daughter, panel_edge, tabulated_units

MAX_UNITS = {"rs": 200_000, "1rsb": 4001}
# `history` solves every daughter, which takes a few hundredths of a second.
MAX_HISTORY_LOAD = 1000


class History(NamedTuple):
    """After each generation: the hidden units so far, and the two error loads (errors over N)."""

    K: NDArray[np.int64]
    wrongly_off: Floats
    wrongly_on: Floats


@dataclass(frozen=True)
class Setting:
    kappa: float
    ansatz: str
    rule: str
    first_unit: str

    def __post_init__(self) -> None:
        check_choice("ansatz", self.ansatz, ANSAETZE)
        check_choice("rule", self.rule, ("additive", "overlap"))
        check_choice("first_unit", self.first_unit, ("pinned", "free"))

    @property
    def pinned(self) -> bool:
        return self.first_unit == "pinned" or self.kappa == 0


@documented
def capacity(
    K: ArrayLike,
    *,
    kappa: ArrayLike = 0.0,
    ansatz: str = "1rsb",
    rule: str = "additive",
    first_unit: str = "pinned",
) -> Values:
    """α_c(K): the largest load that upstart II stores with at most K hidden units, divided by K.

    Parameters
    ----------
    ansatz : "1rsb" or "rs"
        For the error rates of each unit. K may be up to 4001 with "1rsb", and 200,000 with "rs".
    rule : "additive" or "overlap"
        "additive" counts every false alarm as a new error, as the publication does. "overlap"
        leaves out those on patterns that were wrong already, which is the exact count.
    first_unit : "pinned" or "free"
        "pinned" holds the first unit's threshold at 0, so that units come in pairs and an even K
        stores no more than K − 1. "free" takes its true minimum, which differs above
        `threshold_onset`.

    Returns
    -------
    float or array
        α_c(K).

    Examples
    --------
    >>> capacity(K=[1, 11]).round(3)
    array([2.   , 2.326])
    """
    check_choice("ansatz", ansatz, ANSAETZE)
    return elementwise(
        lambda K, kappa: _largest_load(int(K), Setting(kappa, ansatz, rule, first_unit)) / K,
        checked_whole("K", K, 1, MAX_UNITS[ansatz]),
        checked_margin(kappa),
    )


@documented
def history(
    alpha: float,
    *,
    kappa: float = 0.0,
    ansatz: str = "1rsb",
    rule: str = "additive",
    first_unit: str = "pinned",
) -> History:
    """The growth of the network at one load, until no error is left.

    Parameters
    ----------
    alpha : float
        The load P/N.
    kappa : float
        The margin κ.
    first_unit : "pinned" or "free"
        Whether the first unit's threshold stays 0: see `capacity`.

    Returns
    -------
    record
        `K`, `wrongly_off` and `wrongly_on` after each generation.

    Examples
    --------
    >>> history(20).K
    array([1, 3, 5, 7, 9])
    """
    if np.ndim(alpha) or np.ndim(kappa):
        raise ValueError("histories differ in length: ask for one alpha and one kappa at a time")
    setting = Setting(float(checked_margin(kappa)), ansatz, rule, first_unit)
    load = float(checked("alpha", alpha, 0, MAX_HISTORY_LOAD)) / 2

    def daughter(errors: float) -> tuple[float, float]:
        left, alarms = least_errors(errors, load, setting.kappa, ansatz)[0]
        return left, alarms

    first = _first_errors(load, setting) if load else (0.0, 0.0)
    return History(*map(np.array, zip(*_generations(first, daughter, load, rule), strict=True)))


def _first_errors(load: float, setting: Setting) -> tuple[float, float]:
    off, on = least_errors(load, load, setting.kappa, setting.ansatz, setting.pinned)[0]
    return float(off), float(on)


def _generations(
    first: tuple[float, float], daughter: Daughter, load: float, rule: str
) -> Iterator[tuple[int, float, float]]:
    def new_errors(errors: float, alarms: float) -> float:
        return alarms * (1 - errors / load if rule == "overlap" else 1)

    K, (off, on) = 1, first
    yield K, off, on
    while off or on:
        left, alarms = daughter(max(off, on))
        if math.isclose(off, on, rel_tol=1e-9):
            K, off = K + 2, left + new_errors(on, alarms)
            on = off
        elif off > on:
            K, off, on = K + 1, left, on + new_errors(on, alarms)
        else:
            K, off, on = K + 1, off + new_errors(off, alarms), left
        yield K, off, on


def units_needed(load: float, setting: Setting, enough: int) -> float:
    """The size of the finished network, or about `enough` if it is larger.

    With a pinned first unit the last pair counts by the share of its capacity that it uses. The
    result is then continuous in the load, and still passes each odd number where the size does.
    """
    errors, daughter, limit = tabulated_units(load, setting.kappa, setting.ansatz)
    first = (errors, errors) if setting.pinned else _first_errors(load, setting)
    for K, off, _ in _generations(first, daughter, load, setting.rule):
        if setting.pinned and off <= limit:
            return K + 2 * off / limit
        if enough <= K:
            break
    return K


@lru_cache(maxsize=4096)
def _largest_load(K: int, setting: Setting) -> float:
    if K < 3:
        return float(perceptron_capacity(kappa=setting.kappa))
    target = K - 1 + K % 2 if setting.pinned else K + 0.5

    @cache
    def excess(log_load: float) -> float:
        return math.log(units_needed(math.exp(log_load), setting, 4 * K) / target)

    index = 0
    while excess(panel_edge(index + 1, setting.kappa)) < 0:
        index += 1
    edges = panel_edge(index, setting.kappa), panel_edge(index + 1, setting.kappa)
    return 2 * math.exp(brentq(excess, *edges, xtol=1e-9 if setting.pinned else 1e-6))
