"""Sweeps of the symmetric perceptron, the full committee, even branches and finite temperature."""

import math

import brute_force
import numpy as np
import pytest
from scipy.special import logsumexp
from sweeps import command, open_plainly

import capsweep
from capsweep.theory import replica

COUNTS = ["storable", "solutions", "min_errors", "clusters", "density_of_states"]


@pytest.mark.parametrize(
    ("network", "N", "patterns", "kappa"),
    [
        ("symmetric", 9, "binary", 1.0),  # A field of 3 lies on the edge.
        ("symmetric", 10, "gaussian", 0.7),
        ("full-committee:3", 9, "binary", 0.0),
        ("full-committee:3", 12, "gaussian", -0.2),
        ("perceptron", 10, "gaussian", 0.0),
        ("parity:2", 8, "gaussian", 0.0),
    ],
)
def test_a_sweep_stores_what_numpy_finds_on_the_drawn_samples(network, N, patterns, kappa, store):
    options = {"network": network, "patterns": patterns, "kappa": kappa, "measure": COUNTS}
    root = capsweep.run(N, alpha=[0.5, 1.5], samples=6, store=store, progress=False, **options)
    stored = capsweep.open_samples(store, N)
    for index in range(6):
        inputs = N // 3 if network.startswith("full") else N
        xi, labels = capsweep.draw(inputs, 80, sample=index, patterns=patterns)
        assert stored.p_max[index] == brute_force.solve(xi, labels, network, kappa).p_max < 80
        for P in root.P.values[0]:
            truth = brute_force.solve(xi[:P], labels[:P], network, kappa)
            cell = stored.sel(P=P, sample=index)
            assert (cell.solutions, cell.min_errors) == (len(truth.solutions), truth.min_errors)
            assert cell.clusters == brute_force.clusters(truth.solutions)
            assert cell.density_of_states.sum() == 2**N
            np.testing.assert_array_equal(cell.density_of_states[: P + 1], truth.density_of_states)


@pytest.mark.parametrize(("N", "kappa"), [(12, 1.0), (20, 0.6)])
def test_the_symmetric_perceptron_has_the_mean_number_of_solutions_of_its_closed_form(N, kappa):
    p = math.erf(kappa / math.sqrt(2))
    loads = -math.log(2) / math.log(p) * np.array([0.6, 0.8, 1])
    options = {"network": "symmetric", "patterns": "gaussian", "measure": "solutions"}
    root = capsweep.run(N, alpha=loads, kappa=kappa, samples=3000, progress=False, **options)
    assert (abs(root.solutions_mean - 2**N * p**root.P) < 3.5 * root.solutions_stderr).all()
    assert (root.solutions_stderr < 0.08 * root.solutions_mean).all()


@pytest.mark.parametrize(("network", "origin"), [("symmetric", "exact"), ("perceptron", "replica")])
def test_a_proved_capacity_is_not_called_a_replica_prediction(network, origin, tmp_path, capsys):
    options = {"network": network, "patterns": "gaussian", "kappa": 0.5, "measure": "storable"}
    capsweep.run([5, 7, 9, 11, 13], samples=200, store=tmp_path / "s", progress=False, **options)
    for name in "capacity", "scaling":
        assert f"{origin} α_S" in " ".join(command(capsys, name, tmp_path / "s")[1].split())


def test_the_new_networks_have_their_known_limits():
    assert replica.capacity(network="symmetric", kappa=1) == pytest.approx(1.8159, abs=1e-4)
    entropy = replica.symmetric_solution(1.0, network="symmetric", kappa=1).entropy
    assert entropy == pytest.approx(math.log(2 * 0.682689), abs=1e-5)
    assert replica.annealed_bound(network="full-committee:3") == 1
    with pytest.raises(ValueError, match="annealed_bound"):
        replica.capacity(network="full-committee:3")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"network": "symmetric"}, "kappa above 0"),
        ({"network": "symmetric", "kappa": 4}, "smaller kappa"),
        ({"network": "symmetric", "kappa": 1, "measure": "k_opt"}, "undefined for symmetric"),
        ({"network": "full-committee:3", "measure": "overlap"}, "reordered copies"),
        ({"network": "full-committee:3", "measure": "refined"}, "independent"),
        ({"network": "perceptron", "N": 10}, "use 9 or 11, or other patterns"),
        ({"measure": "density_of_states", "alpha": 9}, "from 1 to 72 patterns"),
    ],
)
def test_what_a_model_lacks_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        capsweep.run(**{"N": 9} | options)


@pytest.mark.extended
def test_refined_agrees_with_mean_on_even_branches():
    options = {"patterns": "gaussian", "measure": ["storable", "refined"], "progress": False}
    root = capsweep.run(12, samples=1500, **options).sel(N=12, estimator=["mean", "refined"])
    assert abs(root.alpha_N.diff("estimator")) < 3 * np.hypot(*root.alpha_N_stderr)


