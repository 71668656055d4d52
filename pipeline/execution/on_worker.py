"""What the driver calls on a worker of a cluster: its check, and each shard."""

import asyncio
import pickle
from contextlib import suppress
from typing import Any

from distributed import Status, Worker, get_worker
from distributed.utils import sync

from ..messages import format_bytes
from . import task
from .background import in_background

# A worker peaks at up to 480 MB while it compiles, and Dask pauses it at 80% of its limit.
_COMPILER_BYTES = 600e6


def perform(*arguments: Any) -> task.Result | task.Failure:
    """Compute one shard, unless it has already had a worker die under it.

    Dask would pass such a task from worker to worker, and blame those that only waited there as
    well. So while a shard runs, its task's metadata on the scheduler has the name of its worker.
    """
    worker = get_worker()
    keys, name = [worker.get_current_task()], str(worker.name)

    def ask_scheduler(method: str, **options: Any) -> Any:
        with suppress(OSError):  # At worst the next worker dies too.
            return sync(worker.loop, getattr(worker.scheduler, method), keys=keys, **options)

    if dead := ask_scheduler("get_metadata", default=None):
        return death_of(dead)
    ask_scheduler("set_metadata", value=name)
    reply = task.perform(*arguments)
    ask_scheduler("set_metadata", value=None)
    return reply._replace(worker=name) if isinstance(reply, task.Failure) else reply


def death_of(worker: str) -> task.Failure:
    reason = f"its workers died under it, as by a crash or for lack of memory, such as {worker}"
    return task.Failure(reason, worker, died=True)


async def check(
    request: task.Request,
    cases: task.Cases,
    pickled_functions: bytes,
    expected_digests: list[str],
    spare_memory: float,
    dask_worker: Worker,
) -> str | None:
    """Prepare this worker for a run's shards, or say why it must not have any."""

    def compiling() -> None:
        if 0 < (limit := dask_worker.memory_manager.memory_limit or 0) < _COMPILER_BYTES:
            raise MemoryError(
                f"it must compile the kernels, which needs a memory limit of "
                f"{format_bytes(_COMPILER_BYTES)}, and it has {format_bytes(limit)}"
            )

    try:
        own = await asyncio.wrap_future(in_background(pickle.loads, pickled_functions))
    except Exception as error:
        return f"it cannot load your functions ({task.describe(error)}); install what they import"
    try:
        loading = in_background(task.load_kernels, request, cases, own, compiling, True)
        digests = await asyncio.wrap_future(loading)
    except MemoryError as error:
        return str(error)
    except Exception as error:
        return f"its capsweep does not work ({task.describe(error)})"
    if digests[: len(cases)] != expected_digests[: len(cases)]:
        return "its capsweep gives other results; install the driver's version"
    if digests != expected_digests:
        return "your functions give other values there; install the driver's packages"
    task.provide(request.token, spare_memory, own)
    return None


async def grant(resources: dict[str, float], address: str, dask_worker: Worker) -> None:
    """Give Dask resources to this worker, which the scheduler knows by this address."""
    # Dask reports them under the contact address, which the scheduler does not resolve here.
    contact_address, dask_worker.contact_address = dask_worker.contact_address, address
    try:
        await dask_worker.set_resources(**resources)
    finally:
        dask_worker.contact_address = contact_address
    # The scheduler looks for tasks that a worker has become fit for only when it resumes.
    if dask_worker.status == Status.running:
        dask_worker.status = Status.paused
        dask_worker.status = Status.running
