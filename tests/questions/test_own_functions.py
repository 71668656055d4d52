"""A user's own ensembles and measures."""

import subprocess
import sys

import brute_force
import numpy as np
import pytest
import xarray as xr
from sweeps import RUN, command, files, open_plainly

import capsweep
from capsweep.pipeline.execution.shipping import pickled
from capsweep.pipeline.figures.gallery import result_figures
from capsweep.pipeline.request.sweep import parse_request
from capsweep.pipeline.results.merging import merge

GRID = {"N": [7, 9], "alpha": [0.6, 1.2], "network": "perceptron", "samples": 12, "progress": False}


def run(store=None, **changes):
    return capsweep.run(**GRID | {"store": store} | changes)


def biased(rng, N):
    xi = np.empty(N)
    while True:
        xi[:] = rng.integers(-8, 9, N) / 4 + 0.5  # The same array each time.
        yield xi, rng.choice([-1, 1])


def teacher(rng, N):
    J = rng.choice([-1, 1], N)
    while True:
        xi = rng.standard_normal(N)
        yield xi, np.sign(xi @ J)


def frozen_share(xi, labels):
    J = capsweep.solutions(xi, labels, network="perceptron")
    return (J[:1] == J).all(axis=0).mean() if len(J) else np.nan


def magnetisation(xi, labels):
    J = capsweep.solutions(xi, labels, network="perceptron")
    return J.mean(axis=0) if len(J) else np.nan


def named(name, function):
    function.__name__ = name
    return function


@pytest.mark.parametrize(
    ("network", "N", "kappa"),
    [
        ("perceptron", 10, 0),
        ("committee:3", 9, 0.2),
        ("full-committee:3", 9, 0),
        ("symmetric", 9, 1),
    ],
)
def test_an_ensemble_gets_what_numpy_finds_on_its_samples(network, N, kappa, store):
    names = ["storable", "solutions", "min_errors", "density_of_states"]
    root = run(store, N=N, network=network, kappa=kappa, patterns=biased, measure=names, seed=5)
    stored = capsweep.open_samples(store, N)
    for index in range(12):
        inputs = N // 3 if network.startswith("full") else N
        xi, labels = capsweep.draw(inputs, 60, sample=index, seed=5, patterns=biased)
        assert stored.p_max[index] == brute_force.solve(xi, labels, network, kappa).p_max
        for P in root.P.values[0]:
            truth = brute_force.solve(xi[:P], labels[:P], network, kappa)
            cell = stored.sel(P=P, sample=index)
            assert (cell.solutions, cell.min_errors) == (len(truth.solutions), truth.min_errors)
            np.testing.assert_array_equal(cell.density_of_states[: P + 1], truth.density_of_states)
    assert len(set(stored.p_max.values)) > 3


def test_k_opt_and_the_bethe_entropy_of_an_ensemble_are_those_of_solve(store):
    names = ["k_opt", "bethe_entropy", "overlap"]
    root = run(store, N=9, patterns=biased, measure=names, samples=3)
    for P in root.P.values[0]:
        sample = capsweep.draw(9, P, sample=2, patterns=biased)
        solution = capsweep.solve(*sample, network="perceptron", measure=names)
        for name in names:
            stored = capsweep.open_samples(store, 9)[name].sel(P=P, sample=2)
            np.testing.assert_array_equal(stored, getattr(solution, name))


def test_a_measure_is_stored_and_averaged_where_it_is_defined(store):
    root = run(store, patterns=["gaussian", biased], measure=[frozen_share, magnetisation])
    xr.testing.assert_equal(open_plainly(store).to_dataset(), root)
    for patterns, label in ("gaussian", "gaussian"), (biased, "biased"):
        samples = [capsweep.draw(7, 8, sample=it, patterns=patterns) for it in range(12)]
        truth = np.array([frozen_share(*it) for it in samples])
        stored = capsweep.open_samples(store, 7, patterns=patterns).sel(P=8)
        np.testing.assert_array_equal(stored.frozen_share, truth)
        cell, defined = root.sel(patterns=label, N=7, alpha=1.2), truth[~np.isnan(truth)]
        assert 1 < cell.frozen_share_used == len(defined) < cell.frozen_share_samples == 12
        assert cell.frozen_share_mean == pytest.approx(defined.mean())
        assert cell.frozen_share_stderr == pytest.approx(defined.std(ddof=1) / len(defined) ** 0.5)
        vectors = [it for it in map(magnetisation, *zip(*samples, strict=True)) if np.ndim(it)]
        np.testing.assert_allclose(
            cell.magnetisation_mean, [*np.mean(vectors, axis=0), np.nan, np.nan], atol=1e-12
        )
    drawn = dict(result_figures(root.sel(patterns="biased"), None))
    assert drawn.keys() == {"frozen_share_mean", "magnetisation_mean"}


