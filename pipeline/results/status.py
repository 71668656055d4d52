"""What a store holds, what is left of all that was asked of it, and the time that will take."""

from typing import Any

from ...common.cases import grid_of
from ...common.experiment import PARAMETERS_KEY
from ...storage.sweep_store.location import StoreLike
from ...storage.sweep_store.locking import is_being_written
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.spans import Spans, stretches, union
from ...storage.sweep_store.store import Store
from ...workers.measures import CONTROLS, MEASURES
from ...workers.shards import samples_a_sample, seconds_per_sample
from ..request.parts import WHOLE, Part
from .stores import anonymous, load


def status(store: StoreLike) -> dict[str, Any]:
    """Plain data, as `capsweep status --json` prints it."""
    found = load(store)
    found.survey(quick=True)
    part = Part.parse(found.attrs["part"]) if "part" in found.attrs else WHOLE
    sizes = [
        _nested(case.settings(found.axes), found) | _size(found, group, part)
        for case, group in found.groups.items()
    ]
    core_seconds = sum(size["core_seconds_left"] for size in sizes)
    threads = max((group.ledger.threads or 1 for group in found.groups.values()), default=1)
    return {
        "store": str(found.location),
        **_nested(grid_of(found.groups, found.axes) | found.identity, found),
        "part": found.attrs.get("part"),
        "alpha": sorted({alpha for group in found.groups.values() for alpha in group.ledger.alpha}),
        "running": is_being_written(found.location),
        "complete": not any(map(_has_work_left, sizes)),
        "sizes": sizes,
        "core_seconds_left": core_seconds,
        "workers": threads,
        "seconds_left": core_seconds / threads,
        "is_lower_bound": any(size["is_lower_bound"] for size in sizes),
        "damage": found.damage(),
    }


def _nested(values: dict[str, Any], store: Store) -> dict[str, Any]:
    """With the user's parameters under one key, since they may have any name."""
    own = {name: values[name] for name in store.schema.parameters if name in values}
    ours = {name: values[name] for name in values if name not in own}
    return ours | ({PARAMETERS_KEY: own} if own else {})


def _has_work_left(size: dict[str, Any]) -> bool:
    return bool(size["left"]) or any(
        measure["done"] < measure["samples"] for measure in size["measure"].values()
    )


def _size(store: Store, group: SampleGroup, part: Part) -> dict[str, Any]:
    ledger, experiment = group.ledger, group.case.experiment
    shares = {row: part.samples(Q) for row, Q in ledger.asked.items()}
    missing = {row: share - group.done[row] for row, share in shares.items()}
    # A control's many samples show only under `measure`, and in the time that is left.
    counted = [row for row in shares if row.measure not in CONTROLS]
    asked = union(shares[row] for row in counted)
    left = union(missing[row] for row in counted).count
    # Samples that a target error is expected to take, beyond those asked for so far.
    later = max(0, ledger.target_expected - asked.count)
    work = [(len(samples), rows) for samples, rows in stretches(missing)]
    work += [
        (later * samples_a_sample(experiment, group.N, row), (row,)) for row in shares if later
    ]
    work = [(count, anonymous(rows, store)) for count, rows in work]
    slowness = ledger.slowness or 0.0  # The model alone can be wrong a thousandfold.
    return {
        "N": group.N,
        "samples": asked.count + later,
        "done": asked.count - left,
        "left": left + later,
        "measure": {
            name: _measure(name, shares, missing)
            for name in dict.fromkeys([*MEASURES, *(row.measure for row in shares)])
            if any(row.measure == name for row in shares)
        },
        "target_error": ledger.target_error,
        "cpu_seconds": ledger.cpu_seconds,
        "core_seconds_left": slowness
        * sum(count * seconds_per_sample(experiment, group.N, rows) for count, rows in work),
        "is_lower_bound": bool(work) and ledger.is_unsure,
    }


def _measure(name: str, shares: dict[Any, Spans], missing: dict[Any, Spans]) -> dict[str, Any]:
    rows = [row for row in shares if row.measure == name]
    asked = union(shares[row] for row in rows).count
    return {
        "P": sorted(row.P for row in rows if row.P),
        "samples": asked,
        "done": asked - union(missing[row] for row in rows).count,
    }
