"""A run goes on, or says truthfully why not."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
import stand_ins
from distributed import Client, LocalCluster
from services import LOOPBACK, running, wait_until
from sweeps import RUN, assert_same_aggregates, command, run

import capsweep
from capsweep.workers.compiling.jit import routine

extended = pytest.mark.extended
FLAGS = ["-N", "9", "-Q", "200000", "--workers", "1", "--store", "a.zarr"]


@pytest.mark.parametrize(
    "loss",
    ["2>&1 | true", *(pytest.param(loss, marks=extended) for loss in (">/dev/full 2>&1", "2>&-"))],
)
def test_a_run_outlives_its_log(loss, finished, tmp_path):
    script = f'set -o pipefail; "$@" {loss}'
    assert subprocess.run(["bash", "-c", script, "-", *RUN, *FLAGS], cwd=tmp_path).returncode == 0
    assert capsweep.open(tmp_path / "a.zarr").f_samples.min() == 200_000


def test_a_run_outlives_its_terminal(finished, tmp_path):
    master, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*RUN, *FLAGS], cwd=tmp_path, **streams) as process:
        os.close(terminal)
        shown = b""
        while b"N = 9" not in shown:
            shown += os.read(master, 4096)
        os.close(master)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0
    assert capsweep.open(tmp_path / "a.zarr").f_samples.min() == 200_000


def test_sigterm_before_the_first_shard_gives_status_3(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        flags = ["-N", "9", "--scheduler", f"127.0.0.1:{mute.getsockname()[1]}"]
        with running([*RUN, *flags], tmp_path / "log", cwd=tmp_path) as process, mute.accept()[0]:
            process.terminate()
            assert process.wait(60) == 3
    assert "SIGTERM" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("reason", ["load", pytest.param("compile", marks=extended)])
def test_only_compiling_is_called_compiling(reason, finished, kernels, capsys):
    def loading():
        if reason == "compile":
            routine(lambda: 0).compile(())
        said.append(wait_until(lambda: capsys.readouterr().err, pause=0.1))

    said = []
    kernels.change(loading=loading)
    run(None, N=9, samples=1)
    assert said[0].startswith(f"capsweep: waiting for the kernels to {reason}")


def test_status_calls_a_pace_that_a_running_sample_has_disproved_a_lower_bound(
    store, intercept, capsys
):
    def report():
        return json.loads(command(capsys, "status", store, "--json")[1])

    release = threading.Event()
    intercept(lambda *_: release.wait())
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(run, store, N=9, samples=160, workers=1)
        try:
            wait_until(lambda: report()["core_seconds_left"] > 1, 60)
            assert report()["is_lower_bound"]
            assert "Running: at least" in command(capsys, "status", store)[1]
        finally:
            release.set()
        ending.result()
    assert not report()["is_lower_bound"]


def test_status_gives_no_figure_for_work_that_was_never_timed(store, kernels, capsys):
    release = threading.Event()
    kernels.change(loading=release.wait)
    with pytest.warns(RuntimeWarning, match="time limit"):
        run(store, alpha=22, time_limit=0.01)
    release.set()
    assert "time left unknown" in command(capsys, "status", store)[1]


@pytest.mark.parametrize(
    "flags",
    [
        "-N 57 --kappa -0.8",
        pytest.param("-N 45 --alpha 22 --patterns gaussian", marks=pytest.mark.slow),
        pytest.param("-N 65 --network parity:5", marks=pytest.mark.slow),
    ],
)
@extended
def test_a_forecast_whose_timing_ran_out_is_a_lower_bound(flags, tmp_path, capsys):
    status, out, _ = command(capsys, "run", *flags.split(), "--dry-run", "--store", tmp_path / "a")
    assert (status, "at least" in out) == (0, True)
    assert float(re.search(r"≥(\S+)", out)[1]) > 0.1


def freeze_at_a_shard(client, address):
    def install():
        def freeze(*_):
            stand_ins.reset()
            os.kill(os.getpid(), signal.SIGSTOP)

        stand_ins.change(before=freeze)
        return os.getpid()

    return psutil.Process(client.run(install, workers=[address])[address])


@extended
def test_a_run_waits_for_its_only_worker_to_wake(finished, knobs, capsys):
    knobs(silence_seconds=1.5, refusal_seconds=0.1, kernels="stand_ins")
    with (
        LocalCluster(n_workers=1, **LOOPBACK) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        frozen = freeze_at_a_shard(client, min(client.nthreads()))
        ending = pool.submit(run, None, scheduler=client, time_limit=120)
        try:
            wait_until(lambda: "has been silent" in capsys.readouterr().err, 60)
            time.sleep(1)
        finally:
            frozen.resume()
        assert_same_aggregates(ending.result(), finished[1])


@extended
def test_local_processes_that_are_killed_end_the_run(finished, tmp_path):
    flags = ["-N", "9", "-Q", "1e9", "--scheduler", "processes", "--workers", "1"]
    with running([*RUN, *flags], tmp_path / "log", cwd=tmp_path) as process:
        wait_until(lambda: list(tmp_path.glob("*.zarr/N9/p_max/c/0")))
        children = psutil.Process(process.pid).children()
        next(child for child in children if "worker" in child.cmdline()).kill()
        assert process.wait(120) == 1
    assert "the same command resumes" in (tmp_path / "log").read_text()


@extended
def test_a_stopped_worker_is_named_and_the_others_finish(finished, knobs, shard_samples, capsys):
    knobs(silence_seconds=3, kernels="stand_ins")
    shard_samples(10)
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster, Client(cluster) as client:
        address = min(client.nthreads())
        frozen = freeze_at_a_shard(client, address)
        client.run(
            stand_ins.change, before=lambda *_: time.sleep(0.3), workers=[max(client.nthreads())]
        )
        try:
            assert_same_aggregates(run(None, time_limit=120), finished[1])
            assert frozen.status() == psutil.STATUS_STOPPED
        finally:
            frozen.resume()
    assert f"({address}) has been silent" in capsys.readouterr().err


@extended
def test_workers_that_never_last_a_sample_get_a_message_with_the_figures(
    finished, time_is_up, capsys, tmp_path
):
    def message():
        said.append(capsys.readouterr().err)
        return re.search(r"3 workers have left .* s with a memory limit of 8.0 GB.*", "".join(said))

    said, patience = [], time.monotonic() + 120
    time_is_up(lambda _: message() or time.monotonic() > patience)
    flags = ["--no-nanny", "--no-dashboard", "--lifetime=3s", "--memory-limit=8e9", "--nthreads=1"]
    flags += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, ExitStack() as workers:
        worker = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *flags]
        for number in range(3):
            path = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            workers.enter_context(running(worker, tmp_path / f"{number}.log", env=path))
        with pytest.warns(RuntimeWarning, match="time limit"):
            run(None, N=87, patterns="binary", scheduler=cluster, time_limit=1)
    assert "longer lifetime" in message()[0]


@extended
def test_a_small_worker_is_refused_only_if_it_must_compile(finished, knobs, tmp_path):
    knobs(refusal_seconds=0.1)
    small = LOOPBACK | {"n_workers": 1, "memory_limit": 5e8}
    with LocalCluster(**small) as cluster:
        assert_same_aggregates(run(None, scheduler=cluster), finished[1])
    with (
        LocalCluster(**small, env={"NUMBA_CACHE_DIR": str(tmp_path)}) as cluster,
        pytest.raises(RuntimeError, match=r"must compile.*600 MB, and it has 500 MB"),
    ):
        run(None, scheduler=cluster)
