"""What runs beside the kernels, on a thread of this process or on a worker of a cluster.

Arguments are plain data, so that a scheduler needs no capsweep to pass them on.
"""

import time
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from ...common.experiment import Experiment
from ...common.variables import Row, Values
from ...workers.own import NO_FUNCTIONS, Functions

# By run: the flag that makes its shards in this process return what they have finished.
_stops: dict[str, np.ndarray] = {}
# By run: the bytes that each of its shards may take beyond its need, and the user's functions.
_provisions: dict[str, tuple[float, Functions]] = {}

# The identity of each experiment, with each of its N and its rows there.
Cases = Sequence[tuple[dict[str, Any], int, tuple[Row, ...]]]


class Request(NamedTuple):
    """What the shards of one run share: a name for the run, and that of the kernels' module."""

    token: str
    kernels: str


class Result(NamedTuple):
    values: dict[Row, Values]
    cpu_seconds: float
    seconds: float


class Failure(NamedTuple):
    reason: str
    # Its name, on a cluster.
    worker: str = ""
    # Whether that worker died while the shard ran.
    died: bool = False
    # Whether no shard of this case can run anywhere.
    is_final: bool = False


def provide(token: str, spare_memory: float, functions: Functions) -> None:
    """Give the shards of a run, in this process, their spare memory and the user's functions."""
    _provisions[token] = spare_memory, functions


def perform(
    request: tuple, identity: dict, N: int, samples: range, rows: tuple
) -> Result | Failure:
    """Compute one shard. An error is returned: raised, it would end the others of its graph."""
    token, kernels = request
    spare_memory, functions = _provisions.get(token, (0, NO_FUNCTIONS))
    cpu, wall = time.thread_time(), time.perf_counter()
    try:
        shard = Experiment.of(identity), N, samples, tuple(map(Row._make, rows))
        values = resolve_name(kernels).compute_shard(
            *shard, stop_of(token), spare_memory, functions=functions
        )
    except BaseException as error:  # Signals go to the main thread, so this is the shard's own.
        return Failure(describe(error))
    return Result(values, time.thread_time() - cpu, time.perf_counter() - wall)


def halt(token: str) -> None:
    """Have the shards of a run in this process return what they have finished."""
    stop_of(token)[0] = 1


def end(token: str) -> None:
    """Halt a run in this process, and let go of its functions, which may hold much data."""
    halt(token)
    _provisions.pop(token, None)


def stop_of(token: str) -> np.ndarray:
    return _stops.setdefault(token, np.zeros(1, np.uint8))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def load_kernels(
    request: Request, cases: Cases, own: Functions, compiling: Callable[[], None], check: bool
) -> list[str]:
    """Load the kernels, or call `compiling` and compile them.

    With `check`, return a digest of our values for each case, and then those of `own`.
    """
    from ...workers.compiling.jit import before_compiling

    kernels = resolve_name(request.kernels)
    parsed = [(Experiment.of(identity), N, rows) for identity, N, rows in cases]
    with before_compiling(compiling):
        for experiment, N, rows in parsed:
            kernels.compute_shard(experiment, N, range(0), rows, functions=own)
        if not check:
            return []
        ours = [kernels.fingerprint(*case, own.anonymous(rows)) for *case, rows in parsed]
        return ours + [
            own.digest(function.name, probe) for function in own for probe in function.probes
        ]
