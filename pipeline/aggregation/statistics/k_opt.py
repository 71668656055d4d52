"""The mean and histogram of K_opt, and the estimator from the zero of a fit to that mean."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.polynomial import polynomial
from numpy.typing import NDArray

from ....common.experiment import Experiment
from ....common.variables import Row, Values
from ....workers.measures import MEASURES
from ..covariance import JointMeans
from ..means import Mean, mean_variables
from ..statistic import (
    CELL,
    NO_ESTIMATE,
    Basis,
    Estimator,
    RootVariable,
    Statistic,
    coordinate,
    finished_cells,
)
from ..sums import CellSums, Record, Rows

_BINS = 400
# The fit to mean K_opt takes the P/N within this distance of the change of sign.
_FIT_HALF_WIDTH = 0.15
_FIT_TERMS = 3
# Over a wider window the cubic term can shift the zero by more than about 0.001.
_WIDEST_WINDOW = 0.45
# A larger share of equal values at some P shows that K_opt is not continuous.
MOST_TIES = 0.01
# Ties are counted among this many first samples, whose values are kept.
_TIE_SAMPLES = 1024


def _edges(experiment: Experiment, N: int) -> NDArray:
    """Bin edges fixed by the experiment and N alone. Zero is one of them."""
    n = experiment.parsed_network.branch_size(N)
    steps = np.arange(_BINS + 1) - _BINS // 2
    if experiment.ensemble.is_binary:
        return steps * (2 / n)  # one bin round each possible value, an odd multiple of 1/n
    # K_opt shrinks like 1/√n, and the two outermost bins take whatever lies further out.
    edges = steps / steps[-1] * min(1.0, 2 / math.sqrt(n))
    edges[[0, -1]] = -1, 1
    return edges


class KOptCell(Mean):
    def __init__(self, experiment: Experiment, N: int, P: int) -> None:
        super().__init__("k_opt", experiment, N, P)
        self._inner_edges = _edges(experiment, N)[1:-1]
        self._hist, self._first = np.zeros(_BINS, np.int64), np.empty(0)

    def add(self, values: Values) -> None:
        super().add(values)
        k_opt = values["k_opt"]
        self._hist += np.bincount(
            np.searchsorted(self._inner_edges, k_opt, "right"), minlength=_BINS
        )
        # Rounded, since equal cosines of differently scaled patterns differ in their last bits.
        self._first = np.append(self._first, k_opt[: _TIE_SAMPLES - len(self._first)].round(9))

    @property
    def ties(self) -> float:
        return 1 - len(np.unique(self._first)) / (len(self._first) or np.nan)

    def aggregates(self) -> Record:
        return super().aggregates() | {"hist": self.unless_empty(self._hist), "ties": self.ties}


class KOptSums(CellSums):
    """The rows share their samples, so the fit needs their covariance."""

    def __init__(self, experiment: Experiment, N: int) -> None:
        super().__init__(KOptCell, experiment, N)
        self._means, self._fit = JointMeans(), Fit()

    def catch_up(self, rows: Rows) -> None:
        missing = self._means.missing(
            {row.P or 0: rows.lengths[row] for row in sorted(rows.lengths)}
        )
        for needed, start, stop in missing:
            values = [rows.read(Row("k_opt", P), start, stop) for P in needed]
            self._means.add(needed, start, [row["k_opt"] for row in values])
            for P, row in zip(needed, values, strict=True):
                cell = self._cells[P] = self._cells.get(P) or self._new_cell(P)
                if cell.samples == start:
                    cell.add(row)
                    cell.samples = stop
        if missing:
            self._fit = self._fitted()

    def _fitted(self) -> "Fit":
        cells = self._cells
        if _objection(self.experiment, max(cell.ties for cell in cells.values())):
            return Fit()
        # A row of one sample has no variance, and would cost the whole fit its error.
        least = min(2, max(cell.samples for cell in cells.values()))
        used = sorted(P for P, cell in cells.items() if cell.samples >= least)
        mean = np.array([cells[P].moments.mean for P in used])
        samples = np.array([cells[P].samples for P in used])
        return _fit(self.N, np.array(used), mean, samples, self._means.covariance(used))

    def root_values(self, P: NDArray) -> Record:
        return super().root_values(P) | {
            "k_opt_edges": _edges(self.experiment, self.N),
            "k_opt_fit": self._fit.coefficients,
            "k_opt_fit_from": self._fit.window[0],
            "k_opt_fit_to": self._fit.window[1],
        }

    def capacities(self) -> dict[str, tuple[float, float]]:
        return {"k_opt": self._fit.capacity}


@dataclass(frozen=True)
class Fit:
    """A quadratic in α = P/N through mean K_opt, and its zero."""

    coefficients: tuple[float, ...] = (math.nan,) * _FIT_TERMS
    window: tuple[float, float] = (math.nan, math.nan)
    capacity: tuple[float, float] = NO_ESTIMATE


def _objection(experiment: Experiment, ties: float = 0.0) -> str | None:
    """Why the zero of mean K_opt is not this experiment's capacity, if it is not.

    `ties` is the largest share, at any P, of the samples that repeat an earlier one's K_opt.
    """
    if experiment.kappa:
        return "K_opt tells which samples are storable only at κ = 0"
    if experiment.has_teacher:
        return "with a teacher the mean K_opt need not vanish where half the samples are storable"
    if experiment.ensemble.is_binary:
        return "with ±1 patterns K_opt lies on a lattice, whose steps bias the fit to its mean"
    if ties > MOST_TIES:
        return (
            "many samples have the same K_opt, as with ±1, 0/1 or sparse inputs, so its mean does "
            "not vanish at the capacity"
        )
    return None


def _is_too_coarse(window: tuple[float, float], N: int) -> bool:
    """Whether the fit's window is too wide, and a finer grid could narrow it."""
    return window[1] - window[0] > max(_WIDEST_WINDOW, (_FIT_TERMS - 1) / N) + 1e-9


