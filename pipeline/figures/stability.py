"""The optimal stability K_opt."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.polynomial import polynomial
from numpy.typing import NDArray

from ...common.networks import parse_network
from ..analysis.results import as_result
from ..curves import tables
from .cells import SizesPlot, Theory, cells_by_size, nearest_cell, transition_load
from .docstrings import documented
from .numbers import unlisted
from .style import GUIDE, SERIES, NothingToDraw

_K_OPT = r"K_\mathrm{opt}"
_SAMPLES: dict[str, Any] = {"color": SERIES[0], "alpha": 0.5, "label": unlisted("samples")}
_OVERLAY = r"replica $\kappa(\alpha)/\sqrt{n}$"


@documented("ds, N=15, alpha=0.8")
def k_opt_histogram(
    result: Any,
    *,
    N: int | None = None,
    alpha: float | None = None,
    theory: Theory = None,
    ax: Axes | None = None,
) -> Axes:
    """The distribution of K_opt in one cell: by default the largest N, nearest the capacity.

    Gaussian patterns get the Gaussian of the same mean and variance. With ±1 patterns K_opt lies
    on a lattice, and is drawn as bars. All sizes get the same range, so that the narrowing shows.
    """
    result = as_result(result)
    cells = cells_by_size(result, "k_opt")
    N = max(cells) if N is None else N
    if N not in cells:
        raise NothingToDraw(f"N = {N} has no K_opt: choose from {', '.join(map(str, cells))}")
    load = transition_load(result) if alpha is None else alpha
    shown = {size: nearest_cell(found, load) for size, found in cells.items()}
    cell, plot = shown[N], SizesPlot(result, cells, theory, ax)
    on_lattice = result.attrs["patterns"] == "binary"
    (_draw_bars if on_lattice else _draw_density)(plot.ax, cell)
    margin = plot.predicted(tables.margin, "optimal_margin", cell.alpha_eff.values)
    plot.mark_prediction(float(margin) / _root_n(result, N), _OVERLAY)
    plot.ax.set(xlim=_shared_range(shown.values()), ylim=(0, 1.1 * plot.ax.get_ylim()[1]))
    title = f"N = {N}, P/N = {float(cell.alpha_eff):.3f}, Q = {int(cell.k_opt_samples)}"
    return plot.finish("fraction of samples" if on_lattice else "density", f"${_K_OPT}$", title)


@documented()
def k_opt_mean(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """Mean K_opt against α, with the quadratic fits whose zeros are α_N.

    The replica curve κ(α)/√n is drawn for the largest size. `optimal_margin` has it for all.
    """
    result = as_result(result)
    plot = SizesPlot(result, cells_by_size(result, "k_opt"), theory, ax)
    (loads, margin), largest = _replica_margin(plot), max(plot.cells)
    for N, found in plot.cells.items():
        plot.points(N, found.k_opt_mean, found.k_opt_stderr, ".")
        window = np.linspace(float(found.k_opt_fit_from), float(found.k_opt_fit_to))
        fit = polynomial.polyval(window, found.k_opt_fit.values)
        plot.ax.plot(window, fit, color=plot.colours[N], lw=0.8, label=unlisted(f"N = {N}, fit"))
    if result.k_opt_fit.notnull().any():
        plot.ax.plot([], [], color="black", linewidth=0.8, label="quadratic fit")
    plot.prediction(loads, margin / _root_n(result, largest), f"{_OVERLAY}, $N = {largest}$")
    plot.ax.axhline(0, **GUIDE)
    return plot.finish(f"mean ${_K_OPT}$")


@documented()
def optimal_margin(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """√n times mean K_opt, which for every size should approach the one curve κ(α)."""
    result = as_result(result)
    plot = SizesPlot(result, cells_by_size(result, "k_opt"), theory, ax)
    for N, found in plot.cells.items():
        scale = _root_n(result, N)
        plot.points(N, scale * found.k_opt_mean, scale * found.k_opt_stderr)
    loads, margin = _replica_margin(plot)
    plot.prediction(loads, margin, r"replica $\kappa(\alpha)$", zorder=3)
    plot.ax.axhline(0, **GUIDE)
    return plot.finish(rf"$\sqrt{{n}}\ \times$ mean ${_K_OPT}$")


def _root_n(result: xr.Dataset, N: int) -> float:
    return math.sqrt(parse_network(result.attrs["network"]).branch_size(N))


def _shared_range(cells: Iterable[xr.Dataset]) -> tuple[float, float]:
    ends = [0.0]
    for cell in cells:
        seen = np.flatnonzero(cell.k_opt_hist.values)
        ends.extend(cell.k_opt_edges.values[[seen[0], seen[-1] + 1]])
    room = max(0.04 * (max(ends) - min(ends)), 0.01)
    return min(ends) - room, max(ends) + room


def _replica_margin(plot: SizesPlot) -> tuple[NDArray, NDArray]:
    """Loads across the cells, and κ(α) there. Those at which it is unstable are shaded."""
    loads = plot.set_loads()
    is_unstable = plot.predicted(tables.margin, "margin_is_stable", loads) < 0.5
    plot.shade_invalid(loads, is_unstable, "replica symmetry unstable")
    return loads, plot.predicted(tables.margin, "optimal_margin", loads)


def _draw_bars(ax: Axes, cell: xr.Dataset) -> None:
    counts, edges = cell.k_opt_hist.values, cell.k_opt_edges.values
    seen, step = np.flatnonzero(counts), edges[1] - edges[0]
    values = edges[seen] + step / 2
    ax.bar(values, counts[seen] / counts.sum(), 0.5 * step, **_SAMPLES)


def _draw_density(ax: Axes, cell: xr.Dataset) -> None:
    counts, edges = cell.k_opt_hist.values, cell.k_opt_edges.values
    mean, deviation = float(cell.k_opt_mean), math.sqrt(float(cell.k_opt_var))
    # Merge the stored bins up to Scott's width, keeping zero as an edge.
    width = np.nan_to_num(3.5 * deviation / counts.sum() ** (1 / 3))
    merged = max(round(width / (edges[2] - edges[1])), 1)
    starts = np.union1d(0, np.arange(len(counts) // 2 % merged, len(counts), merged))
    counts, edges = np.add.reduceat(counts, starts), np.append(edges[starts], edges[-1])
    first, last = np.flatnonzero(counts)[[0, -1]]
    density = counts / counts.sum() / np.diff(edges)
    ax.stairs(density[first : last + 1], edges[first : last + 2], fill=True, **_SAMPLES)
    if deviation > 0:
        z = np.linspace(-4, 4, 200)
        gaussian = np.exp(-(z**2) / 2) / (deviation * math.sqrt(2 * math.pi))
        ax.plot(mean + deviation * z, gaussian, color=SERIES[1], lw=1.2, label="Gaussian fit")
    ax.locator_params(axis="x", nbins=5)
