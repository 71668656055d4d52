"""The least number of patterns not stored: the ground-state energy."""

import numpy as np

from ...common.variables import Variable
from ..engines.questions import FEWEST_ERRORS
from .measure import Measure

MEASURE = Measure(
    FEWEST_ERRORS,
    lambda answer: {"min_errors": -answer.value.astype(np.int16)},
    without_patterns=lambda N: {"min_errors": 0},
    variables=(Variable("min_errors", "int16", -1, "least number of errors"),),
)
