"""Replica symmetry for other weights than ±1."""

import math
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import fsolve, minimize_scalar
from scipy.special import log_ndtr, logsumexp, ndtr

from capsweep.theory import replica

# α_S, Q and q from a separate calculation, which has Q and q of the third only to about 0.001.
REFERENCE = [
    ("perceptron", "0/1", 0.58974, 0.32175, 0.74227),
    ("perceptron", "-1/0/1", 1.17448, 0.63054, 0.72072),
    ("perceptron", "-2/-1/1/2", 1.33147, 2.32798, 0.81902),
    ("committee:3", "0/1", 0.72349, 0.37340, 0.64751),
    ("committee:3", "-1/0/1", 1.38988, 0.66105, 0.53052),
    ("committee:3", "-2/-1/1/2", 1.68421, 2.47662, 0.63098),
]


@pytest.mark.parametrize(("network", "alphabet", "alpha_S", "Q", "q"), REFERENCE)
def test_reference_values_and_their_stability(network, alphabet, alpha_S, Q, q):
    model = {"network": network, "alphabet": alphabet}
    with warnings.catch_warnings(record=True, action="always") as caught:
        load = replica.capacity(**model)
    found = replica.symmetric_solution(load, **model)
    assert abs(load - alpha_S) < 6e-6
    assert_allclose([found.Q, found.q], [Q, q], atol=1.1e-3 if alpha_S == 1.33147 else 6e-6)
    assert abs(found.entropy) < 1e-9
    assert bool(caught) == (found.replicon > 1) == (alpha_S == 1.68421)
    assert replica.annealed_bound(**model) == math.log2(alphabet.count("/") + 1)


@pytest.mark.parametrize("network", ["perceptron", "committee:3", "symmetric"])
def test_weights_that_are_twice_as_large_act_like_half_the_margin(network):
    plain, large = {"network": network, "kappa": 0.4}, {"kappa": 0.8, "alphabet": "-2/2"}
    for function in replica.capacity, replica.annealed_bound:
        assert_allclose(function(**plain | large), function(**plain), rtol=1e-6)
    one, other = (replica.symmetric_solution(0.4, T=0.5, **plain | more) for more in ({}, large))
    for name in "q", "entropy", "energy", "replicon":
        assert_allclose(getattr(other, name), getattr(one, name), atol=1e-6)


def perceptron_entropy(values, kappa, alpha, Q):
    """At a fixed Q, by plain sums and numerical derivatives. Returns S and q."""
    z = np.linspace(-10, 10, 2001)
    weights, J = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum(), np.array(values)

    def S(point):
        q, qhat, Qhat = ndtr(point[0]), np.exp(point[1]), point[2]
        inner = logsumexp(np.outer(z * qhat**0.5, J) + (Qhat - qhat / 2) * J**2, axis=1)
        G = log_ndtr((q**0.5 * z - kappa / Q**0.5) / (1 - q) ** 0.5)
        return -Qhat * Q + qhat * q * Q / 2 + weights @ (inner + alpha * G)

    point = fsolve(
        lambda x: [(S(x + h) - S(x - h)) * 5e3 for h in 1e-4 * np.eye(3)], [0.9, 1, 1], xtol=1e-6
    )
    return S(point), ndtr(point[0])


@pytest.mark.parametrize(
    ("values", "kappa"), [((-2, -1, 1, 2), 0), ((-1, 0, 2), 0.4), ((-2, 1), -0.3)]
)
def test_the_entropy_is_the_largest_over_the_norm(values, kappa):
    model = {"network": "perceptron", "kappa": kappa, "alphabet": "/".join(map(str, values))}
    with warnings.catch_warnings(action="ignore", category=replica.UnstableWarning):
        load = replica.capacity(**model)
    ours = replica.symmetric_solution(load, **model)
    best = minimize_scalar(
        lambda Q: -perceptron_entropy(values, kappa, load, Q)[0],
        bounds=(0.9 * ours.Q, 1.15 * ours.Q),
        options={"xatol": 1e-6},
    )
    q = perceptron_entropy(values, kappa, load, best.x)[1]
    assert_allclose([best.fun, best.x, q], [0, ours.Q, ours.q], atol=2e-5)


@pytest.mark.parametrize(("network", "kappa"), [("perceptron", 0.5), ("symmetric", 1)])
def test_the_annealed_bound_is_where_the_mean_count_is_one(network, kappa):
    N, bound = 4000, replica.annealed_bound(network=network, kappa=kappa, alphabet="-2/-1/1/2")
    large = np.arange(N + 1)
    margins = kappa / np.sqrt(1 + 3 * large / N)
    chances = 2 * ndtr(margins) - 1 if network == "symmetric" else ndtr(-margins)
    counts = [math.lgamma(N + 1) - math.lgamma(k + 1) - math.lgamma(N - k + 1) for k in large]
    assert abs(logsumexp(counts + N * (np.log(2) + bound * np.log(chances))) / N) < 3e-4


def test_what_has_no_capacity_says_why():
    assert replica.annealed_bound(kappa=-0.1, alphabet="0/1") == math.inf
    for model, words in [
        ({"kappa": -0.1, "alphabet": "0/1"}, "stores everything with zeros"),
        ({"network": "symmetric", "kappa": 1, "alphabet": "-1/2"}, "only annealed_bound"),
        ({"network": "parity:2", "alphabet": "0/1"}, "only weights of ±1"),
        ({"network": "perceptron", "alphabet": "6/7"}, "beyond q = 0.97"),
    ]:
        with pytest.raises(ValueError, match=words):
            replica.capacity(**model)
