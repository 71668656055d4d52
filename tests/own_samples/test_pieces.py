"""One sample in pieces: the values of one core, on threads and on a cluster, and its time limit."""

import json
import os
import signal
import threading
import time
from dataclasses import asdict

import dask
import numpy as np
import pytest
from dask.diagnostics import Profiler
from distributed import Client, LocalCluster
from sweeps import command

import capsweep
from capsweep.pipeline.own_samples import solving
from capsweep.workers.engines.fast import pieces
from capsweep.workers.engines.searches import triple

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
WHOLE = {"workers": 1, "progress": False}
HARD = {"network": "perceptron", "progress": False}


@pytest.fixture
def always_cut(monkeypatch):
    """However small the sample or the search."""

    def start_in_pieces(attempts, work):
        attempts._work = work
        attempts._running = solving.Future()
        spread = attempts.connect(None, cut.threads)
        start(attempts, work._replace(stop=spread.stop, spread=spread))

    def cut(threads):
        cut.threads = threads
        monkeypatch.setattr(solving._Attempts, "start", start_in_pieces)
        monkeypatch.setattr(solving._Attempts, "ends_soon", lambda attempts: True)
        monkeypatch.setattr(pieces._Relay, "_ends_soon", lambda *_: False)
        monkeypatch.setattr(triple, "pieces", lambda network, n, threads: threads)

    start = solving._Attempts.start
    return cut


def assert_same(one, other, but=()):
    for name, value in asdict(one).items():
        if not name.endswith(but):
            np.testing.assert_array_equal(getattr(other, name), value, err_msg=name)


@pytest.mark.parametrize(
    ("network", "patterns", "N", "P", "measures"),
    [
        ("perceptron", "gaussian", 7, 3, "solutions"),
        ("perceptron", "gaussian", 25, 12, "k_opt overlap"),
        ("perceptron", "binary", 29, 17, "clusters solutions"),
        ("perceptron", "binary", 29, 36, "verdict min_errors"),
        ("perceptron", "gaussian", 26, 40, "verdict min_errors"),
        ("symmetric", "gaussian", 27, 35, "solutions"),
        ("committee:3", "gaussian", 21, 30, "min_errors density_of_states"),
        ("committee:5", "binary", 25, 14, "solutions overlap"),
        ("tree:3x3", "gaussian", 27, 19, "solutions k_opt"),
        ("parity:3", "binary", 27, 19, "solutions"),
        ("parity:2", "gaussian", 18, 30, "min_errors"),
    ],
)
def test_pieces_give_the_values_and_the_weights_of_one_core(
    always_cut, network, patterns, N, P, measures
):
    sample = capsweep.draw(N, P, patterns=patterns)
    asked = {
        "network": network,
        "kappa": float(network == "symmetric"),
        "measure": measures.split(),
    }
    whole = capsweep.solve(*sample, **asked, **WHOLE)
    always_cut(2)
    with Profiler() as tasks:
        assert_same(whole, capsweep.solve(*sample, **asked))
    assert len(tasks.results) > 1


@pytest.mark.extended
@pytest.mark.parametrize("threads", [2, 3, 5, 6])
@pytest.mark.parametrize("shares_memory", [True, False])
def test_the_triple_search_in_pieces_gives_the_same_values(
    always_cut, monkeypatch, threads, shares_memory
):
    xi, labels = capsweep.draw(39, 40, patterns="gaussian")
    # Many unions, which overflow their lists; a usual load; and a branch with copies of its masks.
    equal = np.hstack([xi[[0] * 40, :13] * labels[:, None], xi[:, 13:]])
    asked = [(xi[:20], "solutions"), (xi[:31], "overlap"), (xi, "k_opt"), (equal, "k_opt")]
    whole = [capsweep.solve(x, labels[: len(x)], measure=name, **WHOLE) for x, name in asked]
    always_cut(threads)
    monkeypatch.setattr(
        "capsweep.pipeline.own_samples.spreading._OnThreads.shares_memory", shares_memory
    )
    for (x, name), expected in zip(asked, whole, strict=True):
        assert_same(expected, capsweep.solve(x, labels[: len(x)], measure=name), but="weights")


def tasks_of(call):
    with Profiler() as tasks:
        call()
    return len(tasks.results)


def test_only_a_long_search_is_cut_and_never_within_a_measure():
    small, large = capsweep.draw(15, 12), capsweep.draw(53, 48, sample=1, patterns="gaussian")

    def nested(xi, labels):
        sample = capsweep.draw(45, 40, sample=1, patterns="gaussian")
        return capsweep.solve(*sample, network="perceptron").k_opt

    assert not tasks_of(lambda: capsweep.solve(*small))
    assert tasks_of(lambda: capsweep.solve(*large, measure=(), **HARD)) > 1
    with Profiler() as tasks:
        capsweep.run(N=3, alpha=1, samples=1, measure=nested, progress=False)
    assert not [task for task in tasks.results if task.key.startswith("piece")]


