"""A teacher's labels, and how its students generalise, against NumPy."""

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.own import Function, Functions

SIZES = {"perceptron": 9, "committee:3": 9, "parity:2": 10, "tree:3x3": 9, "full-committee:3": 9}
NETWORKS = st.sampled_from(list(SIZES))


def sample_of(experiment, N, P, index, patterns=None):
    settings = {key: getattr(experiment, key) for key in ("seed", "labels", "noise", "network")}
    patterns = patterns or experiment.patterns
    return capsweep.draw(experiment.inputs(N), P, sample=index, patterns=patterns, **settings)


def sparse(rng, N):
    while True:
        yield rng.integers(-1, 2, N) * 1.0, rng.choice([-1, 1])


@pytest.mark.parametrize("network", SIZES)
@pytest.mark.parametrize("patterns", ["binary", "gaussian", sparse])
def test_labels_are_the_teachers_outputs_and_the_patterns_stay_the_same(network, patterns):
    N, experiment = SIZES[network], Experiment(network, seed=3, labels="teacher")
    xi, labels = sample_of(experiment, N, 200, 5, patterns)
    outputs = brute_force.outputs(xi, capsweep.teacher(N, sample=5, seed=3), network)[0]
    assert_array_equal(labels[outputs != 0], outputs[outputs != 0])
    assert set(labels) == {-1, 1}
    assert_array_equal(xi, capsweep.draw(xi.shape[1], 200, sample=5, seed=3, patterns=patterns)[0])


def test_teachers_are_uniform_and_never_change():
    weights = np.array([capsweep.teacher(9, sample=index) for index in range(2000)])
    assert np.abs(weights.T @ weights / 2000 - np.eye(9)).max() < 0.08
    assert np.abs(weights.mean(axis=0)).max() < 0.08
    assert capsweep.teacher(9, sample=7, seed=1).tolist() == [-1, -1, -1, 1, -1, 1, -1, -1, 1]
    clean, noisy = (capsweep.draw(9, 40, labels="teacher", noise=noise)[1] for noise in (0, 0.2))
    assert np.flatnonzero(clean != noisy).tolist() == [7, 18, 19, 27, 30]


def test_more_noise_only_adds_flips():
    clean, *noisy = (capsweep.draw(9, 20_000, labels="teacher", noise=x)[1] for x in (0, 0.05, 0.3))
    few, many = (labels != clean for labels in noisy)
    assert_allclose([few.mean(), many.mean()], [0.05, 0.3], atol=0.007)
    assert many[few].all()


def gaussian_error(students, teacher, network):
    """From the chance that each branch's sign differs, summed over all pairs of votes."""
    K = brute_force.branches_of(network)
    differs = np.arccos((students * teacher).reshape(len(students), K, -1).mean(axis=2)) / np.pi
    votes = brute_force.all_signs(K)
    outputs = brute_force.outputs(np.ones((1, K)), votes, network)[:, 0]
    total = 0
    for flips in votes:
        chance = np.where(flips < 0, differs, 1 - differs).prod(axis=1).mean()
        total += (
            chance
            * (brute_force.outputs(np.ones((1, K)), votes * flips, network)[:, 0] != outputs).mean()
        )
    return total


