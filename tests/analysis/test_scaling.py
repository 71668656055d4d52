"""Finite-size fits on made-up capacities whose limit is known."""

from functools import cache

import numpy as np
import pytest
from made_up import result_of
from scipy.optimize import curve_fit
from scipy.stats import kstest

import capsweep
from capsweep.pipeline.analysis.extrapolation import fit_form
from capsweep.pipeline.analysis.forms import parse_form
from capsweep.pipeline.analysis.pooling import Point, pooled_points
from capsweep.pipeline.errors import InputError

SIZES = np.arange(9, 76, 6)
ALPHA_S = 0.920619
ERROR = 0.001


@cache
def blank():
    return result_of({N: {"p_max": [N - 2, N]} for N in SIZES.tolist()})


def measured(capacity, *, noise=0, stderr=ERROR, **attrs):
    """A result with α_N = capacity(N), and noise from this seed if it is not 0."""
    result = blank().copy(deep=True).assign_attrs(attrs)
    scatter = np.random.default_rng(noise).normal(0, stderr, len(SIZES)) if noise else 0
    result.alpha_N.loc[:, "half"] = capacity(SIZES) + scatter
    result.alpha_N_stderr.loc[:, "half"] = stderr
    return result


def two_terms(N, limit=ALPHA_S, a=-1.2, b=11.0):
    return limit + a / N + b / N**2


def test_a_fit_agrees_with_scipy_free_pinned_and_held_out():
    stderr = np.linspace(0.5, 3, len(SIZES)) * ERROR
    result = measured(two_terms, noise=1, stderr=stderr)
    fit = capsweep.scaling(result, N_min=9).sel(form="1/N + 1/N^2").squeeze()
    y = result.alpha_N.loc[:, "half"].values

    def scipy_fit(model, start, keep=slice(None)):
        best, covariance = curve_fit(model, SIZES[keep], y[keep], start, stderr[keep], True)
        return best, covariance, np.sum(((y - model(SIZES, *best)) / stderr)[keep] ** 2)

    best, covariance, chi2 = scipy_fit(two_terms, [1, 1, 1])
    expected = [best[0], covariance[0, 0] ** 0.5, chi2, 9, *best[1:]]
    ours = [fit.limit, fit.limit_stderr, fit.chi2, fit.dof, *fit.amplitude]
    np.testing.assert_allclose(ours, expected, rtol=1e-5)

    *_, chi2 = scipy_fit(lambda N, a, b: two_terms(N, fit.alpha_S, a, b), [1, 1])
    np.testing.assert_allclose([fit.pinned_chi2, fit.pinned_dof], [chi2, 10], rtol=1e-5)

    best, covariance, _ = scipy_fit(two_terms, [1, 1, 1], slice(-1))
    gradient = 75.0 ** -np.arange(3)
    error = (gradient @ covariance @ gradient + stderr[-1] ** 2) ** 0.5
    expected = [y[-1] - two_terms(75, *best), error]
    np.testing.assert_allclose([fit.held_out_miss, fit.held_out_stderr], expected, rtol=1e-4)


def test_errors_and_p_values_of_the_right_joint_form_are_calibrated():
    rng, form, fits = np.random.default_rng(0), parse_form("1/N + 1/N^2"), []
    for _ in range(400):
        points = [
            Point(kind, N, two_terms(N, a=a) + rng.normal(0, ERROR), ERROR, None)
            for kind, a in (("binary", -1.2), ("gaussian", -0.7))
            for N in SIZES
        ]
        fits.append(fit_form(form, points, ["binary", "gaussian"], None))
    assert kstest([(fit.limit - ALPHA_S) / fit.limit_stderr for fit in fits], "norm").pvalue > 0.01
    assert kstest([fit.p_value for fit in fits], "uniform").pvalue > 0.01


