"""The public solvers. Each function loads a model, and returns the search, which is what is timed.

A search gives the values of the first N variables, or None if the model has no solution.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from peers_clauses import clauses, direct
from peers_model import ALWAYS, AtLeast, Model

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
        inequality = problem.add(sum(size * literals[lit] for size, lit in rule.terms) >= rule.need)
        if rule.condition != ALWAYS:
            inequality.only_enforce_if(literals[rule.condition])
    for first, *others in model.evens:
        problem.add_bool_xor([literals[literal] for literal in (-first, *others)])
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    # The fastest of the settings tried. Only the perceptron gains from an LP relaxation, and
    # only ±1 inputs gain from presolve and from cuts.
    is_binary = all(size == 1 for rule in model.sums for size, _ in rule.terms)
    is_perceptron = model.variables == model.N
    solver.parameters.cp_model_presolve = is_binary
    solver.parameters.linearization_level = int(is_perceptron)
    solver.parameters.add_lp_constraints_lazily = False
    if is_perceptron and not is_binary:
        solver.parameters.cut_level = 0
        solver.parameters.search_branching = cp_model.PSEUDO_COST_SEARCH

    def search() -> Sequence[bool] | None:
        is_solved = {cp_model.OPTIMAL: True, cp_model.INFEASIBLE: False}[solver.solve(problem)]
        return [solver.value(literals[i + 1]) for i in range(model.N)] if is_solved else None

    return search


def cadical(model: Model) -> Search:
    from pysat.solvers import Cadical195

    solver = Cadical195(bootstrap_with=clauses(model))
    return lambda: (
        [literal > 0 for literal in solver.get_model()[: model.N]] if solver.solve() else None
    )


def highs(model: Model) -> Search:
    """HiGHS, as a MILP. A solution that holds only within its tolerances is cut off."""
    from scipy.optimize import milp

    # Each list that must be even gets a whole number, which is half its sum.
    width = model.variables + len(model.evens)
    upper = [1] * model.variables + [len(even) // 2 for even in model.evens]
    rows = [_linear(rule, width) for rule in model.sums]
    for half, variables in enumerate(model.evens, model.variables):
        row = np.zeros(width)
        row[np.array(variables) - 1], row[half] = 1, -2
        rows.append((row, 0, 0))
    # SciPy warns that it passes some of the options on as they are.
    warnings.filterwarnings("ignore", "Unrecognized options")

    def search() -> Sequence[bool] | None:
        while True:
            result = milp(
                np.zeros(width),
                integrality=1,
                bounds=(0, upper),
                constraints=[tuple(map(np.array, zip(*rows, strict=True)))],
                options=_HIGHS_OPTIONS,
            )
            if not {0: True, 2: False}[result.status]:
                return None
            values = result.x[: model.variables] > 0.5
            true = {i if value else -i for i, value in enumerate(values, 1)} | {ALWAYS}
            broken = [
                rule
                for rule in model.sums
                if rule.condition in true and _sum(rule, true) < rule.need
            ]
            if not broken:
                return values[: model.N].tolist()
            for rule in broken:
                false = [(1, literal) for _, literal in rule.terms if literal not in true]
                rows.append(_linear(AtLeast(rule.condition, false, 1), width))

    return search


def _sum(constraint: AtLeast, true: set[int]) -> int:
    return sum(size for size, literal in constraint.terms if literal in true)


def _linear(constraint: AtLeast, width: int) -> tuple[np.ndarray, float, float]:
    """Sum ≥ need · condition, the tightest big-M form, scaled to a largest size of 1."""
    row, least = np.zeros(width), constraint.need
    terms = constraint.terms
    if constraint.condition != ALWAYS:
        terms, least = [*terms, (-least, constraint.condition)], 0
    for size, literal in terms:
        row[abs(literal) - 1] += size if literal > 0 else -size
        least -= size * (literal < 0)
    scale = max([1, *(size for size, _ in terms)])
    return row / scale, least / scale, np.inf
