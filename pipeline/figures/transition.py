"""How the transition narrows with N: its width, and the collapse of f_N(α) onto one curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..aggregation.statistics.storable import storable_counts
from ..analysis.pooling import Point
from ..analysis.results import describe, pattern_name
from ..analysis.widths import Exponent, exponent_of, width_of, with_widths
from .docstrings import documented
from .finite_size import draw_points, series_of
from .numbers import unlisted
from .style import (
    GUIDE,
    THEORY,
    NothingToDraw,
    finish,
    kind_style,
    log_size_axis,
    log_y_axis,
    new_axes,
    size_colours,
)

# The collapse is drawn to so many widths on either side.
_REACH = 3.5


@documented(N=[9, 15, 21])
def transition_width(results: Any, *, ax: Axes | None = None) -> Axes:
    """The standard deviation of p_max/N against N, with the power N^(−1/ν) that fits it.

    The dashed line has ν = 2, which holds if the variance of p_max grows in proportion to N.
    """
    series, attrs = _with_exponents(results)
    ax = new_axes(ax)
    for kind, (points, fit) in series.items():
        N, (width, stderr) = (
            np.array([point.N for point in points]),
            np.transpose([*map(width_of, points)]),
        )
        draw_points(ax, kind, N, width, stderr)
        ends = np.array([fit.N_min, N[-1]], float)
        curve = fit.amplitude * ends ** (-1 / fit.nu)
        ax.plot(ends, curve, color=kind_style(kind)[1], linewidth=0.9, label=str(fit))
    ax.plot(N, width[-1] * np.sqrt(N[-1] / N), **THEORY, label="ν = 2")
    log_size_axis(ax)
    log_y_axis(ax)
    ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "37" else "")
    return finish(ax, "$N$", r"width: standard deviation of $p_\mathrm{max}/N$", describe(attrs))


@documented(N=[9, 15, 21])
def collapse(results: Any, *, ax: Axes | None = None) -> Axes:
    """f_N against (α − α_N) N^(1/ν), for the sizes to which ν is fitted. α_N is that of `mean`."""
    series, attrs = _with_exponents(results)
    ax, reach = new_axes(ax), 0.0
    colours = size_colours(
        point.N for points, fit in series.values() for point in points if fit.N_min <= point.N
    )
    for kind, (points, fit) in series.items():
        marker = kind_style(kind)[0]
        for point in (point for point in points if fit.N_min <= point.N):
            storable = storable_counts(point.p_max_hist)
            x = (np.arange(len(storable)) / point.N - point.alpha_N) * point.N ** (1 / fit.nu)
            near, label = np.abs(x) < _REACH * fit.amplitude, unlisted(f"N = {point.N}, {kind}")
            style: dict = {"color": colours[point.N], "markersize": 2.8, "label": label}
            ax.plot(x[near], storable[near] / storable[0], marker, **style)
        ax.plot([], [], marker, color="0.4", markersize=3.5, label=f"{pattern_name(kind)}: {fit}")
        reach = max(reach, _REACH * fit.amplitude)
    for N in sorted(colours):
        ax.plot([], [], color=colours[N], linewidth=4, label=f"$N = {N}$")
    ax.axhline(0.5, **GUIDE)
    ax.set(xlim=(-reach, reach), ylim=(-0.03, 1.03))
    xlabel = r"$(\alpha - \alpha_N)\,N^{1/\nu}$"
    return finish(ax, xlabel, "storable fraction $f_N$", describe(attrs))


def _with_exponents(results: Any) -> tuple[dict[str, tuple[list[Point], Exponent]], dict[str, Any]]:
    series, attrs = series_of(results, "mean")
    fits = {
        kind: (with_widths(points), fit)
        for kind, points in series.items()
        if (fit := exponent_of(points))
    }
    if not fits:
        raise NothingToDraw("there is nothing to draw: an exponent needs p_max at three sizes")
    return fits, attrs