@pytest.mark.parametrize("options", [{"workers": 0}, {"time_limit": "soon"}, {"scheduler": "ssh"}])
def test_bad_options_are_refused_even_for_a_small_sample(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        capsweep.solve(*capsweep.draw(9, 5), **options)


def stopped(xi, labels, measure, **options):
    capsweep.solve(xi[:, :31][:40], labels[:40], measure=measure, **HARD)  # Compiles.
    with pytest.warns(RuntimeWarning, match="time limit"):
        return capsweep.solve(xi, labels, measure=measure, time_limit=0.5, **HARD | options)


@pytest.mark.parametrize("workers", [1, 2])
def test_at_the_time_limit_p_max_has_bounds_and_there_is_no_verdict(workers):
    xi, labels = capsweep.draw(101, 90, patterns="gaussian")
    solution = stopped(xi, labels, "k_opt", workers=workers)
    assert solution.storable is solution.p_max is solution.k_opt is None
    least, most = solution.bounds["p_max"]
    assert 40 < least < most == 90
    assert capsweep.check(xi, labels, solution.weights, network="perceptron").argmin() == least


def test_a_stopped_verdict_is_not_a_no():
    solution = stopped(*capsweep.draw(101, 90, patterns="gaussian"), "verdict")
    assert (solution.storable, solution.weights, solution.bounds) == (None, None, {})


def test_what_is_proved_before_the_time_limit_is_kept():
    xi, labels = capsweep.draw(61, 160)
    solution = stopped(xi, labels, ["verdict", "min_errors"])
    least, most = solution.bounds["min_errors"]
    assert (solution.storable, solution.min_errors) == (False, None)
    wrong = ~capsweep.check(xi, labels, solution.min_errors_weights, network="perceptron")
    assert 0 < least < most == wrong.sum()


def test_a_stopped_count_is_a_lower_bound():
    solution = stopped(*capsweep.draw(61, 28, patterns="gaussian"), "solutions")
    assert (solution.storable, solution.solutions) == (True, None)
    assert solution.bounds["solutions"][1] == 2**61


@pytest.mark.filterwarnings("default:stopped at the time limit")
def test_the_command_says_first_what_it_read_and_ends_with_bounds(tmp_path, capsys):
    xi, labels = capsweep.draw(101, 90, patterns="gaussian")
    np.savez(tmp_path / "hard.npz", xi=xi, labels=labels)
    capsweep.solve(xi[:9, :31], **HARD)
    arguments = "solve", tmp_path / "hard.npz", "--network", "perceptron", "--time-limit"
    status, out, err = command(capsys, *arguments, "1.5")
    assert status == 3
    assert err.index("note: ") < err.index("patterns", err.index("capsweep: ")) < err.index("limit")
    lines = dict(line.split(maxsplit=1) for line in out.splitlines())
    assert lines["storable"] == "not known"
    assert lines["p_max"].endswith(" to 90")
    status, out, _ = command(capsys, *arguments, "0.3", "--json")
    assert (status, json.loads(out)["bounds"]["p_max"][1]) == (3, 90)
    assert "storable" not in json.loads(out)


@pytest.fixture
def client(forks):
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        LocalCluster(n_workers=2, memory_limit="2GB", silence_logs=50, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_worker_killed_in_mid_search_changes_nothing(client):
    sample, killed = capsweep.draw(53, 60, sample=1, patterns="gaussian"), []
    whole = capsweep.solve(*sample, measure=(), network="perceptron", **WHOLE)
    pids = client.run(os.getpid)

    def kill_a_busy_worker():
        while not killed:
            counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
            for address, keys in client.processing().items():
                if len(keys) > 1 and counts[address] > 20 and not killed:
                    killed.append(os.kill(pids[address], signal.SIGKILL))
            time.sleep(0.01)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    assert_same(whole, capsweep.solve(*sample, measure=(), scheduler=client, **HARD))
    assert killed


def test_a_worker_with_other_kernels_is_not_trusted(client, monkeypatch):
    monkeypatch.setattr("capsweep.pipeline.own_samples.spreading.source_digest", lambda: b"other")
    with pytest.raises(OSError, match="another version of capsweep"):
        capsweep.solve(*capsweep.draw(61, 60, patterns="gaussian"), scheduler=client, **HARD)


@pytest.mark.extended
def test_processes_are_started_for_a_long_search():
    sample = capsweep.draw(53, 60, sample=1, patterns="gaussian")
    whole = capsweep.solve(*sample, measure=(), network="perceptron", **WHOLE)
    assert_same(whole, capsweep.solve(*sample, measure=(), scheduler="processes", **HARD))
