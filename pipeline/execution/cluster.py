"""Shards on the workers of a `distributed.Client`, which may come, go and refuse."""

import asyncio
import itertools
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from queue import Queue
from typing import Any

from distributed import Client, KilledWorker

from ..errors import InputError
from ..request.sweep import Sweep
from . import clients, memory, task
from .backlog import Shard
from .clients import in_background
from .console import say
from .portable import portable_functions
from .threads import drain

# Each of these is several deaths already (`distributed.scheduler.allowed-failures`).
_ATTEMPTS_AFTER_DEATHS = 5
# How long a size that every worker has refused waits for a better worker.
REFUSAL_SECONDS = 5.0
_CENSUS_SECONDS = 0.5


@contextmanager
def on_cluster(sweep: Sweep, scheduler: Any, workers: int | None) -> Iterator["Cluster"]:
    is_local = scheduler == "processes"
    fingerprints = None
    if is_local:
        size = clients.count_processes(sweep, workers)
        fingerprints = in_background(_fingerprints, sweep)
        client = clients.start_processes(*size)
    else:
        client = scheduler if isinstance(scheduler, Client) else clients.connect(scheduler)
    in_a_hurry = True
    try:
        _check(client, sweep)
        if workers and not is_local:
            say(f"workers = {workers} is ignored: the cluster has its own")
        cluster = Cluster(client, sweep, fingerprints)
        try:
            yield cluster
            in_a_hurry = cluster.halted
        finally:
            cluster.close()
    finally:
        if client is not scheduler:
            closing = clients.close(client, with_cluster=is_local)
            wait([closing], timeout=0.3 if in_a_hurry else 30)


def _check(client: Client, sweep: Sweep) -> None:
    if client.status != "running" or client.asynchronous:
        raise InputError("the Client is closed or asynchronous: give an open, blocking one")
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if budgets := [memory.worker_budget(worker["memory_limit"]) for worker in workers]:
        memory.require_fit(sweep, max(budgets), "the largest worker")


def _fingerprints(sweep: Sweep) -> dict[int, str]:
    return {N: task.fingerprint(sweep.experiment, N, it) for N, it in sweep.wanted().items()}


