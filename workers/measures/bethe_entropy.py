"""The Bethe entropy S_B: what belief propagation predicts for ln Z. It is not exact."""

import math

import numpy as np

from ...common.variables import Variable
from ..engines.bethe.questions import ENTROPY
from .measure import Measure, needs_monotone_tree

MEASURE = Measure(
    ENTROPY,
    lambda answer: {"bethe_entropy": answer.value[:, 0], "bethe_converged": answer.value[:, 1] > 0},
    without_patterns=lambda network, N: {"bethe_entropy": N * math.log(2), "bethe_converged": True},
    variables=(
        Variable("bethe_entropy", "float64", np.nan, "Bethe entropy S_B: an estimate of ln Z"),
        Variable("bethe_converged", "int8", -1, "1 if the messages behind S_B converged, else 0"),
    ),
    objection=needs_monotone_tree,
)
