"""The number of weight vectors that make 0, 1, ... P errors."""

import numpy as np

from ...common.variables import Axis, Variable
from ..engines.questions import DENSITY
from .measure import Measure

# A store's axes depend on N alone, so sweeps have a largest load.
_LARGEST_LOAD = 8
_ERRORS = Axis("errors", "number of errors", lambda N: _LARGEST_LOAD * N + 1)

MEASURE = Measure(
    DENSITY,
    lambda answer: {"density_of_states": answer.value},
    without_patterns=lambda network, N: {"density_of_states": np.array([2**N])},
    variables=(
        Variable("density_of_states", "int64", -1, "weight vectors with so many errors", _ERRORS),
    ),
    largest_load=_LARGEST_LOAD,
)
