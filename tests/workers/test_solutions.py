"""Listing solutions, checking many at once, and their clusters. See also test_engines_agree.py."""

import brute_force
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import capsweep


@pytest.mark.parametrize(
    ("network", "N", "P", "kappa"),
    [
        ("committee:3", 45, 36, 0.0),
        ("committee:3", 33, 24, -0.1),
        ("perceptron", 35, 22, 0.0),
        ("parity:2", 34, 24, 0.0),
        ("parity:5", 35, 25, 0.0),
    ],
)
def test_the_list_is_what_the_measures_count(network, N, P, kappa):
    xi, labels = capsweep.draw(N, P, patterns="gaussian")
    options = {"network": network, "kappa": kappa}
    J = capsweep.solutions(xi, labels, **options)
    counted = capsweep.solve(xi, labels, measure="solutions", **options)
    assert len(J) == counted.solutions > 20
    np.testing.assert_array_equal(J, np.unique(J, axis=0), strict=True)
    assert brute_force.judge(xi, labels, J, network, kappa)[0].all()
    clusters, _ = connected_components(J.astype(np.float32) @ J.T.astype(np.float32) == N - 2)
    assert capsweep.solve(xi, labels, measure="clusters", **options).clusters == clusters > 1


@pytest.mark.parametrize("P", [0, 1, 6])
def test_the_limit_is_met_exactly_or_refused(P):
    xi, labels = (array[:P] for array in capsweep.draw(9, 6))
    expected = brute_force.solve(xi, labels).solutions if P else brute_force.all_signs(9)
    assert capsweep.solutions(xi, labels, limit=len(expected)).tolist() == sorted(expected.tolist())
    with pytest.raises(ValueError, match=f"more than limit = {len(expected) - 1} solutions"):
        capsweep.solutions(xi, labels, limit=len(expected) - 1)


@pytest.mark.parametrize("P", [0, 3])
@pytest.mark.parametrize(("network", "N"), [("committee:3", 57), ("perceptron", 63)])
def test_a_vast_number_of_solutions_is_refused_without_visiting_them(network, N, P):
    with pytest.raises(ValueError, match="more than limit"):
        capsweep.solutions(*capsweep.draw(N, P), network=network, limit=1000)


@pytest.mark.parametrize("limit", [0, 2.5, None, 2**24 + 1])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(ValueError, match="limit must be"):
        capsweep.solutions(*capsweep.draw(9, 6), limit=limit)


def test_an_unstorable_sample_has_an_empty_list_and_no_cluster():
    xi, labels = capsweep.draw(75, 9)
    xi[8], labels[8] = xi[0], -labels[0]
    J = capsweep.solutions(xi, labels)
    assert (J.shape, capsweep.check(xi, labels, J).shape) == ((0, 75), (0, 9))
    assert capsweep.solve(xi[:, :27], labels, measure="clusters").clusters == 0


def test_clusters_of_too_many_solutions_are_refused():
    with pytest.raises(ValueError, match="more than the limit of 16,777,216"):
        capsweep.solve(*capsweep.draw(30, 2), network="parity:2", measure="clusters")


@pytest.mark.parametrize(("network", "kappa"), [("tree:3x3", -0.2), ("parity:3", 0.0)])
def test_check_takes_many_weight_vectors(network, kappa):
    rng = np.random.default_rng(0)
    xi, labels = rng.integers(-2, 3, (150, 27)), rng.choice([-1, 1], 150)
    J = rng.choice([-1, 1], (3000, 27))
    stored = capsweep.check(xi, labels, J, network=network, kappa=kappa)
    np.testing.assert_array_equal(stored, brute_force.judge(xi, labels, J, network, kappa)[0])
    assert capsweep.check(xi, labels, J[:1], network=network).shape == (1, 150)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones((9, 2)), r"\(9,\) or \(Z, 9\)"),
        (np.ones((2, 2, 9)), "has shape"),
        (1 - np.eye(2, 9, 4), r"weights\[0, 4\] is 0"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        capsweep.check(*capsweep.draw(9, 6), weights)


def test_a_sweep_stores_the_clusters_of_each_sample(tmp_path):
    sweep = {"N": 9, "alpha": [0.4, 0.8], "measure": "clusters", "store": tmp_path / "a.zarr"}
    capsweep.run(**sweep, samples=5)
    root, stored = capsweep.run(**sweep, samples=12), capsweep.open_samples(sweep["store"], 9)
    drawn = [[capsweep.draw(9, P, sample=k) for k in range(12)] for P in (4, 7)]
    expected = [
        [brute_force.clusters(brute_force.solve(*sample).solutions) for sample in row]
        for row in drawn
    ]
    assert stored.clusters.sel(P=[4, 7]).values.tolist() == expected
    np.testing.assert_allclose(root.clusters_mean[0], np.mean(expected, axis=1))
