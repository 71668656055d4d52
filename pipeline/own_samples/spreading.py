"""The pieces of one search as Dask tasks, on threads or on a cluster."""

import operator
import pickle
import secrets
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from dask.local import get_async
from dask.task_spec import DataNode, Task, TaskRef

from ...common.cases import Case
from ...workers.compiling.cache import source_digest
from ...workers.engines.interface import Work
from ...workers.limits import least_memory
from ..execution import memory
from ..execution.background import in_background
from ..execution.task import halt
from . import piece as on_worker

_POLL_SECONDS = 0.05
# What the tasks of one search leave behind: a way to await each piece, and the share that is done.
_Started = tuple[Callable[[int], Future], Callable[[], float]]


@contextmanager
def open_spread(
    work: Work, names: list[str], P: int, scheduler: Any, workers: int | None
) -> Iterator["_Spread"]:
    need = least_memory(work.engine, work.network, work.N, P, names)
    if scheduler in (None, "threads"):
        yield _OnThreads(need, need + work.spare_memory, memory.local_cores(workers))
        return
    from ..execution.clients import client_for

    with client_for({Case(work.experiment, work.N): need}, scheduler, workers) as client:
        expected = memory.local_cores(workers) if scheduler == "processes" else 1
        yield _OnCluster(need, client, expected)


class _Spread:
    def __init__(self) -> None:
        self.stop = np.zeros(1, np.uint8)
        # What is being searched, and the share of it that is done.
        self.status: tuple[str, float | None] = "searching", None

    def run(
        self, function: Callable[..., Any], arguments: tuple, pieces: int, label: str
    ) -> Generator[Any, None, None]:
        if self.stop[0]:
            return
        with self._started(partial(function, *arguments), pieces) as (future_of, share_done):
            for future in map(future_of, range(pieces)):
                self.status = label, share_done()
                while wait([future], _POLL_SECONDS).not_done:
                    if self.stop[0]:
                        return
                    self.status = label, share_done()
                yield future.result()
                if self.stop[0]:
                    return

    def _started(self, search: Callable[..., Any], pieces: int) -> AbstractContextManager[_Started]:
        raise NotImplementedError


def _keys(pieces: int, token: str) -> list[str]:
    """Dask starts the tasks of a graph from the last key down, and pieces should go in order."""
    return [f"piece-{token}-{10**7 - 1 - index}" for index in range(pieces)]


class _OnThreads(_Spread):
    shares_memory = True

    def __init__(self, need: int, budget: float, cores: int) -> None:
        super().__init__()
        self.threads, self._spare = on_worker.share_memory(need, budget, cores)

    @contextmanager
    def _started(self, search: Callable[..., Any], pieces: int) -> Iterator[_Started]:
        flags: list[np.ndarray] = [np.zeros(2, np.uint8) for _ in range(pieces)]
        futures: list[Future] = [Future() for _ in range(pieces)]

        def perform(index: int) -> None:
            try:
                if not flags[index][0]:
                    futures[index].set_result(search(index, pieces, self._spare, flags[index]))
            except Exception as error:
                futures[index].set_exception(error)
            flags[index][1] = 100

        keys = _keys(pieces, "here")
        graph = {key: Task(key, perform, index) for index, key in enumerate(keys)}
        pool = ThreadPoolExecutor(self.threads)
        run_graph = partial(get_async, pool.submit, self.threads, graph, keys, chunksize=1)
        running = in_background(run_graph)
        try:
            yield futures.__getitem__, lambda: float(np.mean([flag[1] for flag in flags])) / 100
        finally:
            for flag in flags:
                flag[0] = 1
            wait([running])  # Until their memory is free for the next search.
            pool.shutdown()


class _OnCluster(_Spread):
    shares_memory = False

    def __init__(self, need: int, client: Any, expected_threads: int) -> None:
        super().__init__()
        self._need, self._client, self._expected = need, client, expected_threads

    @property
    def threads(self) -> int:
        return max(sum(self._client.nthreads().values()), self._expected)

    @contextmanager
    def _started(self, search: Callable[..., Any], pieces: int) -> Iterator[_Started]:
        """The tasks hold only bytes and names, so that the scheduler needs no capsweep."""
        token = secrets.token_hex(6)
        perform = Task(None, resolve_name, f"{on_worker.__name__}:{on_worker.perform.__name__}")
        shared, keys = f"search-{token}", _keys(pieces, token)
        graph: dict[str, Any] = {shared: DataNode(shared, pickle.dumps(search))}
        for index, key in enumerate(keys):
            request = token, source_digest(), self._need, index, pieces
            graph[key] = Task(key, operator.call, perform, TaskRef(shared), *request)
        futures = self._client.get(graph, keys, sync=False)
        try:
            yield (
                lambda index: in_background(_result_of, futures[index]),
                lambda: sum(future.done() for future in futures) / pieces,
            )
        finally:
            if self._client.status == "running" and not all(future.done() for future in futures):
                wait([in_background(self._halt, futures, token)], timeout=2)

    def _halt(self, futures: list[Any], token: str) -> None:
        """Cancelling a future does not stop its kernel."""
        self._client.cancel(futures)
        self._client.run(halt, token, on_error="ignore")


def _result_of(future: Any) -> Any:
    try:
        return future.result()
    except Exception as error:
        raise ChildProcessError(
            f"a piece of the search failed on the cluster ({type(error).__name__}: {error})"
        ) from error
