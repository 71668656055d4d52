"""Alphabets in stores, commands and figures."""

import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import command, open_plainly

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import offscreen_axes
from capsweep.theory import replica

ALPHABETS = ["-1/0/1", "-1/1", "0/1"]
run = partial(capsweep.run, N=[6, 9], patterns="gaussian", network="perceptron", progress=False)


def zeros(solutions, alphabet):
    assert set(solutions.flat) <= set(map(int, alphabet.split("/")))
    return (solutions == 0).mean() if len(solutions) else np.nan


def test_a_store_of_plain_weights_gains_others_and_a_weight_of_zero_counts(
    tmp_path, capsys, computed
):
    store, measure = tmp_path / "a.zarr", ["storable", "solutions", zeros]
    before = run(store=store, samples=30, measure=measure)
    root = run(store=store, samples=30, measure=measure, alphabet=["1/-1", "0/1", "+1/0/-1"])
    assert root.alphabet.values.tolist() == ALPHABETS
    assert_array_equal(root.f.sel(alphabet="-1/1"), before.f)
    assert (root.f.sel(alphabet="-1/0/1") >= root.f).all()
    assert (
        root.zeros_mean.sel(alphabet="-1/1").max() == 0 < root.zeros_mean.sel(alphabet="0/1").min()
    )

    weights = capsweep.open_samples(store, 9, alphabet="0/1").weights
    assert (weights[:, 0] == 0).any()
    plainly = open_plainly(store)["N9_perceptron_gaussian_kappa0.0_alphabet0.1"].weights
    assert_array_equal(plainly, weights)
    assert command(capsys, "merge", store, "-o", tmp_path / "b.zarr")[0] == 0
    computed.clear()
    run(store=tmp_path / "b.zarr", samples=30, measure=measure, alphabet=ALPHABETS)
    assert not computed

    limits = {name: replica.capacity(network="perceptron", alphabet=name) for name in ALPHABETS}
    for record in json.loads(command(capsys, "capacity", store, "--json")[1]):
        assert record["alpha_S"] == limits[record["alphabet"]]
    ax = figures.capacity_by_bits(root, ax=offscreen_axes()[0])
    marks = [line.get_ydata()[0] for line in ax.lines if line.get_label().startswith("_replica")]
    assert_allclose(sorted(marks), sorted(limits.values()))
    ax = figures.entropy(root.sel(alphabet="-1/0/1"), ax=offscreen_axes()[0])
    (curve,) = (line.get_xydata() for line in ax.lines if line.get_label().startswith("replica"))
    expected = replica.symmetric_solution(curve[100, 0], network="perceptron", alphabet="-1/0/1")
    assert abs(curve[100, 1] - expected.entropy) < 1e-3
    assert "other weights than ±1" in command(capsys, "theory", store)[2]


def test_weights_of_zero_store_all_that_the_symmetric_perceptron_is_given():
    with pytest.warns(RuntimeWarning, match="8 samples never became unstorable"):
        root = run(network="symmetric", kappa=1, alphabet="-1/0/1", samples=4)
    assert (root.f == 1).all()


def test_the_commands_take_an_alphabet(tmp_path, capsys):
    file, flags = tmp_path / "set.npz", ("--alphabet", "-1/0/1", "--network", "perceptron")
    assert command(capsys, "draw", "-N", 8, "-P", 9, "-Q", 3, "-o", file, *flags)[0] == 0
    found = json.loads(command(capsys, "solve", file, "--index", 2, "--json", *flags)[1])
    truth = capsweep.solve(*capsweep.draw(8, 9, sample=2), network="perceptron", alphabet="-1/0/1")
    assert found["p_max"] == np.load(file)["p_max"][2] == truth.p_max
    assert found["alphabet"] == np.load(file)["alphabet"] == "-1/0/1"
