"""The driver's loop: keep Dask supplied with shards, save what comes back, and stop when told."""

import math
import time
from collections.abc import Callable

from ...storage.sweep_store.store import Store
from ..aggregation.aggregates import Aggregates
from ..request.sweep import Sweep
from .backend import Backend
from .job import Job
from .knobs import knobs
from .shard import Shard
from .stopping import Stop, Watch
from .task import Result

# A shard lasts this long, or longer if the driver would otherwise see too many a second.
SHARD_SECONDS = 1.0
SHARDS_PER_SECOND = 50
# Towards the end shards shrink, by up to this factor, so that the workers finish together.
_SHRINKAGE = 10
# Bounds on the values of all shards in flight, and on those not yet saved.
_FLIGHT_BYTES, _UNSAVED_BYTES = 512e6, 32e6

_TICK = 0.05
# The least seconds between the driver's chores. None takes more than a twentieth of its time.
_SAVING, _PUBLISHING, _SHOWING = 0.5, 2.0, 0.25


class Driver:
    """Runs the jobs of a sweep on a backend, and is the only writer of the store."""

    def __init__(self, sweep: Sweep, store: Store, backend: Backend, watch: Watch) -> None:
        # Until a new store has samples it gets no root, which is a third of a short run's time.
        self._is_empty = not store.groups
        self.jobs = {
            demand: Job(sweep, demand, store.group(demand.case)) for demand in sweep.demands
        }
        self.backend, self._store, self._watch = backend, store, watch
        self._aggregates = Aggregates(store)
        # The shards that Dask has, oldest first.
        self._in_flight: dict[Shard, None] = {}
        # Since when the oldest has been the oldest, and so has been running.
        self._first_since = time.monotonic()
        self._returned = self._unsaved_bytes = 0
        self._due: dict[Callable, float] = {}

    def prepare(self) -> None:
        """Make room in the store for what is asked, and repair its root."""
        self._store.commit()
        self._store.clear_debris()
        if self._is_empty:
            self._due[self._publish] = time.monotonic() + _PUBLISHING
        else:
            self._aggregates.publish()
        if not all(job.idle for job in self.jobs.values()):
            # Reading a large store takes long; later it would hold up the workers and Ctrl-C.
            for case in self._store.groups:
                self._aggregates.tally(case)

    def run(self, show: Callable[[], None]) -> None:
        """Work until all is done or the watch says stop, calling `show` now and then."""
        try:
            while not self._watch.stop and self._has_work():
                self._submit()
                self._chore(self._save, _SAVING, now=self._unsaved_bytes > _UNSAVED_BYTES)
                self._chore(self._publish, _PUBLISHING)
                self._chore(show, _SHOWING)
                self._collect(_TICK if self._in_flight else _TICK / 5)
            self._wind_down()
        except ConnectionError:
            self._finish()
            raise
        self._finish()
        show()

    def _has_work(self) -> bool:
        """Whether any job has work, once those that have missed a target error ask for more."""
        for demand, job in self.jobs.items():
            while job.idle and job.target.aiming:
                self._save()
                job.target.check(self._aggregates.tally(demand.case))
                job.ask()
                self._store.commit()
        return not all(job.idle for job in self.jobs.values())

    def _submit(self) -> None:
        """Keep one shard waiting behind each that runs, to cover the driver's own pauses.

        While much is left, keep more, since that is how an adaptive cluster learns to grow.
        """
        if not self.backend.ready:
            return
        threads = max(self.backend.threads, 1)
        left = sum(job.unfinished * job.slowness for job in self.jobs.values())
        handed_out = sum(shard.seconds for shard in self._in_flight)
        least, bearable = 2 * threads + 1, threads / SHARDS_PER_SECOND
        longest = max(SHARD_SECONDS, bearable)
        ahead = min(self.backend.seconds_ahead * threads, left / 3)
        # More may be in flight as shards return, because the first are cut by a rough model.
        window = least + min(math.ceil(ahead / longest), 2 * self._returned)
        # A scheduler takes a batch of tasks for little more than the price of one.
        if window - len(self._in_flight) <= window // 16:
            return
        limits = (
            min(longest, max((left - handed_out) / least, longest / _SHRINKAGE)),
            max(SHARD_SECONDS / _SHRINKAGE, bearable / 2),
            min(knobs().shard_bytes, _FLIGHT_BYTES / window),
        )
        shards = []
        while len(self._in_flight) < (window if handed_out < ahead else least):
            if not (jobs := [job for job in self.jobs.values() if job.has_backlog]):
                break
            shards.append(shard := min(jobs, key=Job.turn).take(*limits))
            self._in_flight[shard] = None
            handed_out += shard.seconds
        if shards:
            self.backend.submit(shards)

    def _collect(self, timeout: float) -> None:
        first = next(iter(self._in_flight), None)
        for shard, reply in self.backend.collect(timeout):
            job = self.jobs[shard.demand]
            if isinstance(reply, Result):
                job.accept(shard, reply)
                job.group.ledger.threads = self.backend.threads or None
                self._returned += 1
                self._unsaved_bytes += len(shard.samples) * job.sample_bytes(shard.rows)
            elif not self._watch.stop:
                job.fail(shard, reply)
            del self._in_flight[shard]
        if first and first in self._in_flight and not self.backend.waiting_for:
            self.jobs[first.demand].overrun(first, time.monotonic() - self._first_since)
        else:
            self._first_since = time.monotonic()

    def _chore(self, action: Callable[[], None], interval: float, now: bool = False) -> None:
        """Do something if it is due. The longer it takes, the later it is due again."""
        start = time.monotonic()
        if now or start >= self._due.get(action, 0):
            action()
            end = time.monotonic()
            self._due[action] = end + max(interval, min(20 * (end - start), 60))

    def _save(self) -> None:
        for job in self.jobs.values():
            job.group.save()
        self._is_empty, self._unsaved_bytes = self._is_empty and not self._returned, 0

    def _publish(self) -> None:
        if not self._is_empty:
            self._aggregates.publish()
        self._store.commit()

    def _wind_down(self) -> None:
        """Take in the finished part of each shard in flight."""
        if self._in_flight:
            self.backend.halt()
            deadline = time.monotonic() + (0.5 if self._watch.stop is Stop.INTERRUPTED else 2)
            while self._in_flight and time.monotonic() < deadline:
                self._collect(_TICK)

    def _finish(self) -> None:
        self._save()
        self._aggregates.publish()
        self._store.commit()
