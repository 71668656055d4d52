"""The Bethe entropy against the exact results, size by size."""

from itertools import cycle
from typing import Any

import xarray as xr
from matplotlib.axes import Axes

from ..analysis.bethe import bethe_by_size
from ..analysis.pooling import shared_experiment
from ..analysis.results import as_results, describe, pattern_name
from .style import GUIDE, POINTS, SERIES, NothingToDraw, finish, kind_style, new_axes

# A point is drawn hollow if it rests on a smaller share of converged or usable samples.
_SOUND_SHARE = 0.9


def shift_and_gap(results: Any, *, ax: Axes | None = None) -> Axes:
    """The two parts of N(α_N − α_S) against N. If the capacity is not α_S, one grows like N.

    Parameters
    ----------
    results : xarray.Dataset, store, or a list of them
        From `capsweep.run` or `capsweep.open`.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> shift_and_gap("results.zarr")  # doctest: +SKIP
    """
    found, title = _measured(results, "shift", "the measure p_bethe")
    ax, colours = new_axes(ax), cycle(SERIES)
    for name in (it for it in ("shift", "gap") if it in found):
        for kind in found.patterns.values:
            series = found.sel(patterns=kind)
            label = f"{name}, {pattern_name(kind)} patterns"
            _draw(ax, series, name, series.shift_converged, next(colours), label)
    _explain_hollow(ax, found.shift_converged, "of $P_B$ converged")
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(lambda N, _: f"{N:g}" if f"{N:g}"[0] in "235" else "")
    return finish(ax, "$N$", r"shift and gap, in patterns", title)


def entropy_excess(results: Any, *, ax: Axes | None = None) -> Axes:
    """Mean ln Z − S_B against N at each load. If the replica entropy is wrong, it grows like N.

    Parameters
    ----------
    results : xarray.Dataset, store, or a list of them
        From `capsweep.run` or `capsweep.open`.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> entropy_excess("results.zarr")  # doctest: +SKIP
    """
    found, title = _measured(results, "excess", "the measures solutions and bethe_entropy")
    ax = new_axes(ax)
    for alpha, colour in zip(found.alpha.values, cycle(SERIES)):
        for kind in found.patterns.values:
            series = found.sel(patterns=kind, alpha=alpha)
            label = rf"$\alpha = {alpha:g}$, {pattern_name(kind)}"
            _draw(ax, series, "excess", series.excess_used, colour, label)
    _explain_hollow(ax, found.excess_used, "have $Z > 0$ and converged")
    return finish(ax, "$N$", r"mean $\ln Z - S_B$", title)


def _measured(results: Any, name: str, needs: str) -> tuple[xr.Dataset, str]:
    results = as_results(results)
    found = bethe_by_size(results)
    if name not in found:
        raise NothingToDraw(f"there is nothing to draw: the {name} needs samples of {needs}")
    return found, describe(shared_experiment(results))


def _draw(
    ax: Axes, series: xr.Dataset, name: str, share: xr.DataArray, colour: str, label: str
) -> None:
    known = series[name].notnull().values
    if not known.any():
        return
    N, value, stderr = (series[it].values[known] for it in ("N", name, f"{name}_stderr"))
    marker, is_weak = kind_style(series.patterns.item())[0], share.values[known] < _SOUND_SHARE
    style = {"color": colour, "linewidth": 0.6, "capsize": 2, **POINTS}
    ax.errorbar(N, value, stderr, fmt=f"{marker}-", label=label, **style)
    ax.plot(N[is_weak], value[is_weak], marker, color=colour, mfc="white", ms=4.5, zorder=3)


def _explain_hollow(ax: Axes, shares: xr.DataArray, what: str) -> None:
    ax.axhline(0, **GUIDE)
    if (shares < _SOUND_SHARE).any():
        label = f"under {_SOUND_SHARE:.0%} {what}"
        ax.plot([], [], "o", color="0.4", mfc="white", ms=4.5, label=label)
