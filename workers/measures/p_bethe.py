"""P_B: the number of patterns, interpolated, at which a sample's Bethe entropy reaches zero."""

import numpy as np

from ...common.variables import Variable
from ..engines.bethe.questions import ZERO
from .measure import Measure, needs_monotone_tree

MEASURE = Measure(
    ZERO,
    lambda answer: {"p_bethe": answer.value[:, 0], "p_bethe_converged": answer.value[:, 1] > 0},
    variables=(
        Variable("p_bethe", "float64", np.nan, "P_B: patterns at which the Bethe entropy is zero"),
        Variable(
            "p_bethe_converged", "int8", -1, "1 if S_B converged on both sides of P_B, else 0"
        ),
    ),
    objection=needs_monotone_tree,
)
