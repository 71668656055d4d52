"""The number of weight vectors that make 0, 1, ... P errors."""

import numpy as np

from ..engines.interface import Question
from .measure import Measure

MEASURE = Measure(
    Question.DENSITY,
    lambda answer: {"density_of_states": answer.value},
    without_patterns=lambda N: {"density_of_states": np.array([2**N])},
)
