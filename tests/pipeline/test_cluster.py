"""One real cluster of two worker processes, shared by these tests."""

import ctypes
import importlib
import json
import os
import platform
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import cloudpickle
import dask
import pytest
import stand_ins
from distributed import Client, LocalCluster, Security
from services import LOOPBACK, free_ports, wait_to_hear, wait_until
from sweeps import (
    SMALL,
    SMALL_GRID,
    assert_same_aggregates,
    assert_true_values,
    command,
    rows_of,
    run,
)

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.pipeline.execution.clients import client_for
from capsweep.pipeline.execution.memory import needs
from capsweep.pipeline.request.sweep import parse_request
from capsweep.workers.shards import fingerprint

# The workers cannot import this module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module", autouse=True)
def forked_workers(finished, forks):
    with dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}):
        yield


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, memory_limit="2GB", **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        # Or the first to be checked could finish a small sweep alone.
        for N in SMALL["N"]:
            client.run(
                fingerprint,
                Experiment(patterns="gaussian"),
                N,
                rows_of({"storable": (), "k_opt": [N]}),
            )
        yield client


@pytest.fixture
def change(client, kernels):
    """`change(count, **entries)` the stand-ins on that many workers; returns their addresses."""

    def apply(count, **entries):
        addresses = sorted(client.nthreads())[:count]
        client.run(kernels.change, **entries, workers=addresses)
        return addresses

    yield apply
    client.run(kernels.reset)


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
        flags = [*SMALL_GRID, "-Q", Q, "--scheduler", where, "--store", tmp_path / "a.zarr"]
        assert command(capsys, "run", *flags)[0] == 0
        assert sum(executed(client).values()) > before
    assert_same_aggregates(capsweep.open(tmp_path / "a.zarr"), finished[1])


def test_a_missing_scheduler_file_is_bad_input(tmp_path, knobs):
    knobs(scheduler_file_seconds=0)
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


@contextmanager
def other_kernels(client, address, **entries):
    client.run(stand_ins.change, **entries, workers=[address])
    yield


@contextmanager
def small_memory(client, address):
    worker = client.cluster.scheduler.workers[address]
    worker.memory_limit, before = 4e8, worker.memory_limit
    yield
    worker.memory_limit = before


@contextmanager
def run_on(client, address, harm, repair):
    client.run(harm, workers=[address])
    yield
    client.run(repair, workers=[address])


TASK = "capsweep.pipeline.execution.on_worker"
UNFIT = {
    "gives other results": partial(other_kernels, fingerprint=lambda *_: "other"),
    "does not work (ZeroDivision": partial(other_kernels, loading=lambda: 1 / 0),
    "needs 67.9 MB of memory, and it has 40 MB": small_memory,
    f"Python 3.99.1, and the driver {platform.python_version()}": partial(
        run_on,
        harm=lambda: setattr(platform, "python_version", lambda: "3.99.1"),
        repair=lambda: bool(importlib.reload(platform)),
    ),
    "has no capsweep that fits": partial(
        run_on,
        harm=lambda: sys.modules.update({"kept": importlib.import_module(TASK), TASK: None}),
        repair=lambda: sys.modules.update({TASK: sys.modules["kept"]}),
    ),
}


@pytest.mark.parametrize("words", UNFIT)
def test_an_unfit_worker_is_refused_by_name_and_the_other_does_the_work(
    words, client, change, finished, shard_samples, capsys
):
    (address,) = change(1, compute_shard=stand_ins.zeros)
    shard_samples(40)
    with UNFIT[words](client, address):
        assert_same_aggregates(run(None, scheduler=client), finished[1])
    err = capsys.readouterr().err
    assert f"({address}) is refused" in err
    assert words in err


def test_a_cluster_of_unfit_workers_fails(client, change, knobs):
    knobs(refusal_seconds=0.1)
    change(2, fingerprint=lambda *_: "other")
    with pytest.raises(RuntimeError, match=r"no worker is left.*is refused"):
        run(None, N=9, scheduler=client)


def test_a_size_too_large_for_every_worker_is_refused_at_once(client, tmp_path, kernels):
    kernels.change(bytes_per_sample=lambda *_: 1.5e9)
    with pytest.raises(ValueError, match=r"needs 1\.5 GB .* largest worker has 1\.3 GB"):
        run(tmp_path / "a.zarr", scheduler=client)
    assert not list(tmp_path.iterdir())


