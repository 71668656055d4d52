"""The estimates of α_N, and whether their errors cover the truth as often as they claim."""

import numpy as np
import pytest
from made_up import assert_honest, result_of, tally_of
from scipy.stats import norm

from capsweep.common.experiment import Experiment
from capsweep.pipeline.aggregation.statistics.solutions import QUANTILE_LEVELS, Solutions

SEEDS = 400


@pytest.mark.parametrize(
    ("p_max", "crossing"),
    [
        ([7, 8, 8, 9], 8.5),  # f = 3/4 at P = 8 and 1/4 at P = 9
        ([7, 7, 7, 8], 7 + 2 / 3),
        ([6, 9], 8.0),  # f = 1/2 from P = 7 to 9
        ([8], 8.5),
        ([0, 0], 0.5),
    ],
)
def test_half_and_mean_by_their_definitions(p_max, crossing):
    capacity = tally_of(9, p_max=p_max).capacity()
    assert capacity["half"][0] == pytest.approx(crossing / 9)
    assert capacity["mean"][0] == pytest.approx((np.mean(p_max) + 0.5) / 9)


@pytest.mark.parametrize("method", ["half", "mean"])
def test_thin_data_never_claim_an_error_of_zero(method):
    assert np.isnan(tally_of(9, p_max=[8]).capacity()[method][1])
    assert tally_of(9, p_max=[8, 8]).capacity()[method][1] > 0.05


def test_errors_from_p_max_cover_the_truth():
    f = norm.sf(np.arange(60), 18.6, 2.8)
    truth = {"half": np.interp(0.5, f[::-1], np.arange(60)[::-1]), "mean": f[1:].sum() + 0.5}
    draws = np.floor(np.random.default_rng(0).normal(18.6, 2.8, (SEEDS, 300)))
    capacities = [tally_of(21, p_max=p_max).capacity() for p_max in draws]
    for method, P in truth.items():
        assert_honest([capacity[method] for capacity in capacities], P / 21)


def mean_k_opt(P):
    return -0.15 * (P / 45 - 0.91) + 0.1 * (P / 45 - 0.91) ** 2


@pytest.mark.parametrize("lengths", [[200] * 6, [50, 800, 50, 50, 800, 200]])
def test_k_opt_error_covers_the_truth_although_rows_are_correlated(lengths):
    rng, estimates = np.random.default_rng(0), []
    for _ in range(SEEDS):
        shared = rng.normal(0, 0.01, 800)
        rows = {
            P: (mean_k_opt(P) + shared + rng.normal(0, 0.003, 800))[:length]
            for P, length in zip(range(36, 48, 2), lengths, strict=True)
        }
        estimates.append(tally_of(45, k_opt=rows).capacity()["k_opt"])
    assert_honest(estimates, 0.91)


def test_the_fit_ignores_rows_outside_its_window():
    spread = np.array([-1e-4, 1e-4])
    rows = {P: mean_k_opt(P) + spread for P in range(36, 48, 2)} | {10: 0.9 + spread}
    size = result_of({45: {"k_opt": rows}}).sel(N=45)
    assert size.alpha_N.loc["k_opt"] == pytest.approx(0.91)
    assert (size.k_opt_fit_from, size.k_opt_fit_to) == (36 / 45, 46 / 45)


@pytest.mark.parametrize("grid", [(30, 34, 38, 40), (42, 44, 46), (40, 42)])
def test_no_k_opt_estimate_without_a_bracket_of_three_rows(grid):
    rows = {P: mean_k_opt(P) + np.array([-1e-4, 1e-4]) for P in grid}
    assert np.isnan(tally_of(45, k_opt=rows).capacity()["k_opt"]).all()


def test_entropy_intervals_cover_the_true_quantiles():
    truth, covered = (20 + 2 * norm.ppf(QUANTILE_LEVELS)) / 45, []
    for ln_Z in np.random.default_rng(0).normal(20, 2, (SEEDS, 400)):
        row = Solutions("solutions", Experiment(), 45, 9)
        row.add({"solutions": np.exp(ln_Z).astype(np.int64)})
        row.samples = len(ln_Z)
        cell = row.aggregates()
        covered.append((cell["entropy_low"] <= truth) & (truth <= cell["entropy_high"]))
    assert np.mean(covered, axis=0) == pytest.approx(0.683, abs=0.07)
