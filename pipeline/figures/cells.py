"""What the figures of one result have in common: its cells, and the theory laid over them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from numpy.typing import ArrayLike, NDArray

from ...common.experiment import DEFAULTS
from ...theory import replica
from ..aggregation.statistic import finished_cells
from ..analysis.results import (
    as_result,
    capacity_origin,
    describe,
    has_theory,
    own_variables_in,
    predicted_capacity,
    threshold_for,
)
from ..curves.stage import Curve, overlay, theory_curves
from ..errors import InputError
from .numbers import unlisted
from .style import LOAD_LABEL, POINTS, THEORY, NothingToDraw, finish, new_axes, size_colours

# A store's `theory` group; None or True to solve what is needed; False for no overlay.
Theory = xr.Dataset | bool | None


class SizesPlot:
    """Axes that show the cells of one result in a colour for each N, under the theory."""

    def __init__(
        self, result: xr.Dataset, cells: dict[int, xr.Dataset], theory: Theory, ax: Axes | None
    ) -> None:
        self.result, self.cells, self.theory = result, cells, theory
        self.ax, self.colours = new_axes(ax), size_colours(cells)

    def points(
        self, N: int, values: ArrayLike, errors: ArrayLike, fmt: str = "o-"
    ) -> ErrorbarContainer:
        """One size's points against the load."""
        loads, label = self.cells[N].alpha_eff.values, f"$N = {N}$"
        return draw_means(self.ax, loads, values, errors, label, color=self.colours[N], fmt=fmt)

    def band(self, N: int, x: NDArray, low: NDArray, high: NDArray, opacity: float = 0.25) -> None:
        label = unlisted(f"N = {N}, band")
        self.ax.fill_between(x, low, high, color=self.colours[N], alpha=opacity, lw=0, label=label)

    def set_loads(self, loads: Sequence[float] = ()) -> NDArray:
        """Fit the x axis round these loads, or else the cells, and return a fine grid across it."""
        loads = loads or loads_of(self.cells)
        low, high = np.nanmin(loads), np.nanmax(loads)
        margin = max(0.04 * (high - low), (0.2 - (high - low)) / 2)
        self.ax.set_xlim(max(low - margin, 0), high + margin)
        return np.linspace(*self.ax.get_xlim(), 400)

    def predicted(self, curve: Curve, name: str, alpha: NDArray) -> NDArray:
        """A variable of a theory curve at these loads; NaN where, or if, it was not solved."""
        theory, attrs = self.theory, self.result.attrs
        if theory is not False and not isinstance(theory, xr.Dataset) and has_theory(attrs):
            theory = overlay(curve, attrs["network"], attrs["kappa"])
        if not isinstance(theory, xr.Dataset) or name not in theory:
            return np.full(np.shape(alpha), np.nan)
        values = theory[name]
        return np.interp(alpha, values[values.dims[0]].values, values.values, np.nan, np.nan)

    def prediction(self, x: NDArray, values: NDArray, label: str, **style: Any) -> None:
        if np.isfinite(values).any():
            self.ax.plot(x, values, **(THEORY | style), label=label)

    def mark_prediction(self, value: float, label: str) -> None:
        if np.isfinite(value):
            self.ax.axvline(value, **THEORY, label=label)

    def shade_invalid(self, loads: NDArray, is_invalid: NDArray, label: str) -> None:
        """The loads at which the replica curve can be solved for, but does not hold."""
        if is_invalid.any():
            style: dict = {"color": "0.92", "linewidth": 0, "zorder": -1, "label": label}
            where, transform = is_invalid.tolist(), self.ax.get_xaxis_transform()
            self.ax.fill_between(loads, 0, 1, where=where, transform=transform, **style)

    def finish(self, ylabel: str, xlabel: str = LOAD_LABEL, title: str | None = None) -> Axes:
        return finish(self.ax, xlabel, ylabel, title or describe(self.result.attrs))


