"""How α_N and the distribution of p_max change with N, over one or several results."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...theory import replica
from ..aggregation.statistics import ESTIMATORS
from ..analysis.capacity import why_missing
from ..analysis.pooling import Point, by_kind, pooled_points, shared_experiment
from ..analysis.results import (
    as_results,
    capacity_origin,
    describe,
    has_theory,
    pattern_name,
    predicted_capacity,
)
from ..analysis.widths import moments
from .docstrings import documented
from .style import (
    GUIDE,
    POINTS,
    THEORY,
    NothingToDraw,
    finish,
    kind_style,
    new_axes,
    size_colours,
)


@documented()
def scaled_shift(results: Any, *, method: str = "half", ax: Axes | None = None) -> Axes:
    """N(α_N − α_S) against N: level if α_N tends to α_S like 1/N, sloping if to another limit."""
    series, attrs = series_of(results, method)
    alpha_S = predicted_capacity(attrs)
    if math.isnan(alpha_S):
        raise NothingToDraw(f"there is no replica capacity to compare with for {describe(attrs)}")
    ax = new_axes(ax)
    for kind, points in series.items():
        N, alpha_N, stderr = columns_of(points)
        draw_points(ax, kind, N, N * (alpha_N - alpha_S), N * stderr)
    ax.axhline(0, **GUIDE)
    ax.set_xlim(left=0)
    title = f"{describe(attrs)}; {capacity_origin(attrs)} capacity {alpha_S:.4f}"
    return finish(ax, "$N$", rf"$N\,(\alpha_N - \alpha_S)$ ({ESTIMATORS[method].words})", title)


@documented()
def p_max_distribution(results: Any, *, ax: Axes | None = None) -> Axes:
    """The distributions of p_max, each shifted and scaled to mean 0 and variance 1."""
    series, attrs = series_of(results, "mean")
    spread = [point for points in series.values() for point in points if moments(point)[1] > 0]
    if not spread:
        raise NothingToDraw("there is no distribution to draw: all samples have the same p_max")
    ax, colours = new_axes(ax), size_colours(point.N for point in spread)
    for point in spread:
        mean, variance, _ = moments(point)
        P, width = np.flatnonzero(point.p_max_hist), math.sqrt(variance)
        density = point.p_max_hist[P] / point.p_max_hist.sum() * width
        marker = kind_style(point.patterns)[0]
        ax.plot((P - mean) / width, density, marker, color=colours[point.N], markersize=2.8)
    for N in sorted(colours):
        ax.plot([], [], color=colours[N], linewidth=4, label=f"$N = {N}$")
    for kind in series:
        ax.plot([], [], kind_style(kind)[0], color="0.4", markersize=3.5, label=_kind_label(kind))
    ax.set_yscale("log")
    ax.set_ylim(ax.get_ylim()[0], max(ax.get_ylim()[1], 0.6))
    z = np.linspace(-5, 5, 200)
    normal = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    ax.plot(z, normal, **THEORY, label="standard normal")
    return finish(ax, r"($p_\mathrm{max}$ − mean) / standard deviation", "density", describe(attrs))


@documented()
def p_max_variance(results: Any, *, ax: Axes | None = None) -> Axes:
    """The variance of p_max against N, beside a line of the predicted slope.

    Theory gives no intercept, so the line is laid through the larger half of the sizes.
    """
    series, attrs = series_of(results, "mean")
    ax = new_axes(ax)
    tables = [
        np.array([(point.N, *moments(point)[1:]) for point in points]) for points in series.values()
    ]
    for kind, table in zip(series, tables, strict=True):
        draw_points(ax, kind, *table.T)
    N, variance, stderr = np.concatenate(tables).T
    large = (np.median(N) <= N) & (stderr > 0)
    if large.any() and has_theory(attrs) and not math.isnan(predicted_capacity(attrs)):
        slope = replica.p_max_variance_slope(network=attrs["network"], kappa=attrs["kappa"])
        intercept = np.average((variance - slope * N)[large], weights=stderr[large] ** -2)
        ends = np.array([0, 1.05 * N.max()])
        label = f"replica slope {slope:.3f}, intercept fitted"
        ax.plot(ends, intercept + slope * ends, **THEORY, label=label)
    ax.set(xlim=(0, 1.05 * N.max()), ylim=(0, 1.1 * max(ax.dataLim.ymax, 1)))
    return finish(ax, "$N$", r"variance of $p_\mathrm{max}$", describe(attrs))


def series_of(results: Any, method: str) -> tuple[dict[str, list[Point]], dict[str, Any]]:
    """The points of each pattern kind, and the experiment they share."""
    results = as_results(results)
    points = pooled_points(results, method)
    if not points:
        lack = why_missing(results, method) or f"no size has an α_N by '{method}'"
        raise NothingToDraw(f"there is nothing to draw: {lack}")
    return by_kind(points), shared_experiment(results)


def columns_of(points: list[Point]) -> NDArray:
    return np.transpose([(point.N, point.alpha_N, point.stderr) for point in points])


def draw_points(ax: Axes, kind: str, x: NDArray, y: NDArray, error: NDArray, **style: Any) -> None:
    marker, colour = kind_style(kind)
    style = {"fmt": marker, "color": colour, "capsize": 2, **POINTS} | style
    ax.errorbar(x, y, error, label=_kind_label(kind), **style)


def _kind_label(kind: str) -> str:
    return f"{pattern_name(kind)} patterns"
