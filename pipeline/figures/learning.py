"""Learning curves: how the students of a teacher generalise."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...common.experiment import RANDOM, Experiment
from ...theory import replica
from ..analysis.results import as_result, has_theory
from .cells import SizesPlot, built_in_cells, check_quantity
from .docstrings import documented
from .style import GUIDE

QUANTITIES = {
    "gibbs_error": "Gibbs error",
    "bayes_error": "Bayes error (sampled)",
    "teacher_overlap": "overlap with the teacher",
}
_CURVE_POINTS = 21


@documented(labels="teacher", measure="generalisation")
def generalisation(
    result: Any,
    *,
    quantity: str = "gibbs_error",
    theory: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The `gibbs_error`, `bayes_error` or `teacher_overlap` against α.

    Without noise and margin the replica curve is drawn too, with its jump to perfect learning.
    """
    check_quantity(quantity, QUANTITIES)
    result = as_result(result)
    plot = SizesPlot(result, built_in_cells(result, quantity), False, ax)
    for N, found in plot.cells.items():
        plot.points(N, found[f"{quantity}_mean"], found[f"{quantity}_stderr"])
    loads, experiment = plot.set_loads(), Experiment.of(result.attrs)
    is_plain = has_theory(result.attrs | {"labels": RANDOM}) and not experiment.kappa
    if theory is not False and is_plain and not experiment.parsed_network.shares_inputs:
        alpha, curves = _replica_curves(experiment.network)
        values = curves.q if quantity == "teacher_overlap" else getattr(curves, quantity)
        label = f"replica, jump at {alpha[-1]:.4g}"
        plot.prediction(
            np.append(alpha, max(alpha[-1], loads[-1])), values[[*range(len(alpha)), -1]], label
        )
    plot.ax.axhline(float(quantity == "teacher_overlap"), **GUIDE)
    return plot.finish(QUANTITIES[quantity])


@cache
def _replica_curves(network: str) -> tuple[NDArray, Any]:
    """Up to both sides of the jump."""
    last = replica.learning_load(network=network)
    alpha = np.append(np.linspace(0, last - 1e-6, _CURVE_POINTS), last)
    return alpha, replica.learning(alpha, network=network)
