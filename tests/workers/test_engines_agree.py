"""Both engines against plain NumPy, sample by sample."""

import brute_force
import numpy as np
import pytest
from awkward_samples import KAPPAS, WORD_EDGES, samples
from hypothesis import given, settings
from hypothesis import strategies as st

import capsweep
from capsweep.workers.engines.findings import SUBSET_SIZE

SIZES = [
    ("committee:3", 3),
    ("committee:3", 9),
    ("perceptron", 1),
    ("perceptron", 5),
    ("perceptron", 11),
    ("committee:5", 5),
    ("committee:5", 10),
    ("committee:7", 7),
    ("tree:3x3", 9),
    ("parity:2", 10),
    ("parity:3", 9),
    ("parity:4", 12),
    ("parity:5", 5),
    ("symmetric", 1),
    ("symmetric", 4),
    ("symmetric", 9),
    ("full-committee:3", 9),
    ("full-committee:3", 12),
    ("full-committee:5", 10),
    ("committee:3", 6),
    ("perceptron", 10),
    ("parity:2", 8),
    ("parity:3", 6),
]


def measures_of(network):
    undefined = {"parity": 2, "symmetric": 2, "full-committee": 1}.get(network.split(":")[0], 0)
    return ["overlap", "k_opt", "solutions", "min_errors", "clusters"][undefined:]


