"""Shards on Dask's threaded scheduler, which opens no socket."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, Queue

import dask.threaded
from dask.system import CPU_COUNT

from ..request.sweep import Sweep
from . import memory, task
from .backlog import Shard
from .console import say

# Threads idle at the end of a graph, for one shard in this many at worst.
_SHARDS_PER_THREAD = 128


def local_cores(workers: int | None) -> int:
    return workers or dask.config.get("num_workers", None) or CPU_COUNT


def drain(queue: Queue, timeout: float) -> list:
    """All that is in the queue, after waiting this long for a first item.

    Not for a SimpleQueue: in Python 3.11 its `get` waits for ever if a signal handler runs
    until past the timeout.
    """
    items: list = []
    with suppress(Empty):
        while True:
            items.append(queue.get(timeout=0 if items else timeout))
    return items


@contextmanager
def on_threads(sweep: Sweep, workers: int | None) -> Iterator["Threads"]:
    threads = local_cores(workers)
    need, N = memory.largest_need(sweep)
    budget = memory.local_budget(need * threads)
    memory.require_fit(sweep, budget, "this machine")
    if need * threads > budget:
        say(f"memory allows {budget // need:.0f} samples at once at N = {N}")
    backend = Threads(sweep, threads, budget)
    try:
        yield backend
    finally:
        backend.close()


class Threads:
    """A graph is fixed before it runs, but the size of a shard depends on the timings so far.

    So each task of the graph takes whichever shard is next when it starts.
    """

    def __init__(self, sweep: Sweep, threads: int, budget: float) -> None:
        self.threads = threads
        self._sweep, self._budget = sweep, budget
        self._token = uuid.uuid4().hex
        self._shards: Queue[Shard | None] = Queue()
        self._replies: Queue[tuple[Shard, task.Reply]] = Queue()
        self._error: Exception | None = None
        self._warm = self._closed = False
        # Compiling cannot be interrupted, so it must not happen on the main thread.
        self._scheduler = threading.Thread(target=self._schedule, daemon=True)

    @property
    def ready(self) -> bool:
        if self._scheduler.ident is None:
            self._scheduler.start()
        return self._warm

    @property
    def waiting_for(self) -> str | None:
        return None if self._warm else task.COMPILING

    def submit(self, shards: Sequence[Shard]) -> None:
        for shard in shards:
            self._shards.put(shard)

    def collect(self, timeout: float) -> list[tuple[Shard, task.Reply]]:
        if self._error:
            raise self._error
        return drain(self._replies, timeout)

    def halt(self) -> None:
        task.halt(self._token)

    def close(self) -> None:
        self._closed = True
        self.halt()
        self._shards.put(None)
        if self._warm:
            self._scheduler.join(timeout=0.5)

    def _schedule(self) -> None:
        try:
            for N, wanted in self._sweep.wanted().items():
                if not self._closed:
                    task.warm_up(self._sweep.experiment, N, wanted)
            self._warm = True
            keys = [("shard", index) for index in range(_SHARDS_PER_THREAD * self.threads)]
            graph = dict.fromkeys(keys, (self._perform_next,))
            while not self._closed:
                dask.threaded.get(graph, keys, num_workers=self.threads)
        except Exception as error:
            self._error = error

    def _perform_next(self) -> None:
        shard = self._shards.get()
        if shard is None:
            self._shards.put(None)  # For the other tasks of the graph.
            return
        order = task.write_order(self._token, self._sweep.experiment, shard)
        reply = task.perform(order, self._budget)
        if "refused" in reply:  # There is no other worker to turn to.
            reply = task.failure(MemoryError(reply["refused"]), attempts=1)
        self._replies.put((shard, reply))
