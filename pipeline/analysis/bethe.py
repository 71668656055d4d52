"""What belief propagation says about the drift of α_N, size by size.

In patterns, N (α_N − α_S) = shift + gap, where shift = E P_B − N α_S takes no search, and
gap = E p_max + 1/2 − E P_B is how long solutions outlast the entropy. The bound of
`first_moment` limits their sum.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .capacity import with_error
from .pooling import Point, shared_experiment
from .results import describe, pattern_name, predicted_capacity

_LONG_NAMES = {
    "alpha_N_upper": "upper bound on the capacity at size N",
    "alpha_N_upper_stderr": "standard error of that bound",
    "shift": "mean P_B - N alpha_S",
    "shift_stderr": "standard error of the shift",
    "shift_converged": "share of the samples whose P_B converged",
    "gap": "mean p_max + 1/2 - mean P_B",
    "gap_stderr": "standard error of the gap",
    "excess": "mean ln Z - S_B",
    "excess_stderr": "standard error of the excess",
    "excess_used": "share of the samples that have a solution and converged, and so enter it",
}


def bethe_by_size(results: Sequence[xr.Dataset]) -> xr.Dataset:
    """The bound, shift and gap over (patterns, N), and ln Z − S_B over (patterns, N, alpha).

    It holds only those that were measured.
    """
    alpha_S = predicted_capacity(shared_experiment(results))
    found: dict[str, list[xr.Dataset]] = {}
    for result in results:
        for name, part in _parts(result, alpha_S):
            part = part.reset_coords(drop=True).where(part.stderr.notnull())
            labels = {"seed": [result.attrs["seed"]], "patterns": [result.attrs["patterns"]]}
            found.setdefault(name, []).append(part.expand_dims(labels))
    pooled = xr.merge([_pooled(name, parts) for name, parts in found.items()], join="outer")
    for dim in list(pooled.dims):
        measured = pooled[[name for name, array in pooled.items() if dim in array.dims]]
        pooled = pooled.sel({dim: measured.dropna(dim, how="all")[dim]})
    pooled = pooled[[name for name, array in pooled.items() if array.count()]]
    for label, variable in pooled.items():
        variable.attrs = {"long_name": _LONG_NAMES[str(label)]}
    return pooled


def _parts(result: xr.Dataset, alpha_S: float) -> Iterator[tuple[str, xr.Dataset]]:
    def part(value: Any, stderr: Any, samples: Any, **shares: Any) -> xr.Dataset:
        arrays = {"value": value, "stderr": stderr, "samples": samples}
        arrays |= {name: count / samples for name, count in shares.items()}
        return xr.Dataset({name: arrays[name].reset_coords(drop=True) for name in arrays})

    if "alpha_N_upper" in result:
        bound = result.alpha_N_upper, result.alpha_N_upper_stderr
        yield "alpha_N_upper", part(*bound, result.first_moment_samples)
    if "p_bethe_mean" in result:
        whole = result.isel(alpha=0)
        shift, samples = whole.p_bethe_mean - whole.N * alpha_S, whole.p_bethe_samples
        converged = samples - whole.p_bethe_unconverged
        yield "shift", part(shift, whole.p_bethe_stderr, samples, converged=converged)
        if "bethe_gap" in result:
            yield "gap", part(whole.bethe_gap, whole.bethe_gap_stderr, whole.refined_samples)
    if "bethe_excess_mean" in result:
        arrays = (result[f"bethe_excess_{name}"] for name in ("mean", "stderr", "samples"))
        yield "excess", part(*arrays, used=result.bethe_excess_used)


def _pooled(name: str, parts: list[xr.Dataset]) -> xr.Dataset:
    """As for α_N: of results with one seed the largest counts, and seeds are averaged."""
    first, *others = xr.align(*parts, join="outer")
    for other in others:
        first = first.where(first.samples.fillna(0) >= other.samples.fillna(0), other)
    weights = first.samples / first.samples.sum("seed")
    means = (first.drop_vars(["stderr", "samples"]) * weights).sum("seed", min_count=1)
    means["stderr"] = np.sqrt(((first.stderr * weights) ** 2).sum("seed", min_count=1))
    return means.rename({key: name if key == "value" else f"{name}_{key}" for key in means})


def bethe_records(fits: xr.Dataset) -> dict[str, list[dict[str, Any]]]:
    """Under `sizes` the bound, shift and gap, and under `cells` ln Z − S_B, where they exist."""
    records = {}
    for key, starts in ("sizes", ("alpha_N_upper", "shift", "gap")), ("cells", "excess"):
        if names := [name for name in fits if str(name).startswith(starts)]:
            frame = fits[names].to_dataframe().dropna(how="all")
            records[key] = frame.reset_index().to_dict("records")
    return records


def bethe_tables(
    fits: xr.Dataset, points: Sequence[Point]
) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """The title, columns and rows of text of each table. The points are those that were fitted."""
    records, subject = bethe_records(fits), describe(fits.attrs)
    if "alpha_N_upper" in fits:
        exact = {(one.patterns, one.N): with_error(one.alpha_N, one.stderr) for one in points}
        rows = [
            [*_size(row), exact.get((row["patterns"], row["N"]), "-"), *_bound(row, fits)]
            for row in records["sizes"]
            if not math.isnan(row["alpha_N_upper"])
        ]
        columns = ["patterns", "N", "α_N", "bound", "N (bound − α_S)"]
        yield f"The bound of first_moment beside α_N: {subject}", columns, rows
    if "shift_converged" in fits:  # Without an α_S there is a gap, but no shift.
        rows = [
            [*_size(row), _value(row, "shift"), _value(row, "gap"), _share(row, "shift_converged")]
            for row in records["sizes"]
            if not math.isnan(row["shift_converged"])
        ]
        title = f"N (α_N − α_S) = shift + gap, in patterns: {subject}"
        yield title, ["patterns", "N", "shift", "gap", "P_B converged"], rows
    if "cells" in records:
        rows = [
            [*_size(row), f"{row['alpha']:g}", _value(row, "excess"), _share(row, "excess_used")]
            for row in records["cells"]
        ]
        title = f"Exact less Bethe entropy, of the samples with a solution: {subject}"
        yield title, ["patterns", "N", "α", "ln Z − S_B", "samples used"], rows


def _size(record: dict[str, Any]) -> list[str]:
    return [pattern_name(record["patterns"]), str(record["N"])]


def _bound(record: dict[str, Any], fits: xr.Dataset) -> list[str]:
    N, bound, stderr = (record[key] for key in ("N", "alpha_N_upper", "alpha_N_upper_stderr"))
    return [with_error(bound, stderr), with_error(N * (bound - fits.attrs["alpha_S"]), N * stderr)]


def _value(record: dict[str, Any], name: str) -> str:
    return with_error(record.get(name, math.nan), record.get(f"{name}_stderr", math.nan))


def _share(record: dict[str, Any], name: str) -> str:
    return "-" if math.isnan(share := record.get(name, math.nan)) else f"{share:.1%}"
