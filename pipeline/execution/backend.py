"""What the two ways of running shards, on threads and on a cluster, have in common."""

import itertools
import secrets
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue
from typing import Any, Self

from ..request.sweep import Sweep
from . import memory, task
from .background import in_background
from .knobs import knobs
from .shard import Shard

Reply = tuple[Shard, task.Result | task.Failure]


class Backend:
    """Runs shards on Dask. No method waits for long: the driver has a clock and signals to mind."""

    # The work for each thread that Dask should be shown in advance, beyond the next shard.
    seconds_ahead = 0.0

    def __init__(self, sweep: Sweep) -> None:
        self.request = task.Request(secrets.token_hex(6), knobs().kernels)
        self.cases = [
            (demand.experiment.identity, demand.N, demand.rows) for demand in sweep.demands
        ]
        self.functions = sweep.functions
        self.needs = memory.needs(sweep)
        self._loading: Future | None = None
        self._compiling = threading.Event()
        # Not a SimpleQueue, whose `get` in Python 3.11 hangs if a signal handler outlasts it.
        self._arrivals: Queue = Queue()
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
        """Load in the background, because compiling cannot be interrupted."""
        arguments = self.request, self.cases, self.functions, self._compiling.set, check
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
        raise NotImplementedError

    def halt(self) -> None:
        """Have all shards end early, with the samples that they have finished."""
        task.halt(self.request.token)

    def _take_arrivals(self, timeout: float) -> list[Any]:
        """Empty the queue that other threads fill, waiting this long for its first entry."""
        arrivals: list[Any] = []
        with suppress(Empty):
            while True:
                arrivals.append(self._arrivals.get(timeout=0 if arrivals else timeout))
        return arrivals

    def _key(self, shard: Shard) -> str:
        """A new key for a task. It starts with the case, by which Dask learns the durations."""
        unique = f"{next(self._serial)}{self.request.token}"
        start = str(shard.demand).replace(" ", "").replace("-", "_")
        return f"{start}-{unique}-samples-{shard.samples[0]}-{shard.samples[-1]}"

    def _arguments(self, shard: Shard) -> tuple:
        """The arguments of `task.perform`, as plain data."""
        demand, rows = shard.demand, tuple(map(tuple, shard.rows))
        return tuple(self.request), demand.experiment.identity, demand.N, shard.samples, rows
