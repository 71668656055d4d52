"""Facts about the replica solution that need no reference values."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import entr, ndtr

from capsweep.common.networks import parse_network
from capsweep.theory import replica
from capsweep.theory.replica._decoder import branch_votes, tree_votes

approx = pytest.approx


def test_closed_forms():
    assert replica.saturation_load(network="perceptron") == approx(4 / math.pi, abs=1e-12)
    assert replica.saturation_load() == approx(16 / (5 * math.pi - 6 - 2 * 3**0.5), abs=1e-12)
    assert replica.instability_load(network="parity:2") == approx(math.pi**2 / 8)
    assert replica.instability_load(network="parity:3") == math.inf
    assert replica.symmetric_solution(0).entropy == approx(math.log(2))
    parity = replica.symmetric_solution(0.4, network="parity:4")
    assert (parity.q, parity.entropy) == approx((0, 0.6 * math.log(2)))
    error = replica.ground_state_error(1.7, network="parity:2")
    assert entr(error) + entr(1 - error) == approx((1 - 1 / 1.7) * math.log(2))


@pytest.mark.parametrize("name", ["committee:5", "tree:3x3", "tree:3x5", "tree:5x3"])
def test_a_trees_derivatives_are_those_of_its_decoder_table(name):
    network, q, kappa, h = parse_network(name), 0.4, 0.2, 1e-3
    K = network.branches
    right = ((np.arange(2**K)[:, None] >> np.arange(K)) & 1)[network.decoder].astype(float)

    def log_stored(fields):
        p = ndtr((fields - kappa) / math.sqrt(1 - q))
        return math.log(np.exp(right @ np.log(p) + (1 - right) @ np.log1p(-p)).sum())

    x, steps = np.random.default_rng(0).normal(size=K), h * np.eye(K)
    g = np.array([log_stored(x + a) - log_stored(x - a) for a in steps]) / (2 * h)
    corners = list(itertools.product((1, -1), repeat=2))
    H = np.array(
        [
            [sum(s * t * log_stored(x + s * a + t * b) for s, t in corners) for b in steps]
            for a in steps
        ]
    ) / (4 * h * h)
    # The solver groups a majority's inputs by stride, where the enumeration groups neighbours.
    fields = x.reshape(network.fan_ins).T.reshape(K, 1)
    votes = tree_votes(network.fan_ins, branch_votes(fields, q, kappa, hessian=True))
    stored = math.exp(log_stored(x))
    assert np.ravel(votes) == approx([stored, 1 - stored, g @ g, g @ H @ g, (H * H).sum()], 1e-4)


@pytest.mark.parametrize("network", ["perceptron", "committee:3", "committee:inf", "parity:3"])
def test_thermodynamic_relations(network):
    solved = replica.symmetric_solution(1.1, T=0.6 + 1e-4 * np.array([-1, 0, 1]), network=network)
    assert (solved.free_energy[0] - solved.free_energy[2]) / 2e-4 == approx(
        solved.entropy[1], abs=1e-6
    )
    assert solved.free_energy[1] == approx(solved.energy[1] - 0.6 * solved.entropy[1])


@pytest.mark.parametrize(("network", "kappa"), [("perceptron", 0.3), ("committee:inf", 0)])
def test_the_saddle_point_is_a_maximum_in_qhat_and_stationary_in_q(network, kappa):
    options = {"T": 0.4, "network": network, "kappa": kappa}
    solved, steps = replica.symmetric_solution(0.9, **options), 1e-3 * np.array([-1, 0, 1])
    for q, qhat in ((solved.q + steps, solved.qhat), (solved.q, solved.qhat + steps)):
        phi = replica.one_step_phi(0.9, q0=q, q1=q, qhat0=qhat, qhat1=qhat, m=0.5, **options)
        assert phi[1] == approx(solved.phi, abs=1e-8)
        assert (phi[2] - phi[0]) / 2e-3 == approx(0, abs=1e-6)
    assert phi[1] > max(phi[0], phi[2])


@pytest.mark.parametrize(
    ("network", "accuracy"),
    [
        ("perceptron", 1e-7),
        ("committee:3", 1e-7),
        ("parity:2", 1e-7),
        ("parity:4", 2e-3),
        ("committee:5", 2e-3),
        ("tree:3x3", 2e-3),
    ],
)
@pytest.mark.parametrize(("q1", "T"), [(0.6, 0), (1, 0.3)])
def test_one_step_with_m_1_is_replica_symmetric(network, accuracy, q1, T):
    solved = replica.symmetric_solution(0.7, T=T, network=network)
    phi = replica.one_step_phi(
        0.7, q0=solved.q, q1=q1, qhat0=solved.qhat, qhat1=solved.qhat + 3, m=1, T=T, network=network
    )
    assert phi == approx(solved.phi, abs=accuracy)


def test_the_frozen_solution_is_a_stationary_limit_of_one_step():
    solved = replica.frozen_solution(1.5, T=0.2)

    def phi(q0=solved.q0, qhat0=solved.qhat0, m=solved.m):
        return replica.one_step_phi(1.5, q0=q0, q1=1, qhat0=qhat0, qhat1=200, m=m, T=0.2)

    assert -0.2 * phi() == approx(solved.free_energy, abs=1e-7)
    assert solved.free_energy == approx(1.5 * solved.error)
    for name in ("q0", "qhat0", "m"):
        below, above = phi(**{name: getattr(solved, name) + np.array([-1e-4, 1e-4])})
        assert (above - below) / 2e-4 == approx(0, abs=1e-5)


@pytest.mark.filterwarnings("ignore::capsweep.theory.replica.UnstableWarning")
@pytest.mark.parametrize("network", ["perceptron", "committee:3", "tree:3x3"])
def test_the_capacity_falls_with_the_margin_and_stays_below_the_annealed_bound(network):
    kappa = [-1, -0.3, 0, 1, 3]
    alpha_S = replica.capacity(network=network, kappa=kappa)
    assert np.all(np.diff(alpha_S) < 0)
    assert np.all(alpha_S < replica.annealed_bound(network=network, kappa=kappa))
    assert replica.optimal_margin(alpha_S[1], network=network) == approx(-0.3, abs=1e-7)


@pytest.mark.extended
def test_wide_committees_approach_the_limit_smoothly():
    sizes = np.array([15, 31, 51, 53, 1001])
    limit = replica.capacity(network="committee:inf")
    deficits = [limit - replica.capacity(network=f"committee:{K}") for K in sizes]
    assert sizes * deficits == approx(0.06, abs=0.005)


def test_the_overlap_rises_towards_1_before_alpha_E():
    loads = np.array([0.5, 0.7, 0.85]) * replica.saturation_load()
    assert np.all(np.diff(replica.symmetric_solution(loads).q) > 0.1)


def test_freezing_starts_at_the_capacity():
    loads = replica.capacity() + np.array([-1e-6, 1e-6, 1e-3])
    T_c = replica.freezing_temperature(loads)
    assert 0 == T_c[0] < T_c[1] < T_c[2]
    assert replica.symmetric_solution(loads[1:], T=T_c[1:]).entropy == approx(0, abs=1e-9)


def test_arguments_broadcast():
    solved = replica.symmetric_solution([[0.2], [0.4]], T=[0, 0.5, 1], network="perceptron")
    assert solved.q.shape == (2, 3)
    assert solved.q[1, 1] == replica.symmetric_solution(0.4, T=0.5, network="perceptron").q
    assert type(replica.capacity()) is float
    assert replica.capacity(kappa=[]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: replica.capacity(network="committee:4"), "could tie"),
        (lambda: replica.capacity(network="forest"), "unknown network"),
        (lambda: replica.capacity(network="tree:7x7x7"), "too large"),
        (lambda: replica.capacity(network="parity:2", kappa=0.1), "no margin"),
        (lambda: replica.capacity(network="committee:inf", kappa=0.1), "without a margin"),
        (lambda: replica.capacity(kappa=math.nan), "finite"),
        (lambda: replica.capacity(kappa="wide"), "must be a number"),
        (lambda: replica.capacity(kappa=4), "at most 3"),
        (lambda: replica.capacity(kappa=-2.9), "larger kappa"),
        (lambda: replica.optimal_margin(0.5, network="parity:3"), "no margin"),
        (lambda: replica.optimal_margin(0), "beyond 3"),
        (lambda: replica.symmetric_solution(-1), "alpha = -1"),
        (lambda: replica.symmetric_solution(1, T=-1), "T = -1"),
        (lambda: replica.symmetric_solution(1.3, network="perceptron"), "beyond q = 0.95"),
        (lambda: replica.frozen_solution(0.5), "not frozen"),
        (lambda: replica.frozen_solution(1.5, T=0.4), "not frozen"),
        (lambda: replica.one_step_phi(1, q0=0.5, q1=0.4, qhat0=1, qhat1=2, m=1), "q0 ≤ q1"),
    ],
)
def test_requests_out_of_range_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_curves_need_no_heavy_imports():
    script = (
        "import sys; from capsweep.theory import replica, upstart; replica.capacity(); "
        "print(*{'numba', 'scipy.stats', 'xarray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
