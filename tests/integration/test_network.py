"""A sweep whose scheduler and two workers are on separate hosts, one of which is cut off.

The hosts are network namespaces, joined by a bridge that has no way out. This file is also the
program that runs in the scheduler's.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from services import require, running, wait_until
from unbroken import assert_same_results

import capsweep

pytestmark = pytest.mark.slow

SCHEDULER, SECONDS_CUT_OFF = "10.77.0.1", 60
DASK = [sys.executable, "-m", "dask"]
QUIET = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def slowly(xi, labels):
    """So that the sweep outlasts the cut on any machine."""
    time.sleep(0.05)
    return xi[-1] @ xi[0] * labels[0]


SWEEP = {"N": [15, 21], "alpha": 0.9, "samples": 900, "patterns": "gaussian", "progress": False}
SWEEP["measure"] = ["storable", "k_opt", "solutions", slowly]


def ip(text, host=None):
    inside = ["nsenter", "--net", "--target", str(host.pid)] if host else []
    subprocess.run([*inside, "ip", *text.split()], check=True)


def start_worker(number, folder, stack):
    host = stack.enter_context(
        running(["unshare", "--net", "sleep", "infinity"], folder / "host.log")
    )
    wait_until(
        lambda: Path(f"/proc/{host.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
    )
    ip(f"link add cable{number} type veth peer name eth0 netns {host.pid}")
    ip(f"link set cable{number} master hub up")
    for text in "link set lo up", f"addr add 10.77.0.{number}/24 dev eth0", "link set eth0 up":
        ip(text, host)
    command = [
        "nsenter",
        "--net",
        "--target",
        str(host.pid),
        *DASK,
        "worker",
        f"tcp://{SCHEDULER}:8786",
    ]
    command += ["--host", f"10.77.0.{number}", "--name", f"w{number}", "--nthreads", "1", *QUIET]
    stack.enter_context(running(command, folder / f"w{number}.log", cwd=folder))


def sweep_across_a_cut(folder):
    for text in (
        "link set lo up",
        "link add hub type bridge",
        f"addr add {SCHEDULER}/24 dev hub",
        "link set hub up",
    ):
        ip(text)
    with ExitStack() as stack:
        stack.enter_context(
            running([*DASK, "scheduler", "--host", SCHEDULER, *QUIET], folder / "s.log")
        )
        for number in 2, 3:
            start_worker(number, folder, stack)
        client = stack.enter_context(Client(f"tcp://{SCHEDULER}:8786", timeout=60))
        client.wait_for_workers(2, timeout=60)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        sweep = pool.submit(capsweep.run, **SWEEP, store=folder / "network.zarr", scheduler=client)

        def shards_done():
            return client.run(lambda dask_worker: dask_worker.state.executed_count).values()

        wait_until(lambda: sweep.done() or min(shards_done()) >= 3, pause=0.5)
        assert any(tasks for worker, tasks in client.processing().items() if "10.77.0.3" in worker)
        ip("link set cable3 down")
        time.sleep(SECONDS_CUT_OFF)
        assert not sweep.done(), sweep.result()
        ip("link set cable3 up")
        sweep.result(timeout=300)


def test_a_worker_that_is_cut_off_for_a_minute_changes_no_value(tmp_path, monkeypatch):
    require("ip", "unshare", "nsenter")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    reference = tmp_path / "threads.zarr"
    capsweep.run(**SWEEP, store=reference, workers=32)
    alone = ["unshare", "--map-root-user", "--net", sys.executable, __file__, tmp_path]
    with running(alone, tmp_path / "driver.log") as driver:
        assert driver.wait(600) == 0, (tmp_path / "driver.log").read_text()
    assert_same_results(tmp_path / "network.zarr", reference)


if __name__ == "__main__":
    sweep_across_a_cut(Path(sys.argv[1]))
