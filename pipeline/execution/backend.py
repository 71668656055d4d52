"""What the two ways of running shards on Dask have in common."""

import itertools
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue
from typing import Any, NamedTuple, Self

from ...common.variables import Row
from ..request.sweep import Demand, Sweep
from . import memory, task
from .knobs import knobs


class Shard(NamedTuple):
    demand: Demand
    samples: range
    rows: tuple[Row, ...]
    # How long it is expected to take.
    seconds: float
    # For each attempt that failed, the address of its worker if there is one.
    failed_on: tuple[str | None, ...] = ()


Reply = tuple[Shard, task.Result | task.Failure]


class Backend:
    """No method waits for long: the driver has a clock to watch, and signals."""

    # The work for each thread that Dask should be shown in advance, beyond the next shard.
    seconds_ahead = 0.0

    def __init__(self, sweep: Sweep) -> None:
        self.request = task.Request(secrets.token_hex(6), knobs().kernels)
        self.work = [(it.experiment.identity, it.N, it.rows) for it in sweep.demands]
        self.functions = sweep.functions
        self.needs = memory.needs(sweep)
        self._loading: Future | None = None
        self._compiling = threading.Event()
        # Not a SimpleQueue, whose `get` in Python 3.11 hangs if a signal handler outlasts it.
        self._replies: Queue[Reply] = Queue()
        # Dask starts the tasks of a graph from the last key down, and samples should go in order.
        self._serial = itertools.count(10**10 - 1, -1)

    def __enter__(self) -> Self:
        return self

    @property
    def threads(self) -> int:
        """How many shards can run at once just now."""
        raise NotImplementedError

    @property
    def ready(self) -> bool:
        """Whether shards may be submitted. The first call starts loading the kernels."""
        self._loading = self._loading or self._load_kernels()
        return self._loading.done() and self._loading.result() is not None

    def _load_kernels(self, check: bool = False) -> Future:
        """Compiling cannot be interrupted, so it must not happen on the main thread."""
        arguments = self.request, self.work, self.functions, self._compiling.set, check
        return in_background(task.load_kernels, *arguments)

    @property
    def waiting_for(self) -> str | None:
        """What keeps shards from running, if anything."""
        if not self._loading or self._loading.done():
            return None
        return (
            f"the kernels to {'compile (first run only)' if self._compiling.is_set() else 'load'}"
        )

    def submit(self, shards: Sequence[Shard]) -> None:
        raise NotImplementedError

    def collect(self, timeout: float) -> list[Reply]:
        """The shards that have ended, each exactly once."""
        replies: list[Reply] = []
        with suppress(Empty):
            while True:
                replies.append(self._replies.get(timeout=0 if replies else timeout))
        return replies

    def halt(self) -> None:
        """Have all shards end early, with the samples that they have finished."""
        task.halt(self.request.token)

    def _key(self, shard: Shard) -> str:
        """Dask learns the durations of tasks by the start of their keys, so here by their case."""
        unique = f"{next(self._serial)}{self.request.token}"
        start = str(shard.demand).replace(" ", "").replace("-", "_")
        return f"{start}-{unique}-samples-{shard.samples[0]}-{shard.samples[-1]}"

    def _arguments(self, shard: Shard) -> tuple:
        demand, rows = shard.demand, tuple(map(tuple, shard.rows))
        return tuple(self.request), demand.experiment.identity, demand.N, shard.samples, rows


def in_background(function: Callable[..., Any], *arguments: Any) -> Future:
    """For calls that may hang or cannot be interrupted: neither Ctrl-C nor exit waits for them."""
    future: Future = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
