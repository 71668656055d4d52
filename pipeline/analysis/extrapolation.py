"""One weighted least-squares fit of α_N against N, with a free or a pinned limit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from .forms import Form
from .pooling import Point

# A fit is kept in the summary and the figure if its χ² is at least this probable.
PASSING = 0.05
FEWEST_SIZES = 3


class Undetermined(Exception):
    """The points cannot test this form; the message says why."""


@dataclass(frozen=True)
class Fit:
    limit: float
    limit_stderr: float
    amplitudes: dict[str, NDArray]  # by pattern kind
    chi2: float
    dof: int
    p_value: float
    # Measured minus predicted α_N at the largest N, from a fit without it.
    held_out_miss: float
    held_out_stderr: float


def fit_form(
    form: Form, points: Sequence[Point], kinds: Sequence[str], pinned: float | None
) -> Fit:
    """Pattern kinds share the limit, and each has its own amplitudes."""
    needed = len(form.terms) + 2
    if any(sum(point.patterns == kind for point in points) < needed for kind in kinds):
        raise Undetermined(f"needs {needed} sizes")
    N = np.array([point.N for point in points])
    stderr = np.array([point.stderr for point in points])
    of_kind = [np.array([point.patterns == kind for point in points]) for kind in kinds]
    terms = form(N)
    if not np.isfinite(terms).all():
        raise Undetermined("not finite at every size")
    columns = [terms * mask[:, None] for mask in of_kind]
    if pinned is None:
        columns.append(np.ones((len(N), 1)))
    # In units of each point's error, so that every residual has variance 1.
    design = np.hstack(columns) / stderr[:, None]
    measured = (np.array([point.alpha_N for point in points]) - (pinned or 0)) / stderr

    solver = _solver(design)
    parameters = solver @ measured
    chi2 = float(np.sum((measured - design @ parameters) ** 2))
    dof = len(N) - len(parameters)
    largest = np.any([mask & (N[mask].max() == N) for mask in of_kind], axis=0)
    miss, miss_stderr = _held_out(design, measured, largest) * stderr[largest]
    worst = np.argmax(np.abs(miss / miss_stderr))
    amplitudes = parameters[: terms.shape[1] * len(kinds)].reshape(len(kinds), -1)
    return Fit(
        limit=float(parameters[-1]) if pinned is None else pinned,
        limit_stderr=float(np.linalg.norm(solver[-1])) if pinned is None else 0.0,
        amplitudes=dict(zip(kinds, amplitudes, strict=True)),
        chi2=chi2,
        dof=dof,
        p_value=float(chdtrc(dof, chi2)),
        held_out_miss=float(miss[worst]),
        held_out_stderr=float(miss_stderr[worst]),
    )


def _solver(design: NDArray) -> NDArray:
    """The matrix that takes measurements to parameters."""
    scale = np.linalg.norm(design, axis=0)
    if not scale.all() or np.linalg.cond(design / scale) > 1e10:
        raise Undetermined("its terms are not independent")
    return np.linalg.pinv(design / scale) / scale[:, None]


def _held_out(design: NDArray, measured: NDArray, left_out: NDArray) -> NDArray:
    """The misses at the points left out, and their errors: the point's and the prediction's."""
    predictor = design[left_out] @ _solver(design[~left_out])
    miss = measured[left_out] - predictor @ measured[~left_out]
    return np.array([miss, np.sqrt(1 + (predictor**2).sum(axis=1))])
