"""The questions that both exact engines answer, with any of their searches. Imports no Numba.

A two-sided unit is a perceptron on twice the patterns: |J·ξ| ≤ κ√N holds just if both J·ξ and
J·(−ξ) are at least −κ√N. At most one of those two fails, so the errors are the same too.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from ...common.experiment import MAX_PATTERNS
from ...common.networks import Network
from .interface import MAX_LISTED, Answer, Cost, Engine, Kept, Question, Score, Work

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


def _density(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    sides = work.network.sides
    for answer in work.engine.density(work, [sides * P for P in Ps]):
        yield answer._replace(P=answer.P // sides, value=answer.value[:, : answer.P // sides + 1])


def _search_cost(engine: Engine, network: Network, N: int, P: int, errors: bool = False) -> Cost:
    return engine.search_cost(network, N, network.sides * P, errors)


def _list_cost(engine: Engine, network: Network, N: int, P: int) -> Cost:
    """With the list, and 20 bytes a solution for what is made of it."""
    cost, listed = _search_cost(engine, network, N, P), min(2**N, MAX_LISTED)
    return cost._replace(memory=cost.memory + listed * (8 * network.branches + 20))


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
# The mean count stays 2^8 times below the most that one sample may have.
LIST = Question(partial(_count, Kept.ALL), _list_cost, (COUNT, SUBSET), 16)
DENSITY = Question(_density, _density_cost)
