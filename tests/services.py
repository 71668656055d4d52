"""Outside programs and clusters for the tests, on loopback, ended when the test ends."""

import ipaddress
import logging
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

# For a LocalCluster.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": logging.CRITICAL,
    "threads_per_worker": 1,
}


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.fail(f"{', '.join(missing)} not found: use tests/integration/run.sh")


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def wait_until(condition, seconds=300, *, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


def wait_to_hear(capsys, pattern):
    """Until another thread has written this to stderr."""
    said = []
    wait_until(
        lambda: said.append(capsys.readouterr().err) or re.search(pattern, "".join(said)), 30
    )


@contextmanager
def running(command, log, **options):
    """A process that is gone afterwards, with all that it started."""
    with open(log, "w") as file:
        process = subprocess.Popen(
            list(map(os.fspath, command)), stdout=file, stderr=subprocess.STDOUT, **options
        )
    try:
        yield process
    finally:
        for member in _family(process) if process.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def assert_loopback_only(*processes):
    """These processes and their descendants listen somewhere, and only on loopback."""
    hosts = set()
    for member in (member for process in processes for member in _family(process)):
        with suppress(psutil.NoSuchProcess):
            ports = member.net_connections()
            hosts |= {port.laddr.ip for port in ports if port.status == psutil.CONN_LISTEN}
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts), hosts


def _family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]
