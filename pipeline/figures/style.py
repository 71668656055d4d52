"""The look that all figures share. Nothing here changes matplotlib's global settings."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import offset_copy

from ..errors import InputError

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.2}
GUIDE: dict[str, Any] = {"color": "0.75", "linewidth": 0.7, "zorder": 0}
POINTS: dict[str, Any] = {"markersize": 3.5, "elinewidth": 0.9}
LOAD_LABEL = r"$\alpha = P/N$"

# In inches. At a journal's column of 3.4, the labels come out at 8 points and the legend at 7.
_WIDTH, _HEIGHT, _PANEL_HEIGHT = 4.25, 3.2, 1.5
_PANELS_A_COLUMN = 8
# The characters that fit on a line of the legend, and those that a symbol takes.
_LEGEND_WIDTH, _SYMBOL_WIDTH = 62, 7
_LEGEND: dict[str, Any] = {"frameon": False, "fontsize": "small", "columnspacing": 1.2}
_REAL_FONTS = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}


class _ColumnFigure(Figure):
    """A figure of ours, as opposed to one of the user's whose axes we draw on."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with mpl.rc_context(_REAL_FONTS):  # type: ignore[arg-type]
            super().savefig(*args, **options)


class NothingToDraw(InputError):
    """The result has no samples of what a figure shows."""


def new_axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure, with the common ticks."""
    if ax is None:
        from matplotlib import pyplot

        size = _WIDTH, _HEIGHT
        _, ax = pyplot.subplots(figsize=size, layout="constrained", FigureClass=_ColumnFigure)
    ax.tick_params(which="both", direction="in", top=True, right=True)
    return ax


def offscreen_axes(count: int = 1) -> list[Axes]:
    """The panels of a new figure that pyplot does not know, so it needs no display."""
    columns = math.ceil(count / _PANELS_A_COLUMN)
    rows = math.ceil(count / columns)
    size = _WIDTH * columns, _HEIGHT + _PANEL_HEIGHT * (rows - 1)
    figure = _ColumnFigure(figsize=size, layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    return [figure.add_subplot(grid[panel % rows, panel // rows]) for panel in range(count)]


def join_panels(panels: Sequence[Axes], title: str) -> Any:
    """The figure of panels that have one x axis, under one title and with one legend."""
    figure, (handles, labels) = panels[0].figure, _entries(panels[0])
    figure.suptitle(title, fontsize="medium", parse_math=False)
    if len(panels) > 1:
        for ax in panels:
            if legend := ax.get_legend():
                legend.remove()
            ax.xaxis.label.set_visible(ax is panels[-1] or ax.get_subplotspec().is_last_row())  # type: ignore[union-attr]
        figure.legend(
            handles, labels, loc="outside lower center", ncols=_columns(labels), **_LEGEND
        )
    return figure


def save_figure(figure: Any, target: Path | IO[bytes]) -> None:
    """Save in the format that a path's suffix names, or as PNG to an open file."""
    figure.savefig(target, dpi=200, format=None if isinstance(target, Path) else "png")


def kind_style(patterns: str) -> tuple[str, str]:
    """The marker and the colour of a kind of pattern."""
    index = {"binary": 0, "gaussian": 1}.get(patterns, 2)
    return "osD"[index], SERIES[index]


def size_colours(sizes: Iterable[int]) -> dict[int, Any]:
    """Light for small N, dark for large."""
    ordered = sorted(set(sizes), reverse=True)
    shades = np.linspace(0.05, 0.88 if len(ordered) > 3 else 0.7, len(ordered))
    return {N: mpl.colormaps["viridis"](shade) for N, shade in zip(ordered, shades, strict=True)}


def log_y_axis(ax: Axes) -> None:
    """With plain numbers at 1, 2 and 5."""
    ax.set_yscale("log")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(NullFormatter())


def log_size_axis(ax: Axes) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(lambda N, _: f"{N:g}" if f"{N:g}"[0] in "25" else "")


def finish(ax: Axes, xlabel: str, ylabel: str, title: str) -> Axes:
    """Label the axes, and add a legend. A figure of ours has it below, where it hides nothing."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_title(title, fontsize="small", parse_math=False)
    handles, labels = _entries(ax)
    if labels and isinstance(ax.figure, _ColumnFigure) and len(ax.figure.axes) == 1:
        below = offset_copy(ax.transAxes, ax.figure, y=-30, units="points")
        place: dict = {"loc": "upper center", "bbox_to_anchor": (0.45, 0), "bbox_transform": below}
        legend = ax.legend(handles, labels, ncols=_columns(labels), **place, **_LEGEND)
        ax.figure.set_figheight(_HEIGHT + legend.get_window_extent().height / ax.figure.dpi)
    elif labels:
        ax.legend(handles, labels, ncols=1 + len(labels) // 10, **_LEGEND)
    return ax


def _entries(ax: Axes) -> tuple[list[Any], list[str]]:
    """The legend's handles and labels, with the sizes and loads first."""
    handles, labels = ax.get_legend_handles_labels()
    order = sorted(
        range(len(labels)),
        key=lambda i: not labels[i].startswith(("$N = ", "$P/N$", r"$\alpha = ")),
    )
    return [handles[i] for i in order], [labels[i] for i in order]


def _columns(labels: Sequence[str]) -> int:
    """As many as fit side by side. A TeX command is about one character wide."""
    plain = (re.sub(r"[${}_^]", "", re.sub(r"\\[a-zA-Z]+", "x", label)) for label in labels)
    widths = [_SYMBOL_WIDTH + max(map(len, label.splitlines())) for label in plain]
    for count in range(len(widths), 1, -1):
        if sum(max(column) for column in np.array_split(widths, count)) <= _LEGEND_WIDTH:
            return count
    return 1
