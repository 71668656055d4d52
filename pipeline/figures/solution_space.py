"""The number of solutions, the ground-state error and the overlap, each against its prediction."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..analysis.results import as_result, describe, predicted_capacity
from .cells import (
    Theory,
    cells_by_size,
    draw_cells,
    draw_prediction,
    mark_prediction,
    nearest_cell,
    predicted,
    set_loads,
    shade_invalid,
    theory_of,
    transition_load,
)
from .docstrings import documented
from .numbers import FLOOR, unlisted
from .selection import mark_selection
from .style import GUIDE, LOAD_LABEL, NothingToDraw, finish, new_axes, size_colours


@documented(measure="solutions")
def entropy(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The median of ln Z / N for each size, and more quantiles for the largest, against S(α).

    Samples without a solution count: a quantile that falls among them is drawn on the line Z = 0.
    """
    result = as_result(result)
    cells = cells_by_size(result, "solutions")
    ax, colours = new_axes(ax), size_colours(cells)
    loads = set_loads(ax, cells)
    S = predicted(theory_of(result, theory, "entropy"), "entropy", loads)
    S[S < 0] = np.nan
    drawn = result.solutions_entropy_high.sel(quantile_level=0.5), result.solutions_entropy, S
    top = np.nanmax(np.concatenate([[0.05], *(np.ravel(values) for values in drawn)]))
    floor = -0.12 * top
    for N, found in cells.items():
        middle, low, high = (
            np.maximum(found[f"solutions_entropy{end}"].sel(quantile_level=0.5).values, floor)
            for end in ("", "_low", "_high")
        )
        draw_cells(ax, found, middle, [middle - low, high - middle], colours[N])
    _draw_quantile_bands(ax, cells[max(cells)], floor, colours[max(cells)])
    draw_prediction(ax, loads, S, r"replica $S(\alpha)$", zorder=3)
    ax.axhline(0, **GUIDE)
    ax.axhline(floor, visible=False, label=FLOOR)
    ticks = [tick for tick in MaxNLocator(6, steps=[1, 2, 5]).tick_values(0, top) if tick <= top]
    ax.set_yticks([floor, *ticks], ["$Z = 0$", *(f"{tick:g}" for tick in ticks)])
    ax.set_ylim(1.4 * floor, 1.08 * top)
    return finish(ax, LOAD_LABEL, r"median of $\ln Z \,/\, N$", describe(result.attrs))


def _draw_quantile_bands(ax: Axes, cells: xr.Dataset, floor: float, colour: Any) -> None:
    loads, quantiles = cells.alpha_eff.values, cells.solutions_entropy.clip(min=floor)
    if len(loads) == 1:
        loads = loads + np.array([-0.004, 0.004])
    for levels, opacity in ([0.25, 0.75], 0.25), ([0.1, 0.9], 0.12):
        low, high = quantiles.sel(quantile_level=levels).values.T
        label = f"{100 * levels[0]:g}–{100 * levels[1]:g}% at $N = {int(cells.N)}$"
        ax.fill_between(loads, low, high, color=colour, alpha=opacity, linewidth=0, label=label)


