"""The shift, the gap, ln Z − S_B and the upper bounds, on made-up samples."""

import json
import math
from functools import cache

import numpy as np
import pytest
from made_up import result_of
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sweeps import command

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import NothingToDraw
from capsweep.pipeline.request.grid import patterns_at
from capsweep.theory import replica

SIZES, ALPHA, ALPHA_S = [21, 33, 45, 57, 69], (0.7, 0.8, 0.9), 0.920619


def whole_numbers_round(mean, Q):
    return np.tile(np.floor(mean + (np.arange(1000) + 0.5) / 1000).astype(int), (Q, 1))


@cache
def made_up(limit=ALPHA_S, shift=-0.3, Q=400, **experiment):
    """α_N = limit + 0.1/N and ln Z − S_B = 0.25. At α = 0.9 half the samples have no solution."""
    noise, ones = np.resize([-0.5, 0.5], Q), np.ones(Q, np.int8)

    def values(N):
        Ps = [patterns_at(N, load) for load in ALPHA]
        Z = dict(zip(Ps, [100 * ones, 20 * ones, np.resize([0, 0, 2, 2], Q)], strict=True))
        return {
            "refined_p_max": {
                None: whole_numbers_round(N * limit - 0.4, Q) + (2 * noise[:, None]).astype(int)
            },
            "refined_control": {None: np.full(Q, N)},
            "p_bethe": {None: N * ALPHA_S + shift - noise},
            "p_bethe_converged": {None: ones},
            "solutions": Z,
            "bethe_entropy": {P: np.log(Z[P].max()) - 0.25 + noise for P in Ps},
            "bethe_converged": dict.fromkeys(Ps, ones),
        }

    return result_of({N: values(N) for N in SIZES}, ALPHA, **experiment)


def test_the_shift_and_the_gap_add_up_and_the_excess_comes_with_its_share():
    fits = capsweep.scaling(made_up(), method="refined").sel(patterns="gaussian")
    assert_allclose(fits["shift"], -0.3, atol=1e-4)
    assert_allclose(fits.gap, 0.4, atol=1e-3)
    assert_allclose(fits.shift_stderr, 0.5 / 399**0.5)
    assert_allclose(fits.gap_stderr, 1.5 / 399**0.5)
    assert_allclose(fits.excess, 0.25)
    assert_allclose(fits.excess_used, [[1, 1, 0.5]] * len(SIZES))


def test_seeds_are_averaged_and_of_one_seed_the_largest_counts():
    results = [made_up(), made_up(shift=5, Q=40), made_up(shift=0.1, Q=1200, seed=1)]
    fits = capsweep.scaling([*results, made_up(shift=1, patterns="binary")], method="refined")
    assert_allclose(fits["shift"].sel(N=45, patterns=["gaussian", "binary"]), [0, 1], atol=1e-4)
    assert_allclose(fits.shift_stderr.sel(patterns="gaussian"), 0.5 / 1600**0.5, rtol=0.01)


@pytest.mark.parametrize(
    ("limit", "bound"), [(0.92, ""), (0.93, "tangent"), (0.96, "entropy"), (1.02, "annealed")]
)
def test_a_limit_is_excluded_by_the_bound_that_assumes_least(limit, bound):
    fits = capsweep.scaling(made_up(limit), method="refined")
    assert set(fits.excluded_by.sel(form="1/N").values.flat) == {bound}


def test_the_bounds_stand_at_the_largest_load_that_was_tested():
    fits = capsweep.scaling(made_up(), method="refined")
    before, entropy = replica.symmetric_solution([0.7999, 0.8]).entropy
    expected = [1, 0.8 + entropy / math.log(2), 0.8 + entropy * 1e-4 / (before - entropy)]
    assert_allclose(fits.upper_bound.sel(bound=["annealed", "entropy", "tangent"]), expected, 1e-4)
    assert "α = 0.8, and concave" in fits.assumption.sel(bound="tangent").item()
    untested = made_up().drop_vars("bethe_excess_mean")
    assert list(capsweep.scaling(untested, method="refined").bound) == ["annealed"]


def test_the_figures_show_what_was_measured():
    result = made_up(0.93)
    ax = figures.shift_and_gap(result, ax=Figure().subplots())
    shift, gap = (points.lines[0].get_ydata().astype(float) for points in ax.containers)
    assert_allclose(shift + gap, (0.93 - ALPHA_S) * np.array(SIZES) + 0.1, atol=1e-3)
    assert len(figures.entropy_excess(result, ax=Figure().subplots()).containers) == len(ALPHA)
    fits = capsweep.scaling(result, method="refined")
    legend = figures.extrapolations(result, fits, ax=Figure().subplots()).get_legend()
    text = " ".join(entry.get_text().replace("\n", " ") for entry in legend.texts)
    assert all(words in text for words in ["excluded by a bound", *fits.assumption.values])
    with pytest.raises(NothingToDraw, match="p_bethe"):
        figures.shift_and_gap(result_of({9: {"p_max": [7, 8]}}), ax=Figure().subplots())


def test_the_command(tmp_path, capsys):
    store = tmp_path / "a.zarr"
    measure = ["refined", "p_bethe", "bethe_entropy", "solutions"]
    capsweep.run([9, 15, 21], alpha=0.5, samples=40, measure=measure, store=store, progress=False)
    status, out, _ = command(capsys, "scaling", store, "--method", "refined")
    assert status == 0
    assert all(
        words in out for words in ("excluded by", "shift + gap", "ln Z − S_B", "and concave")
    )
    found = json.loads(command(capsys, "scaling", store, "--method", "refined", "--json")[1])
    assert [len(found[key]) for key in ("sizes", "cells", "bounds")] == [3, 3, 3]
