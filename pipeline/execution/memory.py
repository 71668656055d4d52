"""How much memory samples may take, here and on a worker."""

from collections.abc import Mapping
from typing import Any

import dask
import psutil
from dask.system import CPU_COUNT

from ...workers.memory import free_bytes
from ..errors import InputError
from ..messages import format_bytes
from ..request.sweep import Demand, Sweep
from .knobs import kernels, knobs

# A worker process before its first sample: Python, Dask and Numba.
_WORKER_BYTES = 300e6
# Dask pauses a worker at this share of its limit.
_USABLE = 0.8
# Needs below this fit anywhere, which saves looking up the limits.
_TRIFLE = 64e6

# By demand or by case: the least bytes of one sample.
Needs = Mapping[Any, int]


def local_cores(workers: int | None) -> int:
    return workers or dask.config.get("num_workers", None) or CPU_COUNT


def needs(sweep: Sweep) -> dict[Demand, int]:
    """For each case, the least bytes in which one sample can be computed."""
    bytes_per_sample = kernels().bytes_per_sample
    return {
        demand: bytes_per_sample(
            demand.experiment, demand.N, sweep.functions.anonymous(demand.rows)
        )
        for demand in sweep.demands
    }


def largest(needs: Needs) -> tuple[int, Any]:
    """The largest need, and whose it is."""
    demand = max(needs, key=lambda demand: (needs[demand], demand.N))
    return needs[demand], demand


def local_budget(need: float) -> float:
    """The bytes that this process can spare, where `need` is the most that it could use."""
    if knobs().memory or need <= _TRIFLE:
        return knobs().memory or _TRIFLE
    from distributed.system import memory_limit  # Knows of cgroups, hence of batch jobs.

    unused = memory_limit() - psutil.Process().memory_info().rss
    return max(0.9 * min(free_bytes(), unused), _TRIFLE)


def worker_budget(limit: float) -> float:
    """The bytes that a worker with this memory limit can spare."""
    return max(_USABLE * limit - _WORKER_BYTES, 0.1 * limit)


def worker_limit(need: float) -> float:
    """The smallest memory limit at which a worker can spare `need` bytes."""
    return (need + _WORKER_BYTES) / _USABLE


def spare_each(need: int, budget: float, threads: int) -> float:
    """The bytes that a sample may take beyond its need, if each thread has one of this `need`."""
    return max(budget / threads - need, 0)


def require_fit(needs: Needs, budget: float, where: str) -> None:
    """Refuse a sweep of which a single sample needs more than the budget."""
    need, demand = largest(needs)
    if need > budget:
        raise InputError(
            f"{demand} needs {format_bytes(need)} of memory a sample, and {where} has "
            f"{format_bytes(budget)} to spare: use a smaller N, or workers with more memory"
        )
