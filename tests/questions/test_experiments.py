"""Sweeps over several networks, kinds of pattern and margins."""

import csv
import io
import json
import shutil
from functools import cache
from itertools import product

import numpy as np
import pytest
import xarray as xr
import zarr
from services import running, wait_until
from sweeps import RUN, command, files, open_plainly

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import offscreen_axes
from capsweep.theory import replica

GRID = {"N": [9, 15], "alpha": [0.6, 1], "samples": 20, "progress": False}
AXES = {
    "network": ["committee:3", "perceptron"],
    "patterns": ["binary", "gaussian"],
    "kappa": [-0.25, 0.5],
}


def run(store=None, **changes):
    return capsweep.run(**GRID | {"store": store} | changes)


@cache
def at_margin(kappa):
    """The same small run, for tests that only read it."""
    return run(kappa=kappa)


def untimed(root):
    return root.drop_vars("cpu_seconds")


def assert_same_samples(one, other):
    """Of the samples that both have."""
    xr.testing.assert_equal(*xr.align(one.drop_vars("weights"), other.drop_vars("weights")))


def test_each_experiment_has_the_values_of_a_run_of_its_own(tmp_path):
    root = run(tmp_path / "all.zarr", **AXES)
    assert root.f.dims == ("network", "patterns", "kappa", "N", "alpha")
    assert not root.attrs.keys() & AXES.keys()
    xr.testing.assert_equal(open_plainly(tmp_path / "all.zarr").to_dataset(), root)
    for labels in product(*AXES.values()):
        settings = dict(zip(AXES, labels, strict=True))
        alone = run(own_store := zarr.storage.MemoryStore(), **settings)
        xr.testing.assert_allclose(untimed(root.sel(settings)), untimed(alone), rtol=1e-9)
        assert_same_samples(
            capsweep.open_samples(tmp_path / "all.zarr", 15, **settings),
            capsweep.open_samples(own_store, 15),
        )


def test_a_scalar_adds_no_dimension_and_a_sequence_of_one_does():
    assert at_margin(0.5).f.dims == run(N=9, kappa=np.array(0.5)).f.dims == ("N", "alpha")
    for kappa in [0.5], "0.5,", "0.5:0.5:1":
        assert run(N=9, kappa=kappa).f.dims == ("kappa", "N", "alpha")


def test_a_store_grows_along_each_axis_and_computes_only_what_is_new(store, computed):
    run(store)
    first = {path: data for path, data in files(store / "N9").items() if "/c/" in str(path)}
    steps = [
        ({"kappa": [0]}, 0),
        ({"kappa": [0, 0.5]}, 1),
        ({"kappa": -0.25}, 1),
        ({"kappa": 0.5, "network": AXES["network"]}, 1),
    ]
    for settings, new in steps:
        computed.clear()
        root = run(store, **settings)
        assert len(computed) == new * 2 * 20
        xr.testing.assert_equal(open_plainly(store).to_dataset(), root)
    assert first.items() <= files(store / "N9").items()
    assert root.kappa.values.tolist() == [-0.25, 0, 0.5]
    assert root.f_samples.sel(network="perceptron").max(["N", "alpha"]).values.tolist() == [
        0,
        0,
        20,
    ]
    first_experiment = root.sel(network="committee:3", kappa=0)
    xr.testing.assert_allclose(untimed(first_experiment), untimed(at_margin(0)))
    with pytest.raises(ValueError, match=r"patterns=binary.*a list of both"):
        run(store, patterns="gaussian")


@pytest.mark.extended
def test_a_killed_run_resumes_to_the_values_of_separate_ones(tmp_path):
    store, flags = tmp_path / "a.zarr", ["-N", "9,15", "--alpha", "0.6,1", "--workers", "1"]
    flags += ["--network", "committee:3,perceptron", "--kappa", "0,0.5", "--store", store]
    with running([*RUN, *flags, "-Q", "1e7"], tmp_path / "log") as process:
        wait_until(lambda: (store / "zarr.json").exists() and capsweep.open(store).f_samples.any())
        process.kill()
    Q = int(capsweep.open(store).f_samples.max()) + 50
    run(store, network=AXES["network"], kappa=[0, 0.5], samples=Q)
    for index, (network, kappa) in enumerate(product(AXES["network"], [0, 0.5])):
        run(tmp_path / f"{index}.zarr", network=network, kappa=kappa, samples=Q)
        for N in 9, 15:
            resumed = capsweep.open_samples(store, N, network=network, kappa=kappa)
            assert resumed.sizes["sample"] >= Q
            assert_same_samples(resumed, capsweep.open_samples(tmp_path / f"{index}.zarr", N))


