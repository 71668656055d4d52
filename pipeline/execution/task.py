"""One shard, as it runs on a thread of this process or on a worker of a cluster.

Orders and replies are plain data, so that a worker with another capsweep can still say no.
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ...workers.measures import bytes_per_sample
from ...workers.model.experiment import Experiment
from .memory import format_bytes, worker_budget

if TYPE_CHECKING:  # These bring in xarray, which a worker has no use for.
    from ..request.sweep import Wanted
    from .backlog import Shard

# One of {"values", "cpu_seconds", "seconds"}, {"refused"} and {"error", "attempts"}; the last
# with "hopeless" if no other shard of that N would fare better.
Reply = dict[str, Any]

# Tries at a shard whose code raises.
ATTEMPTS = 3
# A worker that fails at once looks idle, and Dask would move the others' shards to it.
_PAUSE_AFTER_FAILURE = 0.5

COMPILING = "the kernels to compile (first run only)"


@dataclass
class _Run:
    """What the shards of one run share within a process."""

    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))
    objections: dict[int, str | None] = field(default_factory=dict)
    checking: threading.Lock = field(default_factory=threading.Lock)


class _MemoryGate:
    """Holds a shard back until it fits beside those that are running, first come first served."""

    def __init__(self) -> None:
        self._queue = threading.Lock()
        self._freed = threading.Condition()
        self._used = 0

    @contextmanager
    def holding(self, need: int, budget: float) -> Iterator[None]:
        with self._queue, self._freed:
            self._freed.wait_for(lambda: not self._used or self._used + need <= budget)
            self._used += need
        try:
            yield
        finally:
            with self._freed:
                self._used -= need
                self._freed.notify()


_gate = _MemoryGate()
_finding_run = threading.Lock()


@lru_cache(maxsize=256)
def _runs(token: str) -> _Run:
    return _Run()


def _run(token: str) -> _Run:
    with _finding_run:
        return _runs(token)


def write_order(
    token: str, experiment: Experiment, shard: Shard, check: tuple[Wanted, str] | None = None
) -> str:
    """`check` is the whole request at this N, and the fingerprint that the driver got for it."""
    return json.dumps(
        {
            "token": token,
            "experiment": asdict(experiment),
            "N": shard.N,
            "samples": [shard.samples.start, shard.samples.stop],
            "wanted": shard.wanted,
            "check": check,
        }
    )


def perform(text: str, budget: float) -> Reply:
    """Carry out an order, within `budget` bytes for all the shards of this process."""
    try:
        return _perform(json.loads(text), budget)
    except Exception as error:
        return failure(error)


def perform_on_worker(text: str, memory_limit: int | None) -> Reply:
    reply = perform(text, worker_budget(memory_limit))
    if "values" not in reply:
        time.sleep(_PAUSE_AFTER_FAILURE)
    return reply


def _perform(order: dict[str, Any], budget: float) -> Reply:
    run, experiment, N = _run(order["token"]), Experiment(**order["experiment"]), order["N"]
    wanted = _tuples(order["wanted"])
    need = bytes_per_sample(experiment, N, wanted)
    if need > budget:
        needed, spare = format_bytes(need), format_bytes(budget)
        return {"refused": f"N = {N} needs {needed} of memory, and it has {spare} to spare"}
    if order["check"]:
        with run.checking:
            if N not in run.objections:
                run.objections[N] = _objection(experiment, N, *order["check"])
        if run.objections[N]:
            return {"refused": run.objections[N]}

    from ...workers.shards import compute_shard

    with _gate.holding(need, budget):
        cpu, wall = time.thread_time(), time.perf_counter()
        values = compute_shard(experiment, N, range(*order["samples"]), wanted, stop=run.stop)
        cpu, wall = time.thread_time() - cpu, time.perf_counter() - wall
    return {"values": values, "cpu_seconds": cpu, "seconds": wall}


def _objection(experiment: Experiment, N: int, request: dict, expected: str) -> str | None:
    try:
        if fingerprint(experiment, N, _tuples(request)) == expected:
            return None
    except Exception as error:
        return f"its capsweep does not work ({failure(error)['error']})"
    return "its capsweep gives other results; install the driver's version"


def failure(error: BaseException, attempts: int = ATTEMPTS) -> Reply:
    return {"error": f"{type(error).__name__}: {error}", "attempts": attempts}


def halt(token: str) -> None:
    """Make this process's shards of a run return what they have finished."""
    _run(token).stop[0] = 1


def warm_up(experiment: Experiment, N: int, wanted: Wanted) -> None:
    from ...workers import shards  # Importing Numba takes a second or two.

    shards.warm_up(experiment, N, wanted)


def fingerprint(experiment: Experiment, N: int, wanted: Wanted) -> str:
    from ...workers import shards

    shards.warm_up(experiment, N, wanted)
    return shards.fingerprint(experiment, N, wanted)


def _tuples(wanted: dict[str, list[int]]) -> Wanted:
    return {measure: tuple(Ps) for measure, Ps in wanted.items()}
