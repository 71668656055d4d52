"""Making sure, before anything is written, that a run's functions are those of its store."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...common.cases import Case
from ...common.experiment import is_unsaid
from ...common.forms import Forms
from ...common.functions import (
    ENSEMBLE,
    FILE_PART,
    MEASURE,
    OTHER_CAUSES,
    FunctionRecord,
    Records,
    changed,
)
from ...common.variables import Row
from ...storage.sweep_store.location import Location
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, find_destination, writing
from ...workers.own import Function, Functions, Probe
from ...workers.own.reads import content_of
from ..errors import checking_input
from ..request.sweep import Demand, Sweep
from ..results.stores import SCHEMA
from . import arguments, trials
from .data_files import files_read
from .function_names import check_function, check_parameters
from .identity import Identity, noting_writes, refresh
from .recheck import first_mismatch

# The seconds, for all cases together, in which further stored values are computed again. Where
# the store does not know the function's code, those values are all the evidence that there is.
_RECHECK_SECONDS, _TAKEOVER_SECONDS = 0.2, 5.0


def examine(sweep: Sweep, location: Location) -> tuple[Sweep, Schema, Store | None]:
    """Refuse what the store could not take. Nothing is written.

    The sweep comes back with what its functions showed, and with all that `drop_values` must drop
    in `recompute`. The store is given as it will be after that.
    """
    with checking_input():
        if store := find_destination(location, SCHEMA):
            sweep = sweep.with_margins_of({case.experiment.kappa for case in store.groups})
            store.require(sweep.identity)
        schema = SCHEMA.of_store(sweep.identity)
        if not store:
            check_parameters(schema)
            arguments.check_parameters_are_taken(sweep.functions, schema.parameters)
        measures = sweep.demands[0].built_in_measures
        if not sweep.functions:
            (store.schema if store else schema).require_visible(measures)
            return sweep, schema, store
        dropped = _to_drop(sweep, store) if store else frozenset()
        known = _without(store.schema.functions, dropped, sweep) if store else {}
        schema, tried = replace(schema, functions=known), sweep.functions
        held = store.schema.functions if store else {}
        with noting_writes(sweep.functions) as identities:
            # Ensembles come first, so a measure is not blamed for a change in its samples.
            for function in sweep.functions:
                name, demands = function.name, _demands_on(sweep, function.name)
                kind = ENSEMBLE if name == demands[0].experiment.patterns else MEASURE
                refresh(function, is_edited=name in sweep.recompute)
                with files_read() as paths:
                    record = _tried(tried, name, kind, demands, identities[name], known.get(name))
                record = record._replace(parts={**record.parts, **_file_parts(paths)})
                schema = schema.including({name: record})
                # A store of format 2 may hold a name that a new function could not have.
                is_alike = name in held and held[name].forms.keys() == record.forms.keys()
                if not is_alike or held[name].kind != kind or _has_labels(record):
                    check_function(name, schema, _settings_in_use(sweep))
                ready = _ready(function, record, demands, identities[name])
                tried = Functions(ready if each is function else each for each in tried)
                if store and name in known:
                    _recheck(tried, name, store, known[name])
        schema.require_visible(measures | (store.built_in_measures if store else set()))
        if store:
            store = store.as_if_holding(schema)
            store.require_own()
    return replace(sweep, functions=tried, recompute=dropped), schema, store


def _has_labels(record: FunctionRecord) -> bool:
    return any(form.has_labels for form in record.forms.values())


def _settings_in_use(sweep: Sweep) -> set[str]:
    shared = (name for name, value in sweep.identity.items() if not is_unsaid(name, value))
    return {*shared, *sweep.demands[0].axes}


def drop_values(sweep: Sweep, store: Store) -> None:
    """Delete what the store holds of the functions that are to be computed anew."""
    with checking_input():
        identity = store.identity
        # In memory first: a run that is refused must not have cost anything.
        store.widen(sweep.identity)
        for demand in sweep.demands:
            store.group(demand.case).extend(sweep.alpha, demand.asked(demand.samples), seconds=1)
        store.require_free_grid()
        with writing(store.location, SCHEMA, identity) as locked:
            locked.drop(sweep.recompute, _without(locked.schema.functions, sweep.recompute, sweep))


def _to_drop(sweep: Sweep, store: Store) -> frozenset[str]:
    """Those named in `recompute`, and those that failed before they had given any value."""
    store.survey()
    dropped = set()
    for name in (function.name for function in sweep.functions):
        is_spent = name in sweep.recompute or not _stored_rows(store, name)
        if is_spent and name in store.schema.functions:
            dropped.add(name)
            for case, rows in store.rows_from(name).items():
                store.catalog.forget(store.groups[case].forget({row.measure for row in rows}))
    return frozenset(dropped)


def _stored_rows(store: Store, name: str) -> dict[Case, list[Row]]:
    held = {
        case: [row for row in rows if store.groups[case].done[row]]
        for case, rows in store.rows_from(name).items()
    }
    return {case: rows for case, rows in held.items() if rows}


def _without(records: Records, dropped: frozenset[str], sweep: Sweep) -> Records:
    """Also without the digests that measures gave on the samples of a dropped ensemble."""

    def kept(digests: Mapping[str, str]) -> dict[str, str]:
        probes = {key: Probe.of(key, sweep.identity["seed"]) for key in digests}
        return {
            key: digests[key] for key in probes if probes[key].experiment.patterns not in dropped
        }

    return {
        name: record._replace(digests=kept(record.digests))
        for name, record in records.items()
        if name not in dropped
    }


def _demands_on(sweep: Sweep, name: str) -> list[Demand]:
    """Those that call this function, by rising N."""
    drawn = [demand for demand in sweep.demands if demand.experiment.patterns == name]
    return sorted(drawn or sweep.demands, key=lambda demand: demand.N)


def _probes(name: str, demands: Sequence[Demand]) -> dict[tuple, Probe]:
    probes = (trials.probe_at(demand, name) for demand in reversed(demands))
    return {_scope(probe): probe for probe in probes}


def _scope(probe: Probe) -> tuple:
    """One probe stands for all the margins and networks that have its samples and its N."""
    return probe.experiment.patterns, probe.N, probe.experiment.inputs(probe.N)


def _tried(
    functions: Functions,
    name: str,
    kind: str,
    demands: Sequence[Demand],
    identity: Identity,
    known: FunctionRecord | None,
) -> FunctionRecord:
    """The record of a function that has passed its trials."""
    arguments.check_arguments(functions.named(name), [demand.experiment for demand in demands])
    first = trials.probe_at(demands[0], name)
    functions.results(name, first, 0, first.Ps[0])
    identity.note_writes()
    if known and (difference := known.difference(known._replace(kind=kind, parts=identity.parts))):
        raise changed(name, difference)
    for least in {demand.experiment.patterns: demand for demand in reversed(demands)}.values():
        trials.check_randomness(functions, name, trials.probe_at(least, name))
    stored = [Probe.of(key, first.experiment.seed) for key in (known.digests if known else ())]
    probes = _probes(name, demands)
    new = [probes[scope] for scope in probes.keys() - set(map(_scope, stored))]
    # The digests of an ensemble stand for the samples in the store, so all are taken again.
    again = stored if kind == ENSEMBLE else []
    digests = {probe.key: functions.digest(name, probe) for probe in [*again, *new]}
    forms: Forms = {}
    if kind == ENSEMBLE:
        trials.note_margin_steps(functions, demands)
    else:
        forms = trials.forms_of(functions, name, demands, known.forms if known else None)
    identity.note_writes()
    return FunctionRecord(kind, digests, forms, identity.parts)


def _file_parts(paths: Sequence[str]) -> dict[str, set[str]]:
    """By folder and name, since data sets often have files of the same names."""
    names = {path: "/".join(Path(path).parts[-2:]) for path in paths}
    return {FILE_PART + name: {content_of(path).hex()[:12]} for path, name in names.items()}


def _ready(
    function: Function, record: FunctionRecord, demands: Sequence[Demand], identity: Identity
) -> Function:
    return replace(
        function,
        forms=record.forms,
        probes=tuple(_probes(function.name, demands).values()),
        keeps_state=identity.keeps_state,
    )


def _recheck(functions: Functions, name: str, store: Store, known: FunctionRecord) -> None:
    """Compute some stored values again, in each experiment and N whose patterns are at hand."""
    names = {function.name for function in functions}
    stored = _stored_rows(store, name)
    if known.kind == ENSEMBLE and known.parts:
        # Its digests are of the patterns themselves, and so tell more than their values.
        compared = {Probe.of(key, store.identity["seed"]).N for key in known.digests}
        stored = {case: rows for case, rows in stored.items() if case.N not in compared}
    at_hand = {
        case: [row for row in rows if name == row.measure or row.measure not in store.schema.own]
        for case, rows in stored.items()
        if case.experiment.patterns in names or not case.experiment.ensemble.is_own
    }
    if stored and not at_hand and not known.parts:
        patterns = next(iter(stored)).experiment.patterns
        raise ValueError(
            f"the store does not know the code of the function {name}, and its values there can "
            f"be checked only with the patterns {patterns}: run it once with those too, or drop "
            f"the values with --recompute {name}"
        )
    seconds = (_RECHECK_SECONDS if known.parts else _TAKEOVER_SECONDS) / max(len(at_hand), 1)
    for case, rows in at_hand.items():
        if place := first_mismatch(functions, store.groups[case], rows, seconds):
            causes = OTHER_CAUSES if known.parts else f"its code, {OTHER_CAUSES}"
            raise changed(name, f"it no longer gives the stored {place}, so {causes}")
