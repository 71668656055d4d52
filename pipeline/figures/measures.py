"""The mean of any measure, a user's own above all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..analysis.results import as_result, describe, experiments_in, settings_of
from ..errors import InputError
from .cells import SizesPlot, cells_by_size, draw_means, nearest_cell, transition_load
from .docstrings import documented
from .numbers import unlisted
from .selection import mark_selection
from .style import NothingToDraw, finish, new_axes, size_colours

_NAMED_LOADS = 6


@documented("ds, 'min_errors'", measure="min_errors")
def measure_mean(
    result: Any,
    name: str,
    *,
    x: str = "alpha",
    N: int | None = None,
    alpha: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A measure's mean with its error, over the samples for which it is defined.

    A mean that leaves out samples is an open point. One that is infinite or undefined is marked at
    the edge. Against a setting or a parameter it is drawn at one load, by default the predicted
    capacity. A vector is drawn against its own coordinate, for one N.
    """
    if x not in ("alpha", "N"):
        return against_setting(experiments_in(result), name, x, N, alpha, ax)
    result = as_result(result)
    cells, title = _cells(result, name, N, alpha), describe(result.attrs)
    if is_vector(result, name):
        ax, size = new_axes(ax), f"N = {max(cells)}"
        size += f"\n(the largest of {len(cells)} sizes)" * (len(cells) > 1)
        label = _draw_vectors(ax, cells[max(cells)], name)
        return finish(ax, label, f"mean {name}", f"{title}, {size}")
    if x == "N":
        loads = result.alpha.values if alpha is None else [alpha]
        series = {
            rf"$\alpha = {load:g}$": {N: nearest_cell(found, load) for N, found in cells.items()}
            for load in loads
        }
        return _draw_series(new_axes(ax), series, name, "$N$", title)
    plot = SizesPlot(result, cells, False, ax)
    for N, found in plot.cells.items():
        points = plot.points(N, found[f"{name}_mean"], found[f"{name}_stderr"])
        mark_selection(plot.ax, points, _share_used(found, name))
    plot.set_loads()
    return plot.finish(f"mean {name}")


def is_vector(result: xr.Dataset, name: str) -> bool:
    """In a result of one experiment."""
    return f"{name}_mean" in result and result[f"{name}_mean"].ndim > 2


def _cells(
    result: xr.Dataset, name: str, N: int | None, alpha: float | None
) -> dict[int, xr.Dataset]:
    """By size, or just those of this N and nearest to this load."""
    if name not in (held := _measures_in(result)):
        choices = f"give one of the names {', '.join(held)}" if held else "measure it first"
        raise NothingToDraw(f"there is nothing to draw: {name} has no mean here; {choices}")
    cells = cells_by_size(result, name)
    if N is not None and N not in cells:
        raise NothingToDraw(f"N = {N} has no {name}: choose from {', '.join(map(str, cells))}")
    return {
        size: found if alpha is None else found.sel(alpha=[nearest_cell(found, alpha).alpha.item()])
        for size, found in cells.items()
        if N in (None, size)
    }


def _measures_in(result: xr.Dataset) -> list[str]:
    names = (str(name).removesuffix("_mean") for name in result if str(name).endswith("_mean"))
    return [name for name in names if np.any(result.get(f"{name}_samples", 0))]


def _share_used(cells: xr.Dataset, name: str) -> xr.DataArray:
    samples = cells[f"{name}_samples"]
    return (cells.get(f"{name}_used", samples) / samples).broadcast_like(cells[f"{name}_mean"])


def against_setting(
    results: Sequence[xr.Dataset],
    name: str,
    x: str,
    N: int | None = None,
    alpha: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    first = results[0]
    varied = [
        key
        for key in settings_of(first.attrs)
        if len({each.attrs.get(key) for each in results}) > 1
    ]
    if x not in varied:
        raise InputError(
            f"this result does not vary {x}: choose x from {', '.join(['alpha', 'N', *varied])}"
        )
    if others := [key for key in varied if key != x]:
        choice = f"{others[0]}={first.attrs[others[0]]!r}"
        raise InputError(f"this result also varies {others[0]}: choose one, as in ds.sel({choice})")
    if is_vector(first, name):
        raise NothingToDraw(f"{name} is a vector: select one {x}, and leave out x")
    load = transition_load(first) if alpha is None else alpha
    by_size: dict[int, dict] = {}
    for result in [result for result in results if name in _measures_in(result)] or [first]:
        for size, found in _cells(result, name, N, load).items():
            by_size.setdefault(size, {})[result.attrs[x]] = found.isel(alpha=0)
    series = {
        f"$N = {size}$, $P/N$ = {float(next(iter(cells.values())).alpha_eff):.2f}": cells
        for size, cells in sorted(by_size.items())
    }
    title = describe({key: value for key, value in first.attrs.items() if key != x})
    return _draw_series(new_axes(ax), series, name, x, title)


def _draw_series(
    ax: Axes, series: dict[str, dict[Any, xr.Dataset]], name: str, xlabel: str, title: str
) -> Axes:
    """Each has a cell at each of its x."""
    colours = size_colours(range(len(series)))
    for index, (label, cells) in enumerate(series.items()):
        mean, stderr = (
            [cell[f"{name}_{part}"].item() for cell in cells.values()]
            for part in ("mean", "stderr")
        )
        points = draw_means(ax, list(cells), mean, stderr, label, fmt="o-", color=colours[index])
        mark_selection(ax, points, [_share_used(cell, name).item() for cell in cells.values()])
    _scale_axis(ax, [x for cells in series.values() for x in cells])
    return finish(ax, xlabel, f"mean {name}", title)


def _scale_axis(ax: Axes, labels: list) -> None:
    if isinstance(labels[0], str):
        return
    if 0 < 30 * min(labels) < max(labels):
        ax.set_xscale("log")
    elif all(float(label).is_integer() for label in labels):
        ax.locator_params(axis="x", integer=True)


def _draw_vectors(ax: Axes, cells: xr.Dataset, name: str) -> str:
    """The legend names a few of the loads, and the colours of the others lie between theirs.

    Returns the label of the axis.
    """
    count, dim = cells.sizes["alpha"], cells[f"{name}_mean"].dims[-1]
    label = cells[dim].attrs.get("long_name", "index")
    # The root has the entries of all sizes. One that no sample of this size has is left out.
    is_used = _share_used(cells, name).values.any(axis=0)
    cells = cells.isel({dim: is_used if is_used.any() else [0]})
    x, share = cells[dim].values.tolist(), _share_used(cells, name).values
    named = set(np.linspace(0, count - 1, _NAMED_LOADS).round())
    colours = size_colours(range(count))
    for index, load in enumerate(cells.alpha_eff.values):
        mean, stderr = (cells[f"{name}_{part}"][index] for part in ("mean", "stderr"))
        words = f"$P/N$ = {load:.2f}"
        words = words if index in named else unlisted(words)
        mark_selection(
            ax, draw_means(ax, x, mean, stderr, words, fmt="o-", color=colours[index]), share[index]
        )
    if count > len(named):
        ax.plot([], [], " ", label=f"{count - len(named)} more loads, by colour")
    _scale_axis(ax, x)
    return label
