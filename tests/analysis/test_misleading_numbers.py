"""No estimate of something else than the capacity, and no mean that hides what it rests on."""

import csv
import json
import warnings

import numpy as np
import pytest
import xarray as xr
from made_up import result_of
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import command

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.gallery import result_figures, save_all
from capsweep.pipeline.figures.style import offscreen_axes

QUIET = {"progress": False}


def ensemble(draw):
    def inputs(rng, N):
        while True:
            yield draw(rng, N), rng.choice([-1, 1])

    return inputs


def k_opt_estimate(root):
    return root[["alpha_N", "alpha_N_stderr"]].sel(estimator="k_opt").to_dataarray()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"patterns": "gaussian", "kappa": 0.5}, "only at κ = 0"),
        ({"patterns": "binary"}, "on a lattice"),
        ({"patterns": ensemble(lambda rng, N: rng.choice([-1, 1], N))}, "the same K_opt"),
        ({"patterns": ensemble(lambda rng, N: rng.integers(0, 2, N))}, "the same K_opt"),
        (
            {"patterns": ensemble(lambda rng, N: rng.normal(size=N) * (rng.random(N) < 0.5))},
            "the same K_opt",
        ),
    ],
    ids=["margin", "binary", "own ±1", "0/1", "sparse"],
)
def test_k_opt_gives_no_estimate_where_its_zero_is_not_the_capacity(
    settings, reason, tmp_path, capsys
):
    store, measure = tmp_path / "a.zarr", ["storable", "k_opt"]
    options = {"alpha": "0.3:1.3:0.1", "samples": 60, "measure": measure, "store": store}
    root = capsweep.run(9, **options, **settings, **QUIET)
    assert k_opt_estimate(root).isnull().all()
    assert root.k_opt_fit.isnull().all()
    assert root.alpha_N.sel(estimator=["half", "mean"]).notnull().all()
    _, out, err = command(capsys, "capacity", store, "--json")
    half, _, by_k_opt = json.loads(out)
    assert (by_k_opt["alpha_N"], by_k_opt["alpha_S"]) == (None, half["alpha_S"])
    assert reason in err
    with pytest.raises(ValueError, match=reason):
        capsweep.scaling(root, method="k_opt")
    ax = figures.capacity_by_size(root, theory=False, ax=offscreen_axes()[0])
    assert len(ax.containers) == 2


def test_continuous_inputs_of_a_user_keep_their_k_opt_estimate():
    uniform = ensemble(lambda rng, N: rng.uniform(-1, 1, N))
    root = capsweep.run(9, patterns=uniform, samples=100, **QUIET).sel(N=9)
    value, stderr = k_opt_estimate(root)
    assert abs(value - root.alpha_N.sel(estimator="half")) < 2 * stderr


@pytest.mark.parametrize(
    ("N", "rows", "has_estimate"), [(9, (5, 9, 14), False), (3, (2, 3, 4), True)]
)
def test_a_wide_window_gives_an_estimate_only_if_no_grid_is_finer(N, rows, has_estimate):
    k_opt = {P: 0.9 - P / N + np.array([-0.01, 0.01]) for P in rows}
    root = result_of({N: {"k_opt": k_opt}}, [P / N for P in rows])
    assert root.alpha_N.notnull().any() == has_estimate


def test_a_target_error_is_refused_if_only_k_opt_could_meet_it():
    with pytest.raises(ValueError, match="also measure storable"):
        capsweep.run(9, patterns="gaussian", kappa=0.5, measure="k_opt", target_error=0.1, **QUIET)


@pytest.mark.filterwarnings("ignore:.*moves in steps")
def test_a_margin_on_a_users_signs_has_no_effective_value_and_no_extrapolation():
    signs = ensemble(lambda rng, N: rng.choice([-1, 1], N))
    root = capsweep.run([3, 9, 15], alpha=0.7, patterns=signs, kappa=0.5, samples=10, **QUIET)
    assert root.kappa_eff.isnull().all()
    with pytest.raises(ValueError, match="moves in steps"):
        capsweep.scaling(root)


def test_scaling_names_the_sizes_that_it_leaves_out():
    sizes = {N: {"p_max": [N - 2, N - 1, N]} for N in (9, 15, 21)} | {27: {"p_max": [20, 1024]}}
    assert "N = 27: samples never" in capsweep.scaling(result_of(sizes), method="mean").summary


def test_mean_bethe_entropy_counts_the_samples_in_it():
    values = {"bethe_entropy": {9: [1.0, 50, 3, 70]}, "bethe_converged": {9: [1, 0, 1, 0]}}
    cell = result_of({9: values}, [1.0]).squeeze()
    assert (cell.bethe_entropy_mean, cell.bethe_entropy_used) == (2, 2)


