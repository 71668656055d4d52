"""The largest number of patterns that can be stored, which gives the verdict at every P."""

import numpy as np

from ...common.experiment import MAX_PATTERNS
from ...common.variables import Axis, Variable
from ..engines.questions import LONGEST_PREFIX
from .measure import Measure, any_weights

_INPUT = Axis("input", "input index", lambda N: N)

MEASURE = Measure(
    LONGEST_PREFIX,
    lambda answer: {
        "storable": answer.value >= answer.P,
        "p_max": answer.value.astype(np.int16),
        "weights": answer.weights,
    },
    without_patterns=lambda network, N: {
        "storable": True,
        "p_max": 0,
        "weights": any_weights(network, N),
    },
    variables=(
        Variable("p_max", "int16", -1, "largest storable number of patterns", ceiling=MAX_PATTERNS),
        Variable(
            "weights",
            "int8",
            0,
            "weights that store p_max patterns",
            _INPUT,
            is_witness=True,
            other_fill=-128,
        ),
    ),
    has_bounds=True,
    takes_any_alphabet=True,
)