def test_nan_counts_as_done_in_a_resume_and_a_merge(tmp_path, capsys):
    calls = []

    def nothing(xi, labels):
        calls.append(1)
        return np.nan

    options = {"measure": [nothing, frozen_share], "patterns": biased}
    whole = run(tmp_path / "whole.zarr", **options)
    assert (whole.nothing_samples == 12).all()
    calls.clear()
    run(tmp_path / "whole.zarr", **options)
    assert len(calls) == 3 * 2  # Only the samples that show it to be the same function.
    parts = [tmp_path / f"{number}.zarr" for number in (1, 2)]
    for number, part in enumerate(parts, 1):
        run(part, part=(number, 2), workers=number, **options)
    assert command(capsys, "merge", *parts, "-o", tmp_path / "m.zarr")[0] == 0
    assert command(capsys, "merge", tmp_path / "m.zarr", "-o", tmp_path / "whole.zarr")[0] == 0
    merged = capsweep.open(tmp_path / "m.zarr")
    xr.testing.assert_allclose(merged.drop_vars("cpu_seconds"), whole.drop_vars("cpu_seconds"))
    assert "nothing" in command(capsys, "status", tmp_path / "m.zarr")[1]


def test_a_changed_function_is_refused_untouched(tmp_path, capsys):
    store, options = tmp_path / "a.zarr", {"patterns": biased, "measure": frozen_share}
    run(store, **options)
    before = files(store)
    changes = {
        "patterns": named("biased", lambda rng, N: teacher(rng, N)),
        "measure": named("frozen_share", lambda *sample: 2 * frozen_share(*sample)),
    }
    for key, function in changes.items():
        with pytest.raises(ValueError, match=f"the function {function.__name__} has changed"):
            run(store, N=11, alpha=2, **options | {key: function})
        assert files(store) == before
        run(tmp_path / f"{key}.zarr", **options | {key: function})
        status, _, err = command(capsys, "merge", tmp_path / f"{key}.zarr", "-o", store)
        assert (status, "has changed" in err, files(store) == before) == (2, True, True)
    rewritten = named("frozen_share", lambda *sample: float(frozen_share(*sample)))
    assert run(store, N=11, patterns=biased, measure=rewritten).frozen_share_samples.min() == 12


def test_samples_that_never_become_unstorable_give_no_number(store, capsys):
    with pytest.warns(RuntimeWarning, match="24 samples never became unstorable"):
        root = run(store, patterns=teacher)
    assert (root.f == 1).all()
    assert root.alpha_N.isnull().all()
    assert root.never_unstorable.values.tolist() == [12, 12]
    assert np.isposinf(capsweep.open_samples(store, 9).p_max).all()
    _, out, err = command(capsys, "capacity", store)
    assert ("never became unstorable" in err, "0.833" in out) == (True, False)


def test_an_exception_names_the_function_and_the_sample(store):
    bad = capsweep.draw(9, 11, sample=7)[0]

    def fragile(xi, labels):
        return 1 / (not np.array_equal(xi, bad))

    with pytest.raises(
        RuntimeError,
        match=r"fragile failed on sample 7 with 9 inputs and P = 11: ZeroDivisionError.*"
        r"line \d+ of test_own_functions.py",
    ):
        run(store, measure=fragile)
    assert capsweep.open(store).fragile_samples.sel(N=7).min() == 12