@documented(measure="min_errors")
def ground_state_error(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The mean least fraction of errors, against the frozen replica solution."""
    result = as_result(result)
    cells = cells_by_size(result, "min_errors")
    ax, colours = new_axes(ax), size_colours(cells)
    for N, found in cells.items():
        mean, stderr = found.min_errors_mean / found.P, found.min_errors_stderr / found.P
        draw_cells(ax, found, mean, stderr, colours[N])
    loads = set_loads(ax, cells)
    frozen = predicted(theory_of(result, theory, "ground_state_error"), "ground_state_error", loads)
    draw_prediction(ax, loads, frozen, "frozen replica solution", zorder=3)
    top = max(ax.dataLim.ymax, 0.02)
    ax.set_ylim(-0.04 * top, 1.08 * top)
    return finish(ax, LOAD_LABEL, r"least fraction of errors $E/P$", describe(result.attrs))


@documented(measure="overlap")
def overlap_mean(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The mean overlap of two solutions against q(α).

    Only samples with two solutions or more have one. Where some have not, the point is open.
    """
    result = as_result(result)
    cells = _cells_with_pairs(result)
    ax, colours = new_axes(ax), size_colours(cells)
    for N, found in cells.items():
        points = draw_cells(ax, found, found.overlap_mean, found.overlap_stderr, colours[N])
        mark_selection(ax, points, found.overlap_used / found.overlap_samples)
    loads = set_loads(ax, cells)
    q = predicted(theory_of(result, theory, "overlap"), "overlap", loads)
    draw_prediction(ax, loads, q, r"replica $q(\alpha)$")
    if np.isfinite(q).any():
        is_beyond = loads > predicted_capacity(result.attrs)
        shade_invalid(ax, loads, is_beyond, r"beyond $\alpha_S$, $q(\alpha)$ does not hold")
    return finish(ax, LOAD_LABEL, "mean overlap $q$", describe(result.attrs))


@documented("ds, alpha=0.7", measure="overlap")
def overlap_distribution(
    result: Any,
    *,
    alpha: float | None = None,
    theory: Theory = None,
    ax: Axes | None = None,
) -> Axes:
    """P(q) over distinct pairs of solutions, for each size in its cell nearest to alpha.

    By default alpha is 0.8 times the predicted capacity. A sample with very many solutions
    contributes the pairs of a uniform subset of them.
    """
    result = as_result(result)
    cells = _cells_with_pairs(result)
    load = 0.8 * transition_load(result) if alpha is None else alpha
    last = cells[max(N for N, found in cells.items() if found.overlap_used.any())]
    largest = nearest_cell(last.isel(alpha=last.overlap_used.values > 0), load)
    load = float(largest.alpha_eff) if alpha is None else alpha
    ax, colours = new_axes(ax), size_colours(cells)
    for N, found in cells.items():
        paired = found.isel(alpha=found.overlap_used.values > 0)
        if not paired.sizes["alpha"]:
            ax.plot([], [], " ", label=f"$N = {N}$: no sample has two solutions")
            continue
        cell = nearest_cell(paired, load).isel(overlap_bin=slice(1, N + 1))
        q = 1 - 2 * cell.overlap_bin.values / N
        density = cell.overlap_distribution.values * N / 2
        stderr = cell.overlap_distribution_stderr.values * N / 2
        band: dict = {"color": colours[N], "alpha": 0.25, "label": unlisted(f"N = {N}, band")}
        ax.fill_between(q, density - stderr, density + stderr, linewidth=0, **band)
        label = f"$N = {N}$, $P/N$ = {float(cell.alpha_eff):.2f}"
        if cell.overlap_used < cell.overlap_samples:
            label += f", from {int(cell.overlap_used):,} of {int(cell.overlap_samples):,} samples"
        ax.plot(q, density, ".-", color=colours[N], linewidth=0.9, markersize=3, label=label)
    loads = largest.alpha_eff.values
    typical = float(predicted(theory_of(result, theory, "overlap"), "overlap", loads))
    is_beyond = bool(loads > predicted_capacity(result.attrs))
    label = f"replica $q({loads:.2f})$" + r", invalid beyond $\alpha_S$" * is_beyond
    mark_prediction(ax, typical, label)
    ax.set(xlim=(-1, 1), xticks=np.linspace(-1, 1, 5), ylim=(0, None))
    return finish(ax, "overlap $q$", "$P(q)$", describe(result.attrs))


def _cells_with_pairs(result: xr.Dataset) -> dict[int, xr.Dataset]:
    cells = cells_by_size(result, "overlap")
    if not result.overlap_used.any():
        raise NothingToDraw("there is no overlap to draw: no sample has two solutions")
    return cells
