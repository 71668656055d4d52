"""What tests and benchmarks may replace, under `capsweep` in Dask's configuration. Not public."""

import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

import dask


class Knobs(NamedTuple):
    # The name of what computes and prices shards. A worker must be able to import it.
    kernels: str = "capsweep.workers.shards"
    # A bound on the values of one shard.
    shard_bytes: float = 8e6
    # The bytes that this machine can spare, if they are not to be looked up.
    memory: float | None = None
    # The clock of the time limit.
    clock: Callable[[], float] = time.monotonic
    # How long a case that every worker has refused waits for a better worker.
    refusal_seconds: float = 5.0
    # How long a worker may go without a heartbeat before the others try its shards too.
    silence_seconds: float = 30.0
    # A job script may start the scheduler and the run together.
    scheduler_file_seconds: float = 15.0


def knobs() -> Knobs:
    return Knobs(**dask.config.get("capsweep", {}))


def kernels() -> Any:
    """The module that computes and prices shards."""
    return resolve_name(knobs().kernels)