def test_parts_merge_and_status_know_the_experiments(tmp_path, capsys):
    whole, settings = tmp_path / "whole.zarr", {"kappa": [0, 0.5], "network": AXES["network"]}
    parts = [tmp_path / f"{number}.zarr" for number in (1, 2)]
    for number, part in enumerate(parts, 1):
        run(part, part=(number, 2), **settings)
    status, _, err = command(capsys, "merge", parts[0], "-o", whole)
    assert (status, "N = 9 (perceptron, kappa 0.5) lacks 10" in err) == (1, True)
    report = json.loads(command(capsys, "status", whole, "--json")[1])
    assert (report["kappa"], report["patterns"], report["complete"]) == ([0, 0.5], "binary", False)
    assert {(row["network"], row["kappa"], row["left"]) for row in report["sizes"]} == set(
        product(AXES["network"], [0, 0.5], [10])
    )
    assert "perceptron" in command(capsys, "status", whole)[1]
    assert command(capsys, "merge", *parts, "-o", whole)[0] == 0
    xr.testing.assert_allclose(untimed(capsweep.open(whole)), untimed(run(**settings)))

    run(tmp_path / "alone.zarr", kappa=1)
    assert command(capsys, "merge", tmp_path / "alone.zarr", "-o", whole)[0] == 0
    assert capsweep.open(whole).kappa.values.tolist() == [0, 0.5, 1]


def test_what_only_some_networks_take_is_nan_with_a_note(store, capsys):
    root = run(store, N=[9, 11], network=["committee:3", "perceptron", "parity:3"], kappa=[0, 0.5])
    notes = capsys.readouterr().err
    assert "committee:3 are skipped, as N = 11 does not split" in notes
    assert "parity:3, kappa 0.5 are skipped, as parity:3 has no margin" in notes
    assert root.f.notnull().all("alpha").sum("N").values.tolist() == [[1, 1], [1, 0], [2, 2]]
    status, out, err = command(capsys, "capacity", store, "--csv")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert list(rows[0])[6:] == ["stderr", "kappa", "seed"]
    assert len({(row["network"], row["kappa"], row["N"]) for row in rows}) == 7
    assert (status, "N = 11: α_N needs" in err) == (0, False)
    for nowhere in {"N": [9, 10]}, {"N": 11}:
        with pytest.raises(ValueError, match=r"N = 1[01]"):
            run(network=AXES["network"], **nowhere)


def test_sel_and_concat_leave_no_stale_label():
    apart = xr.concat([at_margin(0), at_margin(0.5)], "kappa", data_vars="all")
    for root in apart, at_margin((0, 0.5)):
        ax = figures.storable_fraction(root.sel(kappa=0.5), ax=offscreen_axes()[0])
        assert ax.get_title().splitlines()[0] == "committee:3, ±1 patterns, κ = 0.5"
        assert f"{replica.capacity(kappa=0.5):.4f}" in ax.get_legend().get_texts()[-1].get_text()
        with pytest.raises(ValueError, match=r"ds.sel\(kappa=0.0\)"):
            figures.storable_fraction(root)


def test_estimator_and_q_are_coordinates_also_in_plain_xarray(store):
    run(store, measure=["storable", "overlap"])
    for root in capsweep.open(store), xr.open_zarr(store):
        np.testing.assert_array_equal(
            root.alpha_N.sel(estimator="mean"), root.alpha_N.loc[:, "mean"]
        )
        cell = root.sel(N=9, alpha=0.6)
        assert float((cell.q * cell.overlap_distribution).sum()) == pytest.approx(cell.overlap_mean)


def test_settings_read_off_a_result_can_be_passed_on():
    root = run(kappa=0.5, seed=3)
    settings = {name: getattr(root, name) for name in (*AXES, "seed")}
    xr.testing.assert_identical(untimed(run(**settings)), untimed(root))


def test_open_samples_asks_which_experiment(store):
    run(store, N=9, kappa=[0, 0.5])
    with pytest.raises(ValueError, match=r"choose one, as in kappa=0.0"):
        capsweep.open_samples(store, 9)
    with pytest.raises(ValueError, match=r"no kappa = 1.0: choose from 0.0, 0.5"):
        capsweep.open_samples(store, 9, kappa=1)


def test_lost_attributes_and_a_lost_group_are_noticed(store):
    run(store)
    root = run(store, kappa=[0, 0.5])
    xr.Dataset({"mine": ("kappa", [1.0, 2.0])}).to_zarr(store, mode="a", consolidated=False)
    xr.testing.assert_equal(capsweep.open(store), root)
    with pytest.raises(ValueError, match="its dimension kappa would grow"):
        run(store, kappa=1)
    shutil.rmtree(store / "N15_committee-3_binary_kappa0.5")
    with pytest.warns(match="Consolidated"):
        zarr.consolidate_metadata(store)
    assert capsweep.open(store).f_samples.sel(N=15, alpha=1).values.tolist() == [20, 0]


