"""The optimal stability: the largest, over the weights, of the least stability of a pattern."""

import numpy as np

from ...common.variables import Variable
from ..engines.interface import Question
from .measure import Measure

MEASURE = Measure(
    Question.BEST_STABILITY,
    lambda answer: {"k_opt": answer.value, "k_opt_weights": answer.weights},
    without_patterns=lambda N: {"k_opt": np.inf, "k_opt_weights": np.ones(N, np.int64)},
    variables=(Variable("k_opt", "float64", np.nan, "optimal stability K_opt"),),
    objection=lambda network: (
        None if network.is_monotone else "a pattern can be stored by branches that vote wrong"
    ),
)
