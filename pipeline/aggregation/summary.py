"""The root dataset of a store, from the tallies of its sizes."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ...common.cases import Case
from ..request.grid import patterns_at
from .cells import QUANTILE_LEVELS, k_opt_edges
from .estimates import (
    FIT_TERMS,
    METHODS,
    NO_ESTIMATE,
    KOptFit,
    never_unstorable,
    storable_counts,
    wilson_interval,
)
from .tally import Tally
from .thermal import TEMPERATURES
from .variables import ROOT, RootVariable, own_root, root_dataset

Record = dict[str, Any]


def summarise(
    tallies: Mapping[Case, Tally],
    alpha: ArrayLike,
    cpu_seconds: Mapping[Case, float],
    *,
    axes: Sequence[str] = (),
    estimates: bool = True,
) -> xr.Dataset:
    """Aggregates over (*axes, N, alpha), for at least one tally and one α.

    The variables of f and K_opt are always there, those of another measure once it is asked for.
    Shapes depend on the grid alone. Without `estimates`, α_N and the fits are left NaN.
    """
    grid = {dim: sorted({getattr(it, dim) for it in tallies}) for dim in (*axes, "N")}
    loads, each = np.unique(np.asarray(alpha, np.float64)), list(tallies.values())
    P = {N: np.array([patterns_at(N, load) for load in loads]) for N in grid["N"]}
    asked = {name for tally in each for name, rows in tally.sums.items() if rows}
    variables = [name for name in each[0].sums if name in asked | {"k_opt"}]
    has_refined = any(tally.refined.is_asked for tally in each)
    has_excess = any(tally.excess.is_asked for tally in each)
    has_own_patterns = any(tally.experiment.ensemble.is_own for tally in each)
    methods = [method for method in METHODS if method != "refined" or has_refined]
    records = {
        tuple(getattr(case, dim) for dim in grid): _storable(it, P[it.N])
        | _measures(it, P[it.N], variables)
        | _capacity(it, methods, estimates)
        | (_refined(it, P[it.N], "p_bethe" in asked) if has_refined else {})
        | (_stack([it.excess.aggregates(cell) for cell in P[it.N]]) if has_excess else {})
        | ({"never_unstorable": never_unstorable(it.p_max_hist)} if has_own_patterns else {})
        | {"kappa_eff": _effective_margin(it)}
        | {"cpu_seconds": cpu_seconds[case]}
        for case, it in tallies.items()
    }
    declared = ROOT | own_root(each[0].own.values())
    values = _on_grid(records, list(grid.values()), declared)
    cells = np.array(list(P.values()))
    coords = grid | {"alpha": loads, "P": cells, "alpha_eff": cells / np.array(grid["N"])[:, None]}
    coords |= _other_coordinates(values, declared) | {"method": methods}
    return root_dataset(values | coords, declared, axes)


def _on_grid(
    records: Mapping[tuple, Record], grid: Sequence[list], declared: Mapping[str, RootVariable]
) -> dict[str, NDArray]:
    """Where there is no record, a count is 0 and all else NaN."""
    some = next(iter(records.values()))
    values = {}
    for name, like in some.items():
        blank = np.full(np.shape(like), 0 if declared[name].dtype == "int64" else np.nan)
        items = [records[it][name] if it in records else blank for it in product(*grid)]
        stacked = _stack_padded(items, declared[name].padding)
        values[name] = stacked.reshape(*map(len, grid), *stacked.shape[1:])
    return values


def _effective_margin(tally: Tally) -> float:
    """A user's inputs may lie on any lattice, and the store does not hold them."""
    experiment = tally.experiment
    return np.nan if experiment.ensemble.is_own else experiment.effective_margin(tally.N)


def _storable(tally: Tally, P: NDArray) -> dict[str, Any]:
    storable = storable_counts(tally.p_max_hist)
    samples = int(storable[0])
    divisor = samples or np.nan
    f = storable[np.minimum(P, len(storable) - 1)] / divisor
    low, high = wilson_interval(f, divisor)
    return {
        "f": f,
        "f_low": low,
        "f_high": high,
        "f_samples": np.full(len(P), samples),
        "p_max_hist": tally.p_max_hist * (1 if samples else np.nan),
    }


def _measures(tally: Tally, cells: NDArray, variables: Sequence[str]) -> dict[str, Any]:
    values = {"k_opt_edges": k_opt_edges(tally.experiment, tally.N)}
    for name in variables:
        sums = tally.sums[name]
        whole = sums.get(None)  # A measure without P is the same in every cell.
        by_P = {
            P: (whole or sums.get(P) or tally.new_sums(name, P)).root_values(name)
            for P in set(cells.tolist())
        }
        values |= _stack([by_P[P] for P in cells])
    return values


def _refined(tally: Tally, P: NDArray, with_gap: bool) -> dict[str, Any]:
    f, stderr = tally.refined.storable_fraction(P)
    gap = dict(zip(("bethe_gap", "bethe_gap_stderr"), tally.refined.gap(), strict=True))
    return (gap if with_gap else {}) | {
        "refined_f": f,
        "refined_f_stderr": stderr,
        "refined_samples": np.full(len(P), tally.refined.samples),
        "refined_cheap_samples": np.full(len(P), tally.refined.cheap_samples),
    }


def _capacity(tally: Tally, methods: Sequence[str], estimates: bool) -> dict[str, Any]:
    capacity = tally.capacity() if estimates else dict.fromkeys(METHODS, NO_ESTIMATE)
    fit = tally.k_opt_fit if estimates else KOptFit()
    return {
        "alpha_N": [capacity[method][0] for method in methods],
        "alpha_N_stderr": [capacity[method][1] for method in methods],
        "k_opt_fit": fit.coefficients,
        "k_opt_fit_from": fit.window[0],
        "k_opt_fit_to": fit.window[1],
    }


def _stack(records: Sequence[Mapping[str, Any]]) -> dict[str, NDArray]:
    return {name: _stack_padded([record[name] for record in records]) for name in records[0]}


def _stack_padded(items: Sequence[ArrayLike], padding: float = 0) -> NDArray:
    """Stack histograms of unequal length. Bins a cell cannot reach hold 0, or NaN like the rest."""
    arrays = [np.asarray(item) for item in items]
    if len({array.shape for array in arrays}) == 1:
        return np.array(arrays)
    width = max(array.shape[-1] for array in arrays)
    stacked = np.empty((len(arrays), *arrays[0].shape[:-1], width))
    for target, array in zip(stacked, arrays, strict=True):
        target[...] = padding or 0 * array[..., :1]
        target[..., : array.shape[-1]] = array
    return stacked


def _other_coordinates(
    values: Mapping[str, NDArray], declared: Mapping[str, RootVariable]
) -> dict[str, Any]:
    lengths = {
        dim: length
        for name, array in values.items()
        for dim, length in zip(declared[name].dims[::-1], array.shape[::-1], strict=False)
    }
    labels = {
        "power": range(FIT_TERMS),
        "quantile_level": QUANTILE_LEVELS,
        "temperature": TEMPERATURES,
    } | {dim: range(lengths.get(dim, 0)) for dim in ("p_max_bin", "min_errors_bin", "overlap_bin")}
    return {dim: label for dim, label in labels.items() if dim in lengths}