def test_a_sample_may_take_what_its_worker_has_to_spare(client, change, kernels):
    kernels.change(bytes_per_sample=lambda *_: 10**9)
    run(None, N=9, scheduler=client)
    given = client.run(lambda: stand_ins.spare.get(9))
    assert set(given.values()) - {None} == {0.3e9}


def test_an_error_is_tried_on_another_worker_and_reported_if_it_stays(
    client, change, shard_samples
):
    change(1, before=lambda *_: None.anything)
    shard_samples(10)
    assert run(None, N=9, samples=50, scheduler=client).f_samples.min() == 50
    change(2, before=lambda *_: None.anything)
    with pytest.raises(RuntimeError, match=r"samples 0-4 of .* kept failing \(AttributeError"):
        run(None, N=9, samples=5, scheduler=client)


def test_a_retry_waits_for_a_worker_that_is_still_being_checked(client, change, shard_samples):
    change(2, loading=lambda: time.sleep(1))
    change(1, loading=lambda: None, before=lambda *_: 1 / 0)
    shard_samples(10)
    assert run(None, N=9, samples=50, scheduler=client).f_samples.min() == 50


def test_a_stopped_run_leaves_no_kernel_running(client, change, time_is_up):
    def endless(experiment, N, samples, rows, stop):
        while not stop[0]:
            time.sleep(0.01)
        return {}

    def busy():
        return any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

    change(2, compute_shard=endless)
    time_is_up(lambda returned: busy())
    with pytest.warns(RuntimeWarning, match="time limit"):
        run(None, scheduler=client, time_limit=1)
    wait_until(lambda: not busy() and not client.cluster.scheduler.tasks)


def hold_pythons_lock(*_):
    ctypes.PyDLL(None).sleep(2)


def test_calls_that_hold_pythons_lock_are_waited_for(client, change, knobs, capsys):
    knobs(silence_seconds=0.8)
    change(2, loading=hold_pythons_lock, before=hold_pythons_lock)
    change(1, fingerprint=lambda *_: "other", loading=lambda: None)  # That leaves one worker.
    assert run(None, N=9, samples=5, scheduler=client, time_limit=30).f_samples.min() == 5
    assert capsys.readouterr().err.count("has been silent") == 1