@pytest.mark.parametrize("name", ["solutions", "clusters"])
def test_a_mean_count_has_no_error_where_few_samples_carry_it(name):
    even, carried = np.arange(200) % 7 + 5, np.array([3] * 197 + [900, 4000, 700])
    rows = {7: even, 8: carried, 9: np.zeros(200, int)}
    root = result_of({9: {name: rows}}, [P / 9 for P in rows]).sel(N=9)
    assert_allclose(root[f"{name}_stderr"], [even.std(ddof=1) / 200**0.5, np.nan, np.nan])
    assert_allclose(root[f"{name}_mean"], [even.mean(), carried.mean(), 0])


def rare(xi, labels):
    """Defined for every sample up to P = 5, then for few, then infinite, then for none."""
    by_P = {7: 0.0 if xi[0, 0] > 1 else np.nan, 8: -np.inf, 9: np.nan}
    return by_P.get(len(xi), xi[0, 0])


def entries(xi, labels):
    first = xi[0, 0]
    return [first, first if first > 1 else np.nan, np.inf, np.exp(4 * first), first > 1]


@pytest.fixture(scope="module")
def own():
    options = {"patterns": "gaussian", "measure": [rare, entries], "samples": 50}
    return capsweep.run([3, 9], alpha=np.arange(2, 10) / 9, **options, **QUIET)


@pytest.fixture(scope="module")
def firsts():
    return np.array(
        [capsweep.draw(9, 1, sample=s, patterns="gaussian")[0][0, 0] for s in range(50)]
    )


def numbers_of(figure, folder):
    _, path = save_all([("figure", figure)], folder, "svg", numbers=True)
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def legend_of(ax):
    return "; ".join(ax.get_legend_handles_labels()[1])


def test_each_entry_of_a_vector_has_its_own_count(own, firsts):
    assert_array_equal(own.entries_used[1, 0], [50, (firsts > 1).sum(), 50, 50, 50])


def test_a_users_mean_has_no_error_where_a_tail_carries_it(own):
    assert own.entries_stderr[1, 0].notnull().values.tolist() == [True, True, False, False, True]


def test_the_figure_of_a_number_marks_selections_and_drops_no_load(own, firsts, tmp_path):
    ax = figures.measure_mean(own, "rare", ax=offscreen_axes()[0])
    rows = [row for row in numbers_of(ax.figure, tmp_path) if row["series"] == "N = 9"]
    assert [row["y"] for row in rows[-3:]] == ["0", "-inf", ""]
    share = (firsts > 1).mean()
    assert_allclose([float(row["share_used"]) for row in rows], [1] * 5 + [share, 1, 0])
    assert [text.get_text() for text in ax.texts] == [f"{share:.0%}"]
    assert all(words in legend_of(ax) for words in ("selection", "−∞", "undefined"))


def test_the_figures_of_a_vector_have_every_size_load_and_entry(own, tmp_path):
    drawn = dict(result_figures(own, None))
    assert drawn.keys() == {"rare_mean", "entries_mean", "entries_mean_N3"}
    rows = numbers_of(drawn["entries_mean"], tmp_path)
    assert len({row["series"] for row in rows}) == 8
    assert [row["y"] for row in rows if row["x"] == "2"] == ["inf"] * 8


def test_the_figures_of_the_overlap_mark_any_selection():
    pair, none = np.eye(10)[2], np.zeros(10)
    sizes = {9: {"overlap": {7: [pair] * 3 + [none]}}, 15: {"overlap": {12: np.zeros((4, 16))}}}
    root, options = result_of(sizes, [0.8]), {"theory": False}
    legend = legend_of(figures.overlap_mean(root, ax=offscreen_axes()[0], **options))
    assert all(words in legend for words in ("selection", "N = 15", "undefined"))
    legend = legend_of(figures.overlap_distribution(root, ax=offscreen_axes()[0], **options))
    assert all(words in legend for words in ("3 of 4 samples", "15$: no sample"))


def test_a_copy_of_an_older_root_loses_its_misleading_numbers(tmp_path):
    options = {"patterns": "gaussian", "measure": ["k_opt", "solutions"], "kappa": [0, 0.5]}
    root = capsweep.run(9, samples=40, **options, **QUIET)
    older = root.drop_vars("k_opt_ties").rename(estimator="method").copy(deep=True)
    older.coords["estimator"] = older.method
    older["alpha_N"][1] = older.alpha_N[0].values
    older["solutions_stderr"][:] = np.sqrt(older.solutions_var / 40)
    with warnings.catch_warnings(action="ignore"):  # Zarr calls consolidated metadata unstable.
        older.to_zarr(tmp_path / "copy.zarr")
    opened = capsweep.open(tmp_path / "copy.zarr")
    assert k_opt_estimate(opened).notnull().all("variable").values.tolist() == [[True], [False]]
    assert (opened.alpha_N.dims[-1], "method" in opened.coords) == ("estimator", False)
    assert opened.alpha_N.sel(kappa=0.5).isnull().all()
    assert opened.solutions_stderr.isnull().any()
    xr.testing.assert_allclose(opened.solutions_stderr, root.solutions_stderr)
