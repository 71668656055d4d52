"""What runs beside the kernels, on a thread of this process or on a worker of a cluster.

Arguments are plain data, so that a scheduler needs no capsweep to pass them on.
"""

import asyncio
import pickle
import time
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from ...common.variables import Row, Values
from ...workers.model.experiment import Experiment
from ...workers.own import NO_FUNCTIONS, Functions
from ..messages import format_bytes

# A worker peaks at up to 480 MB while it compiles, and Dask pauses it at 80% of its limit.
_COMPILER_BYTES = 600e6
# By run: the flag that makes its shards in this process return what they have finished.
_stops: dict[str, np.ndarray] = {}
# By run: the bytes that each of its shards in this process may take beyond its need.
spare_memory: dict[str, float] = {}
# By run: the user's own functions.
functions: dict[str, Functions] = {}

# The identity of each experiment, with each of its N and its rows there.
Cases = Sequence[tuple[dict[str, Any], int, tuple[Row, ...]]]


class Request(NamedTuple):
    """What the shards of one run share."""

    token: str
    kernels: str


class Result(NamedTuple):
    values: dict[Row, Values]
    cpu_seconds: float
    seconds: float


class Failure(NamedTuple):
    reason: str
    worker: str | None = None
    # How often such a shard is tried. With 0, no other shard of its N is tried either.
    attempts: int = 3


def perform(
    request: tuple, identity: dict, N: int, samples: range, rows: tuple
) -> Result | Failure:
    """One shard. An error is returned: raised, it would end the other shards of its graph."""
    token, kernels = request
    cpu, wall = time.thread_time(), time.perf_counter()
    try:
        shard = Experiment.of(identity), N, samples, tuple(map(Row._make, rows))
        values = resolve_name(kernels).compute_shard(
            *shard,
            _stop_of(token),
            spare_memory.get(token, 0),
            functions=functions.get(token, NO_FUNCTIONS),
        )
    except Exception as error:
        return Failure(describe(error))
    return Result(values, time.thread_time() - cpu, time.perf_counter() - wall)


def perform_on_worker(*arguments: Any) -> Result | Failure:
    from distributed import get_worker

    reply = perform(*arguments)
    return reply._replace(worker=get_worker().address) if isinstance(reply, Failure) else reply


def halt(token: str) -> None:
    _stop_of(token)[0] = 1


def forget(token: str) -> None:
    """A function may hold much data."""
    functions.pop(token, None)


def _stop_of(token: str) -> np.ndarray:
    return _stops.setdefault(token, np.zeros(1, np.uint8))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def load_kernels(
    request: Request, work: Cases, own: Functions, compiling: Callable[[], None], check: bool
) -> list[str]:
    """Load the kernels, or call `compiling` and compile them. `check` adds their fingerprints."""
    from ...workers.compiling.jit import before_compiling

    kernels = resolve_name(request.kernels)
    cases = [(Experiment.of(identity), N, rows) for identity, N, rows in work]
    with before_compiling(compiling):
        for experiment, N, rows in cases:
            kernels.compute_shard(experiment, N, range(0), rows, functions=own)
        ours = [kernels.fingerprint(*case) for case in cases if check]
        return ours + [own.digest(it.name, probe) for it in own for probe in it.probes if check]


async def admit(
    request: Request,
    work: Cases,
    pickled_functions: bytes,
    expected: list[str],
    resources: dict,
    spare: float,
    dask_worker: Any,
) -> str | None:
    """Grant this worker the resources that the run's shards ask for, or say why not."""
    from distributed import Status

    def compiling() -> None:
        if 0 < (limit := dask_worker.memory_manager.memory_limit or 0) < _COMPILER_BYTES:
            raise MemoryError(
                f"it must compile the kernels, which needs a memory limit of "
                f"{format_bytes(_COMPILER_BYTES)}, and it has {format_bytes(limit)}"
            )

    try:
        own = await asyncio.to_thread(pickle.loads, pickled_functions)
    except Exception as error:
        return f"it cannot load your functions ({describe(error)}); install what they import"
    try:
        found = await asyncio.to_thread(load_kernels, request, work, own, compiling, True)
    except MemoryError as error:
        return str(error)
    except Exception as error:
        return f"its capsweep does not work ({describe(error)})"
    if found[: len(work)] != expected[: len(work)]:
        return "its capsweep gives other results; install the driver's version"
    if found != expected:
        return "your functions give other values there; install the driver's packages"
    spare_memory[request.token], functions[request.token] = spare, own
    await dask_worker.set_resources(**resources)
    # The scheduler looks for tasks that a worker has become fit for only when it resumes.
    if dask_worker.status == Status.running:
        dask_worker.status = Status.paused
        dask_worker.status = Status.running
    return None
