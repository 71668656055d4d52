"""Sweeps of `refined` and of the Bethe entropy, from the request to the estimates."""

import json
from fractions import Fraction

import numpy as np
import pytest
import xarray as xr
from made_up import ArraySource, assert_honest, summarised
from numpy.testing import assert_allclose
from sweeps import assert_same_aggregates, command, open_plainly, shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.pipeline.aggregation.tally import Tally
from capsweep.pipeline.results.merging import merge

SWEEP = {
    "N": [9, 21],
    "alpha": [0.7, 1.0],
    "samples": 100,
    "patterns": "gaussian",
    "measure": ["refined", "p_bethe", "bethe_entropy", "solutions"],
    "progress": False,
}


def run(**changes):
    return capsweep.run(**SWEEP | changes)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("refined") / "results.zarr"
    return path, run(store=path)


def test_the_root_follows_from_the_samples(whole):
    root, one = whole[1].sel(N=21), capsweep.open_samples(whole[0], 21)
    cheap = one.refined_control.values.astype(float)
    Q, Y, C = len(cheap), one.refined_p_max.mean("continuation").values, cheap[:100]
    assert (root.refined_samples[0], root.refined_cheap_samples[0]) == (100, Q)
    assert Q >= 400
    assert_allclose(21 * root.alpha_N.loc["refined"], (Y - C).mean() + cheap.mean() + 0.5)
    variance = (Y - C).var(ddof=1) / 100 + (cheap.var(ddof=1) + 2 * np.cov(Y - C, C)[0, 1]) / Q
    assert_allclose(21 * root.alpha_N_stderr.loc["refined"], variance**0.5)
    gaps = Y + 0.5 - one.p_bethe.values
    assert_allclose([root.bethe_gap, root.bethe_gap_stderr], [gaps.mean(), gaps.std(ddof=1) / 10])
    assert_allclose(root.p_bethe_mean, one.p_bethe.mean())
    assert (root.p_bethe_unconverged == (one.p_bethe_converged == 0).sum()).all()

    cells = one.sel(P=root.P)
    converged = cells.bethe_entropy.where(cells.bethe_converged == 1)
    assert_allclose(root.bethe_entropy_mean, converged.mean("sample"))
    assert_allclose(root.bethe_entropy_unconverged, 100 - converged.count("sample"))
    assert (root.bethe_entropy_samples == 100).all()
    assert root.bethe_entropy_unconverged[-1] > 0
    excess = np.log(cells.solutions.where(cells.solutions > 0)) - converged
    assert_allclose(root.bethe_excess_mean, excess.mean("sample"))
    assert_allclose(root.bethe_excess_used, excess.count("sample"))


def test_only_a_store_with_the_new_measures_changes(whole, tmp_path):
    plain = run(store=tmp_path / "a.zarr", measure="storable")
    assert list(plain.estimator) == ["half", "mean", "k_opt"]
    assert not [name for name in plain if "bethe" in name or "refined" in name]
    grown = run(store=tmp_path / "a.zarr", measure="refined", N=9)
    assert grown.estimator[-1] == "refined"
    xr.testing.assert_equal(grown.alpha_N[:, :3], plain.alpha_N)
    assert grown.alpha_N.loc[9, "refined"] == whole[1].alpha_N.loc[9, "refined"]
    assert grown.alpha_N.loc[21, "refined"].isnull()
    assert open_plainly(tmp_path / "a.zarr")["N9"].refined_p_max.count() == 100 * 128


def test_resumed_or_merged_it_is_the_same(whole, tmp_path, computed):
    run(store=tmp_path / "a.zarr", samples=30, measure="p_bethe")
    run(store=tmp_path / "a.zarr", samples=70, measure="refined")
    assert_same_aggregates(run(store=tmp_path / "a.zarr"), whole[1])
    assert len(computed) == len(set(computed))
    parts = [tmp_path / f"{part}.zarr" for part in (1, 2)]
    for part, path in enumerate(parts, 1):
        run(store=path, part=(part, 2))
    assert merge(parts, tmp_path / "merged.zarr") == []
    assert_same_aggregates(capsweep.open(tmp_path / "merged.zarr"), whole[1])


def test_a_run_that_is_cut_short_has_both_kinds_of_sample(whole, time_is_up):
    time_is_up(lambda returned: len(returned) >= 8)
    with pytest.warns(RuntimeWarning, match="Left"):
        root = run(N=21, measure="refined", samples=1e9, time_limit=100, workers=1)
    ratio = whole[1].refined_cheap_samples.sel(N=21).max() / 100
    assert 0 < ratio * root.refined_samples.max() <= root.refined_cheap_samples.max()


def test_a_target_error_is_met_with_few_exact_samples():
    root = run(N=33, measure="refined", samples=None, target_error=0.002)
    assert 0.0015 < root.alpha_N_stderr.loc[33, "refined"] <= 0.002
    assert root.refined_samples.max() < 400  # The method mean takes over 2,000.


