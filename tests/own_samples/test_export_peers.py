"""Public solvers read the exported files with their own readers, and agree with capsweep."""

import numpy as np
import pytest

import capsweep

pytestmark = pytest.mark.slow

# Network, κ, alphabet, N and P, at which some samples are storable and some are not.
CASES = [
    ("perceptron", 0, "-1/1", 15, 13),
    ("perceptron", 0.3, "-1/0/1", 10, 8),
    ("symmetric", 1, "-1/1", 13, 24),
    ("committee:3", 0, "-1/1", 15, 14),
    ("committee:3", 0, "0/1", 15, 9),
    ("committee:3", 0, "-2/-1/1/2", 9, 12),
    ("committee:5", 0, "-1/1", 15, 13),
    ("tree:3x3", 0, "-1/1", 9, 7),
    ("full-committee:3", 0, "-1/1", 15, 8),
    ("parity:2", 0, "-1/1", 10, 9),
    ("parity:3", 0, "-1/1", 9, 7),
]


def cadical(path):
    formula = pytest.importorskip("pysat.formula").CNF(from_file=str(path))
    return pytest.importorskip("pysat.solvers").Cadical195(formula.clauses).solve()


def scip(path):
    problem = pytest.importorskip("pyscipopt").Model()
    problem.hideOutput()
    problem.readProblem(str(path))
    problem.optimize()
    return {"optimal": True, "infeasible": False}[problem.getStatus()]


def highs(path):
    highspy = pytest.importorskip("highspy")
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    assert solver.readModel(str(path)) == highspy.HighsStatus.kOk
    solver.run()
    return {"Optimal": True, "Infeasible": False}[
        solver.modelStatusToString(solver.getModelStatus())
    ]


def drawn(network, kappa, alphabet, N, P, patterns, Q):
    model = {"network": network, "kappa": kappa, "alphabet": alphabet}
    for index in range(Q):
        sample = capsweep.draw(
            N // (3 if network.startswith("full") else 1), P, sample=index, patterns=patterns
        )
        yield sample, model, capsweep.solve(*sample, measure="solutions", **model).solutions


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]} {case[2]}")
@pytest.mark.parametrize(("solver", "suffix"), [(cadical, "cnf"), (scip, "opb"), (highs, "lp")])
def test_verdicts_agree_on_a_hundred_samples(solver, suffix, case, patterns, tmp_path):
    theirs, ours = [], []
    for sample, model, Z in drawn(*case, patterns, 100):
        capsweep.export(*sample, path := tmp_path / f"a.{suffix}", **model)
        theirs.append(solver(path))
        ours.append(Z > 0)
    assert theirs == ours
    assert 0 < np.mean(ours) < 1


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]} {case[2]}")
def test_a_model_counter_gives_our_number_of_solutions(case, patterns, tmp_path):
    *machine, P = case
    for sample, model, Z in drawn(*machine, P // 2, patterns, 5):
        capsweep.export(*sample, path := tmp_path / "a.cnf", **model)
        formula = pytest.importorskip("pysat.formula").CNF(from_file=str(path))
        (shown,) = (line.split()[3:-1] for line in formula.comments if line.startswith("c p show"))
        counter = pytest.importorskip("pyganak").Counter()
        counter.new_vars(int(path.read_text().partition("p cnf")[2].split()[0]))
        counter.add_clauses(formula.clauses)
        counter.set_sampling_set(list(map(int, shown)))
        assert counter.count() == Z
