"""What a sweep would cost, from a short calibration on this machine. Nothing is written."""

import math
from dataclasses import dataclass, replace

from zarr.storage import MemoryStore

from ...common.experiment import Experiment
from ...storage.sweep_store.location import Location
from ...storage.sweep_store.spans import Spans, stretches
from ...storage.sweep_store.store import Store
from ...workers.shards import bytes_per_sample, seconds_per_sample
from ..aggregation.aggregates import Aggregates
from ..aggregation.statistics import ESTIMATORS_OF
from ..errors import checking_input
from ..execution import memory, targets
from ..execution.crashes import guarded
from ..request.grid import patterns_at
from ..request.parts import WHOLE
from ..request.sweep import Demand, Options, Sweep
from .pace import pace_of
from .probing import examine
from .running import execute, scheduler_of

_TRIAL_SECONDS = 1.0


@dataclass(frozen=True)
class Forecast:
    """The cost of one case, or of its auxiliary rows."""

    demand: Demand
    # The range of P over the cells.
    patterns: str
    samples: int
    missing: int
    # Seconds a sample, and how many samples that was measured on.
    pace: float
    timed: int
    # Whether the pace and the hours are only lower bounds.
    is_bound: bool
    core_hours: float
    memory: int
    note: str | None
    # Whether these are the auxiliary rows of the case before.
    is_cheap: bool


def forecast(sweep: Sweep, options: Options) -> list[Forecast]:
    targets.require_estimates(sweep)
    with guarded(sweep.functions):
        return _forecasts(sweep, options)


def _forecasts(sweep: Sweep, options: Options) -> list[Forecast]:
    with checking_input():
        location = Location(MemoryStore() if options.store is None else options.store)
        sweep, _, stored = examine(sweep, location)
        if stored:
            stored.survey(quick=True)
    forecasts: list[Forecast] = []
    # Error × √Q, less its dependence on N, from the largest N of the experiment that shows it.
    spreads: dict[Experiment, float] = {}
    for demand in sweep.demands:
        spread = spreads.get(demand.experiment, math.nan)
        if demand.target_error:
            spread = spreads[demand.experiment] = _spread(sweep, _trial(demand)) or spread
        if demand.target_error and spread > 0:
            expected = targets.expected_samples(1, spread / _narrowing(demand), demand.target_error)
            Q = min(max(expected, targets.first_check(demand)), demand.samples)
            demand = replace(demand, samples=Q)
        asked = demand.asked(demand.samples)
        for is_cheap in False, True:
            if rows := tuple(row for row in demand.rows if (row in demand.auxiliary) == is_cheap):
                share = replace(demand, rows=rows, samples=asked[rows[0]])
                forecasts.append(_forecast(sweep, share, options, stored))
    return forecasts


def _power(demand: Demand) -> float:
    """At a given Q, the error that the target is about falls like 1/N to this power."""
    return min(estimator.narrowing for estimator in targets.estimators_for(demand))


def _narrowing(demand: Demand) -> float:
    return demand.N ** _power(demand)


def _trial(demand: Demand) -> Demand:
    """A variance that, in patterns, does not grow with N is taken from a smaller, cheaper N."""
    if _power(demand) < 1:
        return demand
    N, step = demand.N, 2 * demand.experiment.parsed_network.branches
    served = demand.built_in_measures & ESTIMATORS_OF.keys()
    rows = tuple(row for row in demand.rows if row.measure in served or row in demand.auxiliary)
    while step < N and seconds_per_sample(demand.experiment, N, rows) > _TRIAL_SECONDS / 300:
        N -= step
    return replace(demand, N=N, rows=rows)


def _spread(sweep: Sweep, demand: Demand) -> float | None:
    """The error of α_N × √Q × `_narrowing`, from a brief real run that keeps nothing."""
    pace = pace_of(demand.experiment, demand.N, demand.rows, sweep.functions)
    if pace.is_bound or (Q := min(int(_TRIAL_SECONDS / pace.seconds), 1000)) < 20:
        return None
    trial = replace(
        sweep, demands=(replace(demand, samples=Q, target_error=None),), part=None, notes=()
    )
    outcome = execute(trial, Options(None, "threads", 1, None, False))
    if outcome.stop:
        raise outcome.stop.as_exception()
    error = targets.standard_error(Aggregates(outcome.store).tally(demand.case), demand)
    return error * math.sqrt(Q) * _narrowing(demand) if error > 0 else None


def _forecast(sweep: Sweep, demand: Demand, options: Options, stored: Store | None) -> Forecast:
    N, experiment, own = demand.N, demand.experiment, sweep.functions
    share = (sweep.part or WHOLE).samples(demand.samples)
    done = stored.groups[demand.case].done if stored and demand.case in stored.groups else {}
    missing = stretches({row: share - done.get(row, Spans()) for row in demand.rows})
    work = [(len(samples), pace_of(experiment, N, rows, own)) for samples, rows in missing]
    paces = [pace for _, pace in work] or [pace_of(experiment, N, demand.rows, own)]
    count = sum(length for length, _ in work)
    seconds = sum(length * pace.seconds for length, pace in work)
    is_bound = any(pace.is_bound for pace in paces)
    need = bytes_per_sample(experiment, N, own.anonymous(demand.rows))
    note = f"{demand} is too slow to time well, and may cost far more" if is_bound else None
    if scheduler_of(options) in ("threads", "processes") and need > memory.local_budget(need):
        note = f"{demand} does not fit in the memory of this machine"
    return Forecast(
        demand=demand,
        patterns="-".join(dict.fromkeys(str(patterns_at(N, sweep.alpha[end])) for end in (0, -1))),
        samples=demand.samples,
        missing=count,
        pace=seconds / count if count else paces[0].seconds,
        timed=min(pace.timed for pace in paces),
        is_bound=is_bound,
        core_hours=seconds / 3600,
        memory=need,
        note=note,
        is_cheap=demand.rows[0] in demand.auxiliary,
    )
