"""The p_max of many continuations of a sample's stream, which averages out its last luck."""

from ...common.variables import Axis, Variable
from ..engines.interface import CONTINUATIONS, Question
from .measure import Measure, needs_monotone_tree

_CONTINUATION = Axis("continuation", "continuation of the stream", lambda N: CONTINUATIONS)

MEASURE = Measure(
    Question.CONTINUED_PREFIXES,
    lambda answer: {"refined_p_max": answer.value},
    without_patterns=lambda N: {},
    variables=(
        Variable(
            "refined_p_max", "int16", -1, "p_max with the last patterns redrawn", _CONTINUATION
        ),
    ),
    objection=needs_monotone_tree,
    control="refined_control",
)