def expected_of(experiment, N, P, index, patterns=None):
    network, K = experiment.network, brute_force.branches_of(experiment.network)
    xi, labels = sample_of(experiment, N, 2048, index, patterns)
    teacher, weights = (
        capsweep.teacher(N, sample=index, seed=experiment.seed),
        brute_force.all_signs(N),
    )
    stored = brute_force.judge(xi[:P], labels[:P], weights, network, experiment.kappa)[0].sum(
        axis=1
    )
    students = weights[stored == stored.max()]
    tests = brute_force.all_signs(xi.shape[1]) if experiment.patterns == "binary" else xi[1024:]
    outputs, truth = (brute_force.outputs(tests, J, network) for J in (students, teacher))
    gibbs, bayes = (
        (1 - (votes * truth).mean()) / 2 for votes in (outputs, np.sign(outputs.sum(0)))
    )
    if experiment.patterns == "gaussian" and not network.startswith("full"):
        gibbs = gaussian_error(students, teacher, network)
        bayes = gibbs if len(students) <= 2 or not gibbs else bayes
    overlaps = students.reshape(-1, K, N // K) @ teacher.reshape(K, -1).T
    own = overlaps.max(axis=2) if network.startswith("full") else overlaps.diagonal(0, 1, 2)
    return gibbs, bayes, (np.abs(own) if network.startswith("parity") else own).mean() * K / N


def assert_generalises_as_numpy_says(experiment, N, Ps, index, patterns=None, **options):
    found = shard_values(experiment, N, range(index, index + 2), {"generalisation": Ps}, **options)
    found = np.stack(
        [found[name] for name in ("gibbs_error", "bayes_error", "teacher_overlap")], -1
    )
    expected = [[expected_of(experiment, N, P, index + i, patterns) for i in (0, 1)] for P in Ps]
    assert_allclose(found, expected, atol=1e-9)


@settings(max_examples=40)
@given(
    st.sampled_from([name for name in SIZES if name != "tree:3x3"]),
    st.sampled_from(["binary", "gaussian"]),
    st.sampled_from([(0, 0), (0.1, 0), (0.4, 0), (0, 0.4)]),
    st.lists(st.integers(1, 30), min_size=1, max_size=2, unique=True).map(sorted),
    st.integers(0, 999),
    st.sampled_from(["masks", "gray"]),
)
def test_generalisation(network, patterns, noise_and_kappa, Ps, index, engine):
    noise, kappa = noise_and_kappa
    experiment = Experiment(network, patterns, kappa * (network != "parity:2"), 1, "teacher", noise)
    assert_generalises_as_numpy_says(experiment, SIZES[network], Ps, index, engine=engine)


def test_generalisation_of_nested_majorities_and_on_patterns_of_a_users():
    assert_generalises_as_numpy_says(Experiment("tree:3x3", labels="teacher"), 9, [3, 9], 0)
    own, functions = Experiment(patterns="sparse", labels="teacher"), [Function("sparse", sparse)]
    assert_generalises_as_numpy_says(own, 9, [4, 14], 0, sparse, functions=Functions(functions))


@pytest.mark.parametrize(("P", "tolerance"), [(7, 1e-9), (3, 0.02)])
def test_the_overlap_is_exact_for_many_students_and_sampled_for_very_many(P, tolerance):
    experiment = Experiment(patterns="gaussian", labels="teacher")
    found = shard_values(experiment, 24, range(1), {"generalisation": [P]})[
        "teacher_overlap"
    ].item()
    exact = capsweep.solve(*sample_of(experiment, 24, P, 0), measure=["magnetisation", "solutions"])
    assert exact.solutions > (2**20 if P == 3 else 2**14)
    assert abs(found - exact.magnetisation @ capsweep.teacher(24) / 24) < tolerance


@pytest.mark.parametrize("network", ["committee:3", "parity:2"])
@pytest.mark.parametrize("engine", ["masks", "gray"])
def test_the_kernels_draw_what_draw_gives(network, engine):
    N, experiment = SIZES[network], Experiment(network, labels="teacher", noise=0.03)
    wanted = {"storable": (), "solutions": [8], "min_errors": [70]}
    wanted |= {"bethe_entropy": [8]} if network == "committee:3" else {}
    found = shard_values(experiment, N, range(6), wanted, engine=engine)
    for index in range(6):
        xi, labels = sample_of(experiment, N, 400, index)
        assert found["p_max"][index] == brute_force.solve(xi, labels, network).p_max
        assert (
            found["min_errors"][0, index]
            == brute_force.solve(xi[:70], labels[:70], network).min_errors
        )
        one = capsweep.solve(
            xi[:8], labels[:8], network=network, measure=set(wanted) - {"min_errors"}
        )
        assert found["solutions"][0, index] == one.solutions
        if "bethe_entropy" in found:
            assert_allclose(found["bethe_entropy"][0, index], one.bethe_entropy, atol=1e-3)
    clean = Experiment(network, labels="teacher")
    assert (
        shard_values(clean, N, range(2), {"storable": ()}, engine=engine)["p_max"] == 1024
    ).all()


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"labels": "oracle"}, "unknown labels 'oracle': use random or teacher"),
        ({"noise": 0.1}, "use labels = teacher"),
        ({"labels": "teacher", "noise": 0.6}, "from 0 to 0.5"),
        ({"labels": "teacher", "network": "symmetric", "kappa": 1}, "has no labels"),
        ({"measure": "generalisation"}, "needs labels = teacher"),
        ({"labels": "teacher", "measure": "refined"}, "not for a teacher"),
        ({"labels": "teacher", "measure": "generalisation", "N": 63, "alpha": 0.3}, r"2\^36"),
        ({"labels": "teacher", "measure": "generalisation", "N": 75}, "use N up to 69"),
    ],
)
def test_what_cannot_be_done_is_refused(request_, words):
    with pytest.raises(ValueError, match=words):
        capsweep.run(**{"N": 9} | request_)
