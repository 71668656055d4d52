"""Trying a user's functions on a few fixed samples before a run, to know them again."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from ...storage.sweep_store.location import Location
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, check_destination
from ...workers.model.ensembles import ENSEMBLES
from ...workers.model.given import is_binary
from ...workers.model.networks import parse_network
from ...workers.own import Function, Functions, Probe
from ..errors import checking_input
from ..request.sweep import Size, Sweep
from ..results.records import ENSEMBLE, MEASURE, FunctionRecord, changed, from_text, warn_unchecked
from ..results.stores import SCHEMA, schema_with

_ENSEMBLE_PATTERNS = 64


def examine(sweep: Sweep, location: Location) -> tuple[Sweep, Schema, Store | None]:
    """Refuse what the store could not take. The sweep comes back with what its functions showed."""
    with checking_input():
        store = check_destination(location, SCHEMA, sweep.identity)
        if not sweep.functions:
            return sweep, SCHEMA, store
        known = from_text(store.schema.functions if store else None)
        seed, records, functions = sweep.identity["seed"], {}, []
        # Ensembles come first, so a measure is not blamed for a change in its samples.
        for it in sweep.functions:
            records[it.name] = record = _record(sweep, it.name, known.get(it.name))
            lengths = {int(N): length for N, length in record.lengths.items()}
            probes = tuple(Probe.of(key, seed) for key in record.digests)
            functions.append(Function(it.name, it.call, lengths, probes))
        schema = schema_with(records)
        store = check_destination(location, schema, sweep.identity)
    return replace(sweep, functions=Functions(functions)), schema, store


def _record(sweep: Sweep, name: str, known: FunctionRecord | None) -> FunctionRecord:
    own = [size for size in sweep.sizes if size.experiment.patterns == name]
    kind, sizes = (ENSEMBLE, own) if own else (MEASURE, sweep.sizes)
    sizes, seed = sorted(sizes, key=lambda size: size.N), sweep.identity["seed"]
    available = {*ENSEMBLES, *(size.experiment.patterns for size in sweep.sizes)}
    if known and known.kind != kind:
        raise changed(name)
    stored = {Probe.of(key, seed): it for key, it in known.digests.items()} if known else {}
    digests = {probe: it for probe, it in stored.items() if probe.experiment.patterns in available}
    if any(sweep.functions.digest(name, probe) != it for probe, it in digests.items()):
        raise changed(name)
    if stored and not digests:
        warn_unchecked(name)
    for size in sizes:
        if size.experiment.patterns not in {it.experiment.patterns for it in digests}:
            probe = _probe_at(size, name)
            digests[probe] = _steady_digest(sweep.functions, name, probe)
    if own:
        _check_binary_inputs(sweep.functions, sizes)
    lengths = {} if own else _lengths(sweep.functions, name, sizes, known)
    return FunctionRecord(kind, {probe.key: it for probe, it in digests.items()}, lengths)


def _probe_at(size: Size, name: str) -> Probe:
    Ps = [row.P for row in size.rows if row.measure == name and row.P] or [_ENSEMBLE_PATTERNS]
    spread = tuple(dict.fromkeys((Ps[0], Ps[len(Ps) // 2], Ps[-1])))
    return Probe(size.experiment, size.N, spread)


def _check_binary_inputs(functions: Functions, sizes: Sequence[Size]) -> None:
    """An ensemble of ±1 inputs has the zero fields and the steps that ours would have."""
    xi, _ = functions.sample(sizes[0].experiment, sizes[0].N, 0)(_ENSEMBLE_PATTERNS)
    if not is_binary(xi):
        return
    for size in sizes:
        parse_network(size.experiment.network).branch_size(size.N, odd=True)
    if any(size.experiment.kappa for size in sizes):
        warnings.warn(
            f"{sizes[0].experiment.patterns} gives ±1 inputs, on which the margin moves in steps: "
            "α_N will jump from size to size, and kappa_eff does not show it",
            RuntimeWarning,
            stacklevel=2,
        )


def _steady_digest(functions: Functions, name: str, probe: Probe) -> str:
    if (digest := functions.digest(name, probe)) != functions.digest(name, probe):
        source = (
            "the generator that it is given"
            if name == probe.experiment.patterns
            else "its arguments"
        )
        raise ValueError(
            f"the function {name} gives other values each time on the same sample, so a run could "
            f"not be resumed: take all its randomness from {source}"
        )
    return digest


def _lengths(
    functions: Functions, name: str, sizes: Sequence[Size], known: FunctionRecord | None
) -> dict[str, int]:
    """Of a measure's vectors. A plain NaN says nothing, as it may stand for a whole vector."""

    def length_at(size: Size) -> int:
        return next((it.size for it in functions.probed(name, _probe_at(size, name)) if it.ndim), 0)

    if not (known.lengths if known else length_at(sizes[0])):
        return {}
    lengths = dict(known.lengths if known else {})
    for size in (it for it in sizes if str(it.N) not in lengths):
        lengths[str(size.N)] = length_at(size)
        if not lengths[str(size.N)]:
            raise ValueError(
                f"the function {name} gave no vector on the first samples of {size}, so its length "
                "is unknown: where it is undefined, return a vector of NaN"
            )
    # This raises if the length follows P, as it does for a value of each pattern, or the network.
    for size in {it.experiment.network: it for it in reversed(sizes)}.values():
        list(functions.probed(name, _probe_at(size, name), (lengths[str(size.N)],)))
    return lengths
