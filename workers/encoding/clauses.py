"""A model as clauses, for a SAT solver."""

from collections.abc import Iterator
from itertools import product

from .constraints import ALWAYS, AtLeast, Model

Clause = list[int]

_MOST_CLAUSES = 10**7
# A decision diagram lets a solver infer the most. One that might be larger, or take more than its
# share of the clauses, gives way to an adder.
_MOST_NODES = 2**16


def clauses_of(model: Model) -> tuple[int, list[Clause]]:
    """The number of variables, which the long sums raise, and the clauses."""
    from pindakaas import CNF, Encoder

    room = min(_MOST_NODES, _MOST_CLAUSES // (4 * len(model.sums) + 1))
    estimate = sum(_most_clauses(rule, room) for rule in model.sums)
    estimate += sum(2 ** len(even) // 2 for even in model.evens)
    if estimate > _MOST_CLAUSES:
        raise ValueError(
            f"this sample may take {estimate:.1e} clauses, past the limit of {_MOST_CLAUSES:.0e}: "
            "write .opb, or give fewer patterns"
        )
    formula, clauses = CNF(), []
    literals = dict(enumerate(formula.new_vars(model.variables), 1))
    literals |= {-variable: ~literal for variable, literal in literals.items()}
    for rule in model.sums:
        if _is_short(rule):
            clauses += direct(rule)
            continue
        formula.add_encoding(
            sum(literals[literal] * size for size, literal in rule.terms) >= rule.need,
            Encoder.DECISION_DIAGRAM if _most_nodes(rule) <= room else Encoder.ADDER,
            conditions=[] if rule.condition == ALWAYS else [literals[rule.condition]],
        )
    clauses += ([int(literal) for literal in clause] for clause in formula.clauses())
    for even in model.evens:
        odd_choices = (signs for signs in product((1, -1), repeat=len(even)) if signs.count(-1) % 2)
        clauses += ([s * var for s, var in zip(signs, even, strict=True)] for signs in odd_choices)
    used = (abs(literal) for clause in clauses for literal in clause)
    return max(model.variables, max(used, default=0)), clauses


def _is_short(rule: AtLeast) -> bool:
    """Then solvers do best without further variables."""
    return rule.need > rule.total or len(rule.terms) <= (9 if rule.terms[0][0] == 1 else 11)


def _most_nodes(rule: AtLeast) -> int:
    length = len(rule.terms)
    return min(length * min(rule.need, rule.total - rule.need + 1), 2 ** (length // 2 + 2))


def _most_clauses(rule: AtLeast, room: int) -> int:
    if _is_short(rule):
        return 2 ** min(len(rule.terms), 9)
    if _most_nodes(rule) <= room:
        return 2 * _most_nodes(rule)
    return 14 * sum(size.bit_count() for size, _ in rule.terms)


def direct(rule: AtLeast) -> list[Clause]:
    """One clause for each minimal set of terms that the sum cannot lose together."""
    spare = rule.total - rule.need

    def extend(clause: Clause, lost: int, start: int) -> Iterator[Clause]:
        if lost > spare:
            yield clause
            return
        for i, (size, literal) in enumerate(rule.terms[start:], start):
            yield from extend([*clause, literal], lost + size, i + 1)

    return list(extend([] if rule.condition == ALWAYS else [-rule.condition], 0, 0))
