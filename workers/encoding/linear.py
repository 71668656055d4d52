"""A model as linear constraints on 0/1 variables, for pseudo-Boolean and MILP solvers."""

from collections import Counter
from typing import NamedTuple

from .constraints import ALWAYS, AtLeast, Model


class Linear(NamedTuple):
    """The sum of the coefficients of the true variables is `bound`, or at least that."""

    coefficients: dict[int, int]  # by variable
    bound: int
    is_equality: bool = False


def linear_of(model: Model) -> tuple[int, list[Linear]]:
    """The number of variables, and the constraints. An even sum is twice a binary number."""
    variables, rows = model.variables, list(map(inequality, model.sums))
    for even in model.evens:
        bits = range((len(even) // 2).bit_length())
        half = {variables + 1 + bit: -(2 << bit) for bit in bits}
        rows.append(Linear(dict.fromkeys(even, 1) | half, 0, is_equality=True))
        variables += len(half)
    return variables, rows


def inequality(rule: AtLeast) -> Linear:
    """Sum ≥ need · condition, the tightest form with a big M."""
    terms, bound = rule.terms, rule.need
    if rule.condition != ALWAYS:
        terms, bound = [*terms, (-bound, rule.condition)], 0
    coefficients: Counter[int] = Counter()
    for size, literal in terms:
        coefficients[abs(literal)] += size if literal > 0 else -size
        bound -= size * (literal < 0)
    # Readers want a term, also where a pattern of zeros can never be stored.
    return Linear(dict(coefficients), bound) if coefficients else Linear({1: 1}, 2)