def test_a_worker_that_is_paused_for_its_memory_is_named(client, knobs, capsys):
    def pause_at(fraction, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = fraction

    knobs(silence_seconds=2)
    client.run(pause_at, 0.001)
    with ThreadPoolExecutor() as pool:
        try:
            wait_until(lambda: not client.cluster.scheduler.running)
            ending = pool.submit(run, None, N=9, scheduler=client)
            wait_to_hear(capsys, r"worker \d \(tcp.*\) is paused by Dask, .* of its 2.0 GB")
        finally:
            client.run(pause_at, 0.8)
        assert ending.result().f_samples.min() == 150


def test_a_worker_that_is_stuck_in_an_earlier_run_is_named_and_passed_over(
    client, change, finished, knobs, time_is_up, shard_samples, capsys
):
    def get_stuck(*_):
        stand_ins.change(before=lambda *_: None, release=threading.Event())
        stand_ins.changes["release"].wait()

    def is_stuck():
        return client.run(lambda: "release" in stand_ins.changes)[address]

    knobs(silence_seconds=2)
    shard_samples(10)
    (address,) = change(1, before=get_stuck)
    time_is_up(lambda _: is_stuck())
    with pytest.warns(RuntimeWarning, match="time limit"):
        run(None, samples=10**9, scheduler=client, time_limit=1)
    knobs(clock=time.monotonic)
    try:
        assert_same_aggregates(run(None, scheduler=client, time_limit=30), finished[1])
    finally:
        client.run(lambda: stand_ins.changes["release"].set(), workers=[address])
    assert f"({address}) has 1 of its 1 threads stuck" in capsys.readouterr().err


def test_a_worker_may_have_a_host_name_as_its_contact_address(knobs):
    knobs(refusal_seconds=0.1)
    (port,) = free_ports(1)
    named = {"port": port, "contact_address": f"tcp://localhost:{port}"}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp://", **named, **LOOPBACK) as here:
        assert run(None, N=9, scheduler=here).f_samples.min() == 150


@pytest.mark.extended
def test_local_processes_admit_no_client_without_their_keys():
    def doors(dask_worker):
        return dask_worker.address, dask_worker.nanny, dask_worker.security.require_encryption

    spawn = dask.config.set({"distributed.worker.multiprocessing-method": "spawn"})
    with spawn, client_for(needs(parse_request(N=9)[0]), "processes", 1) as ours:
        ours.wait_for_workers(1)
        place = ours.scheduler.address.partition("://")[2]
        other_keys = Security.temporary()
        other_keys.tls_ca_file = ours.security.tls_ca_file  # So it is the scheduler that refuses.
        for protocol, keys in ("tcp", None), ("tls", other_keys):
            with pytest.raises(OSError, match=r"closed|connect"):
                Client(f"{protocol}://{place}", security=keys, timeout=2, set_as_default=False)
        ((worker, nanny, is_required),) = ours.run(doors).values()
        assert (worker[:6], nanny[:6], is_required) == ("tls://", "tls://", True)
        pages = ours.run(dask.config.get, "distributed.worker.http.routes")
        assert list(pages.values()) == [[]]


def test_dask_runs_as_many_samples_at_once_as_fit_in_a_workers_memory(kernels, shard_samples):
    inside, counts = set(), []

    def count(N, samples, rows, stop):
        inside.add(samples)
        time.sleep(0.05)
        counts.append(len(inside))
        inside.remove(samples)

    kernels.change(before=count, bytes_per_sample=lambda *_: 10**10)
    shard_samples(10)
    options = LOOPBACK | {"threads_per_worker": 6, "processes": False, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, **options) as cluster:
        cluster.scheduler.workers.values()[0].memory_limit = 3e10
        run(None, N=9, scheduler=cluster)
    assert max(counts) == 2


@pytest.mark.extended
def test_an_adaptive_cluster_grows_while_much_is_left_and_shrinks_at_the_end(finished, time_is_up):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        cluster.adapt(minimum=0, maximum=4)
        sizes, patience = set(), time.monotonic() + 120

        # The cluster may shrink again before the run has returned.
        def has_grown(_):
            sizes.add(len(cluster.scheduler.workers))
            return 4 in sizes or time.monotonic() > patience

        time_is_up(has_grown)
        with pytest.warns(RuntimeWarning, match="time limit"):
            run(None, samples=10**10, scheduler=cluster, time_limit=1)
        assert max(sizes) == 4
        wait_until(lambda: not cluster.scheduler.workers)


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
    script = (
        "import capsweep, dask, pathlib, sys\n"
        "sys.path.append(pathlib.Path())\n"
        "dask.config.set(temporary_directory=pathlib.Path('scratch'))\n"
        f"capsweep.run(**{SMALL}, store='a.zarr', scheduler='processes')"
    )
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=300)
    assert_same_aggregates(capsweep.open(tmp_path / "a.zarr"), finished[1])


@pytest.mark.extended
def test_a_worker_that_restarts_at_the_same_address_is_checked_again(finished, kernels):
    with (
        LocalCluster(n_workers=1, worker_port=free_ports(1)[0], **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        (address,) = client.run(kernels.change, before=lambda *_: os._exit(1))
        assert_same_aggregates(run(None, scheduler=client, time_limit=120), finished[1])
        assert list(client.nthreads()) == [address]


OWN_MODULE = """
import numpy as np
import only_here_helper


def shifted(rng, N):
    while True:
        yield rng.standard_normal(N) + only_here_helper.SHIFT, rng.choice([-1, 1])


def mean_field(xi, labels):
    return labels @ xi / len(xi) if labels.sum() > 0 else np.full(xi.shape[1], np.nan)
"""


def test_functions_that_the_workers_cannot_import(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(OWN_MODULE)
    (tmp_path / "only_here_helper.py").write_text("SHIFT = 0.5")
    monkeypatch.syspath_prepend(tmp_path)
    assert not any(client.run(importlib.util.find_spec, "only_here").values())
    own = {"patterns": "only_here:shifted", "measure": ["storable", "only_here:mean_field"]}
    sweep = {"N": 9, "alpha": [0.6, 1], "kappa": [0, 0.2], "samples": 40, "progress": False} | own
    before = sum(executed(client).values())
    there = capsweep.run(**sweep, scheduler=client)
    assert sum(executed(client).values()) > before
    assert 0 < there.mean_field_used.min() < 40
    assert_same_aggregates(there, capsweep.run(**sweep, scheduler="threads"))


@pytest.mark.extended
def test_refined_is_the_same_on_a_cluster(client):
    sweep = {"N": [9, 15], "measure": ["refined", "p_bethe"], "samples": 200, "progress": False}
    here = capsweep.run(**sweep, scheduler="threads")
    assert_same_aggregates(capsweep.run(**sweep, scheduler=client), here)
