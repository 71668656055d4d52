"""Reading a store, also while a run is writing to it."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ...common.cases import Case, grid_of
from ...common.experiment import AXES
from ...common.settings import with_keywords
from ...common.variables import Variable
from ...storage.sweep_store.location import StoreLike
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.schema import AXES_KEY, FIRST_EXPERIMENT_KEY, P_COORDINATE
from ...storage.sweep_store.snapshots import Snapshot
from ...storage.sweep_store.store import Store
from ...workers.measures import CONTROLS
from ...workers.memory import free_bytes
from ..aggregation.aggregates import Aggregates
from ..aggregation.labels import labelled
from ..aggregation.statistics import ESTIMATORS_OF
from ..errors import InputError
from ..messages import format_bytes
from ..request.experiments import chosen_settings, require_among
from ..request.values import single, whole_numbers
from .stores import load, warn_of_damage

# A writer replaces the root within moments. After these waits it is derived from the samples.
_PAUSES = (0.02, 0.05, 0.1)


def open(store: StoreLike) -> xr.Dataset:
    """The aggregates of a store over (N, alpha), in memory, as `run` returns them.

    During a run this is a consistent snapshot. If chunks are missing or damaged it warns, and
    the aggregates cover only the samples before the first gap.

    Parameters
    ----------
    store : path, URL or Zarr store
        What a run has written.

    Returns
    -------
    xarray.Dataset

    Examples
    --------
    >>> import capsweep, zarr
    >>> store = zarr.storage.MemoryStore()
    >>> _ = capsweep.run(N=9, samples=20, store=store, progress=False)
    >>> capsweep.open(store).f.dims
    ('N', 'alpha')
    """
    return _surveyed(store)[0]


def open_with_unfinished(store: StoreLike) -> tuple[xr.Dataset, set[Case]]:
    """The aggregates, and the cases whose estimates rest on fewer samples than were asked for."""
    root, found = _surveyed(store)
    return root, {
        case
        for case, group in found.groups.items()
        for row, length in group.finished().items()
        if row.measure in ESTIMATORS_OF.keys() - found.schema.own.keys()
        and length < group.ledger.asked[row]
    }


def _surveyed(store: StoreLike) -> tuple[xr.Dataset, Store]:
    """The aggregates, and the surveyed store that they are of."""
    for pause in (*_PAUSES, 0):
        found = load(store, root_will_do=True)
        if not found.groups:  # A copy of the root alone.
            copy = xr.open_zarr(found.location.objects, chunks=None)
            return labelled(copy.load().drop_encoding()), found
        if root := found.read_root():
            break
        time.sleep(pause)
    if root:
        found.survey(quick=True)
        if not found.damage():
            return labelled(root.dataset()), found
    found.survey()
    warn_of_damage(found)
    return Snapshot.of(Aggregates(found).dataset()).dataset(), found


@with_keywords(dict.fromkeys(AXES))
def open_samples(store: StoreLike, N: int, **settings: Any) -> xr.Dataset:
    """The values of one N, sample by sample, in memory.

    Parameters
    ----------
    store : path, URL or Zarr store
        What a run has written.
    N : int
        The size.
    network, patterns, kappa : str, str and float
        In a store of several experiments, these choose one. So do the other settings, and the
        parameters of your functions.

    Returns
    -------
    xarray.Dataset
        Such as `p_max(sample)` and `weights(sample, input)`. A measure of each cell also has the
        axis `P`, with the P that were asked for. Samples after the first gap of a row are NaN.

    Examples
    --------
    >>> import capsweep, zarr
    >>> store = zarr.storage.MemoryStore()
    >>> _ = capsweep.run(N=9, samples=20, store=store, progress=False)
    >>> capsweep.open_samples(store, N=9).weights.shape
    (20, 9)
    """
    found, N = load(store), single("N", whole_numbers("N", N, least=1))
    group = _group_with(found, chosen_settings(settings, found.schema.parameters) | {"N": N})
    found.groups = {group.case: group}
    found.survey()
    warn_of_damage(found)
    finished = group.finished()
    Q = max((length for row, length in finished.items() if row.measure not in CONTROLS), default=0)
    variables, coords = [], {"sample": _labelled(["sample"], np.arange(Q), "sample index")}
    Ps = sorted({row.P for row in finished if row.P})
    if Ps:
        coords["P"] = _labelled(["P"], np.array(Ps), P_COORDINATE.long_name)
    _require_memory(found, group, Q, len(Ps))
    for measure, declared in group.schema.variables.items():
        lengths = {row.P: length for row, length in finished.items() if row.measure == measure}
        for variable in (
            variable for variable in declared if lengths and variable.name in group.layout.variables
        ):
            length, dims = Q, variable.dims(next(iter(lengths)))
            if measure in CONTROLS:  # Padding the others to its length would waste much memory.
                length, dims = lengths[None], ("cheap_sample",)
                coords[dims[0]] = _labelled(dims, np.arange(length), "sample index")
            values = _finished_values(group, variable, lengths, Ps, length)
            if variable.ceiling and (is_more := values >= variable.ceiling).any():
                values = np.where(is_more, np.inf, values)
            along = _along(variable, N)
            array = _labelled((*dims[: len(dims) - len(along)], *along), values, variable.long_name)
            variables.append(xr.Dataset({variable.name: array}, along))
    of_the_store = AXES_KEY, FIRST_EXPERIMENT_KEY
    attrs = {key: value for key, value in group.root_attrs.items() if key not in of_the_store}
    # Series of the user's that share a dimension may differ in their labels.
    joined = xr.merge([xr.Dataset(coords=coords), *variables], join="outer", compat="override")
    return labelled(joined.assign_attrs(attrs | {"N": N}))


def _along(variable: Variable, N: int) -> dict[str, xr.Variable]:
    """The coordinate of a vector. That of a Series has the name that it has in the root."""
    if not (axis := variable.axis):
        return {}
    dim, labels = (
        (axis.in_root, axis.labels(N)) if axis.labels else (axis.name, range(axis.length(N)))
    )
    return {dim: _labelled([dim], np.array(labels), axis.long_name)}


def _group_with(store: Store, wanted: Mapping[str, Any]) -> SampleGroup:
    cases, holder = list(store.groups), str(store.location)
    for key, value in wanted.items():
        value = require_among(key, value, (case.along(key) for case in cases), f"{holder} has")
        holder += f" with {key} = {value}"
        cases = [case for case in cases if case.along(key) == value]
    for axis, held in grid_of(cases, store.axes).items():
        if len(held) > 1:
            raise InputError(
                f"{store.location} holds several experiments: choose one, as in {axis}={held[0]!r}"
            )
    return store.groups[cases[0]]


def _labelled(dims: Sequence[str], values: np.ndarray, long_name: str) -> xr.Variable:
    return xr.Variable(dims, values, {"long_name": long_name})


def _require_memory(store: Store, group: SampleGroup, Q: int, rows: int) -> None:
    """Every variable is filled up to the same P and samples."""
    depths = {
        variable: rows if row.P else 1
        for row in group.ledger.asked
        for variable in group.variables(row)
    }
    need = sum(
        Q * depth * math.prod(variable.sample_shape(group.N)) * _padded_type(variable).itemsize
        for variable, depth in depths.items()
    )
    if need > (free := free_bytes()):
        raise InputError(
            f"the samples of {group.label} take {format_bytes(need)}, and {format_bytes(free)} is "
            f"free: read a part of them with xarray.open_zarr({str(store.location)!r}, "
            f"group={group.path!r})"
        )


def _padded_type(variable: Variable) -> np.dtype:
    return np.promote_types(variable.dtype, np.float32)


def _finished_values(
    group: SampleGroup, variable: Variable, lengths: dict[int | None, int], Ps: list[int], Q: int
) -> np.ndarray:
    """Integers stay integers unless there is a gap to mark. `lengths` is by P."""
    if lengths.get(None) == Q:
        return group.read(variable, None, 0, Q)
    shape = (*[len(Ps)] * (None not in lengths), Q, *variable.sample_shape(group.N))
    values = np.full(shape, np.nan, _padded_type(variable))
    for P, length in lengths.items():
        (values[Ps.index(P)] if P else values)[:length] = group.read(variable, P, 0, length)
    return values
