"""The perceptron's branch and bound, at sizes where most of the work is bounding."""

import brute_force
import numpy as np
import pytest
from awkward_samples import KAPPAS, WORD_EDGES, samples
from engine_calls import answers_of
from hypothesis import given, settings
from hypothesis import strategies as st

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.questions import BEST_STABILITY, COUNT, LONGEST_PREFIX
from capsweep.workers.engines.searches import bound, tiles

extended, slow = pytest.mark.extended, pytest.mark.slow


def solve(xi, labels=None, measure=(), **options):
    return capsweep.solve(xi, labels, network="perceptron", measure=measure, **options)


@settings(max_examples=150)
@given(data=st.data(), kappa=KAPPAS, P=st.integers(1, 40) | st.sampled_from(WORD_EDGES))
def test_it_agrees_with_the_tile_search(data, kappa, P):
    xi, labels = data.draw(samples(21, P))
    # Full mantissas, unless ties are to be kept.
    xi = xi * data.draw(st.sampled_from([1, 1, np.pi]))
    for question in LONGEST_PREFIX, BEST_STABILITY, COUNT:
        asked = question, [P], Experiment("perceptron", kappa=kappa), 21, 1, (xi, labels)
        assert answers_of(bound, *asked)[0].value == answers_of(tiles, *asked)[0].value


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
def test_the_largest_fields_fit_in_16_bits(kappa):
    # Only equal weights reach |field| = 63 = 7.94 √63. The two patterns pull against each other.
    xi = np.ones((2, 63)) * [[1], [-1]]
    assert solve(xi, kappa=kappa).p_max == (2 if kappa < 0 else 1)
