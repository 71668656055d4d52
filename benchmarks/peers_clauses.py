"""A K = 3 sample as clauses for a SAT solver. Variable i + 1 says that weight i is +1."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import combinations, count

from numpy.typing import NDArray

Clause = list[int]
# The size of an input, and the literal that says its weight has the input's sign; largest first.
Terms = list[tuple[int, int]]

TRUE = -1
FALSE = 0


def clauses(inputs: NDArray) -> list[Clause]:
    """Satisfiable exactly when the integer patterns, multiplied by their labels, are storable."""
    N = inputs.shape[1]
    n = N // 3
    # The faster encoding at each size. A totalizer lost to both.
    direct = n <= (9 if abs(inputs).max() == 1 else 11)
    encode = _direct if direct else _decision_diagram
    variables = count(N + 1)
    found: list[Clause] = []
    for pattern in inputs.tolist():
        terms = [(abs(x), i if x > 0 else -i) for i, x in enumerate(pattern, start=1)]
        votes = [next(variables) for _ in range(3)]
        for vote, first in zip(votes, range(0, N, n), strict=True):
            found += encode(vote, sorted(terms[first : first + n], reverse=True), variables)
        found += map(list, combinations(votes, 2))
    return found


def _direct(vote: int, terms: Terms, variables: Iterator[int]) -> list[Clause]:
    """One clause for each minimal set of terms that a positive field cannot lose together."""
    total = sum(size for size, _ in terms)

    def extend(clause: Clause, lost: int, start: int) -> Iterator[Clause]:
        if 2 * lost >= total:
            yield clause
            return
        for i, (size, literal) in enumerate(terms[start:], start):
            yield from extend([*clause, literal], lost + size, i + 1)

    return list(extend([-vote], 0, 0))


def _decision_diagram(vote: int, terms: Terms, variables: Iterator[int]) -> list[Clause]:
    """A reduced diagram with two clauses a node. For ±1 inputs it is a sequential counter."""
    sums = [[0]]  # What the terms from each position on can add up to.
    for size, _ in reversed(terms):
        sums.insert(0, sorted({*sums[0], *(total + size for total in sums[0])}))
    found = []

    @cache
    def branch(literal: int, if_true: int, if_false: int) -> int:
        if if_true == if_false:
            return if_true
        node = next(variables)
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

    root = at_least(sums[0][-1] // 2 + 1, 0)
    return [*found, [-vote] if root == FALSE else [-vote, root]]
