"""Marks on the means that rest on only some of the samples, or that no axis can show."""

import math
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from numpy.typing import ArrayLike

from .numbers import SHARES

_SELECTED = "a selection of samples"
# By the legend's words: which means these are, their marker, and its height in the axes.
_OFF_THE_AXIS: dict[str, tuple[Callable, str, float]] = {
    "mean is +∞": (np.isposinf, "^", 0.98),
    "mean is −∞": (np.isneginf, "v", 0.02),
    "mean is undefined": (np.isnan, "x", 0.02),
}


def mark_selection(ax: Axes, points: ErrorbarContainer, share: ArrayLike) -> None:
    """Open the points whose `share` of the samples is below 1, and show those that are missing."""
    line, share = points.lines[0], np.asarray(share)
    SHARES[line] = share
    x, y = np.asarray(line.get_xydata()).T
    style: dict = {"color": line.get_color(), "linestyle": "", "markersize": 4.5, "zorder": 3}
    is_selected = np.isfinite(y) & (share < 1)
    if is_selected.any():
        ax.plot(x[is_selected], y[is_selected], marker=line.get_marker(), mfc="white", **style)
        _explain(ax, "o", _SELECTED)
    for index in np.flatnonzero(is_selected & (share < 0.5)):
        percent = math.floor(100 * share[index] + 1e-9) or "<1"
        place: dict = {"xytext": (2, 3), "textcoords": "offset points", "fontsize": "xx-small"}
        ax.annotate(f"{percent}%", (x[index], y[index]), color=line.get_color(), **place)
    for words, (applies, marker, height) in _OFF_THE_AXIS.items():
        if len(where := x[applies(y)]):
            heights = np.full(len(where), height)
            ax.plot(where, heights, marker=marker, transform=ax.get_xaxis_transform(), **style)
            _explain(ax, marker, words)


def _explain(ax: Axes, marker: str, words: str) -> None:
    if all(line.get_label() != words for line in ax.lines):
        face = "white" if marker == "o" else "0.4"
        ax.plot([], [], marker, color="0.4", mfc=face, markersize=4.5, label=words)
