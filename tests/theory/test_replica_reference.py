"""The replica solver against values from an independent program, to that program's accuracy."""

import json
import math
from pathlib import Path

import pytest

from capsweep.theory import replica

REFERENCE = json.loads(Path(__file__).with_name("replica_reference.json").read_text())


def rows(section, costly=lambda row: False):
    return pytest.mark.parametrize(
        "row",
        [
            pytest.param(
                row,
                id=",".join(f"{key}={row[key]}" for key in list(row)[:2]),
                marks=[pytest.mark.extended] * costly(row),
            )
            for row in REFERENCE[section]
        ],
    )


def close(value, accuracy=2e-6):
    return pytest.approx(value, abs=accuracy, rel=0)


def machine(row):
    return {"network": f"committee:{row['K']}", "kappa": row.get("kappa", 0.0)}


@rows("capacity")
def test_capacity(row):
    alpha_S = replica.capacity(**machine(row))
    solution = replica.symmetric_solution(alpha_S, **machine(row))
    assert (alpha_S, solution.q, solution.qhat) == close((row["alpha_S"], row["q"], row["qhat"]))
    assert solution.replicon == close(row["Lambda"], 1e-5 if row["K"] == 7 else 2e-6)
    assert replica.saturation_load(**machine(row)) == close(row["alpha_E"] or math.inf)


@rows("capacity", costly=lambda row: row["K"] in (5, 7))
def test_instability(row):
    alpha_AT = replica.instability_load(**machine(row))
    q = replica.symmetric_solution(alpha_AT, **machine(row)).q
    assert (alpha_AT, q) == close((row["alpha_AT"], row["q_AT"]), 2e-4 if row["K"] == 7 else 2e-6)


@rows("zero_temperature")
def test_zero_temperature(row):
    solved = replica.symmetric_solution(row["alpha"], **machine(row))
    assert (solved.q, solved.qhat, solved.entropy, solved.energy) == close(
        (row["q"], row["qhat"], row["S"], 0)
    )


@rows("finite_temperature")
def test_finite_temperature(row):
    solved = replica.symmetric_solution(row["alpha"], T=row["T"], **machine(row))
    expected = [row[key] for key in ("q", "qhat", "phi", "S", "error", "Lambda")]
    assert [
        solved.q,
        solved.qhat,
        solved.phi,
        solved.entropy,
        solved.error,
        solved.replicon,
    ] == close(expected)


@rows("frozen")
def test_frozen_phase(row):
    solved = replica.frozen_solution(row["alpha"], **machine(row))
    expected = [row[key] for key in ("T_c", "error", "q", "Lambda")]
    assert [solved.T_c, solved.error, solved.q0, solved.replicon] == close(expected)
    assert replica.ground_state_error(row["alpha"], **machine(row)) == solved.error


@rows("margin")
def test_margins(row):
    alpha_S = replica.capacity(**machine(row))
    solved = replica.symmetric_solution(alpha_S, **machine(row))
    assert (alpha_S, solved.q, solved.replicon) == close((row["alpha_S"], row["q"], row["Lambda"]))
    assert replica.saturation_load(**machine(row)) == close(row["alpha_E"])
    assert replica.annealed_bound(**machine(row)) == close(row["alpha_annealed"])


@rows("optimal_margin_K3")
def test_optimal_margin(row):
    assert replica.optimal_margin(row["alpha"]) == close(row["kappa"])


@rows("parity_frozen")
def test_frozen_parity(row):
    solved = replica.frozen_solution(row["alpha"], network="parity:3")
    assert (solved.T_c, solved.error, solved.q0) == close((row["T_c"], row["error"], 0))


def test_single_numbers():
    assert replica.constructive_bound() == close(0.555386)
    assert replica.capacity(network="parity:2") == 1
    assert replica.instability_load(network="parity:2") == close(1.233701)
    assert replica.p_max_variance_slope() == close(0.177, 5e-4)
    assert replica.capacity(network="committee:21") == close(0.9440, 1e-4)


@pytest.mark.filterwarnings("error")
def test_the_warning_starts_where_replica_symmetry_fails():
    replica.capacity(kappa=1.041 - 1e-4)
    with pytest.warns(replica.UnstableWarning, match="unreliable"):
        replica.capacity(kappa=[0, 1.041 + 1e-4])
    with pytest.warns(replica.UnstableWarning):
        replica.optimal_margin(0.2)
