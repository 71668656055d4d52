"""The number of groups of solutions that are joined by flips of single weights."""

from ...common.variables import Values, Variable
from ..engines.interface import Answer
from ..engines.questions import LIST
from .measure import Measure


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.clusters import CLUSTERS, survey_clusters

    found = survey_clusters(answer.lists, answer.N, answer.work.network.branches)
    return {"clusters": found[:, CLUSTERS]}


MEASURE = Measure(
    LIST,
    _values,
    without_patterns=lambda network, N: {"clusters": 1},
    variables=(Variable("clusters", "int32", -1, "number of clusters of solutions"),),
)
