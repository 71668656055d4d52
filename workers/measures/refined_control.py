"""A crude prediction of a sample's `refined` p_max, which takes no search: its control variate."""

import numpy as np

from ...common.variables import Variable
from ..engines.bethe.questions import CRUDE_ZERO
from .measure import Measure, needs_monotone_tree

MEASURE = Measure(
    CRUDE_ZERO,
    lambda answer: {"refined_control": answer.value},
    variables=(
        Variable("refined_control", "float32", np.nan, "crude prediction of refined_p_max"),
    ),
    objection=needs_monotone_tree,
)
