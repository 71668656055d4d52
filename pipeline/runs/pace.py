"""The seconds that a sample takes on this machine: measured, or else a lower bound."""

import threading
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from ...common.experiment import Experiment
from ...common.variables import Row
from ...workers.limits import check_rows
from ...workers.own import NO_FUNCTIONS, Functions
from ...workers.shards import Rows, bytes_per_sample, compute_shard, miniature, seconds_per_sample
from ..errors import checking_input
from ..execution import memory
from ..execution.background import in_background

# A size is timed for at least and at most so many seconds.
_SHORTEST, _LONGEST = 0.3, 3.0
# The costs of samples differ severalfold, so fewer than this give no estimate.
_ENOUGH = 8


class Pace(NamedTuple):
    """The seconds that a sample takes, and on how many samples that was timed."""

    seconds: float
    timed: int

    @property
    def is_bound(self) -> bool:
        """Whether the seconds are only a lower bound."""
        return self.timed < _ENOUGH


def pace_of(experiment: Experiment, N: int, rows: Rows, own: Functions = NO_FUNCTIONS) -> Pace:
    priced = own.anonymous(rows)
    need, pace = bytes_per_sample(experiment, N, priced), Pace(0.0, 0)
    if need <= memory.local_budget(need):
        small = experiment if own else miniature(experiment, N, rows)
        pace = _timed(small, N, rows, own)
        ratio = seconds_per_sample(experiment, N, priced) / seconds_per_sample(small, N, priced)
        pace = pace._replace(seconds=ratio * pace.seconds)
    if pace.timed or own:  # A user's function need not work at other sizes.
        return pace
    return Pace(max(pace.seconds, _extrapolated(experiment, N, rows)), 0)


@cache
def _timed(experiment: Experiment, N: int, rows: Rows, own: Functions = NO_FUNCTIONS) -> Pace:
    """Time samples in another thread, so that Ctrl-C need not wait for a kernel or compiler."""
    stop = np.zeros(1, np.uint8)
    alarm = threading.Timer(_LONGEST, stop.fill, [1])
    need = bytes_per_sample(experiment, N, own.anonymous(rows))
    spare = memory.spare_each(need, memory.local_budget(need), memory.local_cores(None))

    def measure() -> Pace:
        compute_shard(experiment, N, range(0), rows, functions=own)
        alarm.start()
        pace, start = Pace(0.0, 0), time.thread_time()
        while pace.is_bound or pace.seconds * pace.timed < _SHORTEST:
            batch = range(pace.timed, pace.timed + max(1, pace.timed // 2))
            compute_shard(experiment, N, batch, rows, stop, spare, functions=own)
            seconds = (time.thread_time() - start) / batch.stop
            if stop[0]:
                return pace._replace(seconds=max(seconds, pace.seconds))
            pace = Pace(seconds, batch.stop)
        return pace

    try:
        with checking_input():
            return in_background(measure).result()
    finally:
        stop[0] = 1
        alarm.cancel()


def _extrapolated(experiment: Experiment, N: int, rows: Rows) -> float:
    """The seconds of a sample, from the largest smaller sizes that can be timed at its loads.

    Growth is taken as measured or as modelled, whichever is less, so as to err on the low side.
    """
    step, ladder = 2 * experiment.parsed_network.branches, []
    for n in range(step // 2, N, step):
        scaled = tuple({Row(name, P and max(1, round(P * n / N))): 0 for name, P in rows})
        with suppress(ValueError):  # Past a limit at this size.
            check_rows(experiment, n, scaled)
            modelled = seconds_per_sample(experiment, n, scaled)
            if modelled < 2e-4 * len(scaled):  # Fixed costs would hide the growth.
                continue
            if not (pace := _timed(experiment, n, scaled)).timed:
                break
            ladder.append((n, pace.seconds, modelled))
            if pace.seconds > _SHORTEST / 2:
                break
    if len(ladder) < 2:
        return 0.0
    (small, quick, _), (large, slow, modelled) = ladder[max(-3, -len(ladder))], ladder[-1]
    as_measured = (slow / quick) ** ((N - large) / (large - small))
    return slow * min(as_measured, seconds_per_sample(experiment, N, rows) / modelled)
