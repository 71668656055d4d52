"""The parity machines' matching search, at sizes where its lists fill many buckets."""

import brute_force
import numpy as np
import pytest
from awkward_samples import WORD_EDGES, samples
from engine_calls import answers_of
from hypothesis import given, settings
from hypothesis import strategies as st

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.questions import COUNT, LONGEST_PREFIX
from capsweep.workers.engines.searches import parity, xor
from capsweep.workers.engines.searches.parity import signatures

extended, slow = pytest.mark.extended, pytest.mark.slow


def solve(K, xi, labels=None, measure=()):
    return capsweep.solve(xi, labels, network=f"parity:{K}", measure=measure)


def assert_searches_agree(*asked, **options):
    matched, expected = (answers_of(search, *asked, **options) for search in (parity, xor))
    for one, other in zip(matched, expected, strict=True):
        np.testing.assert_array_equal(one.value, other.value, strict=True)
    return matched


@pytest.mark.parametrize(("K", "N"), [(2, 26), (3, 27), (4, 20), (5, 25), (6, 18), (7, 21)])
@settings(max_examples=25)
@given(data=st.data())
def test_it_agrees_with_trying_all_masks(K, N, data):
    P = data.draw(st.integers(1, 2 * N) | st.sampled_from(WORD_EDGES))
    xi, labels = data.draw(samples(N, P))
    # Full mantissas, unless ties are to be kept.
    xi = xi * data.draw(st.sampled_from([1, 1, np.pi]))
    asked = [P], Experiment(f"parity:{K}"), N
    if len(np.unique(abs(xi), axis=0)) > N - 18:  # Else there are too many solutions to visit.
        assert_searches_agree(COUNT, *asked, sample=(xi, labels))
    (prefix,) = assert_searches_agree(LONGEST_PREFIX, *asked, sample=(xi, labels))
    stored = capsweep.check(xi, labels, prefix.weights[0], network=f"parity:{K}")
    assert stored[: int(prefix.value[0])].all()


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    ("K", "N", "Q"),
    [
        (2, 2, 300),
        (2, 10, 300),
        (2, 30, 2),
        (3, 27, 4),
        (15, 15, 10),
        pytest.param(2, 34, 2, marks=slow),
        pytest.param(3, 33, 2, marks=slow),
        pytest.param(4, 36, 2, marks=slow),
    ],
)
def test_random_samples_have_the_values_of_trying_all_masks(K, N, Q, patterns):
    # p_max starts with too few patterns, and must draw more.
    experiment = Experiment(f"parity:{K}", patterns)
    assert_searches_agree(LONGEST_PREFIX, [N // 2], experiment, N, Q)
    assert_searches_agree(COUNT, [max(1, N - 9), N], experiment, N, Q)


def test_masks_that_differ_but_share_a_signature_do_not_match():
    # With one input a branch, the labels spell out the XOR of the masks.
    words = np.array([6, signatures._mixed.py_func(6)], "<i8")
    labels = 1 - 2 * np.unpackbits(words.view(np.uint8), bitorder="little").astype(int)
    # Patterns that differ, so that no two of them plainly contradict each other.
    xi = np.ones((128, 2)) + np.arange(128)[:, None] / 128
    assert solve(2, xi, labels, "solutions").solutions == 0


LARGE = [
    (2, 42),
    (3, 39),
    (4, 44),
    (5, 45),
    (7, 49),
    pytest.param(2, 46, marks=extended),
    pytest.param(3, 45, marks=extended),
    pytest.param(2, 54, marks=slow),
    pytest.param(3, 51, marks=slow),
    pytest.param(5, 55, marks=slow),
]


@pytest.mark.parametrize(("patterns", "P"), [("binary", 150), ("gaussian", 64)])
@pytest.mark.parametrize(("K", "N"), LARGE)
def test_a_planted_solution_is_found_with_its_sign_copies(K, N, patterns, P):
    xi, _ = capsweep.draw(N, P, patterns=patterns)
    hidden = np.random.default_rng(N).choice([-1, 1], (K, N // K))
    labels = np.sign((xi.reshape(P, K, -1) * hidden).sum(axis=2)).prod(axis=1)
    solution = solve(K, xi, labels, "solutions")
    assert solution.solutions == 2 ** (K - 1)
    overlaps = (solution.weights.reshape(K, -1) * hidden).mean(axis=1)
    assert overlaps.prod() == 1


@pytest.mark.parametrize(("K", "N"), LARGE)
def test_answers_respect_the_symmetries(K, N):
    rng = np.random.default_rng(N)
    xi, labels = capsweep.draw(N, N + 20, patterns=("binary", "gaussian")[K % 2])
    first = solve(K, xi, labels)
    assert brute_force.judge(xi, labels, first.weights, f"parity:{K}")[0][0, : first.p_max].all()
    branches = rng.permutation(np.roll(xi.reshape(len(xi), K, -1), 1, axis=1), axis=2)
    changed = branches.reshape(xi.shape) * rng.choice([-1, 1], N)
    for P in (first.p_max, first.p_max + 1):
        order = rng.permutation(P)
        counts = {solve(K, x[order], labels[order], "solutions").solutions for x in (xi, changed)}
        assert [count > 0 for count in counts] == [first.p_max == P]


@pytest.mark.parametrize(("K", "N"), [(2, 38), (3, 39), (4, 36)])
def test_degenerate_samples_have_their_obvious_answers(K, N):
    P, n = 100, N // K
    xi, labels = capsweep.draw(N, P, patterns="gaussian")
    assert solve(K, 0 * xi).p_max == 0
    assert solve(K, xi[[0] * P]).p_max == P

    silent = xi.copy()
    silent[9, -n:] = 0
    assert solve(K, silent, labels).p_max == 9

    # Reversing two branches keeps the output, so the last pattern contradicts all the others.
    repeated = xi[[0] * P]
    repeated[-1, : 2 * n] *= -1
    assert solve(K, repeated, [1] * (P - 1) + [-1]).p_max == P - 1

    # Branches that are the same in all patterns give a constant, which leaves a perceptron.
    xi[:, n:] = xi[0, n:]
    alone = capsweep.solve(xi[:, :n], labels, network="perceptron", measure=())
    assert solve(K, xi, labels).p_max == alone.p_max
