"""A `distributed.Client` for whatever the user named as the scheduler."""

import atexit
import json
import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
from distributed import Client, LocalCluster
from distributed.deploy import Cluster

from ..errors import InputError
from ..messages import say
from ..request.sweep import Sweep
from . import memory
from .backend import in_background
from .knobs import knobs

_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
# An idle worker would otherwise spend 8% of a core on watching itself.
_QUIET = {
    "logging.distributed": "error",
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "500ms",
}


@contextmanager
def client_for(sweep: Sweep, scheduler: Any, workers: int | None) -> Iterator[Client]:
    """What is opened here is closed afterwards, without waiting long for it."""
    opened = ExitStack()
    try:
        if scheduler == "processes":
            scheduler = _start_processes(sweep, workers, opened)
        elif workers:
            say(f"workers = {workers} is ignored: the cluster has its own")
        client = scheduler
        if not isinstance(client, Client):
            client = _connect(scheduler)
            opened.callback(_close, client)
        if client.status != "running" or client.asynchronous:
            raise InputError("the Client is closed or asynchronous: give an open, blocking one")
        yield client
    finally:
        closing = in_background(opened.close)
        if wait([closing], timeout=0.3).not_done:
            # Python's exit must wait, or Dask's own exit handler would close again, and fail.
            atexit.register(wait, [closing], timeout=15)


def _start_processes(sweep: Sweep, workers: int | None, opened: ExitStack) -> Cluster:
    """As many as fit in memory. LocalCluster's own would each run the user's script again."""
    cores, needs = memory.local_cores(workers), memory.needs(sweep)
    need, demand = memory.largest(needs)
    budget = memory.local_budget(memory.worker_limit(need) * cores)
    memory.require_fit(needs, memory.worker_budget(budget), "this machine")
    count = max(1, min(cores, int(budget / memory.worker_limit(need))))
    if count < cores:
        say(f"memory allows {count} processes at {demand}")
    with dask.config.set(_QUIET):
        options = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
        cluster = opened.enter_context(LocalCluster(n_workers=0, **_LOOPBACK, **options))
        sections = "distributed", "logging", "temporary-directory"
        # A setting may be a Path, which Dask cannot pass on.
        config = json.loads(
            json.dumps({it: dask.config.get(it, None) for it in sections}, default=str)
        )
        environment = {
            "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(config),  # As Dask documents it.
            "PYTHONPATH": os.pathsep.join(it for it in sys.path if isinstance(it, str)),
            "PYTHONWARNINGS": "ignore:resource_tracker",
        }
    flags = _LOOPBACK | {"nworkers": count, "nthreads": 1, "memory_limit": int(budget / count)}
    command = [sys.executable, "-P", "-m", "dask", "worker", cluster.scheduler_address]
    command += ["--no-dashboard", *(f"--{it.replace('_', '-')}={flags[it]}" for it in flags)]
    # In a session of its own, because Ctrl-C is the driver's to handle.
    nannies = subprocess.Popen(command, env=os.environ | environment, start_new_session=True)
    # The workers end with it. They hold nothing of value, and one that compiles is slow to leave.
    opened.callback(nannies.kill)
    opened.callback((dismissed := threading.Event()).set)
    # Should it end by itself, the run must not wait for workers for ever.
    in_background(nannies.wait).add_done_callback(lambda _: dismissed.is_set() or cluster.close())
    return cluster


def _connect(scheduler: Any) -> Client:
    """To a cluster object, an address or a scheduler file."""
    name = os.fspath(scheduler) if isinstance(scheduler, os.PathLike) else scheduler
    is_text = isinstance(name, str)
    if isinstance(name, Cluster) or (is_text and re.fullmatch(r"\w+://.+|[^/\\]+:\d+", name)):
        target = {"address": name}
    elif is_text and (name.endswith(".json") or os.path.exists(name)):
        target = {"scheduler_file": _await_file(os.path.expanduser(name))}
    else:
        raise InputError(
            f"unknown scheduler {scheduler!r}: use threads, processes, a Client, an address such "
            "as tcp://host:8786, or a scheduler file (.json)"
        )
    patience = threading.Timer(4, say, [f"waiting for the scheduler at {name}"])
    patience.start()
    try:
        return Client(**target, set_as_default=False)
    except (ValueError, TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"cannot use the scheduler {name} ({error}): check its name") from None
    except OSError as error:
        raise ConnectionError(f"no scheduler answers at {name}: is it running? {error}") from None
    finally:
        patience.cancel()


def _await_file(path: str) -> str:
    deadline = time.monotonic() + knobs().scheduler_file_seconds
    while not os.path.isfile(path):
        if time.monotonic() > deadline or os.path.isdir(path):
            raise InputError(f"there is no scheduler file {path}: start the scheduler first")
        time.sleep(0.2)
    return path


def _close(client: Client) -> None:
    logger = logging.getLogger("distributed.client")
    # Closing a client that is trying to reconnect logs a traceback, which adds nothing.
    was_disabled, logger.disabled = logger.disabled, client.status != "running"
    try:
        client.close()
    finally:
        logger.disabled = was_disabled
