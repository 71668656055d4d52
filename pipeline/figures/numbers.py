"""The numbers behind a figure, read off what it draws, so that the two cannot differ."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from numpy.typing import NDArray

COLUMNS = "panel", "series", "x", "y", "y_low", "y_high", "x_axis", "y_axis", "share_used"
# The label of a line at which a figure draws −∞.
FLOOR = "_floor"
# Matplotlib's own names for what has none, such as guides and the parts of an error bar.
_UNNAMED = re.compile(r"_(child\d+|container\d+|nolegend_)|")
# Of points that may rest on a selection: the share of the samples that each one uses.
SHARES: WeakKeyDictionary[Line2D, NDArray] = WeakKeyDictionary()

Points = Iterator[tuple[float, float, float, float]]


def unlisted(name: str) -> str:
    """A label that names a series here, and stays out of the legend."""
    return f"_{name}"


def write_numbers(figure: Figure, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *(row for ax in figure.axes for row in _rows(ax))])


def _rows(ax: Axes) -> Iterator[list[Any]]:
    floors = (np.ravel(line.get_ydata())[0] for line in ax.lines if line.get_label() == FLOOR)
    floor = next(floors, math.nan)
    panel = _words(ax.get_title() or ax.figure.get_suptitle())
    axes = _words(ax.get_xlabel()), _words(ax.get_ylabel())
    everything: list[Any] = [*ax.containers, *ax.lines, *ax.collections, *ax.patches]
    for drawn in everything:
        label = str(drawn.get_label() or "")
        if _UNNAMED.fullmatch(label) or label == FLOOR:
            continue
        is_mean = isinstance(drawn, ErrorbarContainer)
        shares = iter(SHARES.get(drawn.lines[0], ()) if is_mean else ())
        for x, *heights in _points(ax, drawn):
            values = x, *(-math.inf if math.isclose(y, floor) else y for y in heights)
            yield [panel, _words(label), *map(_text, values), *axes, _text(next(shares, math.nan))]


def _text(number: float) -> str:
    return "" if math.isnan(number) else f"{number:.12g}"


def _words(label: str) -> str:
    return " ".join(label.removeprefix("_").replace("$", "").split())


def _points(ax: Axes, drawn: Any) -> Points:
    """Each as x, y and the ends of y's bar or band. What it does not have is NaN."""
    if isinstance(drawn, ErrorbarContainer):
        return _with_error_bars(drawn)
    if isinstance(drawn, Line2D):
        return _of_line(ax, drawn)
    if isinstance(drawn, BarContainer):
        return ((bar.get_center()[0], bar.get_height(), math.nan, math.nan) for bar in drawn)
    if isinstance(drawn, StepPatch):
        heights, edges, _ = drawn.get_data()
        centres = (edges[1:] + edges[:-1]) / 2
        return ((x, y, math.nan, math.nan) for x, y in zip(centres, heights, strict=True))
    return _of_band(ax, drawn)


def _with_error_bars(drawn: Any) -> Points:
    line, _, bars = drawn.lines
    points = line.get_xydata()
    segments = bars[0].get_segments() if bars else [np.empty(0)] * len(points)
    for (x, y), ends in zip(points, segments, strict=True):
        low, high = ends[:, 1] if len(ends) == 2 else (math.nan, math.nan)
        yield x, y, low, high


def _of_line(ax: Axes, line: Line2D) -> Points:
    """One that crosses the whole figure has only an x, or only a y."""
    points = np.asarray(line.get_xydata())
    has_x = line.get_transform() is not ax.get_yaxis_transform()
    has_y = line.get_transform() is not ax.get_xaxis_transform()
    for x, y in points[~np.isnan(points).any(axis=1)] if has_x and has_y else points[:1]:
        yield x if has_x else math.nan, y if has_y else math.nan, math.nan, math.nan


def _of_band(ax: Axes, band: Any) -> Points:
    if band.get_transform().contains_branch(ax.transData):
        for path in band.get_paths():
            loads, heights = path.vertices.T
            for x in np.unique(loads):
                yield x, math.nan, heights[loads == x].min(), heights[loads == x].max()
