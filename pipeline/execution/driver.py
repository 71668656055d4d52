"""The driver's loop: keep the workers fed, save what comes back, and stop when told."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...storage.sweep_store.store import Store
from ..aggregation.aggregates import Aggregates
from ..request.sweep import Sweep
from .backends import Backend
from .backlog import Limits, Shard
from .console import Display, Standing, say
from .job import Job
from .stopping import Stop, Watch

# A shard lasts this long, or longer if the driver would otherwise see too many a second.
SHARD_SECONDS = 1.0
SHARDS_PER_SECOND = 50
# Towards the end shards shrink, by up to this factor, so that the workers finish together.
_SHRINKAGE = 10

# Bounds on the values of one shard, of all shards in flight, and of those not yet saved.
_SHARD_BYTES = 8e6
_FLIGHT_BYTES = 512e6
_UNSAVED_BYTES = 32e6

_TICK = 0.05
# How long a stopping run waits for the finished part of its shards.
_GRACE_SECONDS = {Stop.INTERRUPTED: 0.5, Stop.TERMINATED: 2.0, Stop.TIME_LIMIT: 2.0}
_PATIENCE_SECONDS = 4.0


class _Chore:
    """Work of the driver that is due now and then, and takes at most a small share of its time."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._due = 0.0

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def doing(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        now = time.monotonic()
        self._due = now + max(self._interval, min(20 * (now - start), 60))


class Driver:
    def __init__(self, sweep: Sweep, store: Store, backend: Backend, watch: Watch) -> None:
        self.jobs = {size.N: Job(sweep, size, store.group(size.N)) for size in sweep.sizes}
        self._store, self._backend, self._watch = store, backend, watch
        self._aggregates = Aggregates(store)
        self._in_flight = 0
        self._unsaved_bytes = 0
        self._unpublished = False
        self._saving, self._publishing, self._showing = _Chore(0.5), _Chore(2.0), _Chore(0.25)
        self._started: float | None = None
        self._waiting: tuple[str | None, float] = (None, 0.0)

    def prepare(self) -> None:
        """Make room in the store for what is asked, and repair its root."""
        self._store.commit()
        self._store.clear_debris()
        self._aggregates.publish()
        if not all(job.idle for job in self.jobs.values()):
            # Reading a large store takes long; later it would hold up the workers and Ctrl-C.
            for N in self._store.groups:
                self._aggregates.tally(N)

    def run(self, display: Display) -> None:
        try:
            while not self._watch.stop and self._has_work():
                self._submit()
                self._collect(_TICK if self._in_flight else _TICK / 5)
                self._do_chores(display)
            self._wind_down()
        except ConnectionError:
            self._finish()
            raise
        self._finish()
        self._show(display)

    def _has_work(self) -> bool:
        for N, job in self.jobs.items():
            while job.idle and job.aiming:
                self._save()
                job.check_target(self._aggregates.tally(N))
                self._store.commit()
        return not all(job.idle for job in self.jobs.values())

    def _submit(self) -> None:
        """Keep one shard waiting behind each that runs, to cover the driver's own pauses."""
        threads = max(self._backend.threads, 1)
        window = 2 * threads + 1
        # A scheduler takes a batch of tasks for little more than the price of one.
        if window - self._in_flight <= window // 16 or not self._backend.ready:
            return
        self._started = self._started or time.monotonic()
        limits = self._limits(threads, window)
        shards: list[Shard] = []
        while self._in_flight + len(shards) < window:
            jobs = [job for job in self.jobs.values() if job.backlog]
            if not jobs:
                break
            job = min(jobs, key=lambda job: job.backlog.turn())
            shards.append(job.take(limits))
        self._send(shards)

    def _limits(self, threads: int, window: int) -> Limits:
        left = sum(job.backlog.seconds_waiting() for job in self.jobs.values())
        bearable = threads / SHARDS_PER_SECOND
        longest = max(SHARD_SECONDS, bearable)
        return Limits(
            seconds=min(longest, max(left / window, longest / _SHRINKAGE)),
            probe_seconds=max(SHARD_SECONDS / _SHRINKAGE, bearable / 2),
            result_bytes=min(_SHARD_BYTES, _FLIGHT_BYTES / window),
        )

    def _send(self, shards: Sequence[Shard]) -> None:
        if shards:
            self._in_flight += len(shards)
            self._backend.submit(shards)

    def _collect(self, timeout: float) -> None:
        for shard, reply in self._backend.collect(timeout):
            self._in_flight -= 1
            job = self.jobs[shard.N]
            if "values" in reply:
                self._unsaved_bytes += job.accept(shard, reply)
                job.group.ledger.threads = self._backend.threads or None
            elif self._watch.stop:
                continue
            elif again := job.retry(shard, reply):
                self._send([again])
            elif len(job.failures) == 1:
                say(f"giving up on {shard}: {reply['error']}")

    def _do_chores(self, display: Display) -> None:
        if self._watch.stop or all(job.idle for job in self.jobs.values()):
            return
        if self._unsaved_bytes > _UNSAVED_BYTES or (self._unsaved_bytes and self._saving.due):
            self._submit()
            with self._saving.doing():
                self._save()
        if self._unpublished and self._publishing.due:
            self._submit()
            with self._publishing.doing():
                self._unpublished = False
                self._aggregates.publish()
        if self._showing.due:
            with self._showing.doing():
                self._show(display)
                self._explain_waiting()

    def _save(self) -> None:
        for job in self.jobs.values():
            job.group.save()
        self._unpublished |= self._unsaved_bytes > 0
        self._unsaved_bytes = 0

    def _wind_down(self) -> None:
        """Take in the finished part of each shard in flight."""
        if stop := self._watch.stop:
            self._backend.halt()
            deadline = time.monotonic() + _GRACE_SECONDS[stop]
            while self._in_flight and time.monotonic() < deadline:
                self._collect(_TICK)

    def _finish(self) -> None:
        self._save()
        self._aggregates.publish()
        self._store.commit()

    def _show(self, display: Display) -> None:
        elapsed = time.monotonic() - self._started if self._started else float("inf")
        jobs, threads = self.jobs.values(), self._backend.threads
        left = sum(job.seconds_left() for job in jobs) / threads if threads else None
        standings = [
            Standing(it.size.N, it.done, it.expected, it.computed / elapsed) for it in jobs
        ]
        display.update(standings, left)

    def _explain_waiting(self) -> None:
        """Say once what the run is waiting for, if the wait lasts."""
        reason, now = self._backend.waiting_for, time.monotonic()
        if reason != self._waiting[0]:
            self._waiting = (reason, now + _PATIENCE_SECONDS)
        elif reason and now >= self._waiting[1]:
            self._waiting = (reason, float("inf"))
            say(f"waiting for {reason}")
