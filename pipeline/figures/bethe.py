"""The Bethe entropy against the exact results, size by size."""

from itertools import cycle
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer

from ..analysis.bethe import bethe_by_size
from ..analysis.pooling import shared_experiment
from ..analysis.results import as_results, describe, pattern_name
from .docstrings import documented
from .selection import mark_selection
from .style import GUIDE, POINTS, SERIES, NothingToDraw, finish, kind_style, log_size_axis, new_axes

# The shift and the gap are drawn hollow where a smaller share of the samples converged.
_SOUND_SHARE = 0.9


@documented(measure=["refined", "p_bethe"])
def shift_and_gap(results: Any, *, ax: Axes | None = None) -> Axes:
    """The two parts of N(α_N − α_S) against N. If the capacity is not α_S, one grows like N."""
    found, title = _measured(results, "shift", "the measure p_bethe")
    ax, colours = new_axes(ax), cycle(SERIES)
    for name in (part for part in ("shift", "gap") if part in found):
        for kind in found.patterns.values:
            series = found.sel(patterns=kind)
            label = f"{name}, {pattern_name(kind)} patterns"
            colour, marker = next(colours), kind_style(kind)[0]
            _draw(ax, series, name, colour, label)
            weak = series[name].where(series.shift_converged < _SOUND_SHARE)
            ax.plot(series.N, weak, marker, color=colour, mfc="white", ms=4.5, zorder=3)
    if (found.shift_converged < _SOUND_SHARE).any():
        label = f"under {_SOUND_SHARE:.0%} of $P_B$ converged"
        ax.plot([], [], "o", color="0.4", mfc="white", ms=4.5, label=label)
    ax.axhline(0, **GUIDE)
    log_size_axis(ax)
    return finish(ax, "$N$", r"shift and gap, in patterns", title)


@documented(alpha=0.7, measure=["solutions", "bethe_entropy"])
def entropy_excess(results: Any, *, ax: Axes | None = None) -> Axes:
    """Mean ln Z − S_B against N at each load. If the replica entropy is wrong, it grows like N."""
    found, title = _measured(results, "excess", "the measures solutions and bethe_entropy")
    ax = new_axes(ax)
    for alpha, colour in zip(found.alpha.values, cycle(SERIES)):
        for kind in found.patterns.values:
            series = found.sel(patterns=kind, alpha=alpha)
            label = rf"$\alpha = {alpha:g}$, {pattern_name(kind)}"
            if points := _draw(ax, series, "excess", colour, label):
                mark_selection(ax, points, series.excess_used[series.excess.notnull()])
    ax.axhline(0, **GUIDE)
    return finish(ax, "$N$", r"mean $\ln Z - S_B$", title)


def _measured(results: Any, name: str, needs: str) -> tuple[xr.Dataset, str]:
    results = as_results(results)
    found = bethe_by_size(results)
    if name not in found:
        raise NothingToDraw(f"there is nothing to draw: the {name} needs samples of {needs}")
    return found, describe(shared_experiment(results))


def _draw(
    ax: Axes, series: xr.Dataset, name: str, colour: str, label: str
) -> ErrorbarContainer | None:
    known = series.dropna("N", subset=[name])
    if not known.sizes["N"]:
        return None
    N, value, stderr = (known[column].values for column in ("N", name, f"{name}_stderr"))
    style = {"color": colour, "linewidth": 0.6, "capsize": 2, **POINTS}
    marker = kind_style(series.patterns.item())[0]
    return ax.errorbar(N, value, stderr, fmt=f"{marker}-", label=label, **style)
