"""The cluster of `scheduler="processes"`, which no other user of this machine can enter."""

import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from typing import Any

import dask
from distributed import LocalCluster, Security

from ..messages import say
from . import memory
from .background import in_background

_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
_CONFIG: dict[str, Any] = {
    # An idle worker would otherwise spend 8% of a core on watching itself.
    "logging.distributed": "error",
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "500ms",
    # Dask always opens HTTP ports, which TLS does not cover. So they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A user's function may hold Python's lock for any time, and Dask would end its worker.
    "distributed.scheduler.worker-ttl": None,
}


def start_processes(needs: memory.Needs, workers: int | None, opened: ExitStack) -> LocalCluster:
    """Start as many workers as fit in memory, until `opened` closes.

    They are not LocalCluster's own, each of which would run the user's script again.
    """
    cores = memory.local_cores(workers)
    need, demand = memory.largest(needs)
    budget = memory.local_budget(memory.worker_limit(need) * cores)
    memory.require_fit(needs, memory.worker_budget(budget), "this machine")
    count = max(1, min(cores, int(budget / memory.worker_limit(need))))
    if count < cores:
        say(f"memory allows {count} processes at {demand}")
    keys = Security.temporary()
    with dask.config.set(_CONFIG):
        options = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
        cluster = LocalCluster(n_workers=0, security=keys, **_LOOPBACK, **options)
        opened.enter_context(cluster)
        environment = os.environ | _worker_variables(keys)
    flags = _LOOPBACK | {"nworkers": count, "nthreads": 1, "memory_limit": int(budget / count)}
    command = [sys.executable, "-P", "-m", "dask", "worker", cluster.scheduler_address]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    # In a session of its own, because Ctrl-C is the driver's to handle.
    nannies = subprocess.Popen(
        [*command, "--no-dashboard"],
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same on Windows.
    )
    # The workers end with it. They hold nothing of value, and one that compiles is slow to leave.
    opened.callback(nannies.kill)
    opened.callback((dismissed := threading.Event()).set)
    # Should it end by itself, the run must not wait for workers for ever.
    in_background(nannies.wait).add_done_callback(lambda _: dismissed.is_set() or cluster.close())
    return cluster


def _worker_variables(keys: Security) -> dict[str, str]:
    """Dask's configuration and the keys, as environment variables, which only their user sees."""
    sections = "distributed", "logging", "temporary-directory"
    ours = {section: dask.config.get(section, None) for section in sections}
    config = json.loads(json.dumps(ours, default=str))  # Dask cannot pass on a Path.
    tls = keys.get_tls_config_for_role("worker")
    for_workers: dict[str, Any] = {
        "require-encryption": True,
        "tls.ca-file": tls["ca_file"],
        "tls.worker": {"cert": tls["cert"], "key": tls["key"]},
        # The scheduler is in the driver's process, where a user's function may hold Python's lock.
        "timeouts.connect": "1h",
    }
    dask.config.set(for_workers, config=config["distributed"]["comm"])
    return {
        "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(config),  # As Dask documents it.
        "PYTHONPATH": os.pathsep.join(path for path in sys.path if isinstance(path, str)),
        "PYTHONWARNINGS": "ignore:resource_tracker",
    }
