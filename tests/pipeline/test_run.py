import re
import threading

import numpy as np
import pytest
import xarray as xr
import zarr
from dask.callbacks import Callback
from dask.diagnostics import Profiler, ProgressBar
from services import wait_until
from sweeps import (
    SMALL,
    assert_same_aggregates,
    assert_true_values,
    files,
    open_plainly,
    run,
    shard_values,
)

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.pipeline.curves.stage import write_theory
from capsweep.pipeline.results.stores import load


def test_the_store_holds_the_true_values_and_their_aggregates(finished):
    path, root = finished
    for N in SMALL["N"]:
        assert_true_values(path, N, samples=150)
        samples, cells = capsweep.open_samples(path, N), root.sel(N=N)
        Ps = cells.P.values
        np.testing.assert_allclose(cells.f, [(samples.p_max >= P).mean() for P in Ps])
        np.testing.assert_allclose(cells.k_opt_mean, samples.k_opt.sel(P=Ps).mean("sample"))
    xr.testing.assert_identical(capsweep.open(path), root)


def test_stored_weights_store_p_max_patterns(finished):
    samples = capsweep.open_samples(finished[0], 15)
    for index in (0, 77, 149):
        one = samples.sel(sample=index)
        xi, labels = capsweep.draw(N=15, P=int(one.p_max), sample=index, patterns="gaussian")
        assert capsweep.check(xi, labels, one.weights.values).all()


def test_plain_xarray_reads_the_same_without_warnings(finished):
    path, root = finished
    tree = open_plainly(path)
    xr.testing.assert_identical(tree.to_dataset(), root)
    assert set(tree.children) == {"N9", "N15"}
    assert all(
        "long_name" in variable.attrs
        for node in tree.subtree
        for variable in node.variables.values()
    )
    plain, ours = xr.open_zarr(path, group="N15"), capsweep.open_samples(path, 15)
    for name in ("p_max", "weights", "k_opt", "P"):
        np.testing.assert_array_equal(plain.sel(P=[12, 15])[name], ours[name])
    assert plain.k_opt.dropna("P", how="all").P.values.tolist() == [12, 15]
    assert {key.name for key in (path / "N15/k_opt/c").iterdir()} == {"11", "14"}
    unconsolidated = zarr.open_group(path, mode="r", use_consolidated=False)
    np.testing.assert_array_equal(unconsolidated["N15/p_max"][:], ours.p_max)


def test_shard_size_chunk_size_and_threads_change_nothing(
    finished, tmp_path, shard_samples, kernels
):
    shard_samples(7)
    kernels.change(seconds_per_sample=lambda *_: 100.0)  # Dear samples get short chunks.
    root = run(tmp_path / "a.zarr", workers=8)
    assert_same_aggregates(root, finished[1])
    for N in SMALL["N"]:
        assert_true_values(tmp_path / "a.zarr", N, samples=150)


def test_growing_in_steps_computes_each_value_once(finished, tmp_path, computed):
    path = tmp_path / "a.zarr"
    run(path, N=15, alpha=1.0, samples=20, measure="k_opt")
    run(path, N=15, alpha=0.8, samples=70)
    between = capsweep.open_samples(path, 15)
    assert between.k_opt.count("sample").to_series().to_dict() == {12: 70, 15: 20}
    root = run(path)
    assert len(computed) == len(set(computed)) == 2 * 3 * 150
    assert_same_aggregates(root, finished[1])
    xr.testing.assert_identical(open_plainly(path).to_dataset(), root)
    assert_true_values(path, 15, samples=150)


@pytest.mark.parametrize("changes", [{}, {"N": 9, "alpha": 1.0, "samples": 5}])
def test_the_same_or_a_smaller_request_changes_no_byte(store, finished, changes, computed):
    before = files(store)
    xr.testing.assert_identical(run(store, **changes), finished[1])
    assert files(store) == before
    assert not computed


def test_arrays_unsorted_sizes_and_a_q_for_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    alpha = np.array([1.0, 0.7, 0.7], np.float32)
    root = run(None, N=np.array([15, 9]), alpha=alpha, samples=(3, 1e1), patterns="binary")
    assert root.alpha.values.tolist() == [0.7, 1.0]
    assert root.f_samples.isel(alpha=0).to_series().to_dict() == {9: 10, 15: 3}
    assert root.k_opt_mean.isnull().all()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["url", "object"])
def test_stores_that_are_no_path_resume(kind, finished):
    store = "memory://bucket/resumed.zarr" if kind == "url" else zarr.storage.MemoryStore()
    run(store, samples=40)
    assert_same_aggregates(run(store), finished[1])
    assert_same_aggregates(capsweep.open(store), finished[1])
    assert_true_values(store, 9, samples=150)


@pytest.mark.parametrize(
    ("network", "measures"),
    [
        ("committee:3", ["storable", "k_opt", "solutions", "min_errors", "overlap"]),
        ("perceptron", ["storable", "k_opt"]),
        ("parity:3", ["storable", "solutions"]),
        ("tree:3x3", ["min_errors", "overlap"]),
    ],
)
def test_every_measure_and_network_reaches_the_store(network, measures, tmp_path):
    path = tmp_path / "a.zarr"
    run(path, N=9, alpha=[0.4, 3], samples=12, network=network, measure=measures)
    wanted = {name: () if name == "storable" else (4, 27) for name in measures}
    truth = shard_values(Experiment(network, "gaussian"), 9, range(12), wanted)
    for stored in capsweep.open_samples(path, 9), open_plainly(path)["N9"].to_dataset():
        assert set(stored.data_vars) == set(truth)
        for name in truth.keys() - {"weights"}:
            np.testing.assert_array_equal(stored.sel(P=[4, 27])[name], truth[name])