def _positive_rows(mean: NDArray, samples: NDArray) -> int:
    """How many rows, in order of P, come before mean K_opt changes sign.

    Rows of equal length fall with P. A short row may not, and is outweighed by its neighbours.
    """
    return int(np.argmax(np.cumsum([0, *(mean * samples)])))


def _fit(N: int, P: NDArray, mean: NDArray, samples: NDArray, covariance: NDArray) -> Fit:
    """Fit the rows round the change of sign. There is no estimate without one."""
    alpha, positive = P / N, _positive_rows(mean, samples)
    if len(alpha) < _FIT_TERMS or positive in (0, len(alpha)):
        return Fit()
    distance = np.abs(alpha - alpha[positive - 1 : positive + 1].mean())
    used = distance <= max(_FIT_HALF_WIDTH, np.sort(distance)[_FIT_TERMS - 1]) + 1e-9
    alpha, weight = alpha[used], np.sqrt(samples[used])
    solver = np.linalg.pinv(polynomial.polyvander(alpha, 2) * weight[:, None]) * weight
    coefficients = solver @ mean[used]
    window = float(alpha[0]), float(alpha[-1])
    zero, slope = _falling_zero(*coefficients)
    if _is_too_coarse(window, N) or not window[0] - 1e-9 <= zero <= window[1] + 1e-9:
        return Fit(tuple(coefficients), window)
    # The fitted value at the zero is linear in the means, so their covariance gives its error.
    response = zero ** np.arange(_FIT_TERMS) @ solver / slope
    variance = response @ covariance[np.ix_(used, used)] @ response
    stderr = math.sqrt(variance) if variance > 1e-14 else math.nan
    return Fit(tuple(coefficients), window, (zero, stderr))


