"""The perceptron's two searches, at sizes where most of the work is bounding."""

import brute_force
import numpy as np
import pytest
from awkward_samples import CORRELATED, KAPPAS, WORD_EDGES, correlated, samples
from engine_calls import answers_of
from hypothesis import given, settings
from hypothesis import strategies as st

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.questions import BEST_STABILITY, COUNT, FEWEST_ERRORS, LONGEST_PREFIX
from capsweep.workers.engines.searches import bound, halves

extended, slow = pytest.mark.extended, pytest.mark.slow


def solve(xi, labels=None, measure=(), **options):
    return capsweep.solve(xi, labels, network="perceptron", measure=measure, **options)


def assert_searches_agree(question, xi, labels, experiment):
    asked = question, [len(xi)], experiment, xi.shape[1], 1, (xi, labels)
    (one,), (other,) = answers_of(bound, *asked), answers_of(halves, *asked)
    assert one.value == other.value
    return one.value[0]


@settings(max_examples=150)
@given(data=st.data(), kappa=KAPPAS, N=st.integers(1, 12), P=st.integers(1, 16))
def test_either_search_alone_matches_numpy(data, kappa, N, P):
    xi, labels = data.draw(samples(N, P))
    expected = brute_force.solve(xi, labels, "perceptron", kappa)
    found = [
        assert_searches_agree(question, xi, labels, Experiment("perceptron", kappa=kappa))
        for question in (LONGEST_PREFIX, COUNT, FEWEST_ERRORS)
    ]
    assert found == [expected.p_max, len(expected.solutions), -expected.min_errors]


@extended
@settings(max_examples=200)
@given(data=st.data(), kappa=KAPPAS, P=st.integers(1, 40) | st.sampled_from(WORD_EDGES))
def test_the_searches_agree(data, kappa, P):
    xi, labels = data.draw(samples(21, P))
    # Full mantissas, unless ties are to be kept.
    xi = xi * data.draw(st.sampled_from([1, 1, np.pi]))
    questions = [LONGEST_PREFIX, BEST_STABILITY, COUNT]
    if solve(xi, labels, ["verdict", "min_errors"], kappa=kappa).min_errors <= 3:
        questions.append(FEWEST_ERRORS)
    for question in questions:
        assert_searches_agree(question, xi, labels, Experiment("perceptron", kappa=kappa))


def taught(kind, N, P, seed, flipped=0):
    """Inputs of one kind, and the labels of hidden weights but for the first few."""
    rng = np.random.default_rng(seed)
    xi, hidden = correlated(kind, rng, N, 2 * P), rng.permutation(np.resize([-1, 1], N))
    xi = xi[xi @ hidden != 0][:P]
    return xi, np.sign(xi @ hidden) * np.where(np.arange(P) < flipped, -1, 1), hidden


@pytest.mark.parametrize("kind", CORRELATED)
@pytest.mark.parametrize("flipped", [0, 2])
def test_they_agree_when_the_tableau_has_rows_for_only_some_patterns(kind, flipped):
    for seed, P in enumerate([130, 300, 700]):
        xi, labels, _ = taught(kind, 20, P, seed, flipped)
        count, score = (
            assert_searches_agree(question, xi[::-1], labels[::-1], Experiment("perceptron"))
            for question in (COUNT, FEWEST_ERRORS)
        )
        assert -score <= flipped
        assert (count > 0) == (score == 0)


@pytest.mark.parametrize(
    ("network", "patterns", "N", "P"),
    [
        ("perceptron", "gaussian", 32, 19),
        ("perceptron", "binary", 33, 20),
        ("symmetric", "gaussian", 31, 42),
        ("symmetric", "binary", 33, 48),
        pytest.param("symmetric", "binary", 39, 60, marks=extended),
    ],
)
def test_they_agree_when_the_left_halves_are_grouped(network, patterns, N, P):
    assert halves.is_grouped(N, 2 * P, 0)
    xi, labels = capsweep.draw(N, P, patterns=patterns)
    experiment = Experiment(network, kappa=float(network == "symmetric"))
    assert assert_searches_agree(COUNT, xi, labels, experiment) > 10


@pytest.mark.parametrize("kind", CORRELATED)
@pytest.mark.parametrize("N", [64, 126])
def test_a_teacher_of_correlated_patterns_is_matched(kind, N):
    # In four dimensions few weights match many patterns, and at N = 64 finding them takes minutes.
    P = (4 if (kind, N) == ("manifold", 64) else 30) * N
    xi, labels, _ = taught(kind, N, P, seed=N)
    verdict = solve(xi, labels, "verdict")
    assert brute_force.judge(xi, labels, verdict.weights, "perceptron")[0].all()
    # No weights store two patterns and, with the other label, a sum of them.
    xi[-N], labels[-N] = 2 * xi[0] + xi[1] * labels[0] * labels[1], -labels[0]
    assert solve(xi, labels).p_max == P - N


