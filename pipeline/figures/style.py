"""The look that all figures share. Nothing here changes matplotlib's global settings."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.2}
GUIDE: dict[str, Any] = {"color": "0.75", "linewidth": 0.7, "zorder": 0}
POINTS: dict[str, Any] = {"markersize": 3.5, "elinewidth": 0.9}
LOAD_LABEL = r"$\alpha = P/N$"

_SIZE = (6.4, 4.4)
_PANEL_SIZE = (3.4, 2.7)
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}


class NothingToDraw(InputError):
    """The result has no samples of what a figure shows."""


def new_axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure, with the common ticks."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=_SIZE, layout="constrained")
    ax.tick_params(which="both", direction="in", top=True, right=True)
    return ax


def offscreen_axes(count: int = 1) -> list[Axes]:
    """The panels of a new figure that pyplot does not know, so it needs no display."""
    columns = min(count, 4, math.ceil(math.sqrt(count)) + 1)
    rows = math.ceil(count / columns)
    size = _SIZE if count == 1 else (_PANEL_SIZE[0] * columns, _PANEL_SIZE[1] * rows + 0.3)
    figure = Figure(figsize=size, layout="constrained")
    return [figure.add_subplot(rows, columns, panel + 1) for panel in range(count)]


def save_figure(figure: Any, target: Path | IO[bytes]) -> None:
    """Save in the format that a path's suffix names, or as PNG to an open file."""
    options = {} if isinstance(target, Path) else {"format": "png"}
    figure.savefig(target, dpi=160, bbox_inches="tight", **options)


def kind_style(patterns: str) -> tuple[str, str]:
    """The marker and the colour of a kind of pattern."""
    index = {"binary": 0, "gaussian": 1}.get(patterns, 2)
    return "osD"[index], SERIES[index]


def size_colours(sizes: Iterable[int]) -> dict[int, Any]:
    """Light for small N, dark for large."""
    ordered = sorted(set(sizes), reverse=True)
    shades = np.linspace(0.05, 0.88 if len(ordered) > 3 else 0.7, len(ordered))
    return {N: mpl.colormaps["viridis"](shade) for N, shade in zip(ordered, shades, strict=True)}


def finish(ax: Axes, xlabel: str, ylabel: str, title: str, *, beside: bool = False) -> Axes:
    """Label the axes, and add a legend: beside them if it is long."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_title(title, fontsize="medium", parse_math=False)
    handles, labels = ax.get_legend_handles_labels()
    order = sorted(range(len(labels)), key=lambda i: not labels[i].startswith("$N = "))
    entries = [handles[i] for i in order], [labels[i] for i in order]
    is_long = beside or len(labels) > 7
    place: dict[str, Any] = _BESIDE | {"ncols": 1 + len(labels) // 20} if is_long else {}
    if labels:
        ax.legend(*entries, frameon=False, fontsize="small", **place)
    return ax