def _falling_zero(c: float, b: float, a: float) -> tuple[float, float]:
    """The zero at which c + bx + ax² falls, and the slope there; stable as a → 0."""
    discriminant = b * b - 4 * a * c
    if discriminant <= 0 or math.sqrt(discriminant) == b:
        return math.nan, math.nan
    return float(2 * c / (math.sqrt(discriminant) - b)), -math.sqrt(discriminant)


def _basis(size: xr.Dataset) -> Basis:
    cells, window = finished_cells(size, "k_opt"), None
    if size.k_opt_fit_from.notnull():
        window = float(size.k_opt_fit_from), float(size.k_opt_fit_to)
        inside = (cells.alpha_eff >= window[0]) & (cells.alpha_eff <= window[1])
        cells = cells.isel(alpha=inside.values) if inside.any() else cells
    samples = min(cells.k_opt_samples.values.tolist(), default=0)
    return Basis(samples, _why_none(cells, window) if samples else None, window)


def _why_none(cells: xr.Dataset, window: tuple[float, float] | None) -> str:
    ties = float(cells.k_opt_ties.max())
    if objection := _objection(Experiment.of(cells.attrs), ties):
        return f"k_opt gives no α_N, as {objection}: use half or mean"
    if math.isnan(ties) and Experiment.of(cells.attrs).ensemble.is_own:
        return "this root is too old to show whether K_opt has ties: open its whole store"
    if window and _is_too_coarse(window, int(cells.N)):
        return "the grid is so coarse that the fit to mean K_opt would be biased: add α near α_N"
    if window:
        return "the fit to mean K_opt has no zero within its window: widen the grid, or raise Q"
    positive = _positive_rows(cells.k_opt_mean.values, cells.k_opt_samples.values)
    if positive in (0, cells.sizes["alpha"]):
        way = "larger" if positive else "smaller"
        return f"the grid does not bracket the zero of mean K_opt: add {way} α"
    return f"the fit to mean K_opt needs {_FIT_TERMS} distinct P: add more α"


def _corrections(root: xr.Dataset) -> dict[str, xr.DataArray]:
    """Ties were not counted, so only the fits to Gaussian patterns are known to be sound."""
    has_fit = xr.DataArray(getattr(root, "patterns", None) == "gaussian")
    has_fit = has_fit & (getattr(root, "kappa", None) == 0)
    is_kept = {variable.name: has_fit for variable in _OF_THE_FIT}
    is_kept |= dict.fromkeys(("alpha_N", "alpha_N_stderr"), has_fit | (root.estimator != "k_opt"))
    corrected = {name: root[name].where(is_kept[name]) for name in is_kept if name in root}
    if "k_opt_mean" in root:
        corrected[_TIES.name] = (root.k_opt_mean * np.nan).assign_attrs(long_name=_TIES.long_name)
    return corrected


_TIES = RootVariable("k_opt_ties", "share of the first 1024 samples that repeat an earlier K_opt")
_OF_THE_FIT = (
    RootVariable("k_opt_fit", "coefficient of the quadratic fit to mean K_opt", ("N", "power")),
    RootVariable("k_opt_fit_from", "smallest P/N in the fit to mean K_opt", ("N",)),
    RootVariable("k_opt_fit_to", "largest P/N in the fit to mean K_opt", ("N",)),
)

STATISTIC = Statistic(
    ("k_opt",),
    KOptSums,
    (
        *mean_variables(MEASURES["k_opt"].variables[0]),
        RootVariable("k_opt_hist", "samples with K_opt in this bin", (*CELL, "k_opt_bin")),
        RootVariable("k_opt_edges", "edges of the bins of K_opt", ("N", "k_opt_edge")),
        _TIES,
        *(variable._replace(is_estimate=True) for variable in _OF_THE_FIT),
    ),
    (coordinate("power", "power of P/N"),),
    (Estimator("k_opt", "mean stability is zero", _basis, _objection),),
    is_always_in_root=True,
    corrections=_corrections,
)
