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
from ..request.sweep import Demand, Sweep
from ..results.records import ENSEMBLE, MEASURE, FunctionRecord, changed, from_text, warn_unchecked
from ..results.stores import SCHEMA, schema_with

_ENSEMBLE_PATTERNS = 64


def examine(sweep: Sweep, location: Location) -> tuple[Sweep, Schema, Store | None]:
    """Refuse what the store could not take. The sweep comes back with what its functions showed."""
    with checking_input():
        store = check_destination(location, SCHEMA, sweep.identity)
        if not sweep.functions:
            return sweep, SCHEMA, store
        known = from_text(store.schema.function_record if store else None)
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
    own = [demand for demand in sweep.demands if demand.experiment.patterns == name]
    kind, demands = (ENSEMBLE, own) if own else (MEASURE, sweep.demands)
    demands, seed = sorted(demands, key=lambda demand: demand.N), sweep.identity["seed"]
    available = {*ENSEMBLES, *(demand.experiment.patterns for demand in sweep.demands)}
    if known and known.kind != kind:
        raise changed(name)
    stored = {Probe.of(key, seed): it for key, it in known.digests.items()} if known else {}
    digests = {probe: it for probe, it in stored.items() if probe.experiment.patterns in available}
    if any(sweep.functions.digest(name, probe) != it for probe, it in digests.items()):
        raise changed(name)
    if stored and not digests:
        warn_unchecked(name)
    for demand in demands:
        if demand.experiment.patterns not in {it.experiment.patterns for it in digests}:
            probe = _probe_at(demand, name)
            digests[probe] = _steady_digest(sweep.functions, name, probe)
    if own:
        _check_binary_inputs(sweep.functions, demands)
    lengths = {} if own else _lengths(sweep.functions, name, demands, known)
    return FunctionRecord(kind, {probe.key: it for probe, it in digests.items()}, lengths)


def _probe_at(demand: Demand, name: str) -> Probe:
    Ps = [row.P for row in demand.rows if row.measure == name and row.P] or [_ENSEMBLE_PATTERNS]
    spread = tuple(dict.fromkeys((Ps[0], Ps[len(Ps) // 2], Ps[-1])))
    return Probe(demand.experiment, demand.N, spread)


def _check_binary_inputs(functions: Functions, demands: Sequence[Demand]) -> None:
    """An ensemble of ±1 inputs has the zero fields and the steps that ours would have."""
    xi, _ = functions.sample(demands[0].experiment, demands[0].N, 0)(_ENSEMBLE_PATTERNS)
    if not is_binary(xi):
        return
    for demand in demands:
        parse_network(demand.experiment.network).branch_size(demand.N, odd=True)
    if any(demand.experiment.kappa for demand in demands):
        warnings.warn(
            f"{demands[0].experiment.patterns} gives ±1 inputs, on which the margin moves in "
            "steps: α_N will jump from size to size, and kappa_eff does not show it",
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
    functions: Functions, name: str, demands: Sequence[Demand], known: FunctionRecord | None
) -> dict[str, int]:
    """Of a measure's vectors. A plain NaN says nothing, as it may stand for a whole vector."""

    def length_at(demand: Demand) -> int:
        values = functions.probed(name, _probe_at(demand, name))
        return next((it.size for it in values if it.ndim), 0)

    if not (known.lengths if known else length_at(demands[0])):
        return {}
    lengths = dict(known.lengths if known else {})
    for demand in (it for it in demands if str(it.N) not in lengths):
        lengths[str(demand.N)] = length_at(demand)
        if not lengths[str(demand.N)]:
            raise ValueError(
                f"the function {name} gave no vector on the first samples of {demand}, so its "
                "length is unknown: where it is undefined, return a vector of NaN"
            )
    # This raises if the length follows P, as it does for a value of each pattern, or the network.
    for demand in {it.experiment.network: it for it in reversed(demands)}.values():
        list(functions.probed(name, _probe_at(demand, name), (lengths[str(demand.N)],)))
    return lengths
