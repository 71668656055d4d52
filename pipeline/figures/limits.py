"""The extrapolations of α_N to infinite N, and the limits that they give."""

import math
import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..aggregation.statistics import ESTIMATORS
from ..analysis.bounds import bounds_in
from ..analysis.extrapolation import PASSING
from ..analysis.forms import parse_form
from ..analysis.pooling import Point
from ..analysis.results import describe
from ..analysis.scaling import JOINT
from .cells import capacity_label
from .docstrings import documented
from .finite_size import columns_of, draw_points, series_of
from .numbers import unlisted
from .storability import inverse_size_axis
from .style import GUIDE, SERIES, THEORY, finish, new_axes

# The limits stand left of 1/N = 0, on so much of the range of the data.
_STRIP = 0.3


@documented("ds, capsweep.scaling(ds)", N=[9, 15, 21])
def extrapolations(results: Any, fits: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """α_N against 1/N, and on the left the limit of each fit of `capsweep.scaling` that passes.

    Each form has a colour, and the curve of its fit to the most sizes. With both pattern kinds
    these are the joint fits. A limit that exceeds an upper bound is an open point.
    """
    series, attrs = series_of(results, fits.attrs["method"])
    ax, sizes = new_axes(ax), [point.N for points in series.values() for point in points]
    for (kind, points), shade in zip(series.items(), cycle(["black", "0.55"])):
        N, alpha_N, stderr = columns_of(points)
        draw_points(ax, kind, 1 / N, alpha_N, stderr, color=shade)
    joint = JOINT in fits.series.values and bool(fits.limit.sel(series=JOINT).count())
    chosen = fits.sel(series=[JOINT] if joint else list(series))
    is_passing = chosen.p_value >= PASSING
    places = iter(np.linspace(-_STRIP / min(sizes), 0, int(is_passing.sum()) + 2)[1:])
    for form, colour in zip(chosen.form.values, cycle(SERIES)):
        of_form = chosen.sel(form=form)
        indices = np.argwhere(is_passing.sel(form=form).values)
        passing = [of_form.isel(series=row, N_min=column) for row, column in indices]
        for fit in passing:
            _draw_limit(ax, next(places), fit, colour)
        for widest in {fit.series.item(): fit for fit in reversed(passing)}.values():
            _draw_fit(ax, widest, series, colour)
        tried = int(of_form.limit.count())
        if tried:
            ax.plot([], [], color=colour, label=f"{form}: {len(passing)} of {tried} pass")
    if not math.isnan(alpha_S := fits.attrs["alpha_S"]):
        ax.axhline(alpha_S, **THEORY, label=capacity_label(fits.attrs, alpha_S))
    has_excluded = any(chosen.excluded_by.values[is_passing.values])
    if has_excluded or fits.sizes["bound"] > 1:  # The annealed one alone lies far off the data.
        _draw_bounds(ax, fits, has_excluded)
    inverse_size_axis(ax, sizes)
    _make_strip(ax, -_STRIP / min(sizes))
    ylabel = rf"capacity $\alpha_N$ ({ESTIMATORS[fits.attrs['method']].words})"
    return finish(ax, "$1/N$", ylabel, describe(attrs) + "; joint fits" * joint)


def _make_strip(ax: Axes, left: float) -> None:
    right = ax.get_xlim()[1]
    ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= right]
    ax.set_xticks([left / 2, *ticks], ["limits", *(f"{tick:g}" for tick in ticks)])
    ax.set_xlim(left, right)
    ax.axvline(0, **GUIDE)


def _draw_limit(ax: Axes, x: float, fit: xr.Dataset, colour: str) -> None:
    label = unlisted(f"limit of {fit.form.item()}, {fit.series.item()}, N >= {fit.N_min.item()}")
    face = "white" if fit.excluded_by.item() else colour
    style: dict = {"fmt": "o", "color": colour, "mfc": face, "markersize": 3, "elinewidth": 0.8}
    ax.errorbar(x, float(fit.limit), float(fit.limit_stderr), label=label, **style)


def _draw_fit(ax: Axes, fit: xr.Dataset, series: dict[str, list[Point]], colour: str) -> None:
    form = parse_form(fit.form.item())
    for kind, points in series.items():
        amplitudes = fit.amplitude.sel(patterns=kind).values[: len(form.terms)]
        if not np.isnan(amplitudes).any():
            smallest = min(point.N for point in points if fit.N_min.item() <= point.N)
            inverse = np.linspace(1e-4, 1, 200) ** 2 / smallest
            curve = float(fit.limit) + form(1 / inverse) @ amplitudes
            label = unlisted(f"{form.text}, {kind}")
            ax.plot(inverse, curve, color=colour, linewidth=0.8, zorder=1, label=label)


def _draw_bounds(ax: Axes, fits: xr.Dataset, has_excluded: bool) -> None:
    """They hold at infinite N only, so each runs across the limits alone."""
    if has_excluded:
        ax.plot([], [], "o", color="0.4", mfc="white", markersize=3, label="excluded by a bound")
    for (name, bound, assumption), dashes in zip(
        bounds_in(fits), ["-", "-.", ":", "--"], strict=False
    ):
        label = textwrap.fill(f"{name} bound {bound:.4f}, assumes {assumption}", 54)
        ax.axhline(bound, xmax=_STRIP / (1.06 + _STRIP), color="0.35", ls=dashes, lw=1, label=label)
