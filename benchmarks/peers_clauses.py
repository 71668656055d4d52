"""A model as clauses, for a SAT solver."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import count, product

from peers_model import ALWAYS, AtLeast, Model

Clause = list[int]

TRUE = -1
FALSE = 0


def clauses(model: Model) -> list[Clause]:
    fresh = count(model.variables + 1)
    found: list[Clause] = []
    for constraint in model.sums:
        # The faster encoding at each size. A totalizer lost to both.
        is_short = len(constraint.terms) <= (9 if constraint.terms[0][0] == 1 else 11)
        found += direct(constraint) if is_short else _decision_diagram(constraint, fresh)
    for variables in model.evens:
        for signs in product((1, -1), repeat=len(variables)):
            if signs.count(-1) % 2:
                found.append([sign * var for sign, var in zip(signs, variables, strict=True)])
    return found


def direct(constraint: AtLeast) -> list[Clause]:
    """One clause for each minimal set of terms that the sum cannot lose together."""
    spare = sum(size for size, _ in constraint.terms) - constraint.need

    def extend(clause: Clause, lost: int, start: int) -> Iterator[Clause]:
        if lost > spare:
            yield clause
            return
        for i, (size, literal) in enumerate(constraint.terms[start:], start):
            yield from extend([*clause, literal], lost + size, i + 1)

    return list(extend(_unless(constraint), 0, 0))


def _unless(constraint: AtLeast) -> Clause:
    return [] if constraint.condition == ALWAYS else [-constraint.condition]


def _decision_diagram(constraint: AtLeast, fresh: Iterator[int]) -> list[Clause]:
    """A reduced diagram with two clauses a node. For ±1 inputs it is a sequential counter."""
    terms = constraint.terms
    sums = [[0]]  # What the terms from each position on can add up to.
    for size, _ in reversed(terms):
        sums.insert(0, sorted({*sums[0], *(total + size for total in sums[0])}))
    found = []

    @cache
    def branch(literal: int, if_true: int, if_false: int) -> int:
        if if_true == if_false:
            return if_true
        node = next(fresh)
        if if_true != TRUE:
            found.append([-node, if_true])
        found.append([-node, literal] + ([] if if_false == FALSE else [if_false]))
        return node

    @cache
    def at_least(need: int, i: int) -> int:
        if need <= 0:
            return TRUE
        if need > sums[i][-1]:
            return FALSE
        if (reachable := sums[i][bisect_left(sums[i], need)]) != need:
            return at_least(reachable, i)
        size, literal = terms[i]
        return branch(literal, at_least(need - size, i + 1), at_least(need, i + 1))

    root = at_least(constraint.need, 0)
    return [*found, _unless(constraint) + ([] if root == FALSE else [root])]
