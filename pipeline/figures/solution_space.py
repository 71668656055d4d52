"""The number of solutions, the ground-state error and the overlap, each against its prediction."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ...common.networks import parse_network
from ...theory import replica
from ..analysis.results import as_result, has_theory, model_in, predicted_capacity
from ..curves import tables
from .cells import SizesPlot, Theory, cells_by_size
from .distances import cells_with_pairs
from .docstrings import documented
from .numbers import FLOOR
from .selection import mark_selection
from .style import GUIDE


@documented(measure="solutions")
def entropy(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The median of ln Z / N for each size, and more quantiles for the largest, against S(α).

    Samples without a solution count: a quantile that falls among them is drawn on the line Z = 0.
    """
    result = as_result(result)
    plot = SizesPlot(result, cells_by_size(result, "solutions"), theory, ax)
    loads = plot.set_loads()
    S = plot.predicted(tables.symmetric, "entropy", loads)
    if theory is not False and not has_theory(result.attrs):
        S = _entropy_of_alphabet(result, loads)
    S[S < 0] = np.nan
    drawn = result.solutions_entropy_high.sel(quantile_level=0.5), result.solutions_entropy, S
    top = np.nanmax(np.concatenate([[0.05], *(np.ravel(values) for values in drawn)]))
    floor = -0.12 * top
    for N, found in plot.cells.items():
        middle, low, high = (
            np.maximum(found[f"solutions_entropy{end}"].sel(quantile_level=0.5).values, floor)
            for end in ("", "_low", "_high")
        )
        plot.points(N, middle, [middle - low, high - middle])
    _draw_quantile_bands(plot, max(plot.cells), floor)
    plot.prediction(loads, S, r"replica $S(\alpha)$", zorder=3)
    plot.ax.axhline(0, **GUIDE)
    plot.ax.axhline(floor, visible=False, label=FLOOR)
    ticks = [tick for tick in MaxNLocator(6, steps=[1, 2, 5]).tick_values(0, top) if tick <= top]
    plot.ax.set_yticks([floor, *ticks], ["$Z = 0$", *(f"{tick:g}" for tick in ticks)])
    plot.ax.set_ylim(1.4 * floor, 1.08 * top)
    return plot.finish(r"median of $\ln Z \,/\, N$")


def _entropy_of_alphabet(result: xr.Dataset, loads: NDArray) -> NDArray:
    """NaN if the theory does not cover the result."""
    if np.isnan(capacity := predicted_capacity(result.attrs)):
        return loads * np.nan
    model = model_in(result.attrs)
    grid = np.linspace(0, capacity, 17)
    return np.interp(loads, grid, replica.symmetric_solution(grid, **model).entropy, right=np.nan)


def _draw_quantile_bands(plot: SizesPlot, N: int, floor: float) -> None:
    cells, colour = plot.cells[N], plot.colours[N]
    loads, quantiles = cells.alpha_eff.values, cells.solutions_entropy.clip(min=floor)
    if len(loads) == 1:
        loads = loads + np.array([-0.004, 0.004])
    for levels, opacity in ([0.25, 0.75], 0.25), ([0.1, 0.9], 0.12):
        low, high = quantiles.sel(quantile_level=levels).values.T
        label = f"{100 * levels[0]:g}–{100 * levels[1]:g}% at $N = {N}$"
        plot.ax.fill_between(
            loads, low, high, color=colour, alpha=opacity, linewidth=0, label=label
        )


@documented(measure="min_errors")
def ground_state_error(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The mean least fraction of errors, against the frozen replica solution."""
    result = as_result(result)
    plot = SizesPlot(result, cells_by_size(result, "min_errors"), theory, ax)
    for N, found in plot.cells.items():
        mean, stderr = found.min_errors_mean / found.P, found.min_errors_stderr / found.P
        plot.points(N, mean, stderr)
    loads = plot.set_loads()
    frozen = plot.predicted(tables.frozen, "ground_state_error", loads)
    plot.prediction(loads, frozen, "frozen replica solution", zorder=3)
    top = max(plot.ax.dataLim.ymax, 0.02)
    plot.ax.set_ylim(-0.04 * top, 1.08 * top)
    return plot.finish(r"least fraction of errors $E/P$")


@documented(measure="overlap")
def overlap_mean(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The mean overlap of two solutions against q(α).

    Only samples with two solutions or more have one. Where some have not, the point is open.
    """
    result = as_result(result)
    plot = SizesPlot(result, cells_with_pairs(result), theory, ax)
    for N, found in plot.cells.items():
        points = plot.points(N, found.overlap_mean, found.overlap_stderr)
        mark_selection(plot.ax, points, found.overlap_used / found.overlap_samples)
    loads = plot.set_loads()
    if parse_network(result.attrs["network"]).is_two_sided:
        return plot.finish("mean overlap $|q|$")
    q = plot.predicted(tables.symmetric, "overlap", loads)
    plot.prediction(loads, q, r"replica $q(\alpha)$")
    if np.isfinite(q).any():
        is_beyond = loads > predicted_capacity(result.attrs)
        plot.shade_invalid(loads, is_beyond, r"beyond $\alpha_S$, $q(\alpha)$ does not hold")
    return plot.finish("mean overlap $q$")
