"""The mean of any measure, a user's own above all."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..analysis.results import as_result, describe
from .cells import SizesPlot, cells_by_size, draw_means
from .docstrings import documented
from .numbers import unlisted
from .selection import mark_selection
from .style import NothingToDraw, finish, new_axes, size_colours

_NAMED_LOADS = 6


@documented("ds, 'min_errors'", measure="min_errors")
def measure_mean(result: Any, name: str, *, N: int | None = None, ax: Axes | None = None) -> Axes:
    """A measure's mean with its error against α, over the samples for which it is defined.

    A mean that leaves out samples is an open point. One that is infinite or undefined is marked at
    the edge. A vector is drawn against its index, for one N and every load.
    """
    result = as_result(result)
    if name not in (held := _measures_in(result)):
        choices = f"give one of the names {', '.join(held)}" if held else "measure it first"
        raise NothingToDraw(f"there is nothing to draw: {name} has no mean here; {choices}")
    cells = cells_by_size(result, name)
    if N is not None and N not in cells:
        raise NothingToDraw(f"N = {N} has no {name}: choose from {', '.join(map(str, cells))}")
    if is_vector(result, name):
        ax, size = new_axes(ax), f"N = {N or max(cells)}"
        if N is None and len(cells) > 1:
            size += f"\n(the largest of {len(cells)} sizes)"
        _draw_vectors(ax, cells[N or max(cells)], name)
        return finish(ax, "index", f"mean {name}", f"{describe(result.attrs)}, {size}")
    plot = SizesPlot(result, {N: cells[N]} if N else cells, False, ax)
    for N, found in plot.cells.items():
        points = plot.points(N, found[f"{name}_mean"], found[f"{name}_stderr"])
        mark_selection(plot.ax, points, _share_used(found, name))
    plot.set_loads()
    return plot.finish(f"mean {name}")


def is_vector(result: xr.Dataset, name: str) -> bool:
    return f"{name}_index" in result.dims


def _measures_in(result: xr.Dataset) -> list[str]:
    names = (str(name).removesuffix("_mean") for name in result if str(name).endswith("_mean"))
    return [name for name in names if np.any(result.get(f"{name}_samples", 0))]


def _share_used(cells: xr.Dataset, name: str) -> xr.DataArray:
    samples = cells[f"{name}_samples"]
    return (cells.get(f"{name}_used", samples) / samples).broadcast_like(cells[f"{name}_mean"])


def _draw_vectors(ax: Axes, cells: xr.Dataset, name: str) -> None:
    """The legend names a few of the loads, and the colours of the others lie between theirs."""
    count, share = cells.sizes["alpha"], _share_used(cells, name).values
    # A smaller N has a shorter vector, which the root fills up with entries that no sample has.
    length = np.flatnonzero(share.any(axis=0)).max(initial=0) + 1
    named = set(np.linspace(0, count - 1, _NAMED_LOADS).round())
    colours = size_colours(range(count))
    for index, load in enumerate(cells.alpha_eff.values):
        mean, stderr = (cells[f"{name}_{part}"][index, :length] for part in ("mean", "stderr"))
        label = f"$P/N$ = {load:.2f}"
        label = label if index in named else unlisted(label)
        points = draw_means(ax, range(length), mean, stderr, label, fmt="o-", color=colours[index])
        mark_selection(ax, points, share[index, :length])
    if count > len(named):
        ax.plot([], [], " ", label=f"{count - len(named)} more loads, by colour")
    ax.set_xlim(-0.5, length - 0.5)
    ax.locator_params(axis="x", integer=True)
