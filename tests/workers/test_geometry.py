"""What is made of all solutions of a sample, against NumPy."""

from collections import Counter

import brute_force
import numpy as np
import pytest
from awkward_samples import KAPPAS, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.stats import chisquare

import capsweep
from capsweep.common.networks import codes_of, parse_network
from capsweep.workers.engines.interface import Lists
from capsweep.workers.engines.solution_space import visits
from capsweep.workers.engines.solution_space.clusters import survey_clusters
from capsweep.workers.engines.solution_space.neighbourhoods import log_counts_within

SIZES = {"perceptron": 10, "committee:3": 12, "symmetric": 10, "parity:2": 10, "tree:3x3": 9}


@st.composite
def cases(draw, sizes=SIZES):
    network = draw(st.sampled_from(list(sizes)))
    xi, labels = draw(samples(sizes[network], draw(st.integers(2, sizes[network] + 2))))
    kappa = {"symmetric": 1.0, "parity:2": 0.0}.get(network, draw(KAPPAS))
    return xi, labels, {"network": network, "kappa": kappa}


@settings(max_examples=100)
@given(cases(), st.sampled_from(["masks", "gray"]))
def test_geometry_local_entropy_and_magnetisation(case, engine):
    xi, labels, model = case
    J = brute_force.solve(xi, labels, **model).solutions
    names = ["geometry", "local_entropy", "magnetisation"]
    found = capsweep.solve(xi, labels, measure=names, engine=engine, workers=1, **model)
    shares = [found.largest_cluster, found.isolated, found.backbone]
    if not len(J):
        assert np.isnan([*shares, *found.local_entropy, *found.magnetisation]).all()
        return
    sizes, entropies = brute_force.cluster_sizes(J), brute_force.local_entropies(J)
    assert shares == [sizes.max() / len(J), (sizes == 1).sum() / len(J), (J[0] == J).all(0).mean()]
    assert_allclose(found.local_entropy, entropies.mean(axis=0), atol=1e-11)
    assert_allclose(found.local_entropy_max, entropies.max(axis=0), atol=1e-11)
    assert_array_equal(found.magnetisation, J.mean(axis=0))


def test_without_patterns_they_are_those_of_the_whole_cube():
    names = ["geometry", "local_entropy", "magnetisation", "overlap"]
    empty, idle = (
        capsweep.solve(np.zeros((P, 8)), measure=names, network="symmetric", kappa=1)
        for P in (0, 1)
    )
    for name in [
        "largest_cluster",
        "isolated",
        "backbone",
        "local_entropy",
        "magnetisation",
        "overlap",
    ]:
        assert_allclose(getattr(empty, name), getattr(idle, name), atol=1e-7)


@pytest.mark.parametrize(
    ("network", "N"),
    [("perceptron", 64), ("perceptron", 127), ("committee:3", 105), ("committee:13", 65)],
)
def test_lists_of_long_codes(network, N):
    rng = np.random.default_rng(N)
    flips = np.zeros((300, N), bool)
    flips[np.arange(300), rng.integers(N, size=300)] = True
    flips |= (rng.random((300, 1)) < 0.2) & (rng.random((300, N)) < 0.6)
    J = np.unique(1 - 2 * (flips.cumsum(axis=0) % 2), axis=0)
    network, table = parse_network(network), np.array([[len(J)], [0], [len(J)], [0]])
    lists = Lists(codes_of(J, network), *table, np.zeros(1, np.uint8))
    sizes = np.bincount(connected_components(J @ J.T == N - 2)[1])
    expected = [len(sizes), sizes.max(), (sizes == 1).sum(), 0]
    assert survey_clusters(lists, N, network.branches)[0].tolist() == expected
    entropies = N * brute_force.local_entropies(J)
    found = log_counts_within(lists, N, network.branches)[0]
    assert_allclose(found, [entropies.mean(axis=0), entropies.max(axis=0)], atol=1e-9)


@settings(max_examples=30)
@given(cases({"symmetric": 9}) | cases({"symmetric": 10}))
def test_the_symmetric_perceptron_has_the_distribution_of_the_absolute_overlap(case):
    xi, labels, model = case
    J, N = brute_force.solve(xi, labels, **model).solutions, xi.shape[1]
    J = J[J[:, 0] > 0]
    distances = (N - np.abs(J @ J.T))[np.triu_indices(len(J), 1)] // 2
    expected = np.bincount(distances, minlength=N + 1) / max(distances.size, 1)
    assert_allclose(capsweep.solve(xi, measure="overlap", **model).overlap, expected, rtol=1e-6)


def assert_lists_those_with_errors(xi, labels, errors, model):
    weights = brute_force.all_signs(xi.shape[1])
    wrong = len(xi) - brute_force.judge(xi, labels, weights, **model)[0].sum(axis=1)
    found = capsweep.solutions(xi, labels, errors=errors, **model)
    assert_array_equal(found, np.unique(weights[wrong <= errors], axis=0))


