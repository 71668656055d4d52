"""The benchmark's peers decide samples as capsweep does, and give up when told to."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import capsweep

pytestmark = pytest.mark.slow

PUBLIC = ["CP-SAT", "CaDiCaL", "Exact", "SCIP", "HiGHS"]
# Network, N and P.
CASES = [
    ("perceptron", 15, 13),
    ("committee:3", 15, 14),
    ("committee:5", 15, 13),
    ("committee:7", 7, 6),
    ("tree:3x3", 9, 7),
    ("parity:2", 18, 17),
    ("parity:3", 9, 7),
]


def machine(network, alphabet="-1/1"):
    return {"network": network, "kappa": 0.0, "alphabet": alphabet}


@pytest.fixture
def benchmark_module(monkeypatch):
    for package in "exact", "ortools", "pysat", "pyscipopt":
        pytest.importorskip(package, reason="needs capsweep[benchmark]")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    ("peer", "network", "N", "P"),
    [
        *((peer, *case) for peer in PUBLIC for case in CASES),
        ("C Gray scan", "committee:3", 15, 14),
    ],
)
def test_verdicts_agree(benchmark_module, peer, network, N, P, patterns):
    answer = benchmark_module("peers").answer
    drawn = [capsweep.draw(N, P, sample=i, patterns=patterns) for i in range(12)]
    expected = [capsweep.solve(*sample, network=network, measure=()).storable for sample in drawn]
    assert set(expected) == {True, False}
    assert [
        answer(peer, machine(network), "verdict", *sample, 60).value for sample in drawn
    ] == expected


@pytest.mark.parametrize("peer", PUBLIC)
@pytest.mark.parametrize("network", ["perceptron", "committee:3"])
@pytest.mark.parametrize("kind", ["zero-one", "manifold-teacher"])
def test_optima_agree(benchmark_module, peer, network, kind):
    sample = benchmark_module("structured").structured(kind, 15, 0)
    ours = capsweep.solve(*sample, network=network, measure="min_errors")
    for question in "p_max", "min_errors":
        found = benchmark_module("peers").answer(peer, machine(network), question, *sample, 60)
        assert found.value == getattr(ours, question) > 0


@pytest.mark.parametrize("peer", PUBLIC)
@pytest.mark.parametrize("field", [1, 0])
def test_a_tiny_field_is_told_from_a_zero_one(benchmark_module, peer, field):
    # The first patterns force all weights to +1, and the last then has this field.
    xi = [*np.eye(3), [2**28, -(2**28), field]]
    asked = peer, machine("perceptron"), "verdict", np.array(xi), np.ones(4), 60
    assert benchmark_module("peers").answer(*asked).value is (field > 0)


@pytest.mark.parametrize("peer", [*PUBLIC, "C Gray scan"])
def test_a_sample_out_of_reach_gets_no_verdict(benchmark_module, peer):
    answer = benchmark_module("peers").answer
    assert answer(peer, machine("committee:3"), "verdict", *capsweep.draw(N=57, P=56), 0.1) == (
        None,
        0.1,
    )


def test_a_verdict_that_differs_ends_the_benchmark(benchmark_module):
    contests = benchmark_module("contests")
    contest = contests.Contest("committee:3", "±1", "verdict", [capsweep.draw(N=9, P=2)] * 2)
    with pytest.raises(SystemExit, match="CaDiCaL disagrees on sample 1"):
        contests.peer_time("CaDiCaL", contest, [True, False], 60)
