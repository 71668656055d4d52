"""The questions that both exact engines answer, with any of their searches. Imports no Numba.

A two-sided unit is a perceptron on twice the patterns: |J·ξ| ≤ κ√N holds just if both J·ξ and
J·(−ξ) are at least −κ√N. At most one of those two fails, so the errors are the same too.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...common.experiment import MAX_PATTERNS
from ...common.networks import Network, sorted_weights
from .interface import MAX_LISTED, MAX_STUDIED, Answer, Cost, Engine, Kept, Question, Score, Work

MAX_LOG2_SOLUTIONS = 36


def _optimise(score: Score, work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    sides = work.network.sides

    def in_patterns(answer: Answer) -> Answer:
        value = answer.value // sides if score is Score.PREFIX else answer.value
        bounds = answer.bounds and in_patterns(answer.bounds)
        return answer._replace(P=answer.P // sides, value=value, bounds=bounds)

    return map(in_patterns, work.engine.optimise(work, [sides * P for P in Ps], score))


def _count(kept: Kept, work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    sides = work.network.sides
    for answer in work.engine.count(work, [sides * P for P in Ps], kept):
        yield answer._replace(P=answer.P // sides)


def _list(most: int, work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    for answer in _count(Kept.ALL, work._replace(most_listed=most), Ps):
        if (answer.value > most).any():
            raise ValueError(
                f"the measures hold all solutions in memory, and a sample at N = {answer.N}, "
                f"P = {answer.P} has more than the limit of {most:,}: "
                "use more patterns or a smaller N"
            )
        yield answer


def _weights(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    """One sample at a time, until a stop."""
    for answer in _list(MAX_STUDIED, work, Ps):
        for index in range(len(answer.value)):
            if work.stop[0]:
                return
            lists = answer.lists.of(index)
            weights = sorted_weights(lists.codes[: lists.sizes[0]], work.network, work.N)
            yield Answer(work.N, answer.P, lists.counts, weights, lists)


def _nothing(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    return (Answer(work.N, P, np.zeros(1)) for _ in work.one_by_one() for P in Ps)


def _density(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    sides = work.network.sides
    for answer in work.engine.density(work, [sides * P for P in Ps]):
        yield answer._replace(P=answer.P // sides, value=answer.value[:, : answer.P // sides + 1])


def _search_cost(engine: Engine, network: Network, N: int, P: int, errors: bool = False) -> Cost:
    return engine.search_cost(network, N, network.sides * P, errors)


def _list_cost(
    most: int, bytes_a_weight: int, engine: Engine, network: Network, N: int, P: int
) -> Cost:
    """With the list, and 40 bytes a solution for the tables that are made of it."""
    cost, each = _search_cost(engine, network, N, P), 8 * network.branches + 40
    return cost._replace(
        memory=cost.memory + min(network.alphabet.size**N, most) * (each + bytes_a_weight * N)
    )


def _students_cost(engine: Engine, network: Network, N: int, P: int) -> Cost:
    """Without a solution it takes a search that allows errors, but mostly there is one."""
    lenient = _search_cost(engine, network, N, P, errors=True)
    usual = _list_cost(2 * MAX_STUDIED, 0, engine, network, N, P)
    return lenient._replace(memory=lenient.memory + usual.memory, seconds=usual.seconds + 1e-3)


def _density_cost(engine: Engine, network: Network, N: int, P: int) -> Cost:
    return engine.density_cost(network, N, network.sides * P)


LONGEST_PREFIX = Question(
    partial(_optimise, Score.PREFIX), _search_cost, most_patterns=MAX_PATTERNS
)
ALL_STORED = Question(partial(_optimise, Score.ALL_STORED), _search_cost)
BEST_STABILITY = Question(partial(_optimise, Score.STABILITY), _search_cost)
# The answer is a score, and so minus the errors.
FEWEST_ERRORS = Question(
    partial(_optimise, Score.FEWEST_ERRORS), partial(_search_cost, errors=True)
)
COUNT = Question(partial(_count, Kept.NONE), _search_cost, (), MAX_LOG2_SOLUTIONS)
SUBSET = Question(partial(_count, Kept.SUBSET), _search_cost, (COUNT,), MAX_LOG2_SOLUTIONS)
STUDENTS = Question(partial(_count, Kept.MOST), _students_cost, (COUNT, SUBSET), MAX_LOG2_SOLUTIONS)
# For these the mean count stays far below the most that one sample may have.
LIST = Question(
    partial(_list, MAX_LISTED), partial(_list_cost, MAX_LISTED, 0), (*STUDENTS.serves, STUDENTS), 16
)
SHORT_LIST = Question(
    partial(_list, MAX_STUDIED), partial(_list_cost, MAX_STUDIED, 0), (*LIST.serves, LIST), 15
)
# With the solutions (Z, N) as `weights`, and room for a copy in 64 bits.
WEIGHTS = Question(
    _weights, partial(_list_cost, MAX_STUDIED, 10), (*SHORT_LIST.serves, SHORT_LIST), 15
)
# For a measure that works on the patterns by itself.
NOTHING = Question(_nothing, lambda *_: Cost(2**62, 2**20, 0.0), needs_search=False)
DENSITY = Question(_density, _density_cost)