@settings(max_examples=100)
@given(cases(), st.integers(1, 4) | st.just(99))
def test_weights_with_errors_are_listed_once_each(case, errors):
    assert_lists_those_with_errors(case[0], case[1], errors, case[2])


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
def test_so_they_are_by_branch_and_bound(patterns):
    xi, labels = capsweep.draw(27, 23, patterns=patterns)
    options = {"network": "perceptron", "measure": "density_of_states", "workers": 1}
    J = capsweep.solutions(xi, labels, network="perceptron", errors=1)
    assert len(np.unique(J, axis=0)) == len(J) > 0
    assert len(J) == capsweep.solve(xi, labels, **options).density_of_states[:2].sum()
    assert capsweep.check(xi, labels, J, network="perceptron").sum(axis=1).min() == 22


def test_the_magnetisation_of_more_solutions_than_a_list_holds():
    """One pattern: a weight decides it if the others tie in its branch, and the branches too."""
    xi, labels = capsweep.draw(27, 1)
    found = capsweep.solve(xi, labels, measure=["magnetisation", "solutions"], progress=False)
    assert found.solutions == 2**26
    assert_array_equal(found.magnetisation, labels[0] * xi[0] * (70 / 256) / 2)


@pytest.fixture(params=["listing", "guessing", "thinning"])
def way(request, monkeypatch):
    """Make a small sample take each of the three ways to a pick."""
    if request.param != "listing":
        monkeypatch.setattr(visits, "MAX_STUDIED", 16)
        monkeypatch.setattr(visits, "_GROWTH", 2**12)
        monkeypatch.setattr(visits, "_SPARE", 8)
    unused = {"guessing": "_thinned", "thinning": "_guessed"}.get(request.param, "_guessed")
    monkeypatch.setattr(visits, unused, lambda *arguments: None)


def p_value_of(picks, J):
    counts = Counter(map(tuple, picks))
    assert counts.keys() <= set(map(tuple, J))
    return chisquare([counts[tuple(row)] for row in J]).pvalue


def test_a_pick_is_uniform(way):
    xi, labels = capsweep.draw(12, 8, patterns="gaussian", sample=1)
    J = capsweep.solutions(xi, labels, errors=1)
    picks = np.array([capsweep.solutions(xi, labels, errors=1, pick=6, seed=s) for s in range(600)])
    assert 60 < len(J) < 300
    assert all(len(np.unique(pick, axis=0)) == 6 for pick in picks)
    assert p_value_of(picks.reshape(-1, 12), J) > 0.01
    assert p_value_of(picks[:, 0], J) > 0.01
    # The test sees a choice that favours the first solutions in one pick of ten.
    picks[::10] = J[:6]
    assert p_value_of(picks.reshape(-1, 12), J) < 1e-6


def test_a_pick_follows_its_seed_and_gives_all_of_few():
    xi, labels = capsweep.draw(15, 10)
    first, again, other = (capsweep.solutions(xi, labels, pick=5, seed=s) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()
    everything = np.unique(capsweep.solutions(xi, labels, pick=10**6), axis=0)
    assert_array_equal(everything, capsweep.solutions(xi, labels))
    assert capsweep.solutions([[1, 1, 1], [-1, -1, -1]], pick=3).shape == (0, 3)


@pytest.mark.parametrize(("network", "N", "P"), [("committee:3", 57, 6), ("perceptron", 99, 0)])
def test_a_pick_of_far_too_many_to_visit(network, N, P):
    xi, labels = capsweep.draw(N, P)
    J = capsweep.solutions(xi, labels, network=network, pick=400)
    assert len(np.unique(J, axis=0)) == 400
    assert capsweep.check(xi, labels, J, network=network).all()
    assert np.abs(J.mean(axis=0)).max() < (0.7 if P else 0.2)


def test_limits_are_refused_before_any_work():
    with pytest.raises(ValueError, match=r"about 2\^54 solutions.*pick fewer"):
        capsweep.solutions(*capsweep.draw(99, 45), pick=10)
    for name, bits in ("local_entropy", 15), ("geometry", 16):
        with pytest.raises(ValueError, match=rf"{name} visits.*limit of 2\^{bits}"):
            capsweep.run(N=33, alpha=0.3, measure=name)
    with pytest.raises(ValueError, match="more than the limit of 1,048,576"):
        capsweep.solve(*capsweep.draw(27, 3), measure="local_entropy", workers=1)


def test_the_limit_of_a_pick_counts_the_weights_that_make_errors():
    xi, labels = capsweep.draw(101, 50)
    picked = capsweep.solutions(xi, labels, network="perceptron", errors=25, pick=5)
    assert (capsweep.check(xi, labels, picked, network="perceptron").sum(axis=1) >= 25).sum() == 5
    with pytest.raises(ValueError, match=r"about 2\^48 solutions"):
        capsweep.solutions(*capsweep.draw(127, 127), network="perceptron", errors=10, pick=5)
