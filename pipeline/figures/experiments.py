"""The capacity across experiments: against the margin, and against the number of branches."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ...theory import replica
from ...workers.model.experiment import Experiment
from ...workers.model.networks import parse_network
from ..analysis.capacity import why_missing
from ..analysis.pooling import pooled_points
from ..analysis.results import as_results, describe, predicted_capacity
from .numbers import unlisted
from .style import POINTS, SERIES, THEORY, NothingToDraw, finish, new_axes

_CURVE_POINTS = 13


class _Point(NamedTuple):
    experiment: Experiment
    N: int
    alpha_N: float
    stderr: float


def capacity_by_margin(
    results: Any, *, method: str = "half", theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """α_N against κ for each network and kind of pattern, beside the replica curves.

    With ±1 patterns each point stands at its effective margin.

    Parameters
    ----------
    results : xarray.Dataset, store, or a list of them
        From `capsweep.run` or `capsweep.open`.
    method : "half", "mean", "k_opt" or "refined"
        Which estimate of α_N.
    theory : bool
        False leaves out the replica values.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> capacity_by_margin("margin.zarr")  # doctest: +SKIP
    """
    points = _points(results, method, lambda it: it.kappa, "margins")
    title, series = _grouped(points, lambda it: {"network": it.network, "patterns": it.patterns})
    ax, drawn = new_axes(ax), set()
    for (label, own), style in zip(series.items(), _styles(), strict=False):
        margins = [it.experiment.effective_margin(it.N) for it in own]
        _draw_sizes(ax, own, margins, label, style)
        attrs = own[0].experiment.identity
        if theory is not False and attrs["network"] not in drawn:
            kappa = np.linspace(min(margins), max(margins), _CURVE_POINTS)
            if _draw_theory(ax, kappa, [attrs | {"kappa": it} for it in kappa], style, ""):
                drawn.add(attrs["network"])
    is_stepped = any(it.experiment.has_steps for it in points)
    xlabel = r"margin $\kappa$" + " (the effective one, for ±1 patterns)" * is_stepped
    return _finish(ax, points, xlabel, title, bool(drawn))


def capacity_by_branches(
    results: Any, *, method: str = "half", theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """α_N against the number K of branches, beside the replica values.

    The perceptron counts as the committee of one.

    Parameters
    ----------
    results : xarray.Dataset, store, or a list of them
        From `capsweep.run` or `capsweep.open`.
    method : "half", "mean", "k_opt" or "refined"
        Which estimate of α_N.
    theory : bool
        False leaves out the replica values.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> capacity_by_branches("networks.zarr")  # doctest: +SKIP
    """

    def family(it: Experiment) -> dict[str, Any]:
        name = it.network.replace("perceptron", "committee").partition(":")[0]
        return {"network": name, "patterns": it.patterns, "kappa": it.kappa}

    def branches(it: Experiment) -> int:
        return parse_network(it.network).branches

    points = _points(results, method, branches, "numbers of branches")
    ax, drawn = new_axes(ax), False
    title, series = _grouped(points, family)
    for (label, own), style in zip(series.items(), _styles(), strict=False):
        _draw_sizes(ax, own, [branches(it.experiment) for it in own], label, style)
        machines = sorted({it.experiment for it in own}, key=branches)
        if theory is not False:
            K, each = list(map(branches, machines)), [it.identity for it in machines]
            drawn |= _draw_theory(ax, K, each, style, "_")
    ax.set_xticks(sorted({branches(it.experiment) for it in points}))
    return _finish(ax, points, "branches $K$", title, drawn)


def _points(results: Any, method: str, x: Callable[[Experiment], float], what: str) -> list[_Point]:
    """Results that differ only in their seed are pooled."""
    pools: dict[Experiment, list] = {}
    results = as_results(results)
    for result in results:
        pools.setdefault(replace(Experiment.of(result.attrs), seed=0), []).append(result)
    points = [
        _Point(experiment, it.N, it.alpha_N, it.stderr)
        for experiment, pool in pools.items()
        for it in pooled_points(pool, method)
    ]
    if len({x(it.experiment) for it in points}) < 2:
        lack = f"there is nothing to draw: this needs α_N by '{method}' at two {what}"
        raise NothingToDraw("; ".join(filter(None, [lack, why_missing(results, method)])))
    return points


def _grouped(
    points: list[_Point], key: Callable[[Experiment], dict]
) -> tuple[str, dict[str, list[_Point]]]:
    """A title of the settings that all share, and the series, named by the others."""
    settings = [key(it.experiment).items() for it in points]
    shared = set(settings[0]).intersection(*settings)
    series: dict[str, list[_Point]] = {}
    for point, own in zip(points, settings, strict=True):
        rest = dict(own - shared)
        series.setdefault(describe(rest) or ("κ = 0" if rest else "measured"), []).append(point)
    return describe(dict(shared)), series


def _styles() -> Iterator[dict[str, Any]]:
    """Open markers, so that series at the same place do not hide each other."""
    for colour, marker in zip(cycle(SERIES), cycle("osD^vP<")):
        yield {"color": colour, "marker": marker, "markerfacecolor": "none", "markersize": 5}


def _draw_sizes(
    ax: Axes, points: list[_Point], x: Sequence[float], label: str, style: dict[str, Any]
) -> None:
    """The larger N, the stronger the colour."""
    sizes = sorted({it.N for it in points})
    for N, strength in zip(sizes, np.linspace(1, 0.25, len(sizes))[::-1], strict=True):
        own = [(at, it.alpha_N, it.stderr) for at, it in zip(x, points, strict=True) if it.N == N]
        span = f"{sizes[0]} (pale) to {N}" if len(sizes) > 1 else N
        name = f"{label}, $N$ = {span}" if sizes[-1] == N else unlisted(f"{label}, N = {N}")
        where, alpha_N, stderr = np.transpose(own)
        ax.errorbar(where, alpha_N, stderr, ls="", alpha=strength, label=name, **POINTS | style)


def _draw_theory(
    ax: Axes, x: Any, experiments: list[dict], style: dict[str, Any], marker: str
) -> bool:
    """Dotted where replica symmetry is unstable. Returns whether there was any."""
    values, is_stable = np.empty(len(x)), np.empty(len(x), bool)
    for index, attrs in enumerate(experiments):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", replica.UnstableWarning)
            values[index] = predicted_capacity(attrs)
        is_stable[index] = not any(it.category is replica.UnstableWarning for it in caught)
    line: dict = {"color": style["color"], "linewidth": 0.9, "marker": marker, "markersize": 14}
    label = unlisted(f"replica, {experiments[-1]['network']}")
    ax.plot(x, np.where(is_stable, values, np.nan), linestyle="--", label=label, **line)
    if not is_stable.all():
        ax.plot(x, values, linestyle=":", label="replica symmetry unstable", **line)
    return bool(np.isfinite(values).any())


def _finish(ax: Axes, points: list[_Point], xlabel: str, title: str, has_curves: bool) -> Axes:
    if has_curves:
        ax.plot([], [], **THEORY, label=r"replica $\alpha_S$, in the same colour")
    if max(it.alpha_N for it in points) > 10 * min(it.alpha_N for it in points):
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
    return finish(ax, xlabel, r"capacity $\alpha_N$", title)
