"""The exact capacities of small networks, under the upper bound that reaches large ones."""

import math
from typing import Any

from matplotlib.axes import Axes

from ..analysis.bethe import bethe_by_size
from ..analysis.pooling import by_kind, pooled_points, shared_experiment
from ..analysis.results import as_results, describe, pattern_name, predicted_capacity
from .cells import capacity_label
from .docstrings import documented
from .style import POINTS, THEORY, NothingToDraw, finish, kind_style, log_size_axis, new_axes


@documented(measure=["storable", "first_moment"])
def capacity_and_bound(results: Any, *, method: str = "mean", ax: Axes | None = None) -> Axes:
    """α_N against N, and above it the bound of `first_moment`, which holds at every N."""
    results = as_results(results)
    found, attrs = bethe_by_size(results), shared_experiment(results)
    if "alpha_N_upper" not in found:
        raise NothingToDraw("there is nothing to draw: no size has a bound from first_moment")
    ax = new_axes(ax)
    for kind, points in by_kind(pooled_points(results, method)).items():
        N, alpha_N, stderr = zip(*((one.N, one.alpha_N, one.stderr) for one in points), strict=True)
        marker, colour = kind_style(kind)
        label = f"exact, {pattern_name(kind)} patterns"
        ax.errorbar(N, alpha_N, stderr, fmt=marker, color=colour, label=label, **POINTS)
    for kind in found.patterns.values:
        known = found.sel(patterns=kind).dropna("N", subset=["alpha_N_upper"])
        if known.sizes["N"]:
            style = {"color": kind_style(kind)[1], "mfc": "white", "linewidth": 0.9, **POINTS}
            label = f"upper bound, {pattern_name(kind)}"
            bound = known.N, known.alpha_N_upper, known.alpha_N_upper_stderr
            ax.errorbar(*bound, fmt="v-", label=label, **style)
    if not math.isnan(alpha_S := predicted_capacity(attrs)):
        ax.axhline(alpha_S, **THEORY, label=capacity_label(attrs, alpha_S))
    log_size_axis(ax)
    return finish(ax, "weights $N$", r"capacity $\alpha_N$, in patterns a weight", describe(attrs))
