"""Error loads of the first unit and of every daughter, interpolated between solved nodes.

A capacity curve needs millions of daughters, but each is fixed by two numbers: the class load L
and the error load E that it is built for. The axis ln L is cut into fixed panels, solved on first
use, so a result never depends on what else was asked for.
"""

import math
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from .._numbers import Floats
from ._continuation import follow, solve
from ._equations import ANSAETZE, saturation

# From an error load E to the errors that a daughter leaves, and her false alarms.
Daughter = Callable[[float], tuple[float, float]]

_PANEL_WIDTH = 1.4
_LOAD_NODES = chebyshev.chebpts1(8)


class _Panel(NamedTuple):
    """Chebyshev coefficients in ln L."""

    first: Floats  # ln(error load of the first unit)
    daughters: Floats  # by position: ln(errors mended), and false alarms per error mended


def panel_edge(index: int, kappa: float) -> float:
    """ln L at the start of a panel. Below the first, twice saturation, daughters make no errors."""
    return math.log(2 * saturation(np.array(0.0), np.array(kappa))[0]) + index * _PANEL_WIDTH


def _saturating_errors(class_load: float, kappa: float) -> float:
    """E_c: the largest error load that one daughter mends without making any."""

    def excess(log_ratio: float) -> float:
        return math.log(saturation(np.array(log_ratio), np.array(kappa))[0] / class_load)

    return class_load * math.exp(brentq(excess, -math.log(class_load) - 6, 0, xtol=1e-12))


def tabulated_units(class_load: float, kappa: float, ansatz: str) -> tuple[float, Daughter, float]:
    """All that the recursion needs at a class load above the first panel's edge.

    That is each class's error load with the first unit's threshold at 0, the daughter, and E_c.
    """
    limit = _saturating_errors(class_load, kappa)
    offset = (math.log(class_load) - panel_edge(0, kappa)) / _PANEL_WIDTH
    index = max(math.ceil(offset - 1e-9) - 1, 0)
    panel, x = _panel(index, kappa, ansatz), 2 * (offset - index) - 1
    spline = CubicSpline(_positions(index), chebyshev.chebval(x, panel.daughters))
    # Plain floats: a run takes up to 100,000 steps, each too small for NumPy.
    knots, pieces = spline.x.tolist(), spline.c.transpose(1, 2, 0).tolist()
    span = math.log(class_load / limit)

    def daughter(errors: float) -> tuple[float, float]:
        if errors <= limit:
            return 0.0, 0.0
        position = math.log(class_load / errors) / span
        piece = bisect(knots, position, 1, len(knots) - 1) - 1
        t = position - knots[piece]
        log_mended, alarms = (((a * t + b) * t + c) * t + d for a, b, c, d in pieces[piece])
        mended = math.exp(log_mended)
        # Above saturation some errors are always left, however few.
        return max(errors - mended, 1e-12 * errors), max(alarms, 0.0) * mended

    return math.exp(chebyshev.chebval(x, panel.first)), daughter, limit


def _positions(index: int) -> Floats:
    """Nodes from E = L (0) to saturation (1), on a logarithmic scale.

    They crowd at the start, where the threshold grows fastest, and stop short of the end, where
    1RSB is too flat to solve. Large loads need more, as q₀ falls steeply on the way.
    """
    spread = np.sin(np.linspace(0, 1.4, max(44, 30 * min(index, 5) - 30))) ** 2
    return np.append(0.002 + 0.975 * spread / spread[-1], 1)


@lru_cache(maxsize=256)
def _panel(index: int, kappa: float, ansatz: str) -> _Panel:
    solver = ANSAETZE[ansatz]
    log_loads = panel_edge(index, kappa) + _PANEL_WIDTH * (_LOAD_NODES + 1) / 2
    log_limits = np.log([_saturating_errors(load, kappa) for load in np.exp(log_loads)])

    def units_at(position: float) -> Floats:
        log_errors = log_loads + position * (log_limits - log_loads)
        return np.stack([log_errors, log_loads, np.full_like(log_loads, kappa)], axis=-1)

    first = solver.equations(solve(solver, units_at(0), pinned=True), units_at(0))[1][:, 0]
    solved = _positions(index)[:-1]
    start = solved[0]
    states = follow(
        solver, lambda step: units_at(start + step), solve(solver, units_at(start)), solved - start
    )
    rows = []
    for position, state in zip(solved, states, strict=True):
        units = units_at(position)
        left, alarms = solver.equations(state, units)[1].T
        mended = np.exp(units[:, 0]) - left
        rows.append([np.log(mended), alarms / mended])
    rows.append([log_limits, np.zeros_like(log_limits)])

    vandermonde = chebyshev.chebvander(_LOAD_NODES, len(_LOAD_NODES) - 1)
    to_coefficients = np.linalg.inv(vandermonde).astype(np.float64)
    return _Panel(to_coefficients @ np.log(first), np.tensordot(to_coefficients, rows, (1, 2)))
