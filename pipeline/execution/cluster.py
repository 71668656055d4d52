"""Shards on a `distributed` cluster. Dask places them, and redoes those that it loses."""

import asyncio
import operator
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

import dask
from dask.task_spec import Task
from dask.utils import parse_timedelta
from distributed import Future, KilledWorker

from ..request.sweep import Demand, Sweep
from . import memory, on_worker, task
from .admission import Admission
from .backend import Backend, Reply
from .background import in_background
from .knobs import knobs
from .shard import Shard
from .shipping import pickled

# By name, so that neither code nor anything of capsweep's reaches the scheduler.
_PERFORM = Task(None, resolve_name, f"{on_worker.__name__}:{on_worker.perform.__name__}")
_REVIEW_SECONDS = 0.25
_SILENT_DEATH = (
    "its workers stayed silent until they were removed, such as {}: if it holds Python's lock that "
    "long, raise Dask's distributed.scheduler.worker-ttl"
)


@dataclass(eq=False)
class _Copy:
    """A Dask task that computes a shard. Where one is held up, the shard gets another."""

    future: Future
    # The workers to which it is restricted, if any.
    held_to: set[str]
    # Whether it had ended by the last review, and still waited to be fetched.
    was_done: bool = False


class Cluster(Backend):
    def __init__(self, sweep: Sweep, client: Any) -> None:
        super().__init__(sweep)
        self._client, self._workers = client, Admission(client, self, pickled(self.functions))
        if reports := self._workers.present.values():
            limit = max(report["memory_limit"] or float("inf") for report in reports)
            memory.require_fit(self.needs, memory.worker_budget(limit), "the largest worker")
        # An adaptive cluster aims to finish what it sees within this time, so it grows threefold.
        target = dask.config.get("distributed.adaptive.target-duration")
        self.seconds_ahead = 3 * parse_timedelta(target)
        self._pending: dict[Shard, list[_Copy]] = {}
        # For each case that has yet to yield anything: when it last had a prospect of doing so.
        self._unproven = dict.fromkeys(self.needs, time.monotonic())
        self._reviewed = 0.0
        self._following: Any = None

    def __exit__(self, *_: object) -> None:
        """Leave the cluster as it was found: cancelling a future does not stop its kernel."""
        if not self._following:
            return
        self._following.cancel()
        if self._client.status == "running":
            futures = [copy.future for copies in self._pending.values() for copy in copies]
            cancelling = in_background(self._client.cancel, futures)
            wait([self._tell_workers(task.end), cancelling], timeout=0.3)

    @property
    def threads(self) -> int:
        return self._workers.threads

    @property
    def waiting_for(self) -> str | None:
        demands = {shard.demand for shard in self._pending}
        return self._workers.waiting_for(demands) or super().waiting_for

    def _load_kernels(self, check: bool = True) -> Any:
        digests = super()._load_kernels(check)
        following = self._workers.follow(digests)
        self._following = asyncio.run_coroutine_threadsafe(
            following, self._client.loop.asyncio_loop
        )
        return digests

    def submit(self, shards: Sequence[Shard]) -> None:
        self._require_scheduler()
        batches: dict[tuple, list[Shard]] = defaultdict(list)
        for shard in shards:
            batches[shard.demand, shard.failed_on, shard.runs_alone].append(shard)
        for batch in batches.values():
            by_key = {self._key(shard): shard for shard in batch}
            graph = {
                key: Task(key, operator.call, _PERFORM, *self._arguments(shard))
                for key, shard in by_key.items()
            }
            held_to = self._restriction(batch[0])
            futures = self._client.get(
                graph,
                list(graph),
                workers=list(held_to) or None,
                resources=self._workers.resources(batch[0]),
                fifo_timeout="0s",
                sync=False,
            )
            for future in futures:
                shard, copy = by_key[future.key], _Copy(future, held_to)
                self._pending.setdefault(shard, []).append(copy)
                self._client.loop.add_callback(self._fetch, shard, copy)

    def _restriction(self, shard: Shard) -> set[str]:
        """The workers that a shard should keep to, or none if any will do.

        Dask's own retries would let one faulty worker use up all the attempts at a shard.
        """
        candidates = self._workers.candidates(shard.demand)
        active = candidates - self._workers.health.stalled
        best = active - self._workers.addresses_of(shard.failed_on) or active
        return set() if best == candidates else best

    async def _fetch(self, shard: Shard, copy: _Copy) -> None:
        """Await a task. Unlike `as_completed`, this also returns one that fails while fetched."""
        try:
            self._arrivals.put((shard, copy, await copy.future))
        except KilledWorker:
            await self._report_loss(shard, copy)
        except (Exception, asyncio.CancelledError) as error:
            self._arrivals.put((shard, copy, task.Failure(task.describe(error))))

    async def _report_loss(self, shard: Shard, copy: _Copy) -> None:
        """Report a task that Dask will not run. It has failed only if a worker died under it."""
        dead = None
        with suppress(OSError):
            dead = await self._client.scheduler.get_metadata(keys=[copy.future.key], default=None)
        self._arrivals.put((shard, copy, on_worker.death_of(dead) if dead else None))

    def collect(self, timeout: float) -> list[Reply]:
        if not (arrivals := self._take_arrivals(timeout)):
            self._require_scheduler()
        replies = [reply for arrival in arrivals if (reply := self._settle(*arrival))]
        if time.monotonic() > self._reviewed + _REVIEW_SECONDS:
            replies += self._give_up_refused()
            self._rescue_stranded()
            self._reviewed = time.monotonic()
        return replies

    def _settle(
        self, shard: Shard, copy: _Copy, reply: task.Result | task.Failure | None
    ) -> Reply | None:
        """The reply for the driver, if this task's end is the end of its shard."""
        copies, health = self._pending.get(shard, []), self._workers.health
        if copy not in copies:
            return None  # Another came first.
        if isinstance(reply, task.Failure) and reply.died and reply.worker in health.left_silent:
            explained = reply._replace(reason=_SILENT_DEATH.format(reply.worker))
            reply = explained if copies == [copy] else None
        if reply is None:
            copies.remove(copy)
            copy.future.release()
            if not copies:
                self.submit([shard])
            return None
        if isinstance(reply, task.Result):
            self._unproven.pop(shard.demand, None)
            health.note_progress(reply.cpu_seconds if self.functions else 0)
        self._withdraw(shard)
        return shard, reply

    def _give_up_refused(self) -> list[Reply]:
        """Fail the cases that every worker refuses. Where one has served before, more will come."""
        now, refused = time.monotonic(), set()
        for demand, since in self._unproven.items():
            if not self._workers.all_refuse(demand):
                self._unproven[demand] = now
            elif now - since > knobs().refusal_seconds:
                refused.add(demand)
        failure = task.Failure(f"no worker is left, as {self._workers.last_refusal}", is_final=True)
        shards = [shard for shard in self._pending if shard.demand in refused] if refused else []
        for shard in shards:
            self._withdraw(shard)
        return [(shard, failure) for shard in shards]

    def _rescue_stranded(self) -> None:
        """Replace the tasks whose workers are gone, and copy those on workers that have stalled."""
        candidates: Callable[[Demand], set[str]] = cache(self._workers.candidates)
        stalled, to_copy = self._workers.health.stalled, []
        for shard, copies in self._pending.items():
            for copy in copies:
                if copy.held_to and copy.held_to.isdisjoint(candidates(shard.demand)):
                    copy.held_to = set()
                    self._client.loop.add_callback(self._report_loss, shard, copy)
            if stalled and (active := candidates(shard.demand) - stalled):
                if all(self._is_held_up(copy, active) for copy in copies):
                    to_copy.append(shard)
                for copy in copies:
                    copy.was_done = copy.future.done()
        if to_copy:
            self.submit(to_copy)

    def _is_held_up(self, copy: _Copy, active: set[str]) -> bool:
        # A result that is not yet fetched may lie on a silent worker, or queue behind one.
        is_barred = bool(copy.held_to) and copy.held_to.isdisjoint(active)
        return is_barred or copy.was_done or copy.future.key in self._workers.held_up

    def _withdraw(self, shard: Shard) -> None:
        for copy in self._pending.pop(shard):
            copy.future.release()

    def halt(self) -> None:
        self._tell_workers(task.halt)

    def _tell_workers(self, action: Callable[[str], None]) -> Any:
        return in_background(
            partial(self._client.run, action, self.request.token, on_error="ignore")
        )

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(
                "lost the scheduler; what was finished is stored, and the same command resumes"
            )
        if self._following and self._following.done():
            self._following.result()  # It ends only by an error.
