"""How α_N and the distribution of p_max change with N, over one or several results."""

import math
import textwrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...theory import replica
from ..aggregation.statistics import ESTIMATORS
from ..analysis.bounds import bounds_in
from ..analysis.capacity import why_missing
from ..analysis.forms import parse_form
from ..analysis.pooling import Point, by_kind, pooled_points, shared_experiment
from ..analysis.results import (
    as_results,
    capacity_origin,
    describe,
    has_theory,
    pattern_name,
    predicted_capacity,
)
from ..analysis.scaling import JOINT, PASSING
from .cells import capacity_label
from .docstrings import documented
from .storability import inverse_size_axis
from .style import (
    GUIDE,
    POINTS,
    SERIES,
    THEORY,
    NothingToDraw,
    finish,
    kind_style,
    new_axes,
    size_colours,
)


@documented("ds, capsweep.scaling(ds)", N=[9, 15, 21])
def extrapolations(results: Any, fits: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """α_N against 1/N, with every fit of `capsweep.scaling` that passes continued to N = ∞.

    With both pattern kinds these are the joint fits. A fit whose limit exceeds an upper bound is
    dotted.
    """
    series, attrs = _series(results, fits.attrs["method"])
    ax = new_axes(ax)
    for kind, points in series.items():
        N, alpha_N, stderr = _columns(points)
        _draw_points(ax, kind, 1 / N, alpha_N, stderr)
    joint = JOINT in fits.series.values and bool(fits.limit.sel(series=JOINT).count())
    chosen = fits.sel(series=[JOINT] if joint else list(series))
    for index in np.argwhere(chosen.p_value.values >= PASSING):
        _draw_fit(ax, chosen.isel(dict(zip(chosen.limit.dims, index, strict=True))), series)
    count = f"{int((chosen.p_value >= PASSING).sum())} of {int(chosen.limit.count())}"
    label = f"{'joint ' * joint}fits with $p \\geq {PASSING}$ ({count})"
    ax.plot([], [], color="0.5", linewidth=0.7, label=label)
    if not math.isnan(alpha_S := fits.attrs["alpha_S"]):
        ax.axhline(alpha_S, **THEORY, label=capacity_label(fits.attrs, alpha_S))
    has_excluded = any(chosen.excluded_by.values[chosen.p_value.values >= PASSING])
    if has_excluded or fits.sizes["bound"] > 1:  # The annealed one alone lies far off the data.
        _draw_bounds(ax, fits, has_excluded)
    inverse_size_axis(ax, [point.N for points in series.values() for point in points])
    ylabel = rf"capacity $\alpha_N$ ({ESTIMATORS[fits.attrs['method']].words})"
    return finish(ax, "$1/N$", ylabel, describe(attrs))


def _draw_bounds(ax: Axes, fits: xr.Dataset, has_excluded: bool) -> None:
    """They hold at infinite N only, so each is a short bar there."""
    if has_excluded:
        ax.plot([], [], ":", color="0.5", linewidth=0.9, label="of those, excluded by a bound")
    for (name, bound, assumption), colour in zip(bounds_in(fits), SERIES[2:], strict=False):
        label = textwrap.fill(f"{name} bound {bound:.4f}, assumes {assumption}", 54)
        ax.axhline(bound, xmax=0.08, color=colour, linewidth=2, label=label)


def _draw_fit(ax: Axes, fit: xr.Dataset, series: dict[str, list[Point]]) -> None:
    excluded = fit.excluded_by.item()
    style: dict[str, Any] = {"linestyle": ":", "linewidth": 0.9} if excluded else {"linewidth": 0.7}
    form = parse_form(fit.form.item())
    for kind, points in series.items():
        amplitudes = fit.amplitude.sel(patterns=kind).values[: len(form.terms)]
        if not np.isnan(amplitudes).any():
            smallest = min(point.N for point in points if fit.N_min.item() <= point.N)
            inverse = np.linspace(1e-4, 1, 200) ** 2 / smallest
            curve = float(fit.limit) + form(1 / inverse) @ amplitudes
            ax.plot(inverse, curve, color=kind_style(kind)[1], alpha=0.45, zorder=1, **style)


@documented()
def scaled_shift(results: Any, *, method: str = "half", ax: Axes | None = None) -> Axes:
    """N(α_N − α_S) against N: level if α_N tends to α_S like 1/N, sloping if to another limit."""
    series, attrs = _series(results, method)
    alpha_S = predicted_capacity(attrs)
    if math.isnan(alpha_S):
        raise NothingToDraw(f"there is no replica capacity to compare with for {describe(attrs)}")
    ax = new_axes(ax)
    for kind, points in series.items():
        N, alpha_N, stderr = _columns(points)
        _draw_points(ax, kind, N, N * (alpha_N - alpha_S), N * stderr)
    ax.axhline(0, **GUIDE)
    ax.set_xlim(left=0)
    title = f"{describe(attrs)}; {capacity_origin(attrs)} capacity {alpha_S:.4f}"
    return finish(ax, "$N$", rf"$N\,(\alpha_N - \alpha_S)$ ({ESTIMATORS[method].words})", title)


@documented()
def p_max_distribution(results: Any, *, ax: Axes | None = None) -> Axes:
    """The distributions of p_max, each shifted and scaled to mean 0 and variance 1."""
    series, attrs = _series(results, "mean")
    spread = [point for points in series.values() for point in points if _moments(point)[1] > 0]
    if not spread:
        raise NothingToDraw("there is no distribution to draw: all samples have the same p_max")
    ax, colours = new_axes(ax), size_colours(point.N for point in spread)
    for point in spread:
        mean, variance, _ = _moments(point)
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
    series, attrs = _series(results, "mean")
    ax = new_axes(ax)
    tables = [
        np.array([(point.N, *_moments(point)[1:]) for point in points])
        for points in series.values()
    ]
    for kind, table in zip(series, tables, strict=True):
        _draw_points(ax, kind, *table.T)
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


def _series(results: Any, method: str) -> tuple[dict[str, list[Point]], dict[str, Any]]:
    """The points of each pattern kind, and the experiment they share."""
    results = as_results(results)
    points = pooled_points(results, method)
    if not points:
        lack = why_missing(results, method) or f"no size has an α_N by '{method}'"
        raise NothingToDraw(f"there is nothing to draw: {lack}")
    return by_kind(points), shared_experiment(results)


def _columns(points: list[Point]) -> NDArray:
    return np.transpose([(point.N, point.alpha_N, point.stderr) for point in points])


def _moments(point: Point) -> tuple[float, float, float]:
    """The mean of p_max, its variance, and the standard error of that variance."""
    hist, P = point.p_max_hist, np.arange(len(point.p_max_hist))
    Q, mean = hist.sum(), np.average(P, weights=hist)
    variance = hist @ (P - mean) ** 2 / (Q - 1)
    fourth = hist @ (P - mean) ** 4 / Q
    return mean, variance, math.sqrt(max(fourth - variance**2 * (Q - 3) / (Q - 1), 0) / Q)


def _draw_points(ax: Axes, kind: str, x: NDArray, y: NDArray, error: NDArray) -> None:
    style = {"fmt": kind_style(kind)[0], "color": kind_style(kind)[1], "capsize": 2, **POINTS}
    ax.errorbar(x, y, error, label=_kind_label(kind), **style)


def _kind_label(kind: str) -> str:
    return f"{pattern_name(kind)} patterns"