@pytest.mark.parametrize("kind", ["biased", "zero-one", "large mean"])
def test_the_fewest_errors_on_correlated_patterns_respect_the_symmetries(kind):
    rng = np.random.default_rng(0)
    xi, labels, _ = taught(kind, 56, 400, seed=1, flipped=2)
    changed = rng.permutation(xi, axis=1)[::-1] * rng.choice([-1, 1], 56)
    for patterns, signs in (xi, labels), (changed, labels[::-1]):
        solution = solve(patterns, signs, ["verdict", "min_errors"])
        stored, _ = brute_force.judge(patterns, signs, solution.min_errors_weights, "perceptron")
        assert (solution.storable, solution.min_errors, (~stored).sum()) == (False, 2, 2)


def test_real_patterns_with_both_labels_cost_an_error_each():
    # Real weights can put such a pair's fields at zero, so no linear programme rules it out.
    xi, labels = capsweep.draw(61, 12, patterns="gaussian")
    both = np.pi * np.vstack([xi, xi[:3]]), np.append(labels, -labels[:3])
    assert solve(*both, "min_errors").min_errors == 3


@pytest.mark.parametrize("N", [65, 100, 127])
def test_the_solutions_of_a_perceptron_of_two_words_are_those_of_its_open_weights(N):
    # Each of the first patterns fixes one weight. A few in either word are left open.
    rng = np.random.default_rng(N)
    hidden, is_open = (
        rng.choice([-1, 1], N),
        np.isin(np.arange(N), [0, 5, 9, 31, 62, 63, 64, N - 1]),
    )
    extra = rng.integers(-9, 10, (3, N)) * (1 + 3 * is_open)
    xi = np.vstack([np.diag(hidden)[~is_open], extra * np.sign(extra @ hidden + 0.5)[:, None]])
    candidates = np.tile(hidden, (2 ** is_open.sum(), 1))
    candidates[:, is_open] = brute_force.all_signs(is_open.sum())
    expected = candidates[(candidates @ xi.T > 0).all(axis=1)]
    assert capsweep.solutions(xi, network="perceptron").tolist() == sorted(expected.tolist())
    solution = solve(xi, measure=["solutions", "overlap", "clusters"])
    assert solution.solutions == len(expected) > 20
    assert solution.clusters == brute_force.clusters(expected[:, is_open])
    np.testing.assert_allclose(solution.overlap, brute_force.overlap(expected), 1e-6)


def test_sweeps_go_past_one_word():
    settings = {"network": "perceptron", "kappa": 1.2, "progress": False, "alpha": [0.1, 0.2]}
    result = capsweep.run(N=65, samples=6, measure=["storable", "refined"], **settings)
    p_max = [solve(*capsweep.draw(65, 30, sample=i), kappa=1.2).p_max for i in range(6)]
    np.testing.assert_array_equal(result.f[0], [np.mean(p_max >= P) for P in result.P[0].values])
    assert abs(result.alpha_N.sel(estimator="refined").item() * 65 - np.mean(p_max)) < 3


def planted(N, patterns):
    """Patterns that hidden weights store so narrowly that the Hebb rule knows little of them."""
    rng = np.random.default_rng(N)
    xi, _ = capsweep.draw(N, 60 * N, patterns=patterns)
    hidden = rng.choice([-1, 1], N)
    xi = xi * np.sign(xi @ hidden)[:, None]
    xi = xi[np.argsort(xi @ hidden, kind="stable")[: 2 * N]]
    assert np.sign(xi.sum(axis=0)) @ hidden < N / 2
    return xi, hidden


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("N", [37, 49, pytest.param(63, marks=slow)])
def test_a_planted_solution_far_from_the_hebb_direction_is_found(N, patterns):
    xi, hidden = planted(N, patterns)
    solution = solve(xi, measure="solutions")
    assert solution.solutions == 1
    np.testing.assert_array_equal(solution.weights, hidden)


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("N", [37, pytest.param(47, marks=extended), pytest.param(55, marks=slow)])
def test_answers_respect_the_symmetries(N, patterns):
    rng = np.random.default_rng(N)
    xi, labels = capsweep.draw(N, 2 * N, patterns=patterns)
    first = solve(xi, labels)
    assert brute_force.judge(xi, labels, first.weights, "perceptron")[0][0, : first.p_max].all()
    changed = rng.permutation(xi, axis=1) * rng.choice([-1, 1], N)
    for P in (first.p_max, first.p_max + 1):
        order = rng.permutation(P)
        counts = {solve(x[order], labels[order], "solutions").solutions for x in (xi, changed)}
        assert [count > 0 for count in counts] == [first.p_max == P]


@pytest.mark.parametrize("kappa", [-7.9, 7.9])
def test_the_largest_fields_are_reached(kappa):
    # Only equal weights reach |field| = 63 = 7.94 √63. The two patterns pull against each other.
    xi = np.ones((2, 63)) * [[1], [-1]]
    assert solve(xi, kappa=kappa).p_max == (2 if kappa < 0 else 1)


@slow
@pytest.mark.parametrize(("kappa", "count"), [(6.8, 1), (6.5, 48), (6.9, 0)])
def test_the_largest_fields_of_the_halves_fit_in_16_bits(kappa, count):
    # With d weights of −1 the field is 47 − 2d, and √47 = 6.856. The second pattern is far off.
    xi = np.ones((2, halves.LARGEST)) * [[1], [3]]
    asked = COUNT, [2], Experiment("perceptron", kappa=kappa), halves.LARGEST, 1, (xi, None)
    assert answers_of(halves, *asked)[0].value == count