def test_the_commands(whole, capsys):
    status, out, _ = command(capsys, "capacity", whole[0], "--json")
    assert [(row["method"], row["samples"]) for row in json.loads(out)] == [("refined", 100)] * 2
    size = json.loads(command(capsys, "status", whole[0], "--json")[1])["sizes"][1]
    cheap = int(whole[1].refined_cheap_samples.sel(N=21).max())
    assert (status, size["done"], size["measure"]["refined_control"]["done"]) == (0, 100, cheap)
    flags = "-N 21 -Q 100 --measure refined --dry-run --store"
    table = command(capsys, "run", *flags.split(), whole[0].parent / "new.zarr")[1].splitlines()
    assert [table[2].split()[3], table[3].split()[:2], table[3].split()[4]] == [
        "100",
        ["21,", "cheap"],
        str(cheap),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": "parity:3", "measure": "refined"}, "undefined for parity:3"),
        ({"measure": "refined_control"}, "unknown measure"),
        ({"measure": "refined", "N": 111}, "out of reach for refined"),
        ({"measure": "p_bethe", "N": 999, "kappa": -1}, "limit of 2048 patterns"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ValueError, match=message):
        run(**changes)


def test_p_bethe_runs_beyond_every_search():
    root = run(N=999, measure="p_bethe", samples=2)
    assert_allclose(root.p_bethe_mean, 0.9206 * 999, atol=3 * (0.177 * 999 / 2) ** 0.5)


@pytest.mark.parametrize(
    ("N", "fractions"),
    [(3, ["1", "7/8", "43/64", "211/512"]), (5, ["1", "31/32", "931/1024", "24481/32768"])],
)
def test_the_exact_fractions_of_the_perceptron(N, fractions):
    model = {"network": "perceptron", "patterns": "binary", "measure": "refined"}
    root = run(N=N, alpha=np.arange(1, 5) / N, samples=3000, **model).sel(N=N)
    misses = np.abs(root.refined_f - [float(Fraction(text)) for text in fractions])
    assert (misses <= 3.5 * root.refined_f_stderr + 1e-12).all()
    assert root.refined_f_stderr.max() < 0.002


@pytest.mark.parametrize(
    ("patterns", "N", "runs"),
    [
        pytest.param("gaussian", 15, 120, marks=pytest.mark.extended),
        pytest.param("gaussian", 27, 1000, marks=pytest.mark.slow),
        pytest.param("binary", 27, 1000, marks=pytest.mark.slow),
    ],
)
def test_the_errors_cover_as_often_as_they_claim(patterns, N, runs):
    """The truth is from plain p_max, on other samples. See the shares with -s."""
    Q, cheap, P = 100, 800, np.array([round(0.9 * N)])
    plain = Experiment(patterns=patterns, seed=runs)
    own = shard_values(plain, N, range(max(150_000, 600 * runs)), {"storable": ()})["p_max"]
    capacities, fractions = [], []
    for seed in range(runs):
        experiment = Experiment(patterns=patterns, seed=seed)
        values = shard_values(experiment, N, range(Q), {"refined": ()})
        values |= shard_values(experiment, N, range(cheap), {"refined_control": ()})
        tally = Tally(experiment, N)
        tally.catch_up(ArraySource(**{name: {None: array} for name, array in values.items()}))
        capacities.append(tally.capacity()["refined"])
        root = summarised([tally], P / N)
        fractions.append(np.ravel([root.refined_f, root.refined_f_stderr]))
    for estimates, truth in (capacities, (own.mean() + 0.5) / N), (fractions, (own >= P).mean()):
        print(
            [
                np.mean([abs(value - truth) <= k * error for value, error in estimates])
                for k in (1, 2)
            ]
        )
        assert_honest(estimates, truth)


@pytest.mark.slow
@pytest.mark.parametrize("N", [9, 15, 21, 27, 33])
@pytest.mark.parametrize(("patterns", "kappa"), [("binary", 0), ("gaussian", 0), ("gaussian", 0.3)])
def test_refined_agrees_with_mean(N, patterns, kappa):
    """On independent samples, with an error of the difference under 0.0003. See it with -s."""
    model = {"N": N, "patterns": patterns, "kappa": kappa, "samples": None, "target_error": 2e-4}
    refined, plain = run(measure="refined", seed=1, **model), run(measure="storable", **model)
    difference = refined.alpha_N.loc[N, "refined"] - plain.alpha_N.loc[N, "mean"]
    stderr = np.hypot(refined.alpha_N_stderr.loc[N, "refined"], plain.alpha_N_stderr.loc[N, "mean"])
    print(f"N = {N}, {patterns}, κ = {kappa}: {difference:+.5f} ± {stderr:.5f}")
    assert abs(difference) < 3.3 * stderr < 3.3 * 0.0003
    plain_variance = plain.f * (1 - plain.f) / plain.f_samples
    assert (
        abs(refined.refined_f - plain.f)
        < 4 * np.sqrt(refined.refined_f_stderr**2 + plain_variance) + 1e-5
    ).all()
