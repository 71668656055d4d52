"""The union of stores of the same experiments, such as the parts of a job array."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ...common.cases import Case
from ...common.variables import Row
from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.spans import Spans, union
from ...storage.sweep_store.store import Store, check_destination, find_destination, writing
from ...workers.shards import seconds_per_sample
from ..aggregation.aggregates import Aggregates
from ..errors import InputError, checking_input
from ..request.parts import Part
from .records import require_same_functions
from .stores import SCHEMA, anonymous, load, warn_of_damage

_BYTES_AT_ONCE = 2**24
_HOLES_NAMED = 8


def merge(sources: Sequence[StoreLike], destination: StoreLike) -> list[str]:
    """Add the sources' samples to the destination, and return a line for each hole left."""
    locks = {f"{source}.lock" for source in sources}  # A shell's `parts/*` brings them along.
    stores = [load(source) for source in sources if str(source) not in locks]
    with checking_input():
        location, schema = Location(destination), SCHEMA
        every = list(filter(None, [*stores, find_destination(location, schema)]))
        require_same_functions(every)
        for store in every:
            schema = schema.including(store.schema.functions)
        schema.require_visible(name for store in every for name in store.built_in_measures)
        # What any of them varies may differ between them.
        varied = {axis for store in every for axis in store.axes}
        identity = {key: value for key, value in stores[0].identity.items() if key not in varied}
        for store in stores[1:]:
            store.require(identity, str(stores[0].location))
        check_destination(location, schema, identity, str(stores[0].location))
    for store in stores:
        store.survey()
        warn_of_damage(store, "merging the rest")
    _refuse_conflicts(stores)
    with checking_input(), writing(location, schema, identity) as merged:
        if merged.groups:
            _refuse_conflicts([merged, *stores])
        merged.set_attribute("part", None)
        for store in stores:
            _make_room(merged, store)
        merged.commit()
        merged.clear_debris()
        for store in stores:
            for case, group in store.groups.items():
                _copy(group, merged.groups[case])
        Aggregates(merged).publish()
        merged.commit()
    return _holes(merged, stores)


def _refuse_conflicts(stores: Sequence[Store]) -> None:
    seen: dict[tuple[Case, Row], Spans] = defaultdict(Spans)
    for index, store in enumerate(stores):
        for case, row in (
            (key, row) for key, group in store.groups.items() for row in group.ledger.asked
        ):
            done = store.groups[case].done[row]
            # The parts of an array do not overlap, so a thousand need not be compared in pairs.
            if done & seen[case, row]:
                for other in stores[:index]:
                    _refuse_conflict(store, other, case, row)
            seen[case, row] |= done


def _refuse_conflict(store: Store, other: Store, case: Case, row: Row) -> None:
    if case not in other.groups:
        return
    for sample in _differences(group := store.groups[case], other.groups[case], row):
        raise InputError(
            f"{store.location} and {other.location} conflict: at {group.label}, sample {sample}, "
            f"they hold different values of {row}; leave out the faulty one and compute it again"
        )


def _differences(one: SampleGroup, other: SampleGroup, row: Row) -> Iterator[int]:
    for batch in _batches(one.done[row] & other.done[row], one.sample_bytes(row)):
        for variable in (variable for variable in one.variables(row) if not variable.is_witness):
            pieces = (group.read_spans(variable, row.P, batch) for group in (one, other))
            for samples, mine, theirs in zip(batch, *pieces, strict=True):
                is_undefined = np.isnan(mine) & np.isnan(theirs)
                differs = ((mine != theirs) & ~is_undefined).reshape(len(samples), -1).any(axis=1)
                yield from (samples[index] for index in np.flatnonzero(differs))


def _batches(spans: Spans, sample_bytes: int) -> Iterator[list[range]]:
    """Ranges, in lists that are small enough to hold in memory."""
    most = max(1, _BYTES_AT_ONCE // sample_bytes)
    pieces = (span[first : first + most] for span in spans for first in range(0, len(span), most))
    return (list(batch) for _, batch in groupby(pieces, lambda piece: piece.start // most))


def _make_room(merged: Store, store: Store) -> None:
    for case, group in store.groups.items():
        ledger = group.ledger
        seconds = seconds_per_sample(*case, anonymous(ledger.asked, store))
        merged.group(case).extend(ledger.alpha, ledger.asked, seconds)


def _copy(source: SampleGroup, target: SampleGroup) -> None:
    held = copied = 0
    for row in source.ledger.asked:
        new = source.done[row] - target.done[row]
        held, copied = held + source.done[row].count, copied + new.count
        for batch in _batches(new, source.sample_bytes(row)):
            pieces = {
                variable.name: source.read_spans(variable, row.P, batch)
                for variable in source.variables(row)
            }
            for index, samples in enumerate(batch):
                target.add(row, samples, {name: piece[index] for name, piece in pieces.items()})
            target.save()
    # Time is counted once, however often a store is merged.
    target.ledger.cpu_seconds += source.ledger.cpu_seconds * copied / max(held, 1)
    if target.ledger.is_unsure and source.ledger.slowness:
        target.ledger.slowness = source.ledger.slowness
        target.ledger.slowness_is_bound = source.ledger.slowness_is_bound


def _holes(merged: Store, stores: Sequence[Store]) -> list[str]:
    holes = {
        group.label: hole
        for group in merged.groups.values()
        if (hole := union(Spans([range(Q)]) - group.done[r] for r, Q in group.ledger.asked.items()))
    }
    lines = [f"{label} lacks {hole.count} samples ({hole})" for label, hole in holes.items()]
    if more := lines[_HOLES_NAMED:]:
        lines[_HOLES_NAMED:] = [f"{len(more)} more lack samples too (see capsweep status)"]
    parts = {Part.parse(store.attrs["part"]) for store in stores if "part" in store.attrs}
    if not holes:
        return []
    if len({part.total for part in parts}) != 1:
        return [*lines, f"run the sweep on {merged.location} to fill the holes"]
    return [*lines, f"rerun {_parts_to_rerun(union(holes.values()), parts)}, then merge again"]


def _parts_to_rerun(hole: Spans, merged: set[Part]) -> str:
    total, numbers = next(iter(merged)).total, {part.number for part in merged}
    first = 0 if 0 in numbers else 1
    names = [
        f"--part {Part(number, total)}"
        for number in range(first, first + total)
        if Part(number, total).samples(hole.edges[-1]) & hole
    ]
    if names[-1].endswith(f" {total}/{total}") and total not in numbers:
        names[-1] += f" (that is 0/{total}, counting from 0)"
    return ", ".join(names)
