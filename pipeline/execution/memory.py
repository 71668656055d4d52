"""How much memory samples may take, here and on a worker."""

from __future__ import annotations

from typing import TYPE_CHECKING

import psutil

from ...workers.measures import bytes_per_sample
from ..errors import InputError

if TYPE_CHECKING:
    from ..request.sweep import Sweep

# A worker process before its first sample: Python, Dask and Numba.
WORKER_BYTES = 300e6
# Dask pauses a worker at this share of its limit.
_USABLE = 0.8
# Needs below this fit anywhere, which saves looking up the limits.
_TRIFLE = 64e6


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def largest_need(sweep: Sweep) -> tuple[int, int]:
    """The bytes that the hungriest sample of the sweep takes, and its N."""
    return max((bytes_per_sample(sweep.experiment, N, it), N) for N, it in sweep.wanted().items())


def local_budget(need: float) -> float:
    """What this process can spare, where `need` is the most that it could use."""
    if need <= _TRIFLE:
        return _TRIFLE
    from distributed.system import memory_limit  # Knows of cgroups, hence of batch jobs.

    process = psutil.Process()
    used = process.memory_info()
    limits = [psutil.virtual_memory().available, memory_limit() - used.rss]
    if hasattr(psutil, "RLIMIT_AS") and (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(address_space - used.vms)
    return max(0.9 * min(limits), _TRIFLE)


def worker_budget(limit: float | None) -> float:
    """What a worker with this memory limit can spare."""
    limit = limit or psutil.virtual_memory().total
    return max(_USABLE * limit - WORKER_BYTES, 0.1 * limit)


def worker_limit(need: float) -> float:
    """The smallest memory limit at which a worker can spare this much."""
    return (need + WORKER_BYTES) / _USABLE


def require_fit(sweep: Sweep, budget: float, where: str) -> None:
    need, N = largest_need(sweep)
    if need > budget:
        raise InputError(
            f"N = {N} needs {format_bytes(need)} of memory a sample, and {where} has "
            f"{format_bytes(budget)} to spare: use a smaller N, or workers with more memory"
        )
