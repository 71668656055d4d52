"""A user's own ensembles and measures."""

import random
import subprocess
import sys
import time
from functools import partial

import brute_force
import numpy as np
import pytest
import xarray as xr
from sweeps import RUN, command, open_plainly

import capsweep
from capsweep.pipeline.figures.gallery import result_figures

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
        samples = [capsweep.draw(7, 8, sample=index, patterns=patterns) for index in range(12)]
        truth = np.array([frozen_share(*sample) for sample in samples])
        stored = capsweep.open_samples(store, 7, patterns=patterns).sel(P=8)
        np.testing.assert_array_equal(stored.frozen_share, truth)
        cell, defined = root.sel(patterns=label, N=7, alpha=1.2), truth[~np.isnan(truth)]
        assert 1 < cell.frozen_share_used == len(defined) < cell.frozen_share_samples == 12
        assert cell.frozen_share_mean == pytest.approx(defined.mean())
        assert cell.frozen_share_stderr == pytest.approx(defined.std(ddof=1) / len(defined) ** 0.5)
        vectors = [
            vector for vector in map(magnetisation, *zip(*samples, strict=True)) if np.ndim(vector)
        ]
        np.testing.assert_allclose(
            cell.magnetisation_mean, [*np.mean(vectors, axis=0), np.nan, np.nan], atol=1e-12
        )
    drawn = dict(result_figures(root.sel(patterns="biased"), None))
    assert drawn.keys() == {"frozen_share_mean", "magnetisation_mean", "magnetisation_mean_N7"}


def test_nan_counts_as_done_in_a_resume_and_a_merge(tmp_path, capsys, computed):
    def nothing(xi, labels):
        return np.nan

    options = {"measure": [nothing, frozen_share], "patterns": biased}
    whole = run(tmp_path / "whole.zarr", **options)
    assert (whole.nothing_samples == 12).all()
    computed.clear()
    run(tmp_path / "whole.zarr", **options)
    assert not computed
    parts = [tmp_path / f"{number}.zarr" for number in (1, 2)]
    for number, part in enumerate(parts, 1):
        run(part, part=(number, 2), workers=number, **options)
    assert command(capsys, "merge", *parts, "-o", tmp_path / "m.zarr")[0] == 0
    assert command(capsys, "merge", tmp_path / "m.zarr", "-o", tmp_path / "whole.zarr")[0] == 0
    merged = capsweep.open(tmp_path / "m.zarr")
    xr.testing.assert_allclose(merged.drop_vars("cpu_seconds"), whole.drop_vars("cpu_seconds"))
    assert "nothing" in command(capsys, "status", tmp_path / "m.zarr")[1]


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


def seeds_numpy(xi, labels):
    np.random.seed(0)  # noqa: NPY002
    return np.random.random()  # noqa: NPY002


def at_margin(xi, labels, kappa):
    return kappa


def planted(rng, N, kappa=1):
    return biased(rng, N)


def reseeds_numpy(rng, N):
    np.random.seed(rng.integers(2**32))  # noqa: NPY002
    return [(xi, 1) for xi in np.random.standard_normal((1024, N))]  # noqa: NPY002


def reseeds_python(rng, N):
    random.seed(rng.random())
    return [([random.random() for _ in range(N)], 1) for _ in range(64)]


class SharedTeacher:
    def __call__(self, rng, N):
        self.J = rng.choice([-1, 1], N)
        while True:
            xi = rng.standard_normal(N)
            yield xi, np.sign(xi @ self.J)