@pytest.mark.extended
def test_a_sweep_file_a_dry_run_and_a_target_error(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = 'N = "3:21:6"\nnetwork = ["perceptron", "committee:3"]\nkappa = [0, 0.25]\n'
    (tmp_path / "a.toml").write_text(text + 'patterns = "gaussian"\nmeasure = "storable"')
    assert "In all: 44 cells" in command(capsys, "run", "a.toml", "-N", 9, "--dry-run")[1]
    assert command(capsys, "run", "a.toml", "--target-error", 0.02)[0] == 0
    assert (capsweep.open("results.zarr").alpha_N_stderr.sel(estimator="mean") <= 0.02).all()
    status, _, err = command(capsys, "scaling", "results.zarr")
    assert (status, "--kappa" in err) == (2, True)
    _, out, _ = command(
        capsys, "scaling", "results.zarr", "--network", "perceptron", "--kappa", 0.25
    )
    assert "perceptron, Gaussian patterns, κ = 0.25" in out


@pytest.mark.extended
def test_plot_takes_several_stores(tmp_path, capsys):
    run(tmp_path / "a.zarr", kappa=[0, 0.5])
    run(tmp_path / "b.zarr", network="perceptron")
    stores = tmp_path / "a.zarr", tmp_path / "b.zarr"
    assert command(capsys, "plot", *stores, "-o", tmp_path / "out")[0] == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "capacity_by_margin.png",
        "capacity_by_branches.png",
        "committee-3_binary_kappa0.0",
        "committee-3_binary_kappa0.5",
        "perceptron_binary_kappa0.0",
    }


def test_the_storable_fraction_is_drawn_where_it_falls():
    root = capsweep.run([15, 21], kappa=0.5, patterns="gaussian", samples=100, progress=False)
    assert root.f.max() < 0.1
    ax = figures.storable_fraction(root, theory=False, ax=offscreen_axes()[0])
    alpha, f = ax.lines[0].get_data()
    seen = f[(ax.get_xlim()[0] <= alpha) & (alpha <= ax.get_xlim()[1])]
    assert (seen.max() >= 0.99, seen.min() <= 0.01, ax.get_xlim()[1] < 0.9) == (True, True, True)


def test_a_dataset_whose_experiment_is_unknown_is_refused():
    small = {"samples": 10, "patterns": "gaussian", "measure": "storable", "progress": False}
    one, other = capsweep.run(N=9, **small), capsweep.run(N=15, kappa=0.5, **small)
    both = xr.concat(
        [one, other], "kappa", data_vars="all", coords="different", join="outer", compat="equals"
    )
    with pytest.raises(ValueError, match="lost its coordinate kappa"):
        figures.storable_fraction(both.sel(kappa=0.5, drop=True))
    mixed = xr.concat(
        [one, other], "N", data_vars="all", coords="different", join="outer", compat="equals"
    )
    with pytest.raises(ValueError, match="differ in kappa along N"):
        figures.capacity_by_size(mixed)


def test_margins_from_arange_are_the_decimals_that_were_meant():
    small = {"N": 9, "samples": 2, "patterns": "gaussian", "measure": "storable", "progress": False}
    margins = [*np.arange(-0.3, 0.35, 0.1), 1 / 3]
    expected = [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 1 / 3]
    assert capsweep.run(kappa=margins, **small).kappa.values.tolist() == expected


def test_a_margin_is_the_same_alone_and_in_a_list(store):
    for kappa in 0.1 + 0.2, [0.1 + 0.2], 0.3, "0.30000000000000004":
        assert run(store, N=9, kappa=kappa).kappa.values.ravel().tolist() == [0.3]


def test_a_tiny_negative_margin_is_not_zero():
    root = run(N=9, samples=2, patterns="gaussian", measure="storable", kappa=[-1e-15, 0])
    assert root.kappa.values.tolist() == [-1e-15, 0]


def test_python_too_hears_of_the_steps_of_the_margin(capsys):
    capsweep.run(N=[9, 15], kappa=-0.5, samples=2, progress=False)
    assert "acts as 0 at N = 9, -0.894 at N = 15" in capsys.readouterr().err


def test_without_a_theory_the_histogram_is_of_a_cell_near_the_measured_capacity():
    grid = {"N": 15, "alpha": [0.2, 0.6, 1.4], "samples": 50, "progress": False}
    root = capsweep.run(network="full-committee:3", patterns="gaussian", **grid)
    assert "P/N = 0.600" in figures.k_opt_histogram(root).get_title()
