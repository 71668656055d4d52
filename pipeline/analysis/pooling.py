"""Several results of one network, put together size by size."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...common.ensembles import ensemble_named
from ...common.experiment import PARAMETERS_KEY, parameters_in
from ..aggregation.statistics import ESTIMATORS
from ..errors import InputError
from .capacity import Estimate, estimates_in
from .results import describe, has_capacity_theory, settings_of


@dataclass(frozen=True)
class Point:
    patterns: str
    N: int
    alpha_N: float
    stderr: float
    p_max_hist: NDArray


def shared_experiment(results: Sequence[xr.Dataset]) -> dict[str, Any]:
    """What must be the same in all results: everything but the choice of their samples.

    Our two kinds of pattern share their limit, which a user's own need not.
    """

    def settings_of_limit(result: xr.Dataset) -> dict[str, Any]:
        free = {"walker_factor", "seed", *["patterns"] * has_capacity_theory(result.attrs)}
        names = [*settings_of(result.attrs), *[PARAMETERS_KEY] * (PARAMETERS_KEY in result.attrs)]
        if not ensemble_named(result.attrs["patterns"]).is_own:  # Then only measures take them.
            free |= {PARAMETERS_KEY, *parameters_in(result.attrs)}
        return {name: result.attrs[name] for name in names if name not in free}

    first, *others = map(settings_of_limit, results)
    for other in others:
        if other != first:
            raise InputError(
                f"results of {describe(first)} and of {describe(other)} have different limits: "
                "analyse one model at a time, chosen by sel, or by flags such as --network, "
                "--kappa, --alphabet, --labels, --patterns and --set"
            )
    return first


def pooled_points(results: Sequence[xr.Dataset], method: str) -> list[Point]:
    """One point for each pattern kind and N that has an estimate with an error, in that order.

    Results with the same seed share their samples, so only the largest counts. Those with
    different seeds are independent, and are averaged.
    """
    if method not in ESTIMATORS:
        raise InputError(f"unknown method {method!r}: use {', '.join(ESTIMATORS)}")
    shared_experiment(results)
    by_seed: dict[tuple[str, int], dict[int, tuple[Estimate, NDArray]]] = defaultdict(dict)
    usable = [
        (estimate, result)
        for result in results
        for estimate in estimates_in(result)
        if estimate.method == method and estimate.alpha_N_stderr > 0
    ]
    for estimate, result in sorted(usable, key=lambda pair: pair[0].samples):
        hist = np.nan_to_num(result.p_max_hist.sel(N=estimate.N).values)
        by_seed[result.attrs["patterns"], estimate.N][result.attrs["seed"]] = estimate, hist
    return [_average(*key, list(by_seed[key].values())) for key in sorted(by_seed)]


def by_kind(points: Sequence[Point]) -> dict[str, list[Point]]:
    """The points of each kind of pattern."""
    kinds = dict.fromkeys(point.patterns for point in points)
    return {kind: [point for point in points if point.patterns == kind] for kind in kinds}


def _average(patterns: str, N: int, runs: Sequence[tuple[Estimate, NDArray]]) -> Point:
    total = sum(run.samples for run, _ in runs)
    hist = np.zeros(max(len(counts) for _, counts in runs))
    for _, counts in runs:
        hist[: len(counts)] += counts
    alpha_N = sum(run.alpha_N * run.samples for run, _ in runs) / total
    stderr = math.hypot(*(run.alpha_N_stderr * run.samples for run, _ in runs)) / total
    return Point(patterns, N, alpha_N, stderr, hist)
