"""How far the solutions lie from each other: P(q), the local entropy, and the clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...theory.planted import mean_neighbours
from ..analysis.results import as_result, has_theory, predicted_capacity
from ..curves import tables
from .cells import (
    SizesPlot,
    Theory,
    built_in_cells,
    cells_by_size,
    check_quantity,
    nearest_cell,
    transition_load,
)
from .docstrings import documented
from .measures import measure_mean
from .numbers import unlisted
from .style import THEORY, NothingToDraw

SHARES = {
    "largest_cluster": "in the largest cluster",
    "isolated": "isolated solutions",
    "backbone": "frozen weights",
}


@documented("ds, alpha=0.7", measure="overlap")
def overlap_distribution(
    result: Any,
    *,
    alpha: float | None = None,
    theory: Theory = None,
    ax: Axes | None = None,
) -> Axes:
    """P(q) over distinct pairs of solutions, for each size in its cell nearest to alpha.

    By default alpha is 0.8 times the predicted capacity. A sample with very many solutions
    contributes the pairs of a uniform subset of them. For `symmetric` it is P(|q|), beside the
    exact distribution round a planted solution.
    """
    result = as_result(result)
    plot = SizesPlot(result, cells_with_pairs(result), theory, ax)
    is_folded = Experiment.of(result.attrs).parsed_network.is_two_sided
    for N, cell, label in _cells_near(plot, "overlap", alpha, "two solutions"):
        d = np.arange(1, N // 2 + 1 if is_folded else N + 1)
        # Of the bin at |q| = 0 only a half exists.
        q, widths = 1 - 2 * d / N, np.where(is_folded & (2 * d == N), 1, 2) / N
        density, stderr = (
            cell[f"overlap_distribution{end}"].values[d] / widths for end in ("", "_stderr")
        )
        _draw_curve(plot, N, q, density, stderr, label)
        if (neighbours := _planted(plot, cell)) is not None:
            pairs = neighbours[d] * widths
            _draw_planted(plot, N, q, pairs / pairs.sum() / widths, "planted, exact")
    if not is_folded:
        loads = cell.alpha_eff.values
        typical = float(plot.predicted(tables.symmetric, "overlap", loads))
        is_beyond = bool(loads > predicted_capacity(result.attrs))
        label = f"replica $q({loads:.2f})$" + r", invalid beyond $\alpha_S$" * is_beyond
        plot.mark_prediction(typical, label)
    least, name = (0, "|q|") if is_folded else (-1, "q")
    plot.ax.set(xlim=(least, 1), xticks=np.linspace(least, 1, 5), ylim=(0, None))
    return plot.finish(f"$P({name})$", xlabel=f"overlap ${name}$")


@documented("ds, alpha=0.7", measure="local_entropy")
def local_entropy(
    result: Any, *, alpha: float | None = None, theory: bool | None = None, ax: Axes | None = None
) -> Axes:
    """The local entropy against d/N, for each size in its cell nearest to alpha.

    Points are the mean over the solutions, and dotted lines the largest. By default alpha is 0.8
    times the predicted capacity. For `symmetric` the mean count round a planted solution is drawn
    too. Its logarithm lies above the mean of the logarithm.
    """
    result = as_result(result)
    cells = built_in_cells(result, "local_entropy")
    if not result.local_entropy_used.any():
        raise NothingToDraw("there is no local entropy to draw: no sample has a solution")
    plot = SizesPlot(result, cells, theory, ax)
    for N, cell, label in _cells_near(plot, "local_entropy", alpha, "a solution"):
        cell, x = cell.isel(radius=slice(N + 1)), np.arange(N + 1) / N
        _draw_curve(
            plot, N, x, cell.local_entropy_mean.values, cell.local_entropy_stderr.values, label
        )
        style: dict = {
            "color": plot.colours[N],
            "linewidth": 1,
            "label": unlisted(f"N = {N}, largest"),
        }
        plot.ax.plot(x, cell.local_entropy_max_mean, ":", **style)
        if (neighbours := _planted(plot, cell)) is not None:
            _draw_planted(plot, N, x, np.log(neighbours.cumsum()) / N, "planted, ln of the mean")
    plot.ax.plot([], [], ":", color="black", linewidth=1, label="round the densest solution")
    plot.ax.set(xlim=(0, 1), ylim=(0, None))
    return plot.finish("ln(solutions within $d$) / $N$", xlabel="distance $d/N$")


@documented(measure="geometry")
def geometry(result: Any, *, quantity: str = "largest_cluster", ax: Axes | None = None) -> Axes:
    """The share `largest_cluster`, `isolated` or `backbone` against α.

    Only samples with a solution have one. Where some have not, the point is open.
    """
    check_quantity(quantity, SHARES)
    built_in_cells(result := as_result(result), quantity)
    ax = measure_mean(result, quantity, ax=ax)
    ax.set(ylabel=SHARES[quantity], ylim=(-0.05, 1.05))
    return ax


def cells_with_pairs(result: xr.Dataset) -> dict[int, xr.Dataset]:
    cells = cells_by_size(result, "overlap")
    if not result.overlap_used.any():
        raise NothingToDraw("there is no overlap to draw: no sample has two solutions")
    return cells


def _cells_near(
    plot: SizesPlot, name: str, alpha: float | None, needed: str
) -> Iterator[tuple[int, xr.Dataset, str]]:
    """By rising N, of the cells in which some sample has what is `needed`, each with its label."""
    usable = {
        N: found.isel(
            alpha=found[f"{name}_used"].values.reshape(found.sizes["alpha"], -1).any(axis=1)
        )
        for N, found in sorted(plot.cells.items())
    }
    if alpha is None:
        largest = usable[max(N for N in usable if usable[N].sizes["alpha"])]
        alpha = float(nearest_cell(largest, 0.8 * transition_load(plot.result)).alpha_eff)
    for N, found in usable.items():
        if not found.sizes["alpha"]:
            plot.ax.plot([], [], " ", label=f"$N = {N}$: no sample has {needed}")
            continue
        cell = nearest_cell(found, alpha)
        used, samples = int(cell[f"{name}_used"].max()), int(cell[f"{name}_samples"])
        label = f"$N = {N}$, $P/N$ = {float(cell.alpha_eff):.2f}"
        yield N, cell, label + f", from {used:,} of {samples:,} samples" * (used < samples)


def _draw_curve(
    plot: SizesPlot, N: int, x: NDArray, y: NDArray, stderr: NDArray, label: str
) -> None:
    plot.band(N, x, y - stderr, y + stderr)
    plot.ax.plot(x, y, ".-", color=plot.colours[N], linewidth=0.9, markersize=3, label=label)


def _planted(plot: SizesPlot, cell: xr.Dataset) -> NDArray | None:
    """The mean number of solutions at each distance from a planted one, where that is known."""
    experiment = Experiment.of(plot.result.attrs)
    is_known = experiment.parsed_network.is_two_sided and has_theory(plot.result.attrs)
    if plot.theory is False or not is_known:
        return None
    is_binary = experiment.ensemble.is_binary
    return mean_neighbours(int(cell.N), int(cell.P), experiment.kappa, is_binary=is_binary)


def _draw_planted(plot: SizesPlot, N: int, x: NDArray, y: NDArray, words: str) -> None:
    plot.ax.plot(x, y, **THEORY | {"color": plot.colours[N]}, label=unlisted(f"N = {N}, {words}"))
    if all(line.get_label() != words for line in plot.ax.lines):
        plot.ax.plot([], [], **THEORY, label=words)
