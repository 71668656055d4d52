"""The root's aggregates against plain NumPy on the same per-sample values."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import ArraySource, summarised, tally_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest, norm

from capsweep.common.experiment import Experiment
from capsweep.pipeline.aggregation.labels import labelled
from capsweep.pipeline.aggregation.tally import Tally
from capsweep.pipeline.aggregation.variables import ROOT, ROOT_COORDS
from capsweep.pipeline.request.grid import patterns_at
from capsweep.workers.measures import MEASURES

N, Q, ROWS = 9, 60, (7, 8, 9, 10)
ALPHA = [P / N for P in ROWS]


def every_measure():
    rng = np.random.default_rng(1)
    shared = rng.normal(0, 0.1, Q)
    return {
        "p_max": rng.integers(4, 13, Q),
        "k_opt": {P: 0.1 * (8.4 - P) + shared + rng.normal(0, 0.03, Q) for P in ROWS},
        "solutions": {P: rng.integers(0, 3, Q) * rng.integers(1, 100, Q) for P in ROWS},
        "min_errors": {P: rng.integers(0, 3, Q) for P in ROWS},
        "overlap": {P: rng.dirichlet([1] * (N + 1), Q) * rng.integers(0, 2, (Q, 1)) for P in ROWS},
        "clusters": {P: rng.integers(0, 9, Q) for P in ROWS},
        "density_of_states": {P: rng.integers(1, 99, (Q, P + 1)) for P in ROWS},
        "bethe_entropy": {P: rng.normal(size=Q) for P in ROWS},
        "bethe_converged": {P: rng.integers(0, 2, Q) for P in ROWS},
        "p_bethe": {None: rng.normal(8, 1, Q)},
        "p_bethe_converged": {None: rng.integers(0, 2, Q)},
        "refined_p_max": {None: rng.integers(4, 13, (Q, 5))},
        "refined_control": {None: rng.normal(8, 1, Q)},
        **{
            f"first_moment_{name}": {None: rng.normal(20, 1, Q)}
            for name in ("tau", "Z", "families")
        },
        **{
            variable.name: {P: rng.random((Q, *variable.sample_shape(N))) for P in ROWS}
            for name in ("generalisation", "local_entropy", "geometry")
            for variable in MEASURES[name].variables
        },
    }


VALUES = every_measure()


def summary_of(**values):
    return summarised([tally_of(N, **values)], ALPHA)


@pytest.fixture(scope="module")
def root():
    return summary_of(**VALUES)


@pytest.mark.parametrize(
    ("size", "alpha", "P"),
    [(45, 0.7, 32), (9, 0.92, 8), (15, 0.9, 14), (15, 0.7 + 4 * 0.05, 14), (15, 0.89999999, 13)],
)
def test_patterns_are_rounded_half_up_in_exact_arithmetic(size, alpha, P):
    assert patterns_at(size, alpha) == P


def test_every_declared_variable_is_produced_and_safely_named(root):
    root = labelled(root.assign_attrs(Experiment().identity))
    assert {*root.variables, "never_unstorable"} == ROOT.keys() | ROOT_COORDS.keys()
    assert all(variable.attrs["long_name"] for variable in root.variables.values())
    variables = [variable for measure in MEASURES.values() for variable in measure.variables]
    in_groups = {name for variable in variables for name in (variable.name, *variable.dims(P=1))}
    assert not in_groups & set(root.dims)
    for name in [*root.variables, *in_groups]:
        assert not any(hasattr(kind, name) for kind in (xr.Dataset, xr.DataArray, xr.DataTree))


def test_storable_fraction_and_its_wilson_interval(root):
    for P, alpha in zip(ROWS, root.alpha, strict=True):
        cell, stored = root.sel(N=N, alpha=alpha), int((VALUES["p_max"] >= P).sum())
        interval = binomtest(stored, Q).proportion_ci(2 * norm.cdf(1) - 1, "wilson")
        assert_allclose([cell.f, cell.f_low, cell.f_high], [stored / Q, *interval])


@pytest.mark.parametrize("name", ["k_opt", "clusters", "min_errors"])
def test_moments(root, name):
    values = np.array([VALUES[name][P] for P in ROWS])
    assert_allclose(root[f"{name}_mean"][0], values.mean(axis=1))
    assert_allclose(root[f"{name}_var"][0], values.var(axis=1, ddof=1))
    assert_allclose(root[f"{name}_stderr"][0], values.std(axis=1, ddof=1) / Q**0.5)


def test_histograms(root):
    cell = root.isel(N=0, alpha=0)
    assert_array_equal(cell.k_opt_hist, np.histogram(VALUES["k_opt"][7], cell.k_opt_edges)[0])
    assert_array_equal(cell.min_errors_hist, np.bincount(VALUES["min_errors"][7], minlength=11))
    assert_array_equal(cell.p_max_hist[:13], np.bincount(VALUES["p_max"]))


def test_each_value_of_binary_k_opt_has_a_bin_of_its_own():
    lattice = np.arange(-3, 4, 2) / 3
    tally = tally_of(N, patterns="binary", k_opt={7: lattice})
    cell = summarised([tally], ALPHA).isel(N=0, alpha=0)
    centres = (cell.k_opt_edges.values[1:] + cell.k_opt_edges.values[:-1]) / 2
    assert_allclose(centres[cell.k_opt_hist.values == 1], lattice)


def test_entropy_quantiles_include_samples_without_solutions(root):
    cell = root.isel(N=0, alpha=0)
    with np.errstate(divide="ignore"):
        expected = np.log(
            np.quantile(VALUES["solutions"][7], cell.quantile_level, method="inverted_cdf")
        )
    assert expected[0] == -np.inf
    assert_allclose(cell.solutions_entropy, expected / N)


def test_entropy_of_huge_counts_is_accurate():
    Z = np.random.default_rng(0).integers(2**50, 2**56, 1001)
    cell = summarised([tally_of(57, solutions={6: Z})], [0.1]).squeeze()
    assert_allclose(
        cell.solutions_entropy.sel(quantile_level=0.5), np.log(np.median(Z)) / 57, atol=5e-6
    )


def test_overlap_weighs_equally_the_samples_that_have_pairs(root):
    cell, values = root.isel(N=0, alpha=0), VALUES["overlap"][7]
    paired = values[values.sum(axis=1) > 0]
    assert (cell.overlap_used, cell.overlap_samples) == (len(paired), Q)
    assert_allclose(cell.overlap_distribution, paired.mean(axis=0))
    assert_allclose(cell.overlap_distribution_stderr**2, paired.var(axis=0, ddof=1) / len(paired))
    assert_allclose(cell.overlap_mean, paired.mean(axis=0) @ (1 - 2 * np.arange(N + 1) / N))


def test_what_was_not_computed_is_nan_and_a_computed_zero_is_zero():
    tallies = [tally_of(9, p_max=[3, 3], min_errors={9: np.zeros(2, int)}), tally_of(15)]
    root = summarised(tallies, [1.0, 2.0])
    assert_array_equal(root.f, [[0, 0], [np.nan, np.nan]])
    assert_array_equal(root.f_samples, [[2, 2], [0, 0]])
    assert_array_equal(root.min_errors_mean, [[0, np.nan], [np.nan, np.nan]])
    assert_array_equal(root.min_errors_hist.notnull().sum("min_errors_bin"), [[31, 0], [0, 0]])
    assert root.k_opt_hist.isnull().all()
    assert root.p_max_hist.sel(N=15).isnull().all()
    assert "overlap_mean" not in root


def test_a_part_gives_no_estimates():
    root = summarised([tally_of(N, **VALUES)], ALPHA, estimates=False)
    assert root.alpha_N.isnull().all()
    assert root.k_opt_fit.isnull().all()
    assert root.f.notnull().all()


# The variables without a P, and whose length each takes.
WHOLE = {"refined_p_max": 1, "refined_control": 2, "p_bethe": 3, "p_bethe_converged": 3}
WHOLE |= {f"first_moment_{name}": 0 for name in ("tau", "Z", "families")}


def prefixes(lengths):
    rows = {
        name: {P: VALUES[name][P][:length] for P, length in zip(ROWS, lengths, strict=True)}
        for name in VALUES.keys() - {"p_max", *WHOLE}
    } | {name: {None: VALUES[name][None][: lengths[row]]} for name, row in WHOLE.items()}
    return {"p_max": VALUES["p_max"][: lengths[0]], **rows}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, Q)] * len(ROWS)), min_size=1, max_size=5))
def test_batching_does_not_matter_even_when_rows_differ_in_length(steps):
    tally = Tally(Experiment(patterns="gaussian"), N)
    for lengths in np.maximum.accumulate(steps):
        tally.catch_up(ArraySource(**prefixes(lengths)))
        tally.capacity()
    at_once = summary_of(**prefixes(lengths))
    xr.testing.assert_allclose(summarised([tally], ALPHA), at_once, rtol=1e-9)


def test_catching_up_reads_only_new_samples():
    tally = tally_of(N, **prefixes([Q - 1] * len(ROWS)))
    source = ArraySource(**VALUES)
    tally.catch_up(source)
    # Besides: S_B with its flag, those again with Z, P_B with its flag, refined with its control,
    # those four again for the gap, and the three of first_moment.
    assert source.values_read == 1 + 14 * len(ROWS) + (2 + 3) * len(ROWS) + 2 + 2 + 4 + 3
