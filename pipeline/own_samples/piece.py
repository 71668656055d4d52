"""One piece of a search, on a worker of a cluster."""

import pickle
import threading
from functools import cache
from typing import Any

from ...workers.compiling.cache import source_digest
from ...workers.memory import free_bytes
from ..execution import memory
from ..execution.task import stop_of
from ..messages import format_bytes


def share_memory(need: int, budget: float, cores: int) -> tuple[int, float]:
    """How many pieces may run at once, and the bytes that each may take beyond its need."""
    threads = int(max(min(cores, budget // need), 1))
    return threads, memory.spare_each(need, budget, threads)


def perform(search: bytes, token: str, digest: bytes, need: int, index: int, pieces: int) -> Any:
    if digest != source_digest():  # Its pieces would not fit together with the others'.
        raise RuntimeError("this worker has another version of capsweep: install the driver's")
    turns, spare = _room_for(need)
    with turns:
        found = pickle.loads(search)(index, pieces, spare, stop_of(token))
    return None if stop_of(token)[0] else found


@cache
def _room_for(need: int) -> tuple[threading.Semaphore, float]:
    from distributed import get_worker

    worker = get_worker()
    limit = worker.memory_manager.memory_limit
    budget = memory.worker_budget(limit) if limit else free_bytes() / 2
    if need > budget:
        raise MemoryError(
            f"it needs {format_bytes(need)}, and this worker has {format_bytes(budget)} to spare: "
            "use workers with more memory"
        )
    threads, spare = share_memory(need, budget, worker.state.nthreads)
    return threading.Semaphore(threads), spare
