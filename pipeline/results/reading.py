"""Reading a store, also while a run is writing to it."""

import time
import warnings

import numpy as np
import xarray as xr

from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.locking import write_lock
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.snapshots import Snapshot
from ...storage.sweep_store.store import Store, find_store, load_store
from ...storage.sweep_store.variables import PER_SAMPLE, SAMPLE_COORDS, Variable
from ..aggregation.aggregates import Aggregates
from ..errors import InputError, checking_input
from ..request.values import single, whole_numbers

# A writer replaces the root within moments. After these waits it is derived from the samples.
_PAUSES = (0.02, 0.05, 0.1)


def open(store: StoreLike) -> xr.Dataset:
    """The aggregates of a store over (N, alpha), in memory, as `run` returns them.

    During a run this is a consistent snapshot. If chunks are missing or damaged it warns, and
    the aggregates cover only the samples before the first gap.

    >>> capsweep.open("results.zarr").f.sel(N=21)  # doctest: +SKIP
    """
    for pause in (*_PAUSES, 0):
        found = load(store)
        if root := found.read_root():
            break
        time.sleep(pause)
    if root:
        found.survey(quick=True)
        if not found.damage():
            return root.dataset()
    found.survey()
    warn_of_damage(found)
    return Snapshot.of(Aggregates(found).dataset()).dataset()


def open_samples(store: StoreLike, N: int) -> xr.Dataset:
    """The values of one N, sample by sample, in memory.

    The variables are `p_max(sample)`, `weights(sample, input)`, `k_opt(P, sample)` and so on.
    Each holds its finished prefix of samples, and NaN beyond that and at a P nobody asked for.

    >>> capsweep.open_samples("results.zarr", N=21).p_max.mean()  # doctest: +SKIP
    """
    found, N = load(store), single("N", whole_numbers("N", N, least=1))
    if N not in found.groups:
        sizes = ", ".join(map(str, found.groups))
        raise InputError(f"{found.location} has no N = {N}: choose from {sizes}")
    group = found.groups[N]
    found.groups = {N: group}
    found.survey()
    warn_of_damage(found)
    lengths = group.axis_lengths() | {
        "sample": max((done.prefix for done in group.done.values()), default=0)
    }
    asked = {name for row in group.ledger.asked for name in row.variables}
    variables = [variable for variable in PER_SAMPLE.values() if variable.name in asked]
    dims = {dim for variable in variables for dim in variable.dims}
    return xr.Dataset(
        {it.name: _labelled(it, _finished_values(group, it, lengths)) for it in variables},
        {
            dim: _labelled(coordinate, np.arange(lengths[dim]) + (dim == "P"))
            for dim, coordinate in SAMPLE_COORDS.items()
            if dim in dims
        },
        found.attrs | {"N": N},
    )


def _labelled(variable: Variable, values: np.ndarray) -> xr.Variable:
    return xr.Variable(variable.dims, values, {"long_name": variable.long_name})


def _finished_values(group: SampleGroup, variable: Variable, lengths: dict[str, int]) -> np.ndarray:
    """Integers stay integers unless there is a gap to mark."""
    name, shape = variable.name, [lengths[dim] for dim in variable.dims]
    if "P" not in variable.dims and group.finished(name) == lengths["sample"]:
        return group.read(name, None, 0, lengths["sample"])
    values = np.full(shape, np.nan, np.promote_types(variable.dtype, np.float32))
    for P in (row.P for row in group.ledger.asked if name in row.variables):
        finished = group.finished(name, P)
        (values[P - 1] if P else values)[:finished] = group.read(name, P, 0, finished)
    return values


def read_theory(store: StoreLike) -> xr.Dataset | None:
    return load(store).read_theory()


def write_theory(store: StoreLike, dataset: xr.Dataset) -> bool:
    """Replace the `theory` group. False if the store is read-only or a run holds it."""
    location = load(store).location
    try:
        with write_lock(location, wait=False):
            load_store(location).write_theory(dataset)
    except (ValueError, OSError):
        return False
    return True


def load(store: StoreLike) -> Store:
    with checking_input():
        location = Location(store)
        found = find_store(location)
        if found is None and location.path and location.path.is_dir():
            time.sleep(sum(_PAUSES))  # A run may be creating it this moment.
        return found or load_store(location)


def warn_of_damage(store: Store, remedy: str = "repeat the run to compute them again") -> None:
    for line in store.damage():
        warnings.warn(f"{line}; {remedy}", RuntimeWarning, stacklevel=3)
