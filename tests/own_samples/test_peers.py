"""The benchmark's peers decide samples as capsweep does, and give up when told to."""

from pathlib import Path

import pytest

import capsweep

pytestmark = pytest.mark.slow


@pytest.fixture(params=["C Gray scan", "CP-SAT", "CaDiCaL"])
def decide(request, monkeypatch):
    for package in "ortools", "pysat":
        pytest.importorskip(package, reason="needs capsweep[benchmark]")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from peers import PEERS

    return PEERS[request.param]


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
def test_verdicts_agree(decide, patterns):
    drawn = [capsweep.draw(N=15, P=14, sample=i, patterns=patterns) for i in range(12)]
    expected = [capsweep.solve(*sample, measure="storable").storable for sample in drawn]
    assert set(expected) == {True, False}
    assert [decide(*sample, 60)[0] for sample in drawn] == expected


def test_a_sample_out_of_reach_gets_no_verdict(decide):
    assert decide(*capsweep.draw(N=57, P=56), 0.1) == (None, 0.1)


@pytest.mark.parametrize(("N", "patterns"), [(33, "binary"), (39, "gaussian")])
def test_the_decision_diagram_accepts_exactly_the_weights_that_store(N, patterns, monkeypatch):
    solvers = pytest.importorskip("pysat.solvers", reason="needs capsweep[benchmark]")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from peers_clauses import clauses

    xi, labels = capsweep.draw(N=N, P=2, patterns=patterns)
    solver = solvers.Cadical195(clauses((xi * labels[:, None] * 2**20).astype(int)))
    trials = capsweep.draw(N=N, P=200, seed=1)[0].astype(int)
    accepted = [solver.solve((weights * range(1, N + 1)).tolist()) for weights in trials]
    assert accepted == [capsweep.check(xi, labels, weights).all() for weights in trials]
    assert any(accepted)
