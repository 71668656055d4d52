"""The public solvers. Each function loads a model, and returns the search, which is what is timed.

A search gives the values of the weights' digits, or None if the model has no solution. If the
model allows errors, they are values with the fewest.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from capsweep.workers.encoding.clauses import clauses_of, direct
from capsweep.workers.encoding.constraints import ALWAYS, AtLeast, Model
from capsweep.workers.encoding.linear import Linear, inequality, linear_of

Search = Callable[[], Sequence[bool] | None]

# Without primal heuristics and strong branching, it was a little faster on the perceptron.
_HIGHS_OPTIONS = {"threads": 1, "mip_heuristic_effort": 0.0, "mip_pscost_minreliable": 0}


def cp_sat(model: Model) -> Search:
    """OR-Tools CP-SAT, with enforced linear inequalities, clauses for short sums, and XORs."""
    from ortools.sat.python import cp_model

    problem = cp_model.CpModel()
    literals = {}
    for variable in range(1, model.variables + 1):
        literals[variable] = problem.new_bool_var("")
        literals[-variable] = ~literals[variable]
    for rule in model.sums:
        if len(rule.terms) <= 7:
            for clause in direct(rule):
                problem.add_bool_or([literals[literal] for literal in clause])
            continue
        added = problem.add(sum(size * literals[lit] for size, lit in rule.terms) >= rule.need)
        if rule.condition != ALWAYS:
            added.only_enforce_if(literals[rule.condition])
    for first, *others in model.evens:
        problem.add_bool_xor([literals[literal] for literal in (-first, *others)])
    if model.stored:
        problem.maximize(sum(literals[variable] for variable in model.stored))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    # The fastest of the settings tried. Only the perceptron gains from an LP relaxation, and
    # only ±1 inputs gain from presolve and from cuts.
    is_binary = all(size == 1 for rule in model.sums for size, _ in rule.terms)
    is_perceptron = model.variables == model.digits + len(model.stored)
    solver.parameters.cp_model_presolve = is_binary
    solver.parameters.linearization_level = int(is_perceptron)
    solver.parameters.add_lp_constraints_lazily = False
    if is_perceptron and not is_binary:
        solver.parameters.cut_level = 0
        solver.parameters.search_branching = cp_model.PSEUDO_COST_SEARCH

    def search() -> Sequence[bool] | None:
        is_solved = {cp_model.OPTIMAL: True, cp_model.INFEASIBLE: False}[solver.solve(problem)]
        return [solver.value(literals[i + 1]) for i in range(model.digits)] if is_solved else None

    return search


def cadical(model: Model) -> Search:
    """For the fewest errors it is asked again and again, for one fewer."""
    from pysat.card import ITotalizer
    from pysat.solvers import Cadical195

    solver = Cadical195(bootstrap_with=clauses_of(model)[1])
    if model.stored:
        wrong = [-variable for variable in model.stored]
        counter = ITotalizer(wrong, len(wrong), max(solver.nof_vars(), model.variables))
        solver.append_formula(counter.cnf.clauses)

    def search() -> Sequence[bool] | None:
        best = None
        while solver.solve():
            true = set(solver.get_model())
            best = [i + 1 in true for i in range(model.digits)]
            if not (errors := len(set(model.stored) - true)):
                break
            solver.add_clause([-counter.rhs[errors - 1]])
        return best

    return search


def exact(model: Model) -> Search:
    """Exact, a pseudo-Boolean solver that learns linear constraints."""
    from exact import Exact

    solver = Exact([("verbosity", "0")])
    variables, rows = linear_of(model)
    for variable in range(variables):
        solver.addVariable(str(variable), 0, 1)
    for coefficients, bound, is_equality in rows:
        terms = [(size, str(variable - 1)) for variable, size in coefficients.items()]
        solver.addConstraint(terms, True, bound, is_equality, bound)
    if model.stored:
        solver.setObjective([(-1, str(variable - 1)) for variable in model.stored])

    def search() -> Sequence[bool] | None:
        solver.runFull(optimize=bool(model.stored))
        names = [str(variable) for variable in range(model.digits)]
        return list(map(bool, solver.getLastSolutionFor(names))) if solver.hasSolution() else None

    return search


def highs(model: Model) -> Search:
    from scipy.optimize import milp

    width, rows = linear_of(model)
    costs = -1.0 * np.isin(np.arange(width) + 1, model.stored)
    # SciPy warns that it passes some of the options on as they are.
    warnings.filterwarnings("ignore", "Unrecognized options")

    def solve(more: list[Linear]) -> np.ndarray | None:
        constraints = [
            tuple(map(np.array, zip(*(_scaled(row, width) for row in rows + more), strict=True)))
        ]
        result = milp(
            costs, integrality=1, bounds=(0, 1), constraints=constraints, options=_HIGHS_OPTIONS
        )
        return result.x if {0: True, 2: False}[result.status] else None

    return partial(_beyond_tolerances, model, solve)


def scip(model: Model) -> Search:
    import pyscipopt

    problem = pyscipopt.Model()
    problem.hideOutput()
    width, rows = linear_of(model)
    variables = [problem.addVar(vtype="B") for _ in range(width)]
    problem.setObjective(-pyscipopt.quicksum(variables[i - 1] for i in model.stored))

    def add(rows: list[Linear]) -> None:
        for row, least, most in (_scaled(row, width) for row in rows):
            total = pyscipopt.quicksum(row[i] * variables[i] for i in np.flatnonzero(row))
            problem.addCons(total == least if most == least else total >= least)

    def solve(more: list[Linear]) -> np.ndarray | None:
        if more:
            problem.freeTransform()
            add(more)
        problem.optimize()
        is_solved = {"optimal": True, "infeasible": False}[problem.getStatus()]
        return np.array([*map(problem.getVal, variables)]) if is_solved else None

    add(rows)
    return partial(_beyond_tolerances, model, solve)


def _beyond_tolerances(model: Model, solve: Callable) -> Sequence[bool] | None:
    """A MILP solver's solution that holds only within its tolerances is cut off."""
    cuts: list[Linear] = []
    while (found := solve(cuts)) is not None:
        values = found[: model.variables] > 0.5
        true = {i if value else -i for i, value in enumerate(values, 1)} | {ALWAYS}
        broken = [
            rule for rule in model.sums if rule.condition in true and _sum(rule, true) < rule.need
        ]
        if not broken:
            return values[: model.digits].tolist()
        for rule in broken:
            false = [(1, literal) for _, literal in rule.terms if literal not in true]
            cuts.append(inequality(AtLeast(rule.condition, false, 1)))
    return None


def _scaled(constraint: Linear, width: int) -> tuple:
    """Its coefficients, and the least and the most of its sum.

    They get a largest size of 1, unless they are small whole numbers, from which solvers gain.
    """
    row, least = np.zeros(width), constraint.bound
    row[np.array([*constraint.coefficients]) - 1] = [*constraint.coefficients.values()]
    scale = np.abs(row).max() if np.abs(row).max() > 2**12 else 1
    return row / scale, least / scale, least / scale if constraint.is_equality else np.inf


def _sum(constraint: AtLeast, true: set[int]) -> int:
    return sum(size for size, literal in constraint.terms if literal in true)