@pytest.mark.parametrize(
    ("key", "function", "words"),
    [
        ("measure", lambda xi, labels: 1, "define it with def"),
        ("measure", named("f", lambda xi, labels: 1), "capsweep's"),
        (
            "measure",
            named("energy", lambda xi, labels: 1),
            "energy_mean, a name that is capsweep's",
        ),
        ("measure", named("overlap", lambda xi, labels: 1), "capsweep's"),
        ("measure", named("a", lambda xi, labels: None), "a failed on sample 0.*it gave None"),
        ("measure", named("a", lambda xi, labels: xi), r"array of shape \(4, 7\)"),
        ("measure", named("a", lambda xi, labels: labels), "length depend on N alone"),
        ("measure", named("a", lambda xi: 1), "TypeError"),
        ("measure", named("a", lambda *_: np.random.default_rng().random()), "other values each"),
        ("measure", "no_such_module:a", "cannot load"),
        ("patterns", named("a", lambda rng, N: [(np.ones(N), 1)]), "ended after 1 patterns"),
        ("patterns", named("a", lambda rng, N: [(np.ones(N), 0)]), "label 0"),
        ("patterns", named("a", lambda rng, N: [(np.ones(3), 1)]), r"shape \(3,\)"),
        ("patterns", named("a", lambda rng, N: [np.ones(N)]), "no pair"),
        ("patterns", named("a", lambda rng, N: [(np.full(N, np.nan), 1)] * 99), "not finite"),
        ("patterns", named("a", lambda rng, N: biased(np.random.default_rng(), N)), "generator"),
    ],
)
def test_a_faulty_function_is_refused_before_anything_is_written(key, function, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        run(tmp_path / "a.zarr", **{key: function})
    assert not list(tmp_path.iterdir())


def test_a_function_that_cannot_be_compared_is_pointed_out(tmp_path):
    stores = [tmp_path / f"{N}.zarr" for N in (7, 9)]
    for N, store in zip((7, 9), stores, strict=True):
        run(store, N=N, patterns=[biased], measure=frozen_share)
    with pytest.warns(RuntimeWarning, match="tried on other samples") as caught:
        merge(stores, tmp_path / "merged.zarr")
    assert [str(it.message).split()[2] for it in caught] == ["biased", "frozen_share"]
    with pytest.warns(RuntimeWarning, match="frozen_share was tried on other samples"):
        run(stores[0], patterns=["gaussian"], measure=frozen_share)


def test_a_measure_is_given_the_settings_that_it_asks_for():
    def count(xi, labels, network, kappa):
        return len(capsweep.solutions(xi, labels, network=network, kappa=kappa))

    def own_margin(xi, labels, kappa=7):
        return kappa

    experiments = {"network": ["perceptron", "full-committee:3"], "kappa": [0, 0.4]}
    root = run(N=9, patterns="gaussian", measure=["solutions", count, own_margin], **experiments)
    np.testing.assert_allclose(root.count_mean, root.solutions_mean)
    assert len(set(root.count_mean.isel(alpha=0).values.ravel())) == 4
    assert (root.own_margin_mean == 7).all()


def test_a_vector_whose_length_follows_the_network_is_refused_at_once(tmp_path):
    Hebb = named("Hebb", lambda xi, labels: labels @ xi)
    with pytest.raises(ValueError, match="not on P or the network"):
        run(tmp_path / "a.zarr", N=9, network=["committee:3", "full-committee:3"], measure=Hebb)
    assert not list(tmp_path.iterdir())


def test_an_infinite_mean_does_not_depend_on_how_the_samples_came(store):
    def entropy_of(xi, labels):
        Z = len(capsweep.solutions(xi, labels, network="perceptron"))
        return np.log(Z) if Z else -np.inf

    for samples in 10, 20:
        root = run(store, N=9, alpha=[0.1, 1.2], measure=entropy_of, samples=samples)
        assert root.entropy_of_mean.values[0].tolist() == [pytest.approx(np.log(256)), -np.inf]
        assert root.entropy_of_stderr.isnull().values.tolist() == [[False, True]]


def test_an_ensemble_of_signs_has_the_guards_of_ours():
    def signs(rng, N):
        while True:
            yield rng.choice([-1, 1], N), rng.choice([-1, 1])

    with pytest.raises(ValueError, match="N = 10 is even"):
        run(N=[9, 10], patterns=signs)
    with pytest.warns(RuntimeWarning, match="the margin moves in steps"):
        run(patterns=signs, kappa=0.5)


def test_a_function_travels_from_a_folder_that_is_reached_by_a_link(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/linked.py").write_text("def seven(xi, labels):\n    return 7")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    monkeypatch.syspath_prepend(tmp_path / "link")
    sweep, _ = parse_request(N=9, measure="linked:seven")
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer)[0].call(0, 0))"
    sent = pickled(sweep.functions)
    assert (
        subprocess.check_output([sys.executable, "-c", worker], input=sent, cwd=tmp_path) == b"7\n"
    )


MODULE = """
from pathlib import Path

import helper

Path("imported").touch()


def Hebb_norm(xi, labels):
    return helper.norm(labels @ xi)
"""


@pytest.mark.extended
def test_a_module_is_named_in_a_sweep_file_and_never_imported_by_a_reader(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/mine.py").write_text(MODULE)
    (tmp_path / "study/helper.py").write_text("def norm(x):\n    return x @ x")
    (tmp_path / "study/a.toml").write_text('N = 9\nsamples = 5\nmeasure = "mine:Hebb_norm"')
    subprocess.run([*RUN, "study/a.toml"], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "imported").unlink()
    reader = "import capsweep as c; print(c.open('../results.zarr').Hebb_norm_samples.item(0))"
    reader += "; c.open_samples('../results.zarr', 9).Hebb_norm"
    assert subprocess.check_output([sys.executable, "-c", reader], cwd=tmp_path / "study") == b"5\n"
    assert not list(tmp_path.rglob("imported"))
