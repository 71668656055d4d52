"""A crude prediction of a sample's `refined` p_max, which takes no search: its control variate."""

import numpy as np

from ...common.variables import Variable
from ..engines.interface import Question
from .measure import Measure, needs_monotone_tree

MEASURE = Measure(
    Question.CONTROL,
    lambda answer: {"refined_control": answer.value},
    without_patterns=lambda N: {},
    variables=(
        Variable("refined_control", "float32", np.nan, "crude prediction of refined_p_max"),
    ),
    objection=needs_monotone_tree,
)
