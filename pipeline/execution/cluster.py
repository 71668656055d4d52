"""Shards on a `distributed` cluster. Dask places them, and redoes those that it loses."""

import asyncio
import operator
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import wait
from functools import partial
from pkgutil import resolve_name
from typing import Any

import dask
from dask.task_spec import Task
from dask.utils import parse_timedelta
from distributed import Future, KilledWorker

from ..request.sweep import Sweep
from . import memory, task
from .backend import Backend, Reply, Shard, in_background
from .knobs import knobs
from .roster import Roster
from .shipping import pickled

# Each of these is several deaths already (`distributed.scheduler.allowed-failures`).
_ATTEMPTS_AFTER_DEATHS = 5
# By name, so that neither code nor anything of capsweep's reaches the scheduler.
_PERFORM = Task(None, resolve_name, f"{task.__name__}:{task.perform_on_worker.__name__}")


class Cluster(Backend):
    def __init__(self, sweep: Sweep, client: Any) -> None:
        super().__init__(sweep)
        self._client, self._roster = client, Roster(client, self, pickled(self.functions))
        if limits := [it["memory_limit"] or float("inf") for it in self._roster.present.values()]:
            memory.require_fit(self.needs, memory.worker_budget(max(limits)), "the largest worker")
        # An adaptive cluster aims to finish what it sees within this time, so it grows threefold.
        target = dask.config.get("distributed.adaptive.target-duration")
        self.seconds_ahead = 3 * parse_timedelta(target)
        # Each with the workers that it is held to, if any.
        self._pending: dict[Future, tuple[Shard, set[str]]] = {}
        # For each case that has yet to yield anything: when it last had a prospect of doing so.
        self._unproven = dict.fromkeys(self.needs, time.monotonic())
        self._keeping: Any = None

    def __exit__(self, *_: object) -> None:
        """Leave the cluster as it was found: cancelling a future does not stop its kernel."""
        if self._keeping:
            self._keeping.cancel()
        if self._pending and self._client.status == "running":
            self.halt()
            wait([in_background(self._client.cancel, list(self._pending))], timeout=0.2)
        if self.functions and self._client.status == "running":
            forget = partial(self._client.run, task.forget, self.request.token, on_error="ignore")
            wait([in_background(forget)], timeout=0.2)

    @property
    def threads(self) -> int:
        return self._roster.threads

    @property
    def waiting_for(self) -> str | None:
        demands = {shard.demand for shard, _ in list(self._pending.values())}
        return self._roster.waiting_for(demands) or super().waiting_for

    def _load_kernels(self, check: bool = True) -> Any:
        fingerprints = super()._load_kernels(check)
        keep = self._roster.keep(fingerprints)
        self._keeping = asyncio.run_coroutine_threadsafe(keep, self._client.loop.asyncio_loop)
        return fingerprints

    def submit(self, shards: Sequence[Shard]) -> None:
        self._require_scheduler()
        batches: dict[tuple, dict[str, Shard]] = defaultdict(dict)
        for shard in shards:
            batches[shard.demand, shard.failed_on][self._key(shard)] = shard
        for (demand, failed_on), batch in batches.items():
            # Dask's own retries would let one faulty worker use up all the attempts at a shard.
            others = self._roster.willing(demand) - set(failed_on) if any(failed_on) else set()
            graph = {
                key: Task(key, operator.call, _PERFORM, *self._arguments(shard))
                for key, shard in batch.items()
            }
            futures = self._client.get(
                graph,
                list(graph),
                workers=list(others) or None,
                resources=self._roster.resources(demand),
                fifo_timeout="0s",
                sync=False,
            )
            for future in futures:
                self._pending[future] = batch[future.key], others
                self._client.loop.add_callback(self._fetch, future)

    async def _fetch(self, future: Future) -> None:
        """Unlike `as_completed`, this also returns a shard that fails while it is being fetched."""
        try:
            reply = await future
        except KilledWorker as error:
            died = f"its workers kept dying, the last one {error.last_worker.address}"
            reply = task.Failure(died, attempts=_ATTEMPTS_AFTER_DEATHS)
        except (Exception, asyncio.CancelledError) as error:
            reply = task.Failure(task.describe(error))
        if shard := self._withdraw(future):
            if isinstance(reply, task.Result):
                self._unproven.pop(shard.demand, None)
                self._roster.note_progress()
            self._replies.put((shard, reply))

    def collect(self, timeout: float) -> list[Reply]:
        if not (replies := super().collect(timeout)):
            self._require_scheduler()
        if not replies or self._roster.stuck:
            self._rescue_stranded()
        return replies

    def _rescue_stranded(self) -> None:
        """Where workers have served before, more will come. Otherwise the set-up is wrong."""
        now, hopeless = time.monotonic(), set()
        for demand, since in list(self._unproven.items()):
            if not self._roster.all_refuse(demand):
                self._unproven[demand] = now
            elif now - since > knobs().refusal_seconds:
                hopeless.add(demand)
        stuck = self._roster.stuck.pop() if self._roster.stuck else None
        for future, (shard, held_to) in list(self._pending.items()):
            is_stranded = held_to and not held_to & self._roster.willing(shard.demand)
            # A result that is not yet fetched may lie on the silent worker, or queue behind one.
            is_stuck = stuck is not None and (future.key in stuck or future.done())
            if shard.demand in hopeless and self._withdraw(future):
                reason = f"no worker is left, as {self._roster.last_refusal}"
                self._replies.put((shard, task.Failure(reason, attempts=0)))
            elif (is_stranded or is_stuck) and self._withdraw(future):
                self.submit([shard])

    def _withdraw(self, future: Future) -> Shard | None:
        """None if that has been done already."""
        if shard := self._pending.pop(future, [None])[0]:
            future.release()
        return shard

    def halt(self) -> None:
        in_background(partial(self._client.run, task.halt, self.request.token, on_error="ignore"))

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(
                "lost the scheduler; what was finished is stored, and the same command resumes"
            )
        if self._keeping and self._keeping.done():
            self._keeping.result()  # It ends only by an error.