def awkward_sample(network, N, P, data):
    K = brute_force.branches_of(network)
    return data.draw(samples(N // K if network.startswith("full") else N, P))


def assert_witnesses_hold(xi, labels, solution, network="committee:3", kappa=0.0):
    stored, _ = brute_force.judge(xi, labels, solution.weights, network, kappa)
    assert stored[0, : solution.p_max].all()
    checked = capsweep.check(xi, labels, solution.weights, network=network, kappa=kappa)
    np.testing.assert_array_equal(checked, stored[0])
    if solution.min_errors is not None:
        stored, _ = brute_force.judge(xi, labels, solution.min_errors_weights, network, kappa)
        assert (~stored).sum() == solution.min_errors
    if solution.k_opt is not None:
        _, stability = brute_force.judge(xi, labels, solution.k_opt_weights, network)
        assert stability.min() == pytest.approx(solution.k_opt, abs=1e-14)


def assert_engines_match_numpy(network, N, P, data):
    xi, labels = awkward_sample(network, N, P, data)
    kappa = 0.0 if network.startswith("parity") else data.draw(KAPPAS)
    if network == "symmetric":
        kappa = abs(kappa) or 2.0
    expected = brute_force.solve(xi, labels, network, kappa)
    options = {"network": network, "kappa": kappa}
    names = [*measures_of(network), "density_of_states"]
    masks = capsweep.solve(xi, labels, measure=names, engine="masks", **options)
    gray = capsweep.solve(xi, labels, measure=names, engine="gray", **options)

    for engine in "masks", "gray":
        verdict = capsweep.solve(xi, labels, measure="verdict", engine=engine, **options)
        assert (verdict.storable, verdict.p_max) == (expected.p_max == P, None)
        if verdict.storable:
            assert brute_force.judge(xi, labels, verdict.weights, network, kappa)[0].all()
        else:
            assert verdict.weights is None
    np.testing.assert_array_equal(masks.overlap, gray.overlap)
    assert masks.clusters == gray.clusters == brute_force.clusters(expected.solutions)
    listed = capsweep.solutions(xi, labels, **options)
    assert listed.tolist() == sorted(expected.solutions.tolist())
    assert masks.k_opt == gray.k_opt == pytest.approx(expected.k_opt, abs=1e-14)
    for solution in (masks, gray):
        assert (solution.p_max, solution.storable) == (expected.p_max, expected.p_max == P)
        assert solution.solutions == len(expected.solutions)
        np.testing.assert_array_equal(solution.density_of_states, expected.density_of_states)
        assert solution.min_errors == expected.min_errors
        assert_witnesses_hold(xi, labels, solution, **options)
    if masks.overlap is not None and masks.solutions <= SUBSET_SIZE:
        np.testing.assert_allclose(masks.overlap, brute_force.overlap(expected.solutions), 1e-6)


@pytest.mark.parametrize(("network", "N"), SIZES)
@settings(max_examples=50)
@given(data=st.data())
def test_every_measure_matches_numpy(network, N, data):
    P = data.draw(st.integers(1, 2 * N) | st.sampled_from(WORD_EDGES))
    assert_engines_match_numpy(network, N, P, data)


@pytest.mark.parametrize("P", WORD_EDGES)
@pytest.mark.parametrize(
    ("network", "N"), [("committee:3", 9), ("perceptron", 9), ("perceptron", 13), ("parity:2", 6)]
)
@settings(max_examples=8)
@given(data=st.data())
def test_masks_of_several_words_match_numpy(network, N, P, data):
    assert_engines_match_numpy(network, N, P, data)


@pytest.mark.parametrize(
    ("network", "N"),
    [
        ("committee:3", 15),
        ("committee:5", 15),
        ("committee:7", 14),
        ("tree:3x5", 15),
        ("tree:5x3", 15),
        ("perceptron", 15),
        ("parity:2", 14),
        ("perceptron", 16),
        ("symmetric", 15),
        ("symmetric", 16),
        ("parity:2", 16),
    ],
)
@settings(max_examples=8)
@given(data=st.data())
def test_wider_branches_match_numpy(network, N, data):
    assert_engines_match_numpy(network, N, data.draw(st.integers(8, 20)), data)


def assert_triple_search_matches_numpy(N, P, data, network):
    """Returns whether it also compared the solutions at p_max, which can be too many to visit."""
    given_xi, labels = awkward_sample(network, N, P, data)
    xi, kappa = brute_force.for_each_weight(given_xi, network), data.draw(KAPPAS)
    options = {"network": network, "kappa": kappa}
    solution = capsweep.solve(given_xi, labels, measure="k_opt", **options)
    assert_witnesses_hold(given_xi, labels, solution, **options)
    # The witnesses show that these are reached; NumPy shows that nothing beats them.
    assert brute_force.count_committee(xi, labels, solution.k_opt + 1e-13, cosine=True) == 0
    if not solution.storable:
        beyond = solution.p_max + 1
        assert brute_force.count_committee(xi[:beyond], labels[:beyond], kappa) == 0
    P = solution.p_max
    try:
        listed = capsweep.solutions(given_xi[:P], labels[:P], limit=2**18, **options)
    except ValueError as error:
        if "more than limit" not in str(error):
            raise
        return False
    counted = capsweep.solve(given_xi[:P], labels[:P], measure="solutions", **options)
    expected = brute_force.count_committee(xi[:P], labels[:P], kappa)
    assert counted.solutions == len(listed) == expected > 0
    return True


@pytest.mark.parametrize(
    ("network", "N", "examples"),
    [
        ("committee:3", 27, 120),
        ("committee:3", 24, 40),
        ("full-committee:3", 24, 40),
        ("full-committee:3", 27, 40),
    ],
)
def test_the_triple_search_matches_numpy(network, N, examples):
    counted = []

    @settings(max_examples=examples)
    @given(data=st.data())
    def compare(data):
        # Longer samples repeat a few patterns, and then have too many solutions.
        most_distinct = 2 * N // 3 if network.startswith("full") else 2 * N
        P = data.draw(st.integers(most_distinct - 6, most_distinct) | st.integers(1, 60))
        counted.append(assert_triple_search_matches_numpy(N, P, data, network))

    compare()
    assert sum(counted) >= 5


@pytest.mark.parametrize("P", WORD_EDGES)
@settings(max_examples=12)
@given(data=st.data())
def test_the_triple_search_matches_numpy_on_masks_of_several_words(P, data):
    assert_triple_search_matches_numpy(27, P, data, "committee:3")


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    ("N", "kappa"), [(27, -1.0), (27, -0.7), (27, 0.0), (33, -0.4), (33, 0.0), (33, 0.5)]
)
def test_random_samples_have_the_solution_counts_of_numpy(N, kappa, patterns):
    for sample in range(2):
        xi, labels = capsweep.draw(N, 600, sample=sample, patterns=patterns)
        p_max = capsweep.solve(xi, labels, measure=(), kappa=kappa).p_max
        for P in (int(0.8 * p_max), p_max, p_max + 1):
            count = capsweep.solve(xi[:P], labels[:P], measure="solutions", kappa=kappa).solutions
            assert count == brute_force.count_committee(xi[:P], labels[:P], kappa)
            assert (count > 0) == (p_max >= P)


@pytest.mark.parametrize(
    ("network", "N", "P"),
    [
        ("committee:3", 21, 19),
        ("perceptron", 21, 17),
        ("parity:2", 18, 15),
        ("committee:7", 21, 20),
        ("tree:3x3", 18, 19),
        ("symmetric", 20, 32),
        pytest.param("committee:3", 27, 22, marks=pytest.mark.extended),
        pytest.param("tree:3x3", 27, 22, marks=pytest.mark.slow),
        pytest.param("committee:5", 25, 20, marks=pytest.mark.slow),
    ],
)
def test_masks_matches_gray_beyond_numpy(network, N, P):
    xi, labels = capsweep.draw(N, P, sample=1, patterns="gaussian")
    names = [*measures_of(network), "density_of_states"]
    options = {"network": network, "kappa": float(network == "symmetric"), "measure": names}
    masks, gray = (capsweep.solve(xi, labels, engine=name, **options) for name in ("masks", "gray"))
    for name in ("p_max", *names):
        np.testing.assert_array_equal(getattr(masks, name), getattr(gray, name))


def test_a_sampled_overlap_is_close_to_the_whole_and_the_same_in_both_engines():
    xi, labels = capsweep.draw(15, 4, sample=3)
    solutions = brute_force.solve(xi, labels).solutions
    assert len(solutions) > 1.5 * SUBSET_SIZE
    masks, gray = (
        capsweep.solve(xi, labels, measure="overlap", engine=e) for e in ("masks", "gray")
    )
    np.testing.assert_array_equal(masks.overlap, gray.overlap)
    np.testing.assert_allclose(masks.overlap, brute_force.overlap(solutions), atol=0.01)
