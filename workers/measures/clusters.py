"""The number of groups of solutions that are joined by flips of single weights."""

from ...common.variables import Variable
from ..engines.interface import Question
from .measure import Measure

MEASURE = Measure(
    Question.CLUSTERS,
    lambda answer: {"clusters": answer.value},
    without_patterns=lambda N: {"clusters": 1},
    variables=(Variable("clusters", "int32", -1, "number of clusters of solutions"),),
)
