"""The capacity across experiments: against the margin, the branches and the bits of a weight."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle, groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ...common.alphabets import alphabet_named
from ...common.experiment import PARAMETERS_KEY, Experiment
from ..analysis.capacity import why_missing
from ..analysis.pooling import pooled_points
from ..analysis.results import as_results, describe, predicted_capacity
from ..curves.tables import with_stability
from .docstrings import documented
from .numbers import unlisted
from .style import POINTS, SERIES, THEORY, NothingToDraw, finish, log_y_axis, new_axes

_CURVE_POINTS = 13


class _Point(NamedTuple):
    experiment: Experiment
    N: int
    alpha_N: float
    stderr: float


@documented(kappa=[0, 0.5])
def capacity_by_margin(
    results: Any, *, method: str = "half", theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """α_N against κ for each network and kind of pattern, beside the replica curves.

    With ±1 patterns each point stands at its effective margin.
    """
    points = _points(results, method, lambda experiment: experiment.kappa, "margins")
    title, series = _grouped(points, kappa=lambda kappa: None)
    ax, drawn = new_axes(ax), set()
    for (label, own), style in zip(series.items(), _styles(), strict=False):
        margins = [point.experiment.effective_margin(point.N) for point in own]
        _draw_sizes(ax, own, margins, label, style)
        attrs = own[0].experiment.identity
        if theory is not False and own[0].experiment.parsed_network not in drawn:
            grid = np.linspace(min(margins), max(margins), _CURVE_POINTS)
            if _draw_theory(ax, grid, [attrs | {"kappa": kappa} for kappa in grid], style, ""):
                drawn.add(own[0].experiment.parsed_network)
    is_stepped = any(point.experiment.has_steps for point in points)
    xlabel = r"margin $\kappa$" + " (the effective one, for ±1 patterns)" * is_stepped
    return _finish(ax, points, xlabel, title, bool(drawn))


@documented(network=["perceptron", "committee:3"])
def capacity_by_branches(
    results: Any, *, method: str = "half", theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """α_N against the number K of branches, beside the replica values.

    The perceptron counts as the committee of one.
    """

    def family(network: str) -> str:
        return network.replace("perceptron", "committee").partition(":")[0]

    def branches(experiment: Experiment) -> int:
        return experiment.parsed_network.branches

    points = _points(results, method, branches, "numbers of branches")
    ax, drawn = new_axes(ax), False
    title, series = _grouped(points, network=family)
    for (label, own), style in zip(series.items(), _styles(), strict=False):
        _draw_sizes(ax, own, [branches(point.experiment) for point in own], label, style)
        machines = sorted({point.experiment for point in own}, key=branches)
        if theory is not False:
            attrs = [machine.identity for machine in machines]
            drawn |= _draw_theory(ax, list(map(branches, machines)), attrs, style, "_")
    ax.set_xticks(sorted({branches(point.experiment) for point in points}))
    return _finish(ax, points, "branches $K$", title, drawn)


@documented(alphabet=["0/1", "-1/0/1"])
def capacity_by_bits(
    results: Any, *, method: str = "half", theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """α_N against log₂ of the alphabet's size, beside the replica values.

    Alphabets of one size stand a little apart.
    """
    results = as_results(results)
    alphabets = sorted(
        {alphabet_named(result.attrs["alphabet"]) for result in results},
        key=lambda alphabet: (alphabet.size, alphabet.values),
    )
    places: dict[str, float] = {}
    for _, alike in groupby(alphabets, lambda alphabet: alphabet.size):
        shifts = dict(zip(alike, count(), strict=False))
        places |= {
            each.name: each.bits + 0.16 * (k - (len(shifts) - 1) / 2) for each, k in shifts.items()
        }
    points = _points(results, method, lambda experiment: places[experiment.alphabet], "alphabets")
    ax, drawn = new_axes(ax), False
    title, series = _grouped(points, alphabet=lambda alphabet: None)
    for (label, own), style in zip(series.items(), _styles(), strict=False):
        _draw_sizes(ax, own, [places[point.experiment.alphabet] for point in own], label, style)
        for experiment in {point.experiment for point in own} if theory is not False else ():
            ends = places[experiment.alphabet] + np.array([-0.07, 0.07])
            drawn |= _draw_theory(ax, ends, [experiment.identity] * 2, style, "")
    ax.tick_params(top=False)
    names = ax.secondary_xaxis("top")
    names.set_xticks(list(places.values()), list(places), fontsize="x-small")
    ax.margins(x=0.1)
    return _finish(ax, points, "bits of a weight", title, drawn)


def _points(results: Any, method: str, x: Callable[[Experiment], float], what: str) -> list[_Point]:
    """Results that differ only in their seed are pooled."""
    pools: dict[Experiment, list] = {}
    results = as_results(results)
    for result in results:
        pools.setdefault(Experiment.of(result.attrs | {"seed": 0}), []).append(result)
    points = [
        _Point(experiment, point.N, point.alpha_N, point.stderr)
        for experiment, pool in pools.items()
        for point in pooled_points(pool, method)
    ]
    if len({x(point.experiment) for point in points}) < 2:
        lack = f"there is nothing to draw: this needs α_N by '{method}' at two {what}"
        raise NothingToDraw("; ".join(filter(None, [lack, why_missing(results, method)])))
    return points


def _grouped(points: list[_Point], **along: Callable) -> tuple[str, dict[str, list[_Point]]]:
    """A title of the settings that all points share, and the series, named by the other settings.

    `along` maps the setting on the x axis to what a series keeps of it, which may be None.
    """

    def kept(experiment: Experiment) -> set[tuple[str, Any]]:
        values = experiment.axes
        values |= {axis: keep(values[axis]) for axis, keep in along.items()}
        return {(axis, value) for axis, value in values.items() if value is not None}

    shared = set.intersection(*(kept(point.experiment) for point in points))
    parameters = sorted({name for point in points for name, _ in point.experiment.parameters})
    names = {PARAMETERS_KEY: " ".join(parameters)}
    series: dict[str, list[_Point]] = {}
    for point in points:
        label = describe(names | dict(kept(point.experiment) - shared)) or "measured"
        series.setdefault(label, []).append(point)
    return describe(names | dict(shared)), series


def _styles() -> Iterator[dict[str, Any]]:
    """Open markers, so that series at the same place do not hide each other."""
    for colour, marker in zip(cycle(SERIES), cycle("osD^vP<")):
        yield {"color": colour, "marker": marker, "markerfacecolor": "none", "markersize": 5}


def _draw_sizes(
    ax: Axes, points: list[_Point], x: Sequence[float], label: str, style: dict[str, Any]
) -> None:
    """The larger N, the stronger the colour."""
    sizes = sorted({point.N for point in points})
    table = np.array([(point.N, point.alpha_N, point.stderr) for point in points])
    for N, strength in zip(sizes, np.linspace(1, 0.25, len(sizes))[::-1], strict=True):
        span = f"{sizes[0]} (pale) to {N}" if len(sizes) > 1 else N
        name = f"{label}, $N$ = {span}" if sizes[-1] == N else unlisted(f"{label}, N = {N}")
        where, _, alpha_N, stderr = np.column_stack([x, table])[table[:, 0] == N].T
        ax.errorbar(where, alpha_N, stderr, ls="", alpha=strength, label=name, **POINTS | style)


def _draw_theory(
    ax: Axes, x: Any, experiments: list[dict], style: dict[str, Any], marker: str
) -> bool:
    """Dotted where replica symmetry is unstable. Returns whether there was any."""
    solved = [with_stability(predicted_capacity, attrs) for attrs in experiments]
    values, is_stable = np.transpose(solved)
    line: dict = {"color": style["color"], "linewidth": 0.9, "marker": marker, "markersize": 14}
    label = unlisted(f"replica, {experiments[-1]['network']}")
    ax.plot(x, np.where(is_stable, values, np.nan), linestyle="--", label=label, **line)
    if not is_stable.all():
        ax.plot(x, values, linestyle=":", label="replica symmetry unstable", **line)
    return bool(np.isfinite(values).any())


def _finish(ax: Axes, points: list[_Point], xlabel: str, title: str, has_curves: bool) -> Axes:
    if has_curves:
        ax.plot([], [], **THEORY, label=r"replica $\alpha_S$, in the same colour")
    capacities = [point.alpha_N for point in points]
    if max(capacities) > 10 * min(capacities):
        log_y_axis(ax)
    return finish(ax, xlabel, r"capacity $\alpha_N$", title)
