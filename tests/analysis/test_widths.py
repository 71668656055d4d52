"""The exponent of the transition's width, on samples whose exponent is known."""

import numpy as np
import pytest
from made_up import assert_honest, result_of
from numpy.testing import assert_allclose
from scipy.stats import norm

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.analysis.pooling import Point
from capsweep.pipeline.analysis.widths import exponent_of
from capsweep.pipeline.figures.style import offscreen_axes

SIZES = [45, 63, 99, 153, 255]


def p_max(N, rng, Q, nu=1.5, more=0.0):
    return np.rint(rng.normal(N, np.hypot(N ** (1 - 1 / nu), more), Q)).astype(int)


def points(rng, **options):
    return [Point("gaussian", N, 1, 1, np.bincount(p_max(N, rng, **options))) for N in SIZES]


def test_the_error_covers_the_true_exponent():
    rng = np.random.default_rng(0)
    assert_honest([exponent_of(points(rng, Q=1000))[:2] for _ in range(400)], 1.5)


def test_sizes_that_no_power_fits_are_left_out_and_a_poor_fit_says_so():
    fit = exponent_of(points(np.random.default_rng(0), Q=10**6, more=5))
    assert fit.N_min == SIZES[-3]
    assert "a poor fit" in str(fit)
    assert exponent_of(points(np.random.default_rng(0), Q=9)[:2]) is None


def test_the_figures_and_the_fits_show_that_exponent():
    rng = np.random.default_rng(1)
    result = result_of({N: {"p_max": p_max(N, rng, 20_000)} for N in SIZES})
    fits = capsweep.scaling(result)
    assert fits.nu.item() == pytest.approx(1.5, abs=0.025)
    assert f"ν = {fits.nu.item():.2f}"[:-1] in fits.attrs["summary"]
    (drawn,) = figures.transition_width(result, ax=offscreen_axes()[0]).containers
    assert_allclose(drawn.lines[0].get_xydata()[:, 1], np.array(SIZES) ** (-2 / 3), rtol=0.02)
    lines = figures.collapse(result, ax=offscreen_axes()[0]).lines
    x, f = np.concatenate(
        [line.get_xydata() for line in lines if line.get_label().startswith("_N")]
    ).T
    assert np.abs(f - norm.sf(x)).max() < 0.025


def test_each_limit_that_passes_is_drawn_with_its_error():
    rng = np.random.default_rng(2)
    result = result_of({N: {"p_max": p_max(N, rng, 500)} for N in SIZES})
    fits = capsweep.scaling(result, method="mean")
    ax = figures.extrapolations(result, fits, ax=offscreen_axes()[0])
    bars = [each.lines[2][0].get_segments()[0][:, 1] for each in ax.containers[1:]]
    passing = fits.p_value.values >= 0.05
    limit, stderr = fits.limit.values[passing], fits.limit_stderr.values[passing]
    assert len(limit) > 3
    assert_allclose(bars, np.transpose([limit - stderr, limit + stderr]))
