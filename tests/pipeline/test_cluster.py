"""One real cluster of two worker processes, shared by these tests."""

import json
import logging
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from services import wait_until
from sweeps import SMALL, SMALL_FLAGS, assert_same_aggregates, assert_true_values, command, run

import capsweep
from capsweep.pipeline.execution import clients, memory
from capsweep.pipeline.execution import cluster as backend

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": logging.CRITICAL,
    "threads_per_worker": 1,
}

# The workers cannot import this module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def client(finished):
    with (
        LocalCluster(n_workers=2, memory_limit="2GB", **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def patch_worker(name, value, dask_worker):
    dask_worker.patches = getattr(dask_worker, "patches", [])
    module, _, attribute = name.rpartition(".")
    owner = __import__(module, fromlist=[attribute]) if module else dask_worker.memory_manager
    dask_worker.patches.append((owner, attribute, getattr(owner, attribute)))
    setattr(owner, attribute, value)


def restore_worker(dask_worker):
    while getattr(dask_worker, "patches", None):
        setattr(*dask_worker.patches.pop())


@pytest.fixture
def patch(client):
    """`patch(dotted name, value, count)` on that many workers; returns their addresses."""

    def apply(name, value, count):
        addresses = sorted(client.nthreads())[:count]
        client.run(patch_worker, name, value, workers=addresses)
        return addresses

    yield apply
    client.run(restore_worker)


def zeros(experiment, N, samples, wanted, stop=None):
    return {
        "p_max": np.zeros(len(samples), np.int16),
        "weights": np.ones((len(samples), N), np.int8),
        "k_opt": np.zeros((len(wanted["k_opt"]), len(samples))),
    }


def executed(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_a_cluster_gives_the_values_of_threads(client, finished, tmp_path, shard_samples):
    shard_samples(11)
    before = executed(client)
    with client.as_current(), Client(client.scheduler.address):
        assert_same_aggregates(run(tmp_path / "a.zarr"), finished[1])
    assert all(count > before[address] for address, count in executed(client).items())
    for N in SMALL["N"]:
        assert_true_values(tmp_path / "a.zarr", N, samples=150)
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_an_address_and_a_scheduler_file(client, finished, tmp_path, capsys):
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": client.scheduler.address}))
    for Q, where in (50, client.scheduler.address), (150, tmp_path / "scheduler.json"):
        before = sum(executed(client).values())
        flags = [*SMALL_FLAGS, "-Q", Q, "--scheduler", where, "--store", tmp_path / "a.zarr"]
        assert command(capsys, "run", *flags)[0] == 0
        assert sum(executed(client).values()) > before
    assert_same_aggregates(capsweep.open(tmp_path / "a.zarr"), finished[1])


def test_a_missing_scheduler_file_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr(clients, "SCHEDULER_FILE_SECONDS", 0)
    with pytest.raises(ValueError, match="no scheduler file"):
        run(tmp_path / "a.zarr", scheduler=tmp_path / "scheduler.json")
    assert not list(tmp_path.iterdir())


def test_an_address_where_nothing_answers_is_one_line(tmp_path, capsys):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        flags = ["-N", 9, "--scheduler", address, "--store", tmp_path / "a.zarr"]
        status, _, err = command(capsys, "run", *flags)
    assert (status, err.count("\n"), "no scheduler answers" in err) == (1, 1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("capsweep.workers.shards.fingerprint", lambda *_: "other", "gives other results"),
        ("capsweep.pipeline.execution.task.bytes_per_sample", lambda *_: 5e9, "needs 5.0 GB"),
        ("capsweep.workers.shards.warm_up", lambda *_: 1 / 0, "does not work (ZeroDivision"),
    ],
    ids=["other-results", "too-small", "broken"],
)
def test_an_unfit_worker_is_refused_by_name_and_the_other_does_the_work(
    name, value, words, client, patch, finished, shard_samples, capsys
):
    patch("capsweep.workers.shards.compute_shard", zeros, 1)
    (address,) = patch(name, value, 1)
    shard_samples(40)
    assert_same_aggregates(run(None, scheduler=client), finished[1])
    err = capsys.readouterr().err
    assert f"({address}) is refused" in err
    assert words in err


def test_a_cluster_of_unfit_workers_fails(client, patch, monkeypatch):
    monkeypatch.setattr(backend, "REFUSAL_SECONDS", 0.1)
    patch("capsweep.workers.shards.fingerprint", lambda *_: "other", 2)
    with pytest.raises(RuntimeError, match=r"no worker is left.*is refused"):
        run(None, N=9, scheduler=client)


def test_a_size_too_large_for_every_worker_is_refused_at_once(client, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "bytes_per_sample", lambda *_: 1.5e9)
    with pytest.raises(ValueError, match=r"needs 1\.5 GB .* largest worker has 1\.3 GB"):
        run(tmp_path / "a.zarr", scheduler=client)
    assert not list(tmp_path.iterdir())


def test_an_error_is_tried_on_another_worker_and_reported_if_it_stays(client, patch, shard_samples):
    patch("capsweep.pipeline.execution.task._gate", None, 1)
    shard_samples(10)
    assert run(None, N=9, samples=50, scheduler=client).f_samples.min() == 50
    patch("capsweep.pipeline.execution.task._gate", None, 2)
    with pytest.raises(RuntimeError, match=r"N = 9, samples 0-4 kept failing \(AttributeError"):
        run(None, N=9, samples=5, scheduler=client)


def test_a_stopped_run_leaves_no_kernel_running(client, patch, time_is_up):
    def endless(experiment, N, samples, wanted, stop=None):
        while not stop[0]:
            time.sleep(0.01)
        return zeros(experiment, N, range(0), wanted)

    def busy():
        return any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

    patch("capsweep.pipeline.execution.task._objection", lambda *_: None, 2)
    patch("capsweep.workers.shards.compute_shard", endless, 2)
    time_is_up(lambda returned: busy())
    with pytest.warns(RuntimeWarning, match="time limit"):
        run(None, scheduler=client)
    wait_until(lambda: not busy() and not client.cluster.scheduler.tasks)


@pytest.mark.extended
def test_a_run_waits_for_workers_and_outlives_them(finished, shard_samples, capsys):
    """The first worker dies at its third task, as at a walltime."""

    def doom(dask_worker):
        execute, calls = dask_worker.execute, iter(range(2))
        dask_worker.execute = lambda *a, **k: (
            execute(*a, **k) if next(calls, None) is not None else os._exit(1)
        )

    shard_samples(10)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, ThreadPoolExecutor() as pool:
        running = pool.submit(run, None, scheduler=cluster)
        wait_until(lambda: "waiting for workers" in capsys.readouterr().err)
        cluster.scale(1)
        with Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(1)
            (first,) = client.run(doom)
            assert_same_aggregates(running.result(120), finished[1])
            assert first not in client.nthreads()


@pytest.mark.extended
def test_a_script_without_a_main_guard_runs_on_processes(finished, tmp_path):
    script = f"import capsweep\ncapsweep.run(**{SMALL}, store='a.zarr', scheduler='processes')"
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=300)
    assert_same_aggregates(capsweep.open(tmp_path / "a.zarr"), finished[1])
