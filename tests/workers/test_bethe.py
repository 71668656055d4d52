"""The Bethe entropy, and the P at which it reaches zero."""

import math

import numpy as np
import plain_bethe
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import command, shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.theory import replica


def solve(xi, labels=None, **options):
    return capsweep.solve(xi, labels, measure="bethe_entropy", **options)


@pytest.mark.parametrize(
    ("patterns", "values"), [("gaussian", [7.849, 9.208, 5.859]), ("binary", [7.749, 6.786, 8.356])]
)
def test_known_values_in_solve_and_to_the_last_bit_in_sweeps(patterns, values):
    found = [solve(*capsweep.draw(45, 34, sample=k, patterns=patterns)) for k in range(3)]
    assert_allclose([solved.bethe_entropy for solved in found], values, atol=6e-4)
    assert all(solved.bethe_converged is True and solved.storable is None for solved in found)
    swept = shard_values(
        Experiment(patterns=patterns), 45, range(3), {"bethe_entropy": (20, 34, 50)}
    )
    assert swept["bethe_entropy"][1].tolist() == [solved.bethe_entropy for solved in found]


@pytest.mark.parametrize(
    ("network", "N", "P", "patterns", "kappa", "threshold"),
    [
        ("committee:3", 57, 48, "gaussian", 0, 0),
        ("committee:3", 45, 17, "gaussian", 0.3, 0.3 * math.sqrt(15)),
        ("committee:3", 45, 97, "gaussian", -0.5, -0.5 * math.sqrt(15)),
        ("committee:3", 201, 150, "binary", 0, 0),
        # Fields of ±1 inputs are odd, and κ√n = 1.2, 0.8 and −1.2 part them as 2, 0 and −2 do.
        ("committee:3", 45, 9, "binary", 0.3, 2),
        ("committee:3", 45, 30, "binary", 0.2, 0),
        ("committee:3", 45, 70, "binary", -0.3, -2),
        ("perceptron", 129, 65, "gaussian", 0.1, 0.1 * math.sqrt(129)),
        ("perceptron", 31, 1, "binary", 0, 0),
        ("committee:5", 55, 40, "binary", 0, 0),
        ("tree:3x3", 63, 20, "gaussian", 0.1, 0.1 * math.sqrt(7)),
    ],
)
def test_it_agrees_with_plain_numpy(network, N, P, patterns, kappa, threshold):
    xi, labels = capsweep.draw(N, P, sample=1, patterns=patterns)
    found = solve(xi, labels, network=network, kappa=kappa)
    expected = plain_bethe.bethe_entropy(xi, labels, network, threshold)
    assert found.bethe_converged
    assert found.bethe_entropy == pytest.approx(expected, abs=1e-3)
    swept = shard_values(Experiment(network, patterns, kappa), N, range(2), {"bethe_entropy": [P]})
    assert swept["bethe_entropy"][0, 1] == found.bethe_entropy


@pytest.mark.parametrize(("kappa", "threshold"), [(0, 1), (0.5, 3), (0.4, 1), (-0.1, -1)])
def test_even_branches_of_signs_are_parted_at_an_odd_field(kappa, threshold):
    xi, labels = capsweep.draw(48, 5)
    expected = plain_bethe.bethe_entropy(xi, labels, threshold=threshold)
    assert solve(xi, labels, kappa=kappa).bethe_entropy == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("network", "N", "kappa", "alpha"),
    [("committee:3", 999, 0, 0.8), ("perceptron", 1001, 0.3, 0.4), ("tree:3x3", 999, 0, 0.7)],
)
def test_the_mean_tends_to_the_replica_entropy(network, N, kappa, alpha):
    P, experiment = round(alpha * N), Experiment(network, "gaussian", kappa)
    found = shard_values(experiment, N, range(8), {"bethe_entropy": [P]})
    expected = replica.symmetric_solution(P / N, network=network, kappa=kappa).entropy
    # One sample's S_B/N spreads by at most 0.013 here.
    assert found["bethe_converged"].all()
    assert found["bethe_entropy"].mean() / N == pytest.approx(expected, abs=3 * 0.013 / 8**0.5)


def test_awkward_samples_give_a_number_and_say_if_it_did_not_converge():
    xi, labels = capsweep.draw(21, 600, patterns="gaussian")
    hopeless = [solve(xi, labels), solve(xi[:9], labels[:9], kappa=1e300), solve(np.zeros((2, 9)))]
    assert all(
        math.isfinite(solved.bethe_entropy) and not solved.bethe_converged for solved in hopeless
    )
    free = [solve(xi[:0]), solve(xi, labels, kappa=-1e300), solve(0 * xi, kappa=-1)]
    assert_allclose([solved.bethe_entropy for solved in free], 21 * math.log(2), atol=1e-4)
    scaled = [solve(xi[:9] * scale, labels[:9]).bethe_entropy for scale in (1, 1e-200, 3e200)]
    assert_allclose(scaled, scaled[0], atol=1e-4)


def test_beside_another_measure_the_verdict_comes_too():
    sample = capsweep.draw(21, 12)
    both = capsweep.solve(*sample, measure=["bethe_entropy", "solutions"])
    assert both.storable
    assert both.bethe_entropy == solve(*sample).bethe_entropy
    assert both.bethe_entropy == pytest.approx(math.log(both.solutions), abs=1.5)


@pytest.mark.parametrize(
    ("N", "options", "message"),
    [
        (9, {"network": "parity:3"}, "undefined for parity:3, as belief propagation"),
        (1029, {}, "use N up to 1023"),
        (111, {"measure": ["bethe_entropy", "storable"]}, "out of reach for storable"),
        (9, {"measure": "refined"}, "in a sweep"),
        (9, {"measure": "p_bethe"}, "in a sweep"),
    ],
)
def test_refusals(N, options, message):
    with pytest.raises(ValueError, match=message):
        capsweep.solve(np.ones((2, N)), **{"measure": "bethe_entropy"} | options)


@pytest.mark.parametrize(
    ("experiment", "N"),
    [(Experiment(), 45), (Experiment("perceptron", "gaussian", 0.2), 15), (Experiment(kappa=2), 9)],
)
def test_p_bethe_interpolates_the_entropy_where_it_changes_sign(experiment, N):
    Q, Ps = 20, range(1, N + 15)
    found = shard_values(experiment, N, range(Q), {"bethe_entropy": Ps, "p_bethe": ()})
    entropy = np.vstack([np.full(Q, N * math.log(2)), found["bethe_entropy"]])
    converged = np.vstack([np.ones(Q), found["bethe_converged"]])
    P, each = np.ceil(found["p_bethe"]).astype(int), np.arange(Q)
    before, after = entropy[P - 1, each], entropy[P, each]
    assert (before > 0).all()
    assert (after <= 0).all()
    assert_allclose(found["p_bethe"], P - 1 + before / (before - after))
    assert_array_equal(found["p_bethe_converged"], converged[P - 1, each] * converged[P, each])


def test_the_command_takes_a_file_of_a_thousand_inputs(tmp_path, capsys):
    assert command(capsys, "draw", "-N", 999, "-P", 40, "-o", tmp_path / "a.npz")[0] == 0
    status, out, _ = command(capsys, "solve", tmp_path / "a.npz", "--measure", "bethe_entropy")
    expected = solve(*capsweep.draw(999, 40)).bethe_entropy
    assert status == 0
    assert out.split()[-4:] == ["bethe_entropy", f"{expected:.7g}", "bethe_converged", "yes"]