def test_a_cell_of_zeros_counts_as_done(tmp_path, computed):
    request = {"N": 9, "alpha": 6, "samples": 5, "measure": ["solutions", "overlap"]}
    run(tmp_path / "a.zarr", **request)
    computed.clear()
    root = run(tmp_path / "a.zarr", **request)
    assert (root.solutions_mean.item(), root.solutions_samples.item()) == (0, 5)
    assert not open_plainly(tmp_path / "a.zarr")["N9"].overlap.sel(P=54).any()
    assert not computed


def test_a_skewed_finishing_order_does_not_bias_a_partial_result(
    tmp_path, intercept, shard_samples, time_is_up
):
    """Sample 30 and every later unstorable one hang until the time limit."""
    p_max = shard_values(Experiment(), 9, range(60), {"storable": ()})["p_max"]

    def hang(N, samples, rows, stop):
        if samples[0] == 30 or (samples[0] > 30 and p_max[samples[0]] < 9):
            wait_until(lambda: stop[0])

    intercept(hang)
    shard_samples(0)
    quick = 30 + np.sum(p_max[31:] >= 9)
    time_is_up(lambda returned: len(returned) == quick)
    path = tmp_path / "a.zarr"
    with pytest.warns(RuntimeWarning, match="time limit"):
        root = run(path, N=9, alpha=1, samples=60, patterns="binary", workers=40, time_limit=1)
    saved = xr.open_zarr(path, group="N9").p_max
    assert saved.count() == quick > 35
    assert (saved[30:].dropna("sample") >= 9).all()
    assert (root.f_samples.item(), root.f.item()) == (30, np.mean(p_max[:30] >= 9))
    assert capsweep.open_samples(path, 9).sizes["sample"] == 30


def test_a_huge_sweep_has_few_shards_pending_and_advances_every_size(kernels, time_is_up):
    time_is_up(lambda returned: len(returned) >= 4)
    submitted, pending = [], []

    def count(graph, state):
        submitted.extend(graph)
        pending.append(len(submitted) - len(kernels.returned))

    with Callback(start_state=count), pytest.warns(RuntimeWarning, match="Left: N = 9, samples"):
        root = run(None, N=[9, 33], samples=10**11, patterns="binary", workers=1, time_limit=1)
    assert (root.f_samples > 0).all()
    assert max(pending) <= 3


def test_dasks_profiler_records_one_task_for_each_shard(kernels, shard_samples):
    shard_samples(7)
    with Profiler() as profiler:
        run(None, workers=3)
    shards = [f"N={N}-samples-{samples[0]}-{samples[-1]}" for N, samples in kernels.returned]
    assert len(shards) > 40
    assert sorted(re.sub(r"-\w+", "", task.key, count=1) for task in profiler.results) == sorted(
        shards
    )


def test_diagnostics_are_started_and_finished_once_or_not_at_all(store, shard_samples):
    shard_samples(7)
    heard = []
    with (
        Callback(start=lambda _: heard.append("start"), finish=lambda *_: heard.append("finish")),
        ProgressBar(),
    ):
        run(store)
        assert not heard
        run(store, samples=300)
    assert heard == ["start", "finish"]


def test_a_diagnostic_that_raises_ends_the_run():
    with Callback(pretask=lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        run(None)


def test_a_size_whose_every_shard_fails_is_given_up(intercept):
    intercept(lambda N, *_: 1 / (N - 9))
    with pytest.raises(RuntimeError, match=r"Left: N = 9, samples 0-999999999;"):
        run(None, samples=[10**9, 10])


@pytest.mark.parametrize(("workers", "spare"), [(1, 1.5e9), (2, 0.25e9), (3, 0)])
def test_memory_beyond_the_need_is_shared_among_the_threads(kernels, knobs, workers, spare):
    kernels.change(bytes_per_sample=lambda *_: 10**9)
    knobs(memory=2.5e9)
    run(None, N=9, workers=workers)
    assert kernels.spare == {9: spare}


def test_memory_lowers_the_number_of_samples_at_once(
    intercept, shard_samples, kernels, knobs, capsys
):
    kernels.change(bytes_per_sample=lambda *_: 10**9)
    knobs(memory=2.5e9)
    inside, counts = set(), []

    def count(N, samples, rows, stop):
        inside.add(samples)
        threading.Event().wait(0.03)
        counts.append(len(inside))
        inside.remove(samples)

    intercept(count)
    shard_samples(10)
    run(None, N=9, workers=6)
    assert max(counts) == 2
    assert "memory allows 2 samples at once at N = 9" in capsys.readouterr().err


def test_theory_curves_survive_a_run_and_wait_for_the_lock(store, intercept):
    curves = xr.Dataset({"q": ("load", [0.1, 0.2])}, {"load": [1.0, 2.0]}, {"kappa": 0.0})
    assert load(store).read_theory() is None
    assert write_theory(store, curves)
    during = []
    intercept(lambda *_: during.append(write_theory(store, curves * 2)))
    run(store, N=9, samples=151)
    assert during == [False]
    xr.testing.assert_identical(load(store).read_theory(), curves)
    xr.testing.assert_identical(open_plainly(store)["theory"].to_dataset(inherit=False), curves)
    (store / "theory/q/c/0").write_bytes(b"cut")
    assert load(store).read_theory() is None