def ignores_rng(rng, N):
    return biased(np.random.default_rng(42), N)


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
        ("measure", named("a", lambda *_: sys.exit()), "a failed on sample 0.*SystemExit"),
        ("measure", named("K_opt", lambda *_: 1), r"capsweep's but for its case \(k_opt\)"),
        ("measure", named("Energy", lambda *_: 1), "Energy_mean, a name that is capsweep's but"),
        ("measure", [named("a", lambda *_: 1), named("A", lambda *_: 1)], "yours already"),
        ("measure", seeds_numpy, "seeds np.random or random"),
        ("measure", partial(at_margin, kappa=0.3), "has kappa = 0.3, and the experiment 0.0"),
        ("patterns", named("Gaussian", lambda rng, N: biased(rng, N)), "but for its case"),
        ("patterns", planted, "has kappa = 1, and the experiment 0.0"),
        ("patterns", reseeds_numpy, "seeds np.random or random.*generator that it is given"),
        ("patterns", reseeds_python, "seeds np.random or random"),
        ("patterns", SharedTeacher(), "all samples share.*local variable"),
        ("patterns", ignores_rng, "the same patterns and labels for every sample"),
        ("patterns", named("a", lambda rng, N: [(np.ones(N) * 1j, 1)]), "complex128"),
        ("patterns", named("a", lambda rng, N: [(["1"] * N, 1)]), "give real numbers"),
        ("patterns", named("a", lambda rng, N: [(np.full(N, 2**60 + 1), 1)]), "beyond 2.53"),
        ("patterns", named("a", lambda rng, N: [(np.ma.masked_all(N), 1)]), "masked"),
        ("patterns", named("a", lambda rng, N: [(np.ones(N), True)]), "label True"),
        ("recompute", "storable", "no function of yours in this run"),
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


def test_a_measure_is_given_the_settings_that_it_asks_for():
    def count(xi, labels, network, kappa):
        return len(capsweep.solutions(xi, labels, network=network, kappa=kappa))

    def own_margin(xi, labels, kappa=7):
        return kappa

    def any_keywords(xi, labels, **settings):
        return settings.get("kappa", 7)

    def wrapper(*arguments, **keywords):
        return own_margin(*arguments, **keywords)

    measures = ["solutions", count, own_margin, any_keywords, wrapper]
    experiments = {"network": ["perceptron", "full-committee:3"], "kappa": [0, 0.4]}
    root = run(N=9, patterns="gaussian", measure=measures, **experiments)
    np.testing.assert_allclose(root.count_mean, root.solutions_mean)
    assert len(set(root.count_mean.isel(alpha=0).values.ravel())) == 4
    for name in "own_margin", "any_keywords", "wrapper":
        np.testing.assert_allclose(root[f"{name}_mean"] - root.kappa, 0, atol=1e-12)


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


def test_an_ensemble_of_signs_may_have_even_branches_and_has_steps(store):
    def signs(rng, N):
        while True:
            yield rng.choice([-1, 1], N), rng.choice([-1, 1])

    run(store, N=10, patterns=signs)
    samples = (capsweep.draw(10, 40, sample=index, patterns=signs) for index in range(12))
    truth = [brute_force.solve(*sample, "perceptron", 0).p_max for sample in samples]
    assert capsweep.open_samples(store, 10).p_max.values.tolist() == truth
    with pytest.warns(RuntimeWarning, match="the margin moves in steps"):
        run(patterns=signs, kappa=0.5)


def test_a_masked_result_is_undefined(store):
    def positive_mean(xi, labels):
        return np.ma.masked_less(xi[:1, 0], 0).mean()

    def positive_inputs(xi, labels):
        return np.ma.masked_less(xi[0], 0)

    run(store, N=7, patterns="gaussian", measure=[positive_mean, positive_inputs])
    stored = capsweep.open_samples(store, 7).sel(P=4)
    inputs = np.array([capsweep.draw(7, 1, sample=n, patterns="gaussian")[0][0] for n in range(12)])
    inputs[inputs < 0] = np.nan
    np.testing.assert_array_equal(stored.positive_inputs, inputs)
    np.testing.assert_array_equal(stored.positive_mean, inputs[:, 0])


def test_an_exit_in_a_later_sample_fails_the_run():
    last = capsweep.draw(9, 11, sample=11)[0]

    def leaves(xi, labels):
        return sys.exit() if np.array_equal(xi, last) else 1

    with pytest.raises(RuntimeError, match=r"leaves failed on sample 11 .*SystemExit"):
        run(N=9, measure=leaves)


def test_threads_take_turns_at_a_function_that_writes_to_shared_memory(store, shard_samples):
    class Scratch:
        def __call__(self, xi, labels):
            self.total = xi.sum()
            time.sleep(0.001)
            return self.total

    shard_samples(1)
    run(store, N=9, alpha=1, patterns="gaussian", measure=Scratch(), samples=60, workers=4)
    truth = [capsweep.draw(9, 9, sample=n, patterns="gaussian")[0].sum() for n in range(60)]
    assert capsweep.open_samples(store, 9).Scratch.sel(P=9).values.tolist() == truth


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
