"""The root dataset of a store, from the tallies of its sizes."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ...common.cases import Case, grid_of
from ..request.grid import patterns_at
from .labels import with_coordinates
from .statistic import RootVariable
from .sums import Record, stacked
from .tally import Tally
from .variables import ROOT, ROOT_COORDS, described, setting_coordinate


def summarise(
    tallies: Mapping[Case, Tally],
    alpha: ArrayLike,
    cpu_seconds: Mapping[Case, float],
    *,
    axes: Sequence[str] = (),
    estimates: bool = True,
) -> xr.Dataset:
    """Aggregates over (*axes, N, alpha), for at least one tally and one α.

    Shapes depend on the grid alone. Without `estimates`, α_N and the fits are left NaN.
    """
    grid = grid_of(tallies, (*axes, "N"))
    loads = np.unique(np.asarray(alpha, np.float64))
    P = {N: np.array([patterns_at(N, load) for load in loads]) for N in grid["N"]}
    asked = {measure for tally in tallies.values() for measure in tally.measures}
    statistics = {
        index: statistic
        for index, statistic in enumerate(next(iter(tallies.values())).statistics)
        if statistic.is_always_in_root or asked.issuperset(statistic.reads)
    }
    estimators = [way.name for statistic in statistics.values() for way in statistic.estimators]
    records = {}
    for case, tally in tallies.items():
        record = _common_values(tally, estimators) | {"cpu_seconds": cpu_seconds[case]}
        for index in statistics:
            record |= tally.sums[index].root_values(P[case.N])
        records[tuple(map(case.along, grid))] = record

    declared = ROOT | {
        variable.name: variable
        for statistic in statistics.values()
        for variable in statistic.variables
    }
    variables = {}
    for name in dict.fromkeys(name for record in records.values() for name in record):
        values = _on_grid(records, list(grid.values()), declared[name])
        is_withheld = declared[name].is_estimate and not estimates
        variables[name] = described(
            declared[name], values * np.nan if is_withheld else values, axes
        )
    cells = np.array(list(P.values()))
    labels: Record = grid | {"alpha": loads, "estimator": estimators}
    labels |= {"P": cells, "alpha_eff": cells / np.array(grid["N"])[:, None]}
    coords = {
        name: described(setting_coordinate(name, values), values, [name])
        if name in axes
        else described(ROOT_COORDS[name], values)
        for name, values in labels.items()
    }
    return with_coordinates(xr.Dataset(variables, coords), statistics.values())


def _common_values(tally: Tally, estimators: Sequence[str]) -> Record:
    experiment, capacity = tally.experiment, tally.capacity()
    return {
        "alpha_N": [capacity[name][0] for name in estimators],
        "alpha_N_stderr": [capacity[name][1] for name in estimators],
        # A user's inputs may lie on any lattice, and the store does not hold them.
        "kappa_eff": experiment.effective_margin(tally.N)
        if experiment.is_drawn_in_kernels
        else np.nan,
    }


def _on_grid(
    records: Mapping[tuple, Record], grid: Sequence[list], variable: RootVariable
) -> NDArray:
    """One variable of the records. Where there is none, a count is 0 and all else NaN."""
    name = variable.name
    values = {point: record[name] for point, record in records.items() if name in record}
    shape = np.shape(next(iter(values.values())))
    blank = np.full(shape, 0 if variable.dtype == "int64" else np.nan)
    array = stacked([values.get(point, blank) for point in product(*grid)], variable.padding)
    return array.reshape(*map(len, grid), *array.shape[1:])
