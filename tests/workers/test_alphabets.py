"""Weights beyond ±1, against NumPy and the gray engine."""

from itertools import combinations

import brute_force
import numpy as np
import pytest
from awkward_samples import KAPPAS, samples
from engine_calls import answers_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare
from sweeps import shard_values

import capsweep
from capsweep.common.alphabets import alphabet_named
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.questions import COUNT, FEWEST_ERRORS, LONGEST_PREFIX
from capsweep.workers.engines.searches import bound, halves, pigeonhole, triple

ALPHABETS = st.sampled_from(["0/1", "-1/0/1", "-2/-1/1/2"]) | st.sets(
    st.integers(-7, 7), min_size=2, max_size=8
).map(lambda values: "/".join(map(str, values)))
NETWORKS = ["perceptron", "symmetric", "committee:3", "committee:5", "tree:3x3", "full-committee:3"]


@st.composite
def cases(draw, networks=NETWORKS, most=20_000):
    """With as many weights as NumPy can take."""
    network = draw(st.sampled_from(networks))
    K = brute_force.branches_of(network)
    fitting = ALPHABETS.filter(lambda name: alphabet_named(name).size ** K <= most)
    alphabet = draw(fitting)
    N = K * int(np.log(most) / np.log(alphabet_named(alphabet).size) / K)
    inputs = N // K if network.startswith("full") else N
    xi, labels = draw(samples(inputs, draw(st.integers(1, 3 * N) | st.just(70))))
    kappa = draw(st.sampled_from([0.3, 1.0, 2.0]) if network == "symmetric" else KAPPAS)
    return xi, labels, {"network": network, "kappa": kappa, "alphabet": alphabet}


