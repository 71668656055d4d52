"""The upstart theory against an independent program, and against facts that need no reference."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import ndtr

from capsweep.theory import upstart

approx = pytest.approx
# One entry is not the other program's: for 1RSB, the overlap rule and K = 4001 it has 4.28722.
# Solving all 2000 generations one by one, without any interpolation, gives 4.28733.
REFERENCE = json.loads(Path(__file__).with_name("upstart_reference.json").read_text())


def rows(section, quick=lambda row: True):
    return pytest.mark.parametrize(
        "row",
        [
            pytest.param(row, id=str(index), marks=[] if quick(row) else [pytest.mark.extended])
            for index, row in enumerate(REFERENCE[section])
        ],
    )


def setting(row):
    return {key: row[key] for key in ("kappa", "ansatz", "rule", "first_unit")}


@rows("saturation")
def test_saturation(row):
    alpha_c = upstart.perceptron_capacity(bias=row["b"], kappa=row["kappa"])
    assert alpha_c == approx(row["alpha_c"], rel=1e-7)
    below = upstart.error_rates(0.99 * alpha_c, bias=row["b"], kappa=row["kappa"])
    assert (below.total, below.theta) == approx((0, row["theta"]), rel=1e-7)


@rows("error_rates")
def test_error_rates(row):
    rates = upstart.error_rates(
        row["alpha"], bias=row["b"], kappa=row["kappa"], ansatz=row["ansatz"]
    )
    expected = row["eps"], row["eps_off"], row["eps_on"]
    assert (rates.total, rates.wrongly_off, rates.wrongly_on) == approx(expected, abs=1e-7)
    for name in row.keys() & {"theta", "x", "w", "q0"}:
        assert getattr(rates, name) == approx(row[name], rel=1e-5)


@rows("alpha_p")
def test_threshold_onset(row):
    for ansatz in ("rs", "1rsb"):
        assert upstart.threshold_onset(row["kappa"], ansatz=ansatz) == approx(row[ansatz], rel=1e-3)


@rows("histories")
def test_histories(row):
    steps = np.transpose(upstart.history(row["alpha"], **setting(row)))
    assert steps == approx(np.array(row["steps"]), abs=1e-5)


@rows("capacity", quick=lambda row: row["kappa"] == 0)
def test_capacity(row):
    found = upstart.capacity([int(K) for K in row["alpha_c"]], **setting(row))
    assert found == approx(list(row["alpha_c"].values()), rel=2e-5)


@rows("secants", quick=lambda row: row["kappa"] == 0)
def test_secants(row):
    low, high = upstart.capacity([row["K1"], row["K2"]], **setting(row))
    assert (high - low) / math.log(row["K2"] / row["K1"]) == approx(row["slope"], abs=3e-4)


@rows("peaks", quick=lambda row: row["kappa"] == 0)
def test_steepest_slope_of_the_additive_rule_for_K_from_11_to_91(row):
    assert upstart.slope(row["kappa"]) == approx(row["slope"], abs=3e-4)


@rows("fits", quick=lambda row: False)
def test_decay_of_the_steepest_slope(row):
    margins = [peak["kappa"] for peak in REFERENCE["peaks"] if peak["kappa"] <= row["kappa_max"]]
    assert upstart.fit_slope(margins).exponent == approx(row["exponent"], abs=0.03)


@pytest.mark.parametrize(
    ("reading", "rule", "K"),
    [
        ("slope", "additive", 181),
        ("slope", "overlap", 82),
        ("value", "overlap", 4560),
        pytest.param("value", "additive", 138_000, marks=pytest.mark.extended),
    ],
)
def test_crossing_of_the_bound(reading, rule, K):
    assert upstart.bound_crossing(reading=reading, rule=rule) == approx(K, rel=0.01)


def test_covers_capacity():
    assert upstart.perceptron_capacity() == approx(2, abs=1e-14)
    assert upstart.capacity([1, 2]) == approx([2, 1])
    for ansatz in ("rs", "1rsb"):
        none, _, few = upstart.error_rates([0, 2, 2.001], ansatz=ansatz).total
        assert none == _ == 0 < few < 1e-4


@settings(max_examples=20, derandomize=True, deadline=None)
@given(overshoot=st.floats(0.05, 300), bias=st.floats(-0.95, 0.95), kappa=st.floats(0, 1))
def test_1rsb_errors_lie_between_rs_and_the_trivial_unit(overshoot, bias, kappa):
    alpha = (1 + overshoot) * upstart.perceptron_capacity(bias=bias, kappa=kappa)
    rs = upstart.error_rates(alpha, bias=bias, kappa=kappa, ansatz="rs")
    one_step = upstart.error_rates(alpha, bias=bias, kappa=kappa)
    assert 0 < rs.total < one_step.total < (1 - abs(bias)) / 2
    assert one_step.theta * bias <= 0


def test_the_rs_solution_is_a_saddle_of_the_error_load():
    alpha, bias, kappa = 10, -0.4, 0.2

    def error_load(d, theta):
        total = -1 / d**2
        for s in (1, -1):
            k = kappa + s * theta
            pulled = quad(lambda u, k=k: (u / d) ** 2 * math.exp(-((k - u) ** 2) / 2), 0, d)[0]
            total += alpha * (1 + s * bias) / 2 * (pulled / math.sqrt(2 * math.pi) + ndtr(k - d))
        return total

    rates = upstart.error_rates(alpha, bias=bias, kappa=kappa, ansatz="rs")
    d, at_saddle = math.sqrt(2 * rates.x), alpha * rates.total
    assert error_load(d, rates.theta) == approx(at_saddle, abs=1e-8)
    for step in (-1e-3, 1e-3):
        assert error_load(d + step, rates.theta) < at_saddle < error_load(d, rates.theta + step)


def test_the_tabulated_capacity_is_where_a_directly_solved_run_needs_another_pair():
    alpha = 9 * upstart.capacity(9, rule="overlap")
    sizes = [upstart.history(alpha * (1 + step), rule="overlap").K[-1] for step in (-1e-4, 1e-4)]
    assert sizes == [9, 11]


@pytest.mark.slow
@pytest.mark.parametrize("kappa", np.linspace(0, 1, 21))
def test_the_whole_stated_range_can_be_solved(kappa):
    sizes = [3, 11, 101, 1000, 4001]
    one_step = upstart.capacity(sizes, kappa=kappa, rule="overlap")
    assert np.all(one_step < upstart.capacity(sizes, kappa=kappa, rule="overlap", ansatz="rs"))
    assert np.all(np.diff(one_step * sizes) > 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: upstart.capacity(0), "K = 0"),
        (lambda: upstart.capacity(2.5), "whole number"),
        (lambda: upstart.capacity(5001), "1 to 4001"),
        (lambda: upstart.capacity(3, kappa=-0.1), "from 0 to 1"),
        (lambda: upstart.capacity(3, ansatz="2rsb"), "rs or 1rsb"),
        (lambda: upstart.capacity(3, rule="exact"), "additive or overlap"),
        (lambda: upstart.capacity(3, first_unit="loose"), "pinned or free"),
        (lambda: upstart.error_rates(4, bias=1), "bias = 1"),
        (lambda: upstart.error_rates(1e5), "alpha = 100000"),
        (lambda: upstart.history([4, 5]), "one alpha"),
        (lambda: upstart.fit_slope([0.1, 0.1]), "two different"),
    ],
)
def test_requests_out_of_range_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
