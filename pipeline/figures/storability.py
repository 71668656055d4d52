"""The storable fraction and the capacity of each size."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..aggregation.statistic import finished_cells
from ..aggregation.statistics import ESTIMATORS
from ..aggregation.statistics.storable import storable_counts, wilson_interval
from ..analysis.capacity import estimates_in
from ..analysis.margin_steps import has_steps
from ..analysis.results import as_result, describe
from .cells import SizesPlot, Theory, cells_by_size, draw_means, limit_of, loads_of
from .docstrings import documented
from .numbers import unlisted
from .style import GUIDE, POINTS, SERIES, THEORY, NothingToDraw, finish, new_axes


@documented()
def storable_fraction(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """f_N(α) with 68% bands. Points are the grid's cells; lines join every integer P.

    If the grid misses the fall of some size, the figure covers the loads over which f falls. A size
    without `storable` shows the estimate of `refined`, at the grid's cells only.
    """
    result = as_result(result)
    refined = {int(N): finished_cells(result.sel(N=N), "refined") for N in result.N.values}
    refined = {N: found for N, found in refined.items() if found.sizes["alpha"]}
    cells = refined | ({} if refined and not result.f_samples.any() else cells_by_size(result, "f"))
    falls, (limit, label) = _falls_off_the_grid(cells), limit_of(result, theory)
    plot = SizesPlot(result, cells, theory, ax)
    for N, found in sorted(cells.items()):
        if not found.f_samples.any():
            plot.points(N, found.refined_f, found.refined_f_stderr)
            continue
        storable = storable_counts(found.p_max_hist.values)
        first, last = int(found.P.min()), int(found.P.max())
        if falls:
            first, last = min(first, int(N * falls[0])), max(last, int(N * falls[1]) + 1)
        P = np.arange(first, min(last + 1, len(storable) - 1))
        f = storable[P] / storable[0]
        colour = plot.colours[N]
        plot.band(N, P / N, *wilson_interval(f, storable[0]), opacity=0.22)
        plot.ax.plot(P / N, f, color=colour, linewidth=1, label=unlisted(f"N = {N}, every P"))
        plot.ax.errorbar(found.alpha_eff, found.f, fmt="o", c=colour, label=f"$N = {N}$", **POINTS)
    plot.ax.axhline(0.5, **GUIDE)
    plot.mark_prediction(limit, label)
    plot.set_loads([*(falls or loads_of(cells)), limit])
    plot.ax.set_ylim(-0.03, 1.03)
    return plot.finish(r"storable fraction $f_N$", title=_title(result))


def _falls_off_the_grid(cells: dict[int, xr.Dataset]) -> list[float]:
    """The loads between which f falls from 0.99 to 0.01, unless the grid has each size's fall."""
    ends, is_missed = [], False
    for N, found in cells.items():
        storable = storable_counts(np.nan_to_num(found.p_max_hist.values))[:-1]
        if storable[0] and storable[-1] <= 0.01 * storable[0]:
            is_missed |= not found.f.min() < 0.5 < found.f.max()
            f = storable / storable[0]
            ends += [((f >= 0.99).sum() - 1) / N, (f > 0.01).sum() / N]
    return [min(ends), max(ends)] if is_missed else []


@documented()
def capacity_by_size(result: Any, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """α_N against 1/N by each method, with the replica prediction for infinite N."""
    result = as_result(result)
    estimates = [
        estimate
        for estimate in estimates_in(result)
        if estimate.method in ESTIMATORS and not np.isnan(estimate.alpha_N)
    ]
    if not estimates:
        raise NothingToDraw("there is nothing to draw: no size has an estimate of α_N")
    ax = new_axes(ax)
    for estimator, marker, colour in zip(ESTIMATORS.values(), cycle("osD^v"), cycle(SERIES)):
        if found := [estimate for estimate in estimates if estimate.method == estimator.name]:
            N, alpha_N, stderr = np.transpose(
                [(one.N, one.alpha_N, one.alpha_N_stderr) for one in found]
            )
            draw_means(ax, 1 / N, alpha_N, stderr, estimator.words, fmt=f"{marker}-", color=colour)
    limit, label = limit_of(result, theory)
    if np.isfinite(limit):
        ax.axhline(limit, **THEORY, label=label)
    inverse_size_axis(ax, [estimate.N for estimate in estimates])
    return finish(ax, "$1/N$", r"capacity $\alpha_N$", _title(result))


def _title(result: xr.Dataset) -> str:
    remark = "\n(the effective margin differs from size to size)"
    return describe(result.attrs) + remark * has_steps(result)


def inverse_size_axis(ax: Axes, sizes: Iterable[int]) -> None:
    """Start 1/N at zero, and name along the top as many sizes as have room."""
    first, *others = sorted(set(sizes))
    named = [first]
    for N in others:
        if 1 / named[-1] - 1 / N > 0.07 / first:
            named.append(N)
    ax.set_xlim(0, 1.06 / first)
    ax.tick_params(top=False)
    top = ax.secondary_xaxis("top")
    top.set_xticks([0, *(1 / N for N in named)], [r"$N\!=\!\infty$", *map(str, named)])
    top.tick_params(direction="in", labelsize="small")
