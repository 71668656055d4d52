"""The theory of learning from a teacher, and the neighbours of a planted solution."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import capsweep
from capsweep.theory import replica
from capsweep.theory.planted import mean_neighbours

# α, S, q, the Gibbs error and the Bayes error, from a separate calculation. The last α is the jump.
REFERENCE = {
    "perceptron": [
        (0.5, 0.37213, 0.29309, 0.40532, 0.3179),
        (1, 0.10611, 0.56071, 0.31053, 0.2306),
        (1.24468, 0, 0.69376, 0.25595, 0.1867),
    ],
    "committee:3": [
        (0.5, 0.36061, 0.22137, 0.44635, 0.366),
        (1, 0.05835, 0.44231, 0.38752, 0.300),
        (1.10435, 0, 0.49398, 0.37221, 0.285),
    ],
}


@pytest.mark.parametrize("network", REFERENCE)
def test_reference_values(network):
    alpha, *expected, bayes = np.transpose(REFERENCE[network])
    load = replica.learning_load(network=network)
    found = replica.learning(np.minimum(alpha, load - 1e-9), network=network)
    assert abs(load - alpha[-1]) < 6e-6
    assert_allclose([found.entropy, found.q, found.gibbs_error], expected, atol=8e-6)
    assert_allclose(found.bayes_error, bayes, atol=5e-4 if network == "committee:3" else 5e-5)
    assert found.replicon.max() < 1
    beyond = replica.learning(load, network=network)
    assert (beyond.q, beyond.gibbs_error, beyond.bayes_error) == (1, 0, 0)


def test_the_errors_have_their_closed_forms():
    one, three = (replica.learning([0, 0.4, 1.1], network=network) for network in REFERENCE)
    assert_allclose(one.gibbs_error, np.arccos(one.q) / np.pi, atol=1e-9)
    assert_allclose(one.bayes_error, np.arccos(np.sqrt(one.q)) / np.pi, atol=1e-6)
    rho = 1 - 2 / np.pi * np.arccos(three.q)
    assert_allclose(three.gibbs_error, (1 - 3 * rho / 4 - rho**3 / 4) / 2, atol=1e-6)


@pytest.mark.parametrize("network", [*REFERENCE, "committee:inf"])
def test_the_replicon_is_the_rate_at_which_the_overlap_settles(network):
    """With a teacher, q = F(αA(q)) has the slope Λ, so α dq/dα = q̂ F'(q̂) / (1 − Λ)."""
    below, at, above = (replica.learning(0.8 + step, network=network) for step in (-1e-3, 0, 1e-3))
    z, weights = np.polynomial.hermite_e.hermegauss(100)
    qhat = np.linspace(0.01, 2, 4001)
    F = np.tanh(qhat[:, None] + z * np.sqrt(qhat[:, None])) @ weights / weights.sum()
    response = np.interp(at.q, F, qhat * np.gradient(F, qhat))
    assert_allclose(0.8 * (above.q - below.q) / 2e-3, response / (1 - at.replicon), rtol=1e-3)


def test_parity_learns_nothing_and_then_all():
    found = replica.learning([0.9, 1.0], network="parity:3")
    assert found.gibbs_error.tolist() == [0.5, 0]
    assert_allclose(found.entropy, [0.1 * np.log(2), 0])
    with pytest.raises(ValueError, match="no labels"):
        replica.learning(1, network="symmetric")


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
def test_planted_neighbours_are_the_mean_pairs_over_the_mean_solutions(patterns):
    N, P, Q = 11, 8, 1500
    pairs, counts = np.empty((Q, N + 1)), np.empty(Q)
    for index in range(Q):
        xi, _ = capsweep.draw(N, P, sample=index, patterns=patterns)
        J = capsweep.solutions(xi, network="symmetric", kappa=0.95)
        pairs[index], counts[index] = (
            np.bincount((N - J @ J.T).ravel() // 2, minlength=N + 1),
            len(J),
        )
    excess = pairs - counts[:, None] * mean_neighbours(N, P, 0.95, is_binary=patterns == "binary")
    assert (np.abs(excess.mean(axis=0)) <= 3.5 * excess.std(axis=0) / Q**0.5 + 1e-6).all()
