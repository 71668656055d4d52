"""Real runs against an independent exact enumeration of committee:3 without a margin."""

import numpy as np
import pytest
from made_up import assert_honest, tally_of
from sweeps import shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.pipeline.request.grid import patterns_at

# (patterns, N): Q, α_N where f = 1/2, the first P, and f from that P on.
STORABLE = {
    ("binary", 9): (400_000, 0.9307, 5, [0.953, 0.8772, 0.7407, 0.5657, 0.3911, 0.2492, 0.1494]),
    ("binary", 15): (200_000, 0.8936, 11, [0.8436, 0.714, 0.5616, 0.4094, 0.2789, 0.1794, 0.1098]),
    ("binary", 21): (100_000, 0.8865, 16, [0.8408, 0.7242, 0.5861, 0.4464, 0.3195, 0.2157, 0.1394]),
    ("gaussian", 9): (400_000, 0.9067, 5, [0.9558, 0.8627, 0.7077, 0.5271, 0.3579, 0.2272, 0.1359]),
    ("gaussian", 15): (
        200_000,
        0.8876,
        11,
        [0.8446, 0.7075, 0.5478, 0.3952, 0.268, 0.1701, 0.1042],
    ),
    ("gaussian", 21): (
        100_000,
        0.8915,
        16,
        [0.8632, 0.7477, 0.6059, 0.459, 0.3284, 0.2213, 0.1434],
    ),
}
HALF_STDERR = 0.0005

# N: Q, the zero of mean K_opt, its variance, the first P, and its mean from that P on.
K_OPT = {
    9: (200_000, 0.923, 0.0139, 6, [0.1425, 0.0737, 0.0157, -0.034, -0.0763, -0.1139]),
    15: (40_000, 0.902, 0.0029, 11, [0.0588, 0.0333, 0.0114, -0.0097, -0.029, -0.0464]),
    21: (12_000, 0.901, 0.0011, 17, [0.0247, 0.0117, -0.0011, -0.0124, -0.0231]),
}

# Some sixty numbers are compared, so one of them may well be 2.5 standard errors off.
REACH = 3.5
SHARES = [0.03, pytest.param(0.2, marks=pytest.mark.extended)]


def run_like(N, Q, first, values, **options):
    alpha = (first + np.arange(len(values))) / N
    return capsweep.run(N, alpha=alpha, samples=int(Q), progress=False, **options).sel(N=N)


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize(("patterns", "N"), STORABLE)
def test_storable_fraction_and_its_crossing(patterns, N, share):
    Q, half, first, f = STORABLE[patterns, N]
    ours = run_like(N, share * Q, first, f, patterns=patterns, measure="storable")
    stderr = (ours.f_high - ours.f_low) / 2 * np.sqrt(1 + share)
    assert (abs(ours.f - f) < REACH * stderr).all()
    stderr = np.hypot(ours.alpha_N_stderr.loc["half"], HALF_STDERR)
    assert abs(ours.alpha_N.loc["half"] - half) < REACH * stderr


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize("N", K_OPT)
def test_mean_k_opt_and_its_zero(N, share):
    Q, zero, variance, first, mean = K_OPT[N]
    ours = run_like(N, share * Q, first, mean, patterns="gaussian", measure="k_opt")
    reach = REACH * np.sqrt(1 + share)
    # The constants added are half of the reference's last digit.
    assert (abs(ours.k_opt_mean - mean) < reach * ours.k_opt_stderr + 5e-5).all()
    assert abs(ours.alpha_N.loc["k_opt"] - zero) < reach * ours.alpha_N_stderr.loc["k_opt"] + 5e-4
    # The reference gives one variance and no P: compare the cell of the paper's histograms.
    ours_variance = ours.k_opt_var[patterns_at(N, 0.92) - first]
    assert abs(ours_variance - variance) < reach * variance * np.sqrt(2 / (share * Q)) + 5e-5


@pytest.mark.parametrize("seeds", [200, pytest.param(1000, marks=pytest.mark.extended)])
def test_errors_of_real_runs_cover_the_truth_over_many_seeds(seeds):
    rows, capacities = (6, 7, 8, 9, 10, 11), []
    for seed in range(seeds):
        experiment = Experiment(patterns="gaussian", seed=seed)
        values = shard_values(experiment, 9, range(500), {"storable": (), "k_opt": rows})
        k_opt = dict(zip(rows, values["k_opt"], strict=True))
        capacities.append(tally_of(9, p_max=values["p_max"], k_opt=k_opt).capacity())
    # The reference has no mean p_max, but all seeds together know it far better than one.
    pooled = np.mean([capacity["mean"][0] for capacity in capacities])
    truth = {"half": STORABLE["gaussian", 9][1], "mean": pooled, "k_opt": K_OPT[9][1]}
    for method, alpha_N in truth.items():
        assert_honest([capacity[method] for capacity in capacities], alpha_N)
