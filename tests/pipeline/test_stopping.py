"""Target errors, time limits and signals."""

import json
import os
import signal
import threading
import time

import psutil
import pytest
from services import assert_loopback_only, running, wait_until
from sweeps import RUN, assert_same_aggregates, assert_true_values, command, run

import capsweep
from capsweep.common.variables import Row
from capsweep.pipeline.execution.shard import Shard
from capsweep.pipeline.execution.threads import Threads
from capsweep.pipeline.request.sweep import parse_request
from capsweep.workers.shards import compute_shard

AIMING = {"samples": None, "patterns": "binary", "target_error": [0.004, 0.008]}


def test_a_target_error_is_met_at_a_q_that_nothing_but_the_samples_decide(
    tmp_path, intercept, shard_samples
):
    root = run(None, **AIMING)
    errors = root.alpha_N_stderr.max("estimator").values / AIMING["target_error"]
    assert ((errors <= 1) & (errors > 0.7)).all()

    def interrupt(N, samples, rows, stop):
        if N == 9 and 300 in samples:
            os.kill(os.getpid(), signal.SIGINT)
            wait_until(lambda: stop[0])

    intercept(interrupt)
    shard_samples(50)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a.zarr", **AIMING)
    intercept(lambda *_: None)
    assert_same_aggregates(run(tmp_path / "a.zarr", **AIMING, workers=3), root)
    intercept(lambda *_: 1 / 0)
    assert_same_aggregates(run(tmp_path / "a.zarr", **AIMING), root)


def test_q_caps_a_target_error():
    with pytest.warns(RuntimeWarning, match="N = 9 ended at Q = 300 with an error of"):
        root = run(None, N=9, samples=300, target_error=1e-5)
    assert root.k_opt_samples.values.tolist() == [[300, 300]]


def test_a_grid_that_gives_no_estimate_does_not_run_for_ever():
    with pytest.warns(RuntimeWarning, match="brackets"):
        run(None, N=9, alpha=[0.2, 0.3], samples=None, measure="k_opt", target_error=0.01)


@pytest.mark.parametrize(("number", "expected"), [(signal.SIGINT, 130), (signal.SIGTERM, 3)])
def test_a_signal_keeps_what_is_finished_and_says_how_to_resume(
    number, expected, tmp_path, intercept, shard_samples, capsys
):
    def signal_at_sample_50(N, samples, rows, stop):
        if 50 in samples:
            os.kill(os.getpid(), number)
            wait_until(lambda: stop[0])

    intercept(signal_at_sample_50)
    shard_samples(3)
    store, handler = tmp_path / "a.zarr", signal.getsignal(number)
    status, _, err = command(capsys, "run", "-N", 9, "-Q", 500, "--store", store, "--workers", 1)
    assert (status, signal.getsignal(number)) == (expected, handler)
    done = assert_true_values(store, 9)
    assert 40 < done <= 50
    assert f"samples {done}-499" in err
    assert "the same command resumes" in err
    report = json.loads(command(capsys, "status", store, "--json")[1])
    assert (report["complete"], report["running"]) == (False, False)
    assert (report["sizes"][0]["done"], report["sizes"][0]["left"]) == (done, 500 - done)
    assert report["seconds_left"] > 0
    assert "Unfinished" in command(capsys, "status", store)[1]


def test_a_stop_keeps_the_measures_that_a_shard_has_finished(tmp_path, kernels, time_is_up):
    def only_storable(experiment, N, samples, rows, stop):
        started.append(samples)
        wait_until(lambda: stop[0], pause=0.01)
        return compute_shard(experiment, N, samples, rows[:1])

    started = []
    kernels.change(compute_shard=only_storable)
    time_is_up(lambda returned: started)
    with pytest.warns(RuntimeWarning, match="time limit"):
        root = run(tmp_path / "a.zarr", N=9, samples=5, time_limit=1)
    assert (root.f_samples.min(), root.k_opt_samples.max()) == (5, 0)


def test_a_time_limit_does_not_wait_for_the_compiler(tmp_path, kernels, capsys):
    compiled = threading.Event()
    kernels.change(loading=compiled.wait)
    status, _, err = command(capsys, "run", "-N", 9, "--time-limit", 0.3, "--store", tmp_path / "a")
    compiled.set()
    assert (status, "time limit" in err) == (3, True)
    assert capsweep.open(tmp_path / "a").f.isnull().all()


def test_a_signal_handler_that_outlasts_a_wait_does_not_hang_the_driver():
    sweep, _ = parse_request(N=9)
    backend = Threads(sweep, 1)
    rescue = threading.Timer(
        5, backend.submit, [[Shard(sweep.demands[0], range(1), (Row("storable"),), 0)]]
    )
    previous = signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.1))
    rescue.start()
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    try:
        assert backend.collect(0.05) == []
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        rescue.cancel()


def test_a_terminal_gets_a_bar_for_each_size(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    run(None, samples=[5, 1200], patterns="binary", progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert all(text in err for text in ("N = 9", "5/5", "N = 15", "1,200/1,200"))


def has_samples(store):
    return any(store.glob("N*/p_max/c/0")) and capsweep.open(store).f_samples.max() > 0


def test_a_run_killed_with_sigkill_resumes_to_the_values_of_an_unbroken_one(tmp_path):
    store = tmp_path / "a.zarr"
    flags = ["-N", "9,15", "--alpha", "0.8,1", "--patterns", "gaussian", "--store", store]
    with running([*RUN, *flags, "-Q", "1e7", "--workers", "1"], tmp_path / "log") as process:
        wait_until(lambda: has_samples(store), pause=0.5)
        process.send_signal(signal.SIGSTOP)  # Or it would pile up samples to be checked.
        assert not psutil.Process(process.pid).net_connections()
        with pytest.raises(ValueError, match="being written"):
            run(store)
    assert process.returncode == -signal.SIGKILL
    Q = max(capsweep.open_samples(store, N).sizes["sample"] for N in (9, 15)) + 100
    run(store, samples=Q)
    for N in 9, 15:
        assert assert_true_values(store, N) >= Q


@pytest.mark.extended
def test_local_processes_listen_on_loopback_and_end_with_ctrl_c(tmp_path):
    store, log = tmp_path / "a.zarr", tmp_path / "log"
    flags = ["-N", "9,75", "--scheduler", "processes", "--workers", "2", "--store", store]
    with running([*RUN, *flags], log, start_new_session=True) as process:
        wait_until(lambda: has_samples(store), pause=0.5)
        assert_loopback_only(process)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    wait_until(lambda: not any(map(is_alive, children)))
    assert log.read_text().splitlines()[-1].startswith("capsweep: interrupted")
    assert "Traceback" not in log.read_text()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.extended
def test_ctrl_c_during_a_cold_compile(tmp_path):
    store, log = tmp_path / "a.zarr", tmp_path / "log"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with running([*RUN, "-N", "21", "--store", store], log, env=cold) as process:
        wait_until(lambda: (tmp_path / "cache").exists())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert "the same command resumes" in log.read_text()
    assert not has_samples(store)
