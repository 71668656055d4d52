"""The pigeonhole search beyond the reach of brute force: a second search, planting, symmetries."""

import brute_force
import numpy as np
import pytest
from awkward_samples import CORRELATED, KAPPAS, WORD_EDGES, correlated, samples
from engine_calls import answers_of
from hypothesis import given, settings
from hypothesis import strategies as st

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.questions import BEST_STABILITY, LONGEST_PREFIX
from capsweep.workers.engines.searches import pigeonhole, triple

slow = pytest.mark.slow
LARGE = [
    ("committee:5", 45),
    ("committee:7", 42),
    ("tree:3x3", 45),
    ("tree:3x5", 45),
    ("tree:5x3", 45),
    pytest.param("committee:5", 65, marks=slow),
    pytest.param("committee:7", 56, marks=slow),
    pytest.param("tree:3x3", 63, marks=slow),
]


@settings(max_examples=60)
@given(data=st.data(), kappa=KAPPAS, P=st.integers(1, 60) | st.sampled_from(WORD_EDGES))
def test_it_agrees_with_the_triple_search(data, kappa, P):
    sample = data.draw(samples(27, P))
    for question in LONGEST_PREFIX, BEST_STABILITY:
        asked = question, [P], Experiment(kappa=kappa), 27, 1, sample
        assert answers_of(pigeonhole, *asked)[0].value == answers_of(triple, *asked)[0].value


@pytest.mark.parametrize(
    ("network", "N"),
    [
        ("committee:3", 27),
        ("committee:5", 25),
        pytest.param("committee:7", 28, marks=pytest.mark.extended),
        pytest.param("tree:3x3", 27, marks=pytest.mark.extended),
    ],
)
@settings(max_examples=8)
@given(data=st.data(), kappa=KAPPAS, P=st.integers(20, 80))
def test_its_counts_and_fewest_errors_are_those_of_the_density_of_states(
    network, N, data, kappa, P
):
    xi, labels = data.draw(samples(N, P))
    options = {"network": network, "kappa": kappa}
    found = capsweep.solve(xi, labels, measure=["min_errors", "density_of_states"], **options)
    assert found.min_errors == np.flatnonzero(found.density_of_states)[0]
    if found.density_of_states[0] < 2**20:
        counted = capsweep.solve(xi, labels, measure="solutions", **options)
        assert counted.solutions == found.density_of_states[0]


def taught(network, xi, seed):
    hidden = np.random.default_rng(seed).choice([-1, 1], xi.shape[1])
    stored = [brute_force.judge(xi, np.full(len(xi), s), hidden, network)[0][0] for s in (1, -1)]
    has_label = stored[0] | stored[1]
    return xi[has_label], np.where(stored[0], 1, -1)[has_label], hidden


@pytest.mark.parametrize(("network", "N"), LARGE)
def test_a_planted_solution_is_found_and_so_are_planted_errors(network, N):
    xi, labels, hidden = taught(network, capsweep.draw(N, 12 * N, patterns="gaussian")[0], N)
    assert hidden.tolist() in capsweep.solutions(xi, labels, network=network).tolist()
    labels[[7, 70]] *= -1
    solution = capsweep.solve(xi, labels, measure=["verdict", "min_errors"], network=network)
    stored, _ = brute_force.judge(xi, labels, solution.min_errors_weights, network)
    assert (~stored).sum() == solution.min_errors == 2


@pytest.mark.parametrize("kind", CORRELATED)
@pytest.mark.parametrize(("network", "N"), [("committee:3", 48), *LARGE[:3]])
def test_a_teacher_of_correlated_patterns_is_matched(network, N, kind):
    xi, labels, _ = taught(network, correlated(kind, np.random.default_rng(0), N, 3 * N), N)
    weights = capsweep.solve(xi, labels, measure="verdict", network=network).weights
    assert brute_force.judge(xi, labels, weights, network)[0].all()


@pytest.mark.parametrize(("network", "N"), LARGE)
def test_answers_respect_the_symmetries(network, N):
    rng, voters = np.random.default_rng(N), brute_force.FAN_INS[network][-1]
    xi, labels = capsweep.draw(N, N + 20, patterns="gaussian")
    p_max = capsweep.solve(xi, labels, measure=(), network=network).p_max
    changed = np.roll(xi, N // voters, axis=1) * rng.choice([-1, 1], N)
    for P in p_max - 3, p_max, p_max + 1:
        counts = {
            len(capsweep.solutions(x[order], labels[order], network=network))
            for x, order in ((xi, np.arange(P)), (changed, rng.permutation(P)))
        }
        assert [count > 0 for count in counts] == [p_max >= P]