def test_the_root_has_the_thermodynamics_of_the_samples(store):
    options = {"measure": ["density_of_states", "min_errors"], "store": store, "progress": False}
    capsweep.run([9, 15], alpha=[1, 2], samples=4, **options)
    root = capsweep.run([9, 15], alpha=[1, 2], samples=10, **options).sel(N=9, alpha=2)
    assert "temperature" in open_plainly(store).coords
    errors = np.array(
        [
            18
            - brute_force.judge(*capsweep.draw(9, 18, sample=index), brute_force.all_signs(9))[
                0
            ].sum(1)
            for index in range(10)
        ]
    )
    for T in 0.025, 0.4, 2:
        log_Z = logsumexp(-errors / T, axis=1)
        energy = (errors * np.exp(-errors / T - log_Z[:, None])).sum(axis=1)
        truths = {"free_energy": -T * log_Z, "energy": energy, "entropy": log_Z + energy / T}
        for name, truth in truths.items():
            at_T = root.sel(temperature=T)
            assert at_T[f"{name}_mean"] == pytest.approx(truth.mean() / 9)
            assert at_T[f"{name}_stderr"] == pytest.approx(truth.std(ddof=1) / 9 / 10**0.5)
    cold, ground_states = (
        root.sel(temperature=0),
        (errors == errors.min(axis=1, keepdims=True)).sum(axis=1),
    )
    assert cold.energy_mean == cold.free_energy_mean == pytest.approx(root.min_errors_mean / 9)
    assert cold.entropy_mean == pytest.approx(np.log(ground_states).mean() / 9)


def test_equilibrium_joins_the_frozen_and_the_symmetric_solution():
    machine = {"network": "perceptron"}
    T_c = replica.freezing_temperature(1.5, **machine)
    found = replica.equilibrium(1.5, T=[0, T_c / 2, T_c * 1.0001, 2 * T_c], **machine)
    frozen = replica.frozen_solution(1.5, **machine).free_energy
    np.testing.assert_allclose(found.energy[:3], frozen, rtol=1e-3)
    np.testing.assert_allclose(found.free_energy[:3], frozen, rtol=1e-6)
    np.testing.assert_allclose(found.entropy[:3], 0, atol=1e-4)
    warm = replica.symmetric_solution(1.5, T=2 * T_c, **machine)
    for name in "free_energy", "energy", "entropy":
        assert getattr(found, name)[3] == pytest.approx(getattr(warm, name))
    assert replica.equilibrium(0.5, **machine).entropy > 0


def test_a_margin_on_binary_patterns_moves_in_steps_and_says_so(store, capsys):
    flags = ["-N", "9:21:6", "--kappa", -0.5, "-Q", 30, "--store", store]
    assert (
        "acts as 0 at N = 9, -0.894 at N = 15, -0.756 at N = 21"
        in command(capsys, "run", *flags)[2]
    )
    root = capsweep.open(store)
    np.testing.assert_allclose(root.kappa_eff, [0, -2 / 5**0.5, -2 / 7**0.5])
    for N, kappa in zip(root.N.values, root.kappa_eff.values, strict=True):
        same = capsweep.run(N, kappa=kappa, samples=30, progress=False)
        np.testing.assert_array_equal(same.p_max_hist[0], root.p_max_hist.sel(N=N))
    with pytest.raises(ValueError, match="moves in steps"):
        capsweep.scaling(root)


@pytest.mark.parametrize("coding", [(-1, 1), (0, 1), (1, 2)])
@pytest.mark.parametrize("N", [9, 10])
@pytest.mark.parametrize("scale", [None, 50])
def test_a_label_column_is_not_taken_for_an_input(N, coding, scale, tmp_path, capsys):
    xi, labels = capsweep.draw(N, 8, patterns="gaussian")
    table = np.column_stack([np.round(scale * xi) if scale else xi, np.take(coding, labels > 0)])
    np.savetxt(tmp_path / "a.txt", table)
    solve = ["solve", tmp_path / "a.txt", "--network", "perceptron"]
    status, _, err = command(capsys, *solve)
    assert (status, "--labels last" in err) == (2, True)
    if coding == (-1, 1):
        assert f"N = {N} inputs" in command(capsys, *solve, "--labels", "last")[2]


def test_a_file_gives_a_full_committee_the_inputs_of_one_unit(tmp_path, capsys):
    flags = ["--network", "full-committee:3"]
    command(capsys, "draw", "-N", 15, "-P", 6, "-Q", 2, "-o", tmp_path / "set.npz", *flags)
    with np.load(tmp_path / "set.npz") as written:
        assert (written["xi"].shape, written["weights"].shape) == ((2, 6, 5), (2, 15))
    status, out, _ = command(capsys, "solve", tmp_path / "set.npz", "--index", 0, "--json", *flags)
    assert (status, '"N": 15' in out) == (0, True)