class Cluster:
    """Dask places the shards and redoes those that it loses. We only steer clear of refusers."""

    def __init__(self, client: Client, sweep: Sweep, fingerprints: Future | None) -> None:
        self._client, self._sweep, self._fingerprints = client, sweep, fingerprints
        self._wanted = sweep.wanted()
        self._token, self._serial = uuid.uuid4().hex, itertools.count()
        self._perform, self._halt = portable_functions()
        self._replies: Queue[tuple[Any, task.Reply]] = Queue()
        self._shards: dict[Any, Shard] = {}
        # By N: the workers that refused it and why, and the shards that nobody here will take.
        self._refusals: dict[int, dict[str, str]] = defaultdict(dict)
        self._unplaced: dict[int, list[Shard]] = defaultdict(list)
        self._unplaced_since: dict[int, float] = {}
        self._proven: set[int] = set()
        self.halted = False
        self._halting: Future | None = None
        self._closed = threading.Event()
        self._workers: dict[str, int] = client.nthreads()
        self.threads = sum(self._workers.values())
        in_background(self._take_census)

    @property
    def ready(self) -> bool:
        self._fingerprints = self._fingerprints or in_background(_fingerprints, self._sweep)
        return self._fingerprints.done()

    @property
    def waiting_for(self) -> str | None:
        if not self._workers:
            return f"workers to join {self._client.scheduler.address}"
        if self._unplaced_since:
            return f"a worker that can compute N = {min(self._unplaced_since)}"
        return None if self.ready else task.COMPILING

    def submit(self, shards: Sequence[Shard]) -> None:
        self._require_scheduler()
        for N in {shard.N for shard in shards}:
            self._place(N, [shard for shard in shards if shard.N == N])

    def collect(self, timeout: float) -> list[tuple[Shard, task.Reply]]:
        ended = []
        for future, reply in drain(self._replies, timeout):
            shard = self._shards.pop(future)
            if "refused" in reply:
                self._note_refusal(shard, reply)
                continue
            if "error" in reply and self._was_misplaced(shard, reply):
                self._unplaced[shard.N].append(shard)
                continue
            if "values" in reply:
                self._proven.add(shard.N)
            ended.append((shard, reply))
        if not ended:
            self._require_scheduler()
        return ended + self._retry_unplaced()

    def halt(self) -> None:
        self.halted = True
        if self._halting is None and self._shards:
            self._halting = in_background(
                partial(self._client.run, self._halt, self._token, on_error="ignore")
            )

    def close(self) -> None:
        """Leave the cluster as it was found: cancelling a future does not stop its kernel."""
        self._closed.set()
        if self._shards and self._client.status == "running":
            self.halt()
            cancelling = in_background(self._client.cancel, list(self._shards))
            wait([cancelling], timeout=0.2)

    def _take_census(self) -> None:
        while not self._closed.wait(_CENSUS_SECONDS):
            with suppress(Exception):  # A scheduler that is gone shows in the client's status.
                self._workers = self._client.nthreads()
                self.threads = sum(self._workers.values())

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(
                "lost the scheduler; what was finished is stored, and the same command resumes"
            )

    def _place(self, N: int, shards: list[Shard]) -> None:
        options: dict[str, Any] = {}
        # One faulty worker must not use up all the attempts at a shard.
        suspects = {address for shard in shards for address in shard.failed_on}
        if self._workers and (self._refusals[N] or suspects):
            willing = self._workers.keys() - self._refusals[N].keys()
            if not willing:
                self._unplaced[N] += shards
                self._unplaced_since.setdefault(N, time.monotonic())
                return
            # Only a preference, or the shards would be stranded when those workers leave.
            options = {"workers": list(willing - suspects or willing), "allow_other_workers": True}
        self._unplaced_since.pop(N, None)
        assert self._fingerprints is not None
        check = (self._wanted[N], self._fingerprints.result()[N])
        orders = [task.write_order(self._token, self._sweep.experiment, it, check) for it in shards]
        keys = [(f"capsweep-{self._token}", next(self._serial)) for _ in shards]
        futures = self._client.map(self._perform, orders, key=keys, **options)
        self._shards.update(zip(futures, shards, strict=True))
        assert self._client.loop is not None
        for future in futures:
            self._client.loop.add_callback(self._fetch, future)

    async def _fetch(self, future: Any) -> None:
        """Unlike `as_completed`, this also returns a shard that fails while it is being fetched."""
        try:
            reply = await future
        except KilledWorker as error:
            died = f"its workers kept dying, the last one {error.last_worker.address}"
            reply = {"error": died, "attempts": _ATTEMPTS_AFTER_DEATHS}
        except (Exception, asyncio.CancelledError) as error:
            reply = task.failure(error)
        self._replies.put((future, reply))

    def _was_misplaced(self, shard: Shard, reply: task.Reply) -> bool:
        """Failing again on the same worker does not count while another has yet to try."""
        untried = self._workers.keys() - self._refusals[shard.N].keys() - set(shard.failed_on)
        return "worker" in reply and reply["worker"] in shard.failed_on and bool(untried)

    def _note_refusal(self, shard: Shard, reply: task.Reply) -> None:
        address, name = reply["worker"], reply["name"]
        named = address if name == address else f"{name} ({address})"
        reason = f"worker {named} is refused: {reply['refused']}"
        if not any(reason in known.values() for known in self._refusals.values()):
            say(reason)
        self._refusals[shard.N][address] = reason
        self._unplaced[shard.N].append(shard)

    def _retry_unplaced(self) -> list[tuple[Shard, task.Reply]]:
        """Where workers have served before, more will come. Otherwise the set-up is wrong."""
        failed = []
        for N in list(self._unplaced) if not self.halted else []:
            self._place(N, self._unplaced.pop(N))
            waited = time.monotonic() - self._unplaced_since.get(N, float("inf"))
            if waited > REFUSAL_SECONDS and N not in self._proven:
                reason = list(self._refusals[N].values())[-1]
                reply = {
                    "error": f"no worker is left, as {reason}",
                    "attempts": 1,
                    "hopeless": True,
                }
                failed += [(shard, reply) for shard in self._unplaced.pop(N)]
                del self._unplaced_since[N]
        return failed
