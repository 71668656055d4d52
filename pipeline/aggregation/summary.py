"""The root dataset of a store, from the tallies of its sizes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ..request.grid import patterns_at
from .cells import QUANTILE_LEVELS, k_opt_edges, new_sums
from .estimates import FIT_TERMS, METHODS, NO_ESTIMATE, KOptFit, storable_counts, wilson_interval
from .tally import Tally
from .variables import ROOT, root_dataset


def summarise(
    tallies: Mapping[int, Tally],
    alpha: ArrayLike,
    cpu_seconds: Mapping[int, float],
    *,
    estimates: bool = True,
) -> xr.Dataset:
    """Aggregates over (N, alpha), for at least one N and one α.

    The variables of f and K_opt are always there, those of another measure once it is asked for.
    Shapes depend on the grid alone. Without `estimates`, α_N and the fits are left NaN.
    """
    sizes, loads = sorted(tallies), np.unique(np.asarray(alpha, np.float64))
    P = np.array([[patterns_at(N, load) for load in loads] for N in sizes])
    asked = {name for tally in tallies.values() for name, rows in tally.sums.items() if rows}
    variables = [name for name in tallies[sizes[0]].sums if name in asked | {"k_opt"}]
    has_refined = any(tally.refined.is_asked for tally in tallies.values())
    has_excess = any(tally.excess.is_asked for tally in tallies.values())
    methods = [method for method in METHODS if method != "refined" or has_refined]
    by_size = [
        _storable(tallies[N], cells)
        | _measures(tallies[N], cells, variables)
        | _capacity(tallies[N], methods, estimates)
        | (_refined(tallies[N], cells, "p_bethe" in asked) if has_refined else {})
        | (_stack([tallies[N].excess.aggregates(P) for P in cells]) if has_excess else {})
        | {"cpu_seconds": cpu_seconds.get(N, np.nan)}
        for N, cells in zip(sizes, P, strict=True)
    ]
    values = _stack(by_size)
    grid = {"N": sizes, "alpha": loads, "P": P, "alpha_eff": P / np.array(sizes)[:, None]}
    return root_dataset(values | grid | _other_coordinates(values) | {"method": methods})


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
            P: (whole or sums.get(P) or new_sums(name, tally.experiment, tally.N, P)).aggregates()
            for P in set(cells.tolist())
        }
        stacked = _stack([by_P[P] for P in cells])
        values |= {f"{name}_{aggregate}": array for aggregate, array in stacked.items()}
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


def _stack_padded(items: Sequence[ArrayLike]) -> NDArray:
    """Stack histograms of unequal length. Bins a cell cannot reach hold 0, or NaN like the rest."""
    arrays = [np.asarray(item) for item in items]
    if len({array.shape for array in arrays}) == 1:
        return np.array(arrays)
    width = max(array.shape[-1] for array in arrays)
    stacked = np.empty((len(arrays), *arrays[0].shape[:-1], width))
    for target, array in zip(stacked, arrays, strict=True):
        target[...] = 0 * array[..., :1]
        target[..., : array.shape[-1]] = array
    return stacked


def _other_coordinates(values: Mapping[str, NDArray]) -> dict[str, Any]:
    lengths = {
        dim: length
        for name, array in values.items()
        for dim, length in zip(ROOT[name].dims, array.shape, strict=True)
    }
    labels = {"power": range(FIT_TERMS), "quantile_level": QUANTILE_LEVELS} | {
        dim: range(lengths.get(dim, 0)) for dim in ("p_max_bin", "min_errors_bin", "overlap_bin")
    }
    return {dim: label for dim, label in labels.items() if dim in lengths}
