"""The mean of any measure, a user's own above all."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..analysis.results import as_result, describe
from .cells import cells_by_size, draw_cells, set_loads
from .style import LOAD_LABEL, POINTS, NothingToDraw, finish, new_axes, size_colours

_MOST_CURVES = 6


def measure_mean(result: Any, name: str, *, ax: Axes | None = None) -> Axes:
    """A measure's mean with its error against α, over the samples for which it is defined.

    A vector is drawn against its index, at the largest N and a few loads.

    Parameters
    ----------
    result : xarray.Dataset or store
        From `capsweep.run` or `capsweep.open`, of one experiment.
    name : str
        The measure.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> measure_mean("results.zarr", "clusters")  # doctest: +SKIP
    """
    result = as_result(result)
    if name not in (held := _measures_in(result)):
        choices = f"give one of the names {', '.join(held)}" if held else "measure it first"
        raise NothingToDraw(f"there is nothing to draw: {name} has no mean here; {choices}")
    cells = cells_by_size(result, name)
    ax, title = new_axes(ax), describe(result.attrs)
    if f"{name}_index" in result.dims:
        _draw_vectors(ax, cells[max(cells)], name)
        return finish(ax, "index", f"mean {name}", f"{title}, N = {max(cells)}")
    colours = size_colours(cells)
    for N, found in cells.items():
        defined = found.isel(alpha=found[f"{name}_mean"].notnull().values)
        draw_cells(ax, defined, defined[f"{name}_mean"], defined[f"{name}_stderr"], colours[N])
    set_loads(ax, cells)
    return finish(ax, LOAD_LABEL, f"mean {name}", title)


def _measures_in(result: xr.Dataset) -> list[str]:
    counted = (str(it).removesuffix("_samples") for it in result if str(it).endswith("_samples"))
    return [it for it in counted if np.isfinite(result.get(f"{it}_mean", np.nan)).any()]


def _draw_vectors(ax: Axes, cells: xr.Dataset, name: str) -> None:
    shown = np.unique(np.linspace(0, cells.sizes["alpha"] - 1, _MOST_CURVES).round().astype(int))
    for index, colour in size_colours(shown).items():
        cell = cells.isel(alpha=index)
        mean, stderr = cell[f"{name}_mean"].values, cell[f"{name}_stderr"].values
        style = {"fmt": "o-", "linewidth": 0.6, "color": colour, **POINTS}
        ax.errorbar(
            range(len(mean)), mean, stderr, label=f"$P/N$ = {float(cell.alpha_eff):.2f}", **style
        )
