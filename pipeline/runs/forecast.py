"""What a sweep would cost, from a short calibration on this machine. Nothing is written."""

import math
from dataclasses import dataclass, replace

from ...storage.sweep_store.location import Location
from ...storage.sweep_store.spans import Spans, stretches
from ...storage.sweep_store.store import Store, find_store
from ...workers.shards import bytes_per_sample, compute_shard, seconds_per_sample
from ..aggregation.aggregates import Aggregates
from ..errors import checking_input
from ..execution import memory, targets
from ..execution.backend import in_background
from ..execution.stopping import Stop
from ..request.grid import patterns_at
from ..request.parts import WHOLE
from ..request.sweep import Settings, Size, Sweep
from ..results.stores import SCHEMA
from .running import execute, scheduler_of

# Each N is timed for about this long, unless one sample is expected to take longer than that.
CALIBRATION_SECONDS = 1.0
_MOST_SAMPLES = 1000


@dataclass(frozen=True)
class Forecast:
    N: int
    # The range of P over the cells.
    patterns: str
    samples: int
    missing: int
    # Seconds a sample, and how many samples that was measured on.
    pace: float
    timed: int
    core_hours: float
    memory: int
    note: str | None


def forecast(sweep: Sweep, settings: Settings) -> list[Forecast]:
    stored = None
    with checking_input():
        if settings.store is not None and (stored := find_store(Location(settings.store), SCHEMA)):
            stored.require(sweep.experiment.identity)
            stored.survey(quick=True)
    sizes: list[Forecast] = []
    # Measured over modelled cost, and error × √(QN), both from the largest N that shows them.
    slowness, spread = 1.0, math.nan
    for size in sweep.sizes:
        modelled = seconds_per_sample(sweep.experiment, size.N, size.rows)
        timed = 0
        if trial := _calibrate(sweep, size, modelled * slowness):
            group = trial.groups[size.N]
            timed = group.done[size.rows[0]].count
            slowness = group.ledger.cpu_seconds / timed / modelled if timed else slowness
            error = targets.standard_error(Aggregates(trial).tally(size.N), size)
            spread = error * math.sqrt(timed * size.N) if timed >= 20 and error > 0 else spread
        if size.target_error and spread > 0:
            expected = targets.expected_samples(1, spread / math.sqrt(size.N), size.target_error)
            size = replace(size, samples=min(max(expected, targets.FIRST_CHECK), size.samples))
        sizes.append(_forecast(sweep, size, settings, stored, slowness, timed))
    return sizes


def _calibrate(sweep: Sweep, size: Size, pace: float) -> Store | None:
    """A brief real run that keeps nothing."""
    need = bytes_per_sample(sweep.experiment, size.N, size.rows)
    if pace > CALIBRATION_SECONDS or need > memory.local_budget(need):
        return None
    in_background(compute_shard, sweep.experiment, size.N, range(0), size.rows).result()
    samples = min(max(int(CALIBRATION_SECONDS / pace), 2), _MOST_SAMPLES)
    trial = replace(sweep, sizes=(Size(size.N, size.rows, samples, None),), part=None)
    outcome = execute(trial, Settings(None, "threads", 1, 3 * CALIBRATION_SECONDS, False))
    if outcome.stop is Stop.INTERRUPTED:
        raise KeyboardInterrupt
    return outcome.store


def _forecast(
    sweep: Sweep, size: Size, settings: Settings, stored: Store | None, slowness: float, timed: int
) -> Forecast:
    N, experiment = size.N, sweep.experiment
    share = (sweep.part or WHOLE).samples(size.samples)
    done = stored.groups[N].done if stored and N in stored.groups else {}
    missing = list(stretches({row: share - done.get(row, Spans()) for row in size.rows}))
    seconds = sum(len(it) * seconds_per_sample(experiment, N, rows) for it, rows in missing)
    need = bytes_per_sample(experiment, N, size.rows)
    note = None if timed else f"N = {N} was not timed: its cost is extrapolated, and rough"
    if scheduler_of(settings) in ("threads", "processes") and need > memory.local_budget(need):
        note = f"N = {N} does not fit in the memory of this machine"
    return Forecast(
        N=N,
        patterns="-".join(dict.fromkeys(str(patterns_at(N, sweep.alpha[end])) for end in (0, -1))),
        samples=size.samples,
        missing=sum(len(samples) for samples, _ in missing),
        pace=slowness * seconds_per_sample(experiment, N, size.rows),
        timed=timed,
        core_hours=slowness * seconds / 3600,
        memory=need,
        note=note,
    )