def test_the_joint_fit_is_sharper_and_notices_different_limits():
    binary = measured(lambda N: 0.9 - 0.5 / N, patterns="binary")
    same, other = measured(lambda N: 0.9 - 0.2 / N), measured(lambda N: 0.91 - 0.2 / N)
    fits = capsweep.scaling([binary, same], N_min=9).sel(form="1/N").squeeze()
    np.testing.assert_allclose(fits.limit, 0.9)
    assert fits.limit_stderr.loc["joint"] == pytest.approx(fits.limit_stderr[0] / 2**0.5)
    assert (fits.pinned_p_value < 1e-9).all()
    fits = capsweep.scaling([binary, other], N_min=9).sel(form="1/N").squeeze()
    assert fits.p_value.loc["joint"] < 1e-9 < fits.p_value.loc["binary"]


def test_a_slow_correction_fools_good_fits_and_the_summary_says_so():
    fits = capsweep.scaling(measured(lambda N: ALPHA_S - 0.06 * N**-0.25, noise=2))
    fooled = (fits.p_value > 0.05) & (abs(fits.limit - ALPHA_S) > 5 * fits.limit_stderr)
    assert fooled.sum() >= 5
    assert "standard errors apart" in fits.summary
    assert "does not establish a limit" in fits.summary


def test_a_user_form_that_has_the_slow_correction_finds_the_limit():
    result = measured(lambda N: ALPHA_S - 0.06 * N**-0.25, noise=2)
    fit = capsweep.scaling(result, forms="N^-0.25").sel(form="N^-0.25")
    assert (abs(fit.limit - ALPHA_S) < 3 * fit.limit_stderr).all()
    assert (fit.pinned_p_value > 0.01).all()


def test_when_no_form_fits_the_summary_trusts_none():
    fits = capsweep.scaling(measured(lambda N: 0.9 + 0.02 * (N % 12 == 3)))
    assert "none of the limits can be trusted" in fits.summary


def test_too_few_sizes_get_a_message_and_no_number():
    with pytest.raises(InputError, match="too few sizes"):
        capsweep.scaling(measured(two_terms).sel(N=[9, 15]))
    with pytest.raises(InputError, match="use at most 63"):
        capsweep.scaling(measured(two_terms), N_min=69)
    fits = capsweep.scaling(measured(two_terms).sel(N=[9, 15, 21])).squeeze()
    assert fits.limit.sel(form="1/N").notnull()
    assert fits.limit.sel(form="1/N + 1/N^2").isnull()
    assert fits.note.sel(form="1/N + 1/N^2") == "needs 4 sizes"


@pytest.mark.parametrize(
    ("form", "note"), [("1/N + 2/N", "not independent"), ("1/(N-9)", "not finite")]
)
def test_a_form_that_cannot_be_fitted_says_why(form, note):
    fit = capsweep.scaling(measured(two_terms), forms=[form], N_min=9).sel(form=form)
    assert fit.limit.isnull().all()
    assert note in fit.note.item()


def test_shared_samples_count_once_and_independent_ones_are_averaged():
    first, second = measured(lambda N: 0.90), measured(lambda N: 0.92, seed=1)
    assert pooled_points([first, first], "half")[0].stderr == ERROR
    both = pooled_points([first, second], "half")[0]
    assert (both.alpha_N, both.stderr) == pytest.approx((0.91, ERROR / 2**0.5))
    assert both.p_max_hist.sum() == 4


@pytest.mark.parametrize("attrs", [{"network": "perceptron"}, {"kappa": 0.1}])
def test_results_with_different_limits_are_not_mixed(attrs):
    with pytest.raises(InputError, match="one model at a time"):
        capsweep.scaling([measured(two_terms), measured(two_terms, **attrs)])


@pytest.mark.parametrize("text", ["1/N² − ln N/N", "N**-2 + log(N) / N", " 1/N^2+ln(N)/N "])
def test_forms_may_be_written_in_the_usual_ways(text):
    np.testing.assert_allclose(parse_form(text)([10]), [[0.01, np.log(10) / 10]])


@pytest.mark.parametrize(
    "text",
    ["", "a/N", "1/N,", "N.real", "print(N)", "'N'", "1 + 1/N", "N", "9^9^9^9", "1/N+" * 99],
)
def test_anything_but_vanishing_arithmetic_in_n_is_refused(text, capsys):
    with pytest.raises(InputError, match="form"):
        parse_form(text)
    assert capsys.readouterr().out == ""
