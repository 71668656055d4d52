"""The least number of patterns not stored: the ground-state energy."""

import numpy as np

from ...common.variables import Variable
from ..engines.questions import FEWEST_ERRORS
from .measure import Measure, any_weights

MEASURE = Measure(
    FEWEST_ERRORS,
    lambda answer: {
        "min_errors": -answer.value.astype(np.int16),
        "min_errors_weights": answer.weights,
    },
    without_patterns=lambda network, N: {
        "min_errors": 0,
        "min_errors_weights": any_weights(network, N),
    },
    variables=(Variable("min_errors", "int16", -1, "least number of errors"),),
    has_bounds=True,
    takes_any_alphabet=True,
)
