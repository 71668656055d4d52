"""Measures that give dicts and Series, and names that a user's measure shares with one of ours."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import command, open_plainly

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import offscreen_axes

run = partial(capsweep.run, N=[9, 15], alpha=[0.5, 1.2], samples=8, progress=False)


def profile(xi, labels, solutions):
    if not len(solutions):
        return np.nan
    N = xi.shape[1]
    shares = pd.Series(
        xi[0, : N // 3 + 1], pd.Index(np.arange(N // 3 + 1) / (N // 3), name="share")
    )
    return {
        "Z": len(solutions),
        "never": np.nan,
        "inputs": shares,
        "ends": pd.Series({"last": labels[-1], "first": labels[0]}),
        "plain": pd.Series(xi[0, :2]),
    }


def test_each_key_is_a_variable_and_an_index_its_coordinate(tmp_path, capsys, computed):
    store = tmp_path / "a.zarr"
    root = run(measure=[profile, "solutions"], patterns="gaussian", store=store)
    assert_allclose(root.share, [0, 0.2, 1 / 3, 0.4, 0.6, 2 / 3, 0.8, 1])
    assert root.profile_ends_index.values.tolist() == ["last", "first"]
    assert root.profile_plain_index.values.tolist() == [0, 1]
    assert (root.profile_never_used.max(), root.profile_never_samples.min()) == (0, 8)
    for N in 9, 15:
        one, size = capsweep.open_samples(store, N), root.sel(N=N)
        assert_array_equal(one.profile_Z, one.solutions.where(one.solutions > 0))
        assert (
            one.profile_inputs[0, 0, -1] == capsweep.draw(N, 1, patterns="gaussian")[0][0, N // 3]
        )
        means = one.profile_inputs.isel(P=0).mean("sample")
        assert_allclose(size.profile_inputs_mean[0].sel(share=one.share), means)
        assert size.profile_inputs_used[0].astype(bool).sum() == N // 3 + 1
        assert_array_equal(size.profile_ends_mean[0], one.profile_ends[0].mean("sample"))
    assert root.profile_Z_used.min() < 8
    ax = figures.measure_mean(root, "profile_inputs", N=9, ax=offscreen_axes()[0])
    assert ax.get_xlabel() == "share"
    assert_allclose(ax.lines[0].get_xydata()[:, 0], [0, 1 / 3, 2 / 3, 1])
    ax = figures.measure_mean(root, "profile_ends", ax=offscreen_axes()[0])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["last", "first"]

    # Zarr leaves chunks of NaN out of a copy, which must not make them missing.
    open_plainly(store).to_zarr(tmp_path / "b.zarr", consolidated=False)
    assert command(capsys, "merge", tmp_path / "b.zarr", "-o", tmp_path / "c.zarr")[0] == 0
    computed.clear()
    again = run(measure=[profile, "solutions"], patterns="gaussian", store=tmp_path / "c.zarr")
    assert not computed
    xr.testing.assert_allclose(again.profile_inputs_mean, root.profile_inputs_mean)


def named(name, function):
    function.__name__ = name
    return function


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (lambda xi: {"a b": 1}, "use 1 to 64 names"),
        (lambda xi: {"a": {"b": 1}}, "return a real number"),
        (lambda xi: {"a": 1} if len(xi) < 9 else {"b": 1}, "always return the same keys"),
        (lambda xi: pd.Series([1, 2], [0, 0]), "distinct numbers or texts"),
        (lambda xi: pd.Series([1, 2], [-1, len(xi)]), "let the index depend on N alone"),
        (lambda xi: pd.Series([1], pd.Index([1], name="alpha")), "index .* alpha, a name that is"),
        (lambda xi: {"a": 1, "a_mean": 2}, None),
        (lambda xi: {"a": 1, "a_undefined": 2}, "mine_a_undefined"),
        (lambda xi: {"a": 1, "A": 2}, "but for its case"),
    ],
)
def test_faulty_results_are_refused_before_anything_is_written(result, words, tmp_path):
    mine = named("mine", lambda xi, labels: result(xi))
    if words is None:
        assert (run(measure=mine).mine_a_mean_mean == 2).all()
        return
    with pytest.raises(ValueError, match=words):
        run(measure=mine, store=tmp_path / "a.zarr")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("geometry", "geometry"),
        ("backbone", "geometry"),
        ("local_entropy", "local_entropy"),
        ("first_moment", "first_moment"),
        ("generalisation", None),
        ("magnetisation", None),
        ("noise", None),
    ],
)
def test_a_function_may_have_the_name_of_a_later_measure(name, ours, tmp_path, capsys):
    mine, store = named(name, lambda xi, labels: xi[0, 0]), tmp_path / "a.zarr"
    run(measure=mine, store=store, samples=4)
    root = run(measure=[mine, "storable"], store=store)
    first_inputs = [capsweep.draw(9, 1, sample=index)[0][0, 0] for index in range(8)]
    assert_array_equal(capsweep.open_samples(store, 9)[name][0], first_inputs)
    assert root[f"{name}_mean"][0, 0] == np.mean(first_inputs)
    for arguments in ("status",), ("capacity",), ("merge", "-o", tmp_path / "b.zarr"):
        assert command(capsys, *arguments, store)[0] == 0
    if ours not in (None, "first_moment"):
        run(measure=ours, store=tmp_path / "ours.zarr")
        for measure, into in (ours, store), (mine, tmp_path / "ours.zarr"):
            with pytest.raises(ValueError, match=f"needed both by capsweep's measure {ours}"):
                run(measure=measure, store=into)
        assert "needed both" in command(capsys, "merge", store, "-o", tmp_path / "ours.zarr")[2]


def test_an_index_may_have_the_name_of_a_dimension_that_the_store_lacks(tmp_path):
    def cooling(xi, labels):
        return pd.Series(xi[0, :2], pd.Index([0.5, 0.1], name="temperature"))

    root = run(measure=cooling, store=tmp_path / "a.zarr")
    assert root.temperature.values.tolist() == [0.1, 0.5]
    with pytest.raises(ValueError, match=r"temperature is needed both by .* density_of_states"):
        run(measure="density_of_states", store=tmp_path / "a.zarr")


def test_attributes_of_an_older_store_do_not_become_settings(tmp_path):
    shutil.unpack_archive(
        Path(__file__).parents[1] / "storage/format_1.tar.gz", tmp_path, filter="data"
    )
    store, notes = (
        tmp_path / "results.zarr",
        {"noise": "none", "labels": "coins", "parameters": "x"},
    )
    before = capsweep.open(store)
    zarr.open_group(store).attrs.update(notes)
    xr.testing.assert_equal(capsweep.open(store), before)
    old = {"N": 9, "alpha": 1, "patterns": "gaussian", "kappa": 0.1, "seed": 7}
    grown = run(**old, samples=20, store=store)
    assert (grown.attrs["labels"], grown.attrs["user_labels"]) == ("random", "coins")
