"""The benchmark's peers decide samples as capsweep does, and give up when told to."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import capsweep
from capsweep.common.networks import parse_network

pytestmark = pytest.mark.slow

PUBLIC = ["CP-SAT", "CaDiCaL", "HiGHS"]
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


@pytest.fixture
def benchmark_module(monkeypatch):
    for package in "ortools", "pysat":
        pytest.importorskip(package, reason="needs capsweep[benchmark]")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    ("peer", "network", "N", "P"),
    [
        *((peer, *case) for peer in PUBLIC for case in CASES),
        ("C Gray scan", "committee:3", 15, 14),
        ("C float bound", "perceptron", 31, 26),
    ],
)
def test_verdicts_agree(benchmark_module, peer, network, N, P, patterns):
    decide = benchmark_module("peers").decide
    drawn = [capsweep.draw(N, P, sample=i, patterns=patterns) for i in range(12)]
    expected = [capsweep.solve(*sample, network=network, measure=()).storable for sample in drawn]
    assert set(expected) == {True, False}
    assert [decide(peer, network, *sample, 60).verdict for sample in drawn] == expected


@pytest.mark.parametrize("peer", PUBLIC)
@pytest.mark.parametrize("field", [1, 0])
def test_a_tiny_field_is_told_from_a_zero_one(benchmark_module, peer, field):
    # The first patterns force all weights to +1, and the last then has this field.
    xi = [*np.eye(3), [2**28, -(2**28), field]]
    outcome = benchmark_module("peers").decide(peer, "perceptron", np.array(xi), np.ones(4), 60)
    assert outcome.verdict is (field > 0)


@pytest.mark.parametrize("peer", [*PUBLIC, "C Gray scan"])
def test_a_sample_out_of_reach_gets_no_verdict(benchmark_module, peer):
    decide = benchmark_module("peers").decide
    assert decide(peer, "committee:3", *capsweep.draw(N=57, P=56), 0.1) == (None, 0.1)


def test_a_verdict_that_differs_ends_the_benchmark(benchmark_module):
    storable = capsweep.draw(N=9, P=2)
    with pytest.raises(SystemExit, match="CaDiCaL disagrees on sample 1"):
        benchmark_module("speed").peer_time(
            "CaDiCaL", "committee:3", [storable] * 2, [True, False], 60
        )


@pytest.mark.parametrize(("N", "patterns"), [(33, "binary"), (39, "gaussian")])
def test_the_decision_diagram_accepts_just_the_weights_that_store(benchmark_module, N, patterns):
    models, network = benchmark_module("peers_model"), parse_network("committee:3")
    xi, labels = capsweep.draw(N=N, P=2, patterns=patterns)
    model = models.model_of(network, models.whole_inputs(network, xi, labels))
    clauses = benchmark_module("peers_clauses").clauses(model)
    solver = import_module("pysat.solvers").Cadical195(clauses)
    trials = capsweep.draw(N=N, P=200, seed=1)[0].astype(int)
    accepted = [solver.solve((weights * range(1, N + 1)).tolist()) for weights in trials]
    assert accepted == [capsweep.check(xi, labels, weights).all() for weights in trials]
    assert any(accepted)