def test_every_alphabet_is_spelt_in_at_most_four_digits():
    for size in 2, 3, 4, 8:
        for values in list(combinations(range(-7, 8), size))[:: size**3 // 8]:
            alphabet = alphabet_named("/".join(map(str, values)))
            assert alphabet.width <= min(size - 1, 4)
            assert alphabet.read(alphabet.spell(np.array(values))).tolist() == list(values)


@settings(max_examples=150)
@given(cases())
def test_every_measure_matches_numpy(case):
    xi, labels, model = case
    truth = brute_force.solve(xi, labels, **model)
    names = ["solutions", "min_errors", "magnetisation"]
    is_small = len(truth.solutions.T) * alphabet_named(model["alphabet"]).width <= 20
    for engine in ["masks", "gray"][: 1 + is_small]:
        found = capsweep.solve(xi, labels, measure=names, engine=engine, workers=1, **model)
        assert (found.p_max, found.min_errors) == (truth.p_max, truth.min_errors)
        assert found.solutions == len(truth.solutions)
        assert capsweep.check(xi, labels, found.weights, **model)[: truth.p_max].all()
        assert (
            ~capsweep.check(xi, labels, found.min_errors_weights, **model)
        ).sum() == truth.min_errors
        if found.solutions:
            assert_array_equal(found.magnetisation, truth.solutions.mean(axis=0))
    assert_array_equal(capsweep.solutions(xi, labels, **model), truth.solutions)
    assert capsweep.solve(xi, labels, measure="verdict", **model).storable == found.storable
    nearly = capsweep.solutions(xi, labels, errors=2, **model)
    assert len(np.unique(nearly, axis=0)) == len(nearly) == truth.density_of_states[:3].sum()


@settings(max_examples=60)
@given(cases(["perceptron", "symmetric"]), st.sampled_from([bound, halves]))
def test_each_search_of_a_perceptron_matches_numpy(case, search):
    xi, labels, model = case
    truth, experiment = (
        brute_force.solve(xi, labels, **model),
        Experiment(patterns="gaussian", **model),
    )
    questions = {COUNT: len(truth.solutions), LONGEST_PREFIX: truth.p_max}
    if truth.min_errors < 4:
        questions[FEWEST_ERRORS] = -truth.min_errors
    for question, expected in questions.items():
        (answer,) = answers_of(
            search, question, [len(xi)], experiment, xi.shape[1], sample=(xi, labels)
        )
        assert answer.value.item() == expected


@st.composite
def committees(draw):
    """Their branches are long enough for the triple search, and all can be listed."""
    alphabet = alphabet_named(draw(ALPHABETS))
    n = max(int(9.6 / alphabet.bits), -(-8 // alphabet.width))
    P = draw(st.integers(int(2.3 * n * alphabet.bits), int(3 * n * alphabet.bits)) | st.just(70))
    return *draw(samples(3 * n, P)), alphabet.name, draw(st.sampled_from([0, 0, 0.3, 1.0, -0.2]))


def count_committee(xi, labels, alphabet, kappa):
    P, N = xi.shape
    inputs = (xi * labels[:, None]).reshape(P, 3, -1).transpose(1, 2, 0)
    wrong = brute_force.all_weights(N // 3, alphabet) @ inputs / np.sqrt(N // 3) <= kappa
    a, b, c = wrong.astype(np.float32)
    ab, ac, bc = ((one @ other.T == 0) * 1.0 for one, other in [(a, b), (a, c), (b, c)])
    return int(((ab @ bc) * ac).sum())


@settings(max_examples=60)
@given(committees())
def test_the_triple_search_matches_numpy(case):
    xi, labels, alphabet, kappa = case
    model, count = {"alphabet": alphabet, "kappa": kappa}, count_committee(*case)
    if count < 10**7:
        experiment, sample = Experiment(patterns="gaussian", **model), (xi, labels)
        (answer,) = answers_of(triple, COUNT, [len(xi)], experiment, xi.shape[1], sample=sample)
        assert answer.value.item() == count
    found = capsweep.solve(xi, labels, measure="storable", workers=1, **model)
    assert capsweep.check(xi, labels, found.weights, **model)[: found.p_max].all()
    P = found.p_max + 1
    assert found.storable or count_committee(xi[:P], labels[:P], alphabet, kappa) == 0


@pytest.mark.parametrize(
    ("network", "alphabet", "N", "P", "searches"),
    [
        ("committee:3", "-1/0/1", 27, 33, (triple, pigeonhole)),
        ("committee:3", "-2/-1/0/1/2", 18, 30, (triple, pigeonhole)),
        ("perceptron", "-1/0/1", 16, 16, (bound, halves)),
    ],
)
def test_two_searches_count_alike_beyond_numpy(network, alphabet, N, P, searches):
    experiment = Experiment(network, "gaussian", alphabet=alphabet)
    one, other = (answers_of(each, COUNT, [P], experiment, N, Q=4)[0].value for each in searches)
    assert_array_equal(one, other)
    assert one.any()


@pytest.mark.parametrize(("alphabet", "N"), [("-1/0/1", 36), ("-2/-1/0/1/2", 24)])
def test_a_teacher_is_found_whose_code_takes_two_words(alphabet, N):
    model = {"network": "perceptron", "alphabet": alphabet}
    xi, labels = capsweep.draw(N, 30 * N, patterns="gaussian", labels="teacher", **model)
    J = capsweep.solutions(xi, labels, **model)
    assert capsweep.teacher(N, alphabet=alphabet).tolist() in J.tolist()
    assert capsweep.check(xi, labels, J, **model).all()
    picked = capsweep.solutions(xi[:2], labels[:2], pick=500, **model)
    assert capsweep.check(xi[:2], labels[:2], picked, **model).all()
    free = capsweep.solutions(xi[:0], pick=500, **model)
    for part in free[:, :6], free[:, -6:]:
        assert chisquare(np.unique(part, return_counts=True)[1]).pvalue > 0.001


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("labels", ["random", "teacher"])
def test_drawn_samples_with_even_branches(patterns, labels):
    settings = {"patterns": patterns, "labels": labels, "noise": 0.1 * (labels == "teacher")}
    wanted = {"storable": (), "solutions": [3, 6], "min_errors": [20]}
    wanted |= {"generalisation": [6]} if labels == "teacher" else {}
    found = shard_values(Experiment(alphabet="-1/0/2", **settings), 6, range(8), wanted)
    for index in range(8):
        xi, y = capsweep.draw(6, 2048, sample=index, alphabet="-1/0/2", **settings)
        truths = [brute_force.solve(xi[:P], y[:P], alphabet="-1/0/2") for P in (3, 6, 20, 200)]
        assert found["solutions"][:, index].tolist() == [len(each.solutions) for each in truths[:2]]
        assert found["min_errors"][0, index] == truths[2].min_errors
        assert found["p_max"][index] == truths[3].p_max
        if labels == "teacher" and len(J := truths[1].solutions):
            T = capsweep.teacher(6, sample=index, alphabet="-1/0/2")
            tests = brute_force.all_signs(6) if patterns == "binary" else xi[1024:]
            products = brute_force.outputs(tests, J, "committee:3") * brute_force.outputs(
                tests, T, "committee:3"
            )
            assert_allclose(found["gibbs_error"][0, index], (1 - products.mean()) / 2)
            cosines = J @ T / np.linalg.norm(J, axis=1) / np.linalg.norm(T)
            assert_allclose(found["teacher_overlap"][0, index], cosines.mean())


def test_without_patterns_all_weights_are_solutions():
    found = capsweep.solve(
        np.zeros((0, 3)), measure=["solutions", "magnetisation"], alphabet="0/2/7"
    )
    assert (found.solutions, found.magnetisation.tolist()) == (27, [3, 3, 3])
    assert_array_equal(
        capsweep.solutions(np.zeros((0, 3)), alphabet="0/2/7"), brute_force.all_weights(3, "0/2/7")
    )


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        *(({"alphabet": bad}, "between slashes") for bad in ("1", "0/8", "1/1", "0.5/1", [0, 1])),
        ({"alphabet": "-4/-3/-2/-1/0/1/2/3/4"}, "2 to 8 distinct"),
        ({"alphabet": "0/1", "network": "parity:3"}, "takes only weights of ±1"),
        *(
            ({"alphabet": "0/1", "measure": name}, f"{name} is undefined for the alphabet 0/1")
            for name in ("k_opt", "overlap", "geometry", "density_of_states", "refined")
        ),
        ({"alphabet": "-1/0/1", "N": 69}, "with weights -1/0/1, .* use N up to 66"),
        ({"alphabet": "-1/0/1", "N": 10}, "use 9 or 12"),
    ],
)
def test_what_cannot_be_done_is_refused(request_, words):
    with pytest.raises(ValueError, match=words):
        capsweep.run(**{"N": 9} | request_)


def test_check_refuses_weights_of_another_alphabet():
    with pytest.raises(ValueError, match=r"weights\[1\] is -1: give one of 0/1"):
        capsweep.check([[1, 1, 1]], weights=[1, -1, 0], alphabet="0/1")


def test_a_full_committee_that_has_learnt_has_overlap_one_in_any_order_of_its_branches():
    model = {"network": "full-committee:3", "alphabet": "-1/0/1", "patterns": "gaussian"}
    ds = capsweep.run(
        9, alpha=60, samples=6, labels="teacher", measure=["generalisation", "solutions"], **model
    )
    assert ds.gibbs_error_mean.item() < 0.01
    assert ds.teacher_overlap_mean.item() > 0.8


def test_without_patterns_a_network_keeps_its_own_reach():
    assert capsweep.solutions(np.zeros((0, 66)), alphabet="-1/0/1", pick=5).shape == (5, 66)
