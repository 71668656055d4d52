"""Shards on Dask's threaded scheduler, which opens no socket."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from dask.callbacks import Callback
from dask.local import get_async
from dask.task_spec import Task

from ..messages import say
from ..request.sweep import Sweep
from . import memory, task
from .backend import Backend, Reply
from .background import in_background
from .shard import Shard


class Threads(Backend):
    """Runs each batch of shards as a graph, and these overlap on one pool of threads.

    One graph would not do: it is fixed before it runs, and shards are sized by the timings so far.
    """

    threads = 1

    def __init__(self, sweep: Sweep, workers: int | None) -> None:
        super().__init__(sweep)
        self.threads = memory.local_cores(workers)
        need, demand = memory.largest(self.needs)
        self._spare = memory.local_budget(need * self.threads)
        memory.require_fit(self.needs, self._spare, "this machine")
        if need * self.threads > self._spare:
            say(f"memory allows {self._spare // need:.0f} samples at once at {demand}")
        spare = memory.spare_each(need, self._spare, self.threads)
        task.provide(self.request.token, spare, self.functions)
        self._turn, self._freed = threading.Lock(), threading.Condition()
        self._pool = ThreadPoolExecutor(self.threads)
        self._queued = threading.Semaphore(0)
        self._graphs: list[Future] = []
        self._diagnostics, self._started = list(Callback.active), False

    def submit(self, shards: Sequence[Shard]) -> None:
        by_key = {self._key(shard): shard for shard in shards}
        # Diagnostics hear of one start and one finish. At a finish they forget the running tasks.
        callbacks = [
            (None if self._started else start, *others, None)
            for start, *others, _ in self._diagnostics
        ]
        self._graphs.append(in_background(self._run_graph, by_key, callbacks))
        self._started = True
        # Or the next graph could overtake this one.
        all(self._queued.acquire(timeout=1) for _ in shards)

    def collect(self, timeout: float) -> list[Reply]:
        # `result` raises what a diagnostic has raised, and is otherwise None.
        self._graphs = [graph for graph in self._graphs if not graph.done() or graph.result()]
        return self._take_arrivals(timeout)

    def __exit__(self, kind: type | None, *_: object) -> None:
        task.end(self.request.token)
        wait(self._graphs, timeout=0.5)
        self._pool.shutdown(wait=False)
        for finish in filter(None, (hooks[-1] for hooks in self._diagnostics if self._started)):
            finish({}, {}, kind is not None)

    def _run_graph(self, shards: dict[str, Shard], callbacks: list[tuple]) -> None:
        def deliver(key: str, reply: task.Result | task.Failure, *_: object) -> None:
            self._arrivals.put((shards[key], reply))

        graph = {key: Task(key, partial(self._perform, shard)) for key, shard in shards.items()}
        callbacks.append((None, None, None, deliver, None))
        options = {"callbacks": callbacks, "get_id": threading.get_ident, "chunksize": 1}
        get_async(self._queue, len(graph), graph, list(graph), **options)

    def _queue(self, *call: Any) -> Future:
        future = self._pool.submit(*call)
        self._queued.release()
        return future

    def _perform(self, shard: Shard) -> task.Result | task.Failure:
        with self._memory(self.needs[shard.demand]):
            return task.perform(*self._arguments(shard))

    @contextmanager
    def _memory(self, need: int) -> Iterator[None]:
        """Reserve bytes, first come, first served: the threaded scheduler knows no resources."""
        with self._turn, self._freed:
            self._freed.wait_for(lambda: need <= self._spare)
            self._spare -= need
        try:
            yield
        finally:
            with self._freed:
                self._spare += need
                self._freed.notify()
