"""Exactness beyond the reach of brute force: planted solutions, symmetries, a second search."""

from itertools import permutations

import brute_force
import numpy as np
import pytest
from engine_calls import answers_of

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.workers.engines.questions import COUNT
from capsweep.workers.engines.searches import pigeonhole, triple
from capsweep.workers.shards import compute_shard

extended, slow = pytest.mark.extended, pytest.mark.slow

# The branches' shares of the errors. All but the last leave no pattern with three right votes.
SHAPES = {
    "balanced": (1 / 3, 1 / 3, 1 / 3),
    "lopsided": (0.2, 0.2, 0.6),
    "one wrong throughout": (0, 0, 1),
    "one right throughout": (0, 0.5, 0.5),
    "staggered": (0.25, 0.35, 0.4),
    "typical": (0.25, 0.25, 0.25),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("N", [33, 45, pytest.param(63, marks=slow), pytest.param(75, marks=slow)])
def test_planted_solutions_are_found(N, shape):
    # So many patterns that chance solutions are out of the question.
    P = 60 if N == 33 else 120
    orders = sorted(set(permutations(round(share * P) for share in SHAPES[shape])))
    for seed, errors in enumerate(orders):
        patterns = ("gaussian", "binary")[(seed + N // 6) % 2]
        xi, labels, hidden = brute_force.planted(N, errors, P, seed, patterns)
        assert brute_force.judge(xi, labels, hidden)[0].all()
        solution = capsweep.solve(xi, labels, measure=())
        assert solution.storable
        assert brute_force.judge(xi, labels, solution.weights)[0].all()


def transformed(xi, rng):
    """Branches permuted, and inputs permuted and flipped within each branch."""
    branches = xi.reshape(len(xi), 3, -1)[:, [1, 2, 0]]
    branches = np.stack([rng.permutation(branches[:, k], axis=1) for k in range(3)], axis=1)
    return (branches * rng.choice([-1, 1], branches.shape[1:])).reshape(xi.shape)


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    "N", [33, 45, pytest.param(63, marks=extended), pytest.param(75, marks=slow)]
)
def test_answers_respect_the_symmetries(N, patterns):
    rng = np.random.default_rng(N)
    for sample in range(2):
        xi, labels = capsweep.draw(N, N + 30, sample=sample, patterns=patterns)
        p_max = capsweep.solve(xi, labels, measure=()).p_max
        assert capsweep.solve(transformed(xi, rng), labels, measure=()).p_max == p_max
        for P in (p_max, p_max + 1):
            order = rng.permutation(P)
            assert capsweep.solve(xi[order], labels[order], measure=()).storable == (p_max == P)


@pytest.mark.parametrize(
    ("N", "P", "kappa"),
    [(39, 18, 0.0), (45, 29, 0.0), (45, 80, -0.4), pytest.param(51, 42, 0.0, marks=extended)],
)
def test_the_triple_search_counts_as_the_pigeonhole_search_does(N, P, kappa):
    # With so few patterns, the lists of unions fill up and are used many times over.
    xi, labels = capsweep.draw(N, P, sample=2, patterns="gaussian")
    counted = capsweep.solve(xi, labels, measure="solutions", kappa=kappa)
    asked = COUNT, [P], Experiment(kappa=kappa), N
    (expected,) = answers_of(pigeonhole, *asked, sample=(xi, labels))
    assert counted.solutions == expected.value[0] > 0


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
def test_degenerate_samples_have_their_obvious_answers(patterns):
    N, P = 57, 52
    xi, _ = capsweep.draw(N, P, patterns=patterns)
    zeros = capsweep.solve(0 * xi, measure="k_opt")
    assert (zeros.p_max, zeros.k_opt) == (0, 0)

    equal = capsweep.solve(xi[[0] * P], measure="k_opt")
    branches = xi[0].reshape(3, -1)
    best = np.abs(branches).sum(axis=1) / np.sqrt(N / 3 * (branches**2).sum(axis=1))
    assert (equal.p_max, equal.k_opt) == (P, pytest.approx(np.median(best)))

    contradicted = capsweep.solve(xi[[0, 1, 2] * 17 + [0]], [1] * 51 + [-1], measure="k_opt")
    assert contradicted.p_max == 51
    assert contradicted.k_opt <= 0


@pytest.mark.parametrize("branch", range(3))
@pytest.mark.parametrize("signed", [False, True])
def test_a_branch_with_equal_patterns_leaves_the_optimum_of_numpy(branch, signed):
    # Such a branch has thousands of copies of each of its masks, of which a climb keeps one.
    xi, labels = capsweep.draw(33, 30, sample=branch, patterns="gaussian")
    part = slice(11 * branch, 11 * branch + 11)
    xi[:, part] = xi[0, part] * (1 if signed else labels[:, None])
    solution = capsweep.solve(xi, labels, measure="k_opt")
    assert brute_force.judge(xi, labels, solution.k_opt_weights)[1].min() == solution.k_opt
    assert brute_force.count_committee(xi, labels, solution.k_opt + 1e-13, cosine=True) == 0


@pytest.mark.parametrize("P", [6, 20])
def test_a_contradictory_pair_among_few_patterns_sets_k_opt(P):
    # The pair's stabilities are opposite, so the best is a median of the least size on it.
    xi, labels = capsweep.draw(57, P, patterns="gaussian")
    xi[-1], labels[-1] = xi[1], -labels[1]
    branches = xi[1].reshape(3, 19)
    signs = 1 - 2 * (np.arange(2**18)[:, None] >> np.arange(19) & 1)
    least = (np.abs(signs @ branches.T) / np.sqrt(19 * (branches**2).sum(axis=1))).min()
    solution = capsweep.solve(xi, labels, measure="k_opt")
    assert solution.k_opt == pytest.approx(-least, abs=1e-14)


def test_the_least_memory_gives_the_same_values():
    # At this size and load the shortest lists are refilled several times.
    shard = Experiment(patterns="gaussian"), 69, range(2), (Row("storable"), Row("solutions", 58))
    assert triple.union_room(23, 58, 0) < triple.union_room(23, 58, 10**12)
    tight, ample = (compute_shard(*shard, spare_memory=spare) for spare in (0, 1e12))
    for row, name in zip(shard[3], ("p_max", "solutions"), strict=True):
        np.testing.assert_array_equal(tight[row][name], ample[row][name])
        assert tight[row][name].any()


def test_a_contradiction_among_few_patterns_needs_no_search():
    xi, labels = capsweep.draw(75, 80, patterns="gaussian")
    xi[14], labels[14] = xi[3], -labels[3]
    assert capsweep.solve(xi, labels, measure=()).p_max == 14
    assert capsweep.solve(xi[:, :57], labels, measure="solutions").solutions == 0
    assert capsweep.solutions(xi[:15], labels[:15]).shape == (0, 75)


def test_counts_add_up_when_a_branch_takes_several_batches():
    # Each solution of the other patterns gets the last one either right or wrong.
    xi, labels = capsweep.draw(57, 42, sample=1, patterns="gaussian")
    rng = np.random.default_rng(0)
    flipped = np.append(labels[:-1], -labels[-1])
    whole, right, wrong = (
        capsweep.solve(patterns, signs, measure="solutions").solutions
        for patterns, signs in (
            (xi[:-1], labels[:-1]),
            (transformed(xi, rng), labels),
            (xi, flipped),
        )
    )
    assert whole == right + wrong > 1000
