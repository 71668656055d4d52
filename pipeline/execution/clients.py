"""A `distributed.Client` for whatever the user named as the scheduler."""

import atexit
import logging
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from types import ModuleType
from typing import Any, TypeVar

import dask
import psutil
from distributed import Client, LocalCluster
from distributed.deploy import Cluster

from ..errors import InputError
from ..request.sweep import Sweep
from . import memory
from .console import say
from .threads import local_cores

T = TypeVar("T")

# A job script may start the scheduler and the run together.
SCHEDULER_FILE_SECONDS = 15.0

# An idle worker would otherwise spend 8% of a core on watching itself.
_QUIET_WORKERS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "500ms",
}


def in_background(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """For calls that may hang or cannot be interrupted: neither Ctrl-C nor exit waits for them."""
    future: Future[T] = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


def count_processes(sweep: Sweep, workers: int | None) -> tuple[int, float]:
    """How many local workers fit in memory, and the limit of each."""
    cores = local_cores(workers)
    need, N = memory.largest_need(sweep)
    budget = memory.local_budget(memory.worker_limit(need) * cores)
    memory.require_fit(sweep, memory.worker_budget(budget), "this machine")
    count = max(1, min(cores, int(budget / memory.worker_limit(need))))
    if count < cores:
        say(f"memory allows {count} processes at N = {N}")
    return count, budget / count


def start_processes(count: int, memory_limit: float) -> Client:
    """A local cluster that listens on loopback only."""
    starting = in_background(_start_processes, count, memory_limit)
    try:
        return starting.result()
    except KeyboardInterrupt:
        _before_exit(in_background(lambda: _close(starting.result(), with_cluster=True)))
        wait([starting], timeout=1)  # A process that loses its parent at birth prints a traceback.
        raise


def _start_processes(count: int, memory_limit: float) -> Client:
    if hasattr(signal, "pthread_sigmask"):
        _start_resource_tracker()
        # Ctrl-C goes to every process of the terminal, but is the driver's to handle. Workers
        # inherit this thread's mask, which starting the tracker later would undo.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    with dask.config.set(_QUIET_WORKERS), _main_module_hidden():
        cluster = LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            memory_limit=int(memory_limit),
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        )
    return Client(cluster, set_as_default=False)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Or each worker would run the user's script again, and fail unless that has a main guard."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _start_resource_tracker() -> None:
    """It cleans up the workers' semaphores after a hasty exit, and need not warn of doing so."""
    sys.warnoptions.append(quiet := "ignore:resource_tracker")
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.remove(quiet)


def connect(scheduler: Any) -> Client:
    """To a cluster object, an address or a scheduler file."""
    if isinstance(scheduler, Cluster):
        return Client(scheduler, set_as_default=False)
    name = os.fspath(scheduler) if isinstance(scheduler, os.PathLike) else scheduler
    is_text = isinstance(name, str)
    if is_text and re.fullmatch(r"\w+://.+|[^/\\]+:\d+", name):
        target = {"address": name}
    elif is_text and (name.endswith(".json") or os.path.exists(name)):
        target = {"scheduler_file": _await_file(os.path.expanduser(name))}
    else:
        raise InputError(
            f"unknown scheduler {scheduler!r}: use threads, processes, a Client, an address such "
            "as tcp://host:8786, or a scheduler file (.json)"
        )
    try:
        return Client(**target, set_as_default=False)
    except (ValueError, TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"cannot use the scheduler {name} ({error}): check its name") from None
    except OSError as error:
        raise ConnectionError(f"no scheduler answers at {name}: is it running? {error}") from None


def _await_file(path: str) -> str:
    deadline = time.monotonic() + SCHEDULER_FILE_SECONDS
    while not os.path.isfile(path):
        if time.monotonic() > deadline or os.path.isdir(path):
            raise InputError(f"there is no scheduler file {path}: start the scheduler first")
        time.sleep(0.2)
    return path


def close(client: Client, *, with_cluster: bool) -> Future:
    """Start closing, and return at once."""
    return _before_exit(in_background(_close, client, with_cluster))


def _before_exit(closing: Future) -> Future:
    """Python's exit must wait, or Dask's own exit handler would close a second time, and fail."""
    finish = atexit.register(lambda: wait([closing], timeout=15))
    closing.add_done_callback(lambda _: atexit.unregister(finish))
    return closing


def _close(client: Client, with_cluster: bool) -> None:
    cluster, logger = client.cluster, logging.getLogger("distributed.client")
    # Closing a client that is trying to reconnect logs a traceback, which adds nothing.
    was_disabled, logger.disabled = logger.disabled, client.status != "running"
    try:
        client.close()
    finally:
        logger.disabled = was_disabled
    if with_cluster:
        # The workers hold nothing of value, and one that is compiling takes seconds to leave.
        for nanny in list(cluster.workers.values()):
            nanny.close_gracefully()  # Or it would start another.
            with suppress(psutil.Error):
                if pid := nanny.pid:
                    psutil.Process(pid).kill()
        cluster.close()
