"""The number of groups of solutions that are joined by flips of single weights."""

from ...common.variables import Values, Variable
from ..engines.interface import MAX_LISTED, Answer
from ..engines.questions import LIST
from .measure import Measure


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.clusters import count_clusters

    if (answer.value > MAX_LISTED).any():
        raise ValueError(
            f"clusters holds all solutions in memory, and a sample at N = {answer.N}, "
            f"P = {answer.P} has more than the limit of {MAX_LISTED:,}: "
            "use more patterns or a smaller N"
        )
    return {"clusters": count_clusters(answer.lists)}


MEASURE = Measure(
    LIST,
    _values,
    without_patterns=lambda N: {"clusters": 1},
    variables=(Variable("clusters", "int32", -1, "number of clusters of solutions"),),
)