def loads_of(cells: dict[int, xr.Dataset]) -> list[float]:
    return [load for found in cells.values() for load in found.alpha_eff.values]


def cells_by_size(result: xr.Dataset, measure: str) -> dict[int, xr.Dataset]:
    """For each N with samples of the measure (`f` for storable), its distinct cells."""
    cells = {int(N): finished_cells(result.sel(N=N), measure) for N in result.N.values}
    cells = {N: found for N, found in cells.items() if found.sizes["alpha"]}
    if not cells:
        name = "storable" if measure == "f" else measure
        raise NothingToDraw(
            f"there is nothing to draw: no sample of the measure {name} is finished"
        )
    return cells


def built_in_cells(result: xr.Dataset, variable: str) -> dict[int, xr.Dataset]:
    """The same, where a function of the user's may have taken the name."""
    if variable in own_variables_in(result):
        raise NothingToDraw(f"here {variable} comes from a function of yours: use measure_mean")
    return cells_by_size(result, variable)


def nearest_cell(cells: xr.Dataset, alpha: float) -> xr.Dataset:
    return cells.isel(alpha=np.abs(cells.alpha_eff.values - alpha).argmin())


def transition_load(result: xr.Dataset) -> float:
    """α_S; without a theory, the typical measured α_N; without that, the middle of the grid."""
    loads = predicted_capacity(result.attrs), result.alpha_N.median(), result.alpha.median()
    return next(float(load) for load in loads if not np.isnan(load))


def check_quantity(quantity: str, known: Collection[str]) -> None:
    if quantity not in known:
        raise InputError(f"unknown quantity {quantity!r}: use {', '.join(known)}")


def limit_of(result: xr.Dataset, theory: Theory) -> tuple[float, str]:
    """The predicted capacity, or failing that its upper bound, with a label. It may be NaN."""
    if theory is False:
        return np.nan, ""
    attrs, given = result.attrs, theory if isinstance(theory, xr.Dataset) else {}
    alpha_S = float(given["alpha_S"]) if "alpha_S" in given else predicted_capacity(attrs)
    if np.isnan(alpha_S):
        bound = threshold_for(replica.annealed_bound, attrs)
        return bound, f"annealed bound {bound:.4g}"
    return alpha_S, capacity_label(attrs, alpha_S)


def theory_with(result: Any, theory: Theory, curve: str, *, upstart: bool = False) -> xr.Dataset:
    """The theory for a figure that is nothing without this curve. No result means committee:3."""
    if theory is False:
        raise NothingToDraw("this figure is of the theory itself: leave out theory=False")
    if not isinstance(theory, xr.Dataset):
        attrs: dict = (
            {"network": "committee:3", "kappa": 0.0} if result is None else as_result(result).attrs
        )
        if any(attrs.get(key, DEFAULTS[key]) != DEFAULTS[key] for key in ("alphabet", "labels")):
            raise NothingToDraw(
                "the theory of this figure is for weights of ±1 and random labels: leave out the "
                "result"
            )
        theory = theory_curves(attrs["network"], attrs["kappa"], upstart=upstart)
    if curve not in theory or theory[curve].isnull().all():
        reason = theory.attrs.get("omitted") or "it was not computed"
        raise NothingToDraw(f"the theory has no curve {curve}: {reason}")
    return theory


def draw_means(
    ax: Axes, x: ArrayLike, means: ArrayLike, errors: ArrayLike, label: str, **style: Any
) -> ErrorbarContainer:
    """Points with a word in the legend if some lack an error bar."""
    means, errors = np.asarray(means), np.asarray(errors)
    label += " (no bar: too few samples)" * bool((np.isnan(errors) & np.isfinite(means)).any())
    return ax.errorbar(x, means, errors, label=label, linewidth=0.6, **POINTS, **style)


def capacity_label(attrs: Mapping[str, Any], capacity: float) -> str:
    return rf"{capacity_origin(attrs)} $\alpha_S$ = {capacity:.4f}"
