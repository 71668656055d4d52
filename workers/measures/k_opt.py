"""The optimal stability: the largest, over the weights, of the least stability of a pattern."""

import numpy as np

from ...common.experiment import Experiment
from ...common.variables import Variable
from ..engines.questions import BEST_STABILITY
from .measure import Measure


def _objection(experiment: Experiment) -> str | None:
    if experiment.parsed_network.has_stability:
        return None
    return f"for {experiment.network}, as a larger field need not make a pattern safer there"


MEASURE = Measure(
    BEST_STABILITY,
    lambda answer: {"k_opt": answer.value, "k_opt_weights": answer.weights},
    without_patterns=lambda network, N: {"k_opt": np.inf, "k_opt_weights": np.ones(N, np.int64)},
    variables=(Variable("k_opt", "float64", np.nan, "optimal stability K_opt"),),
    objection=_objection,
    has_bounds=True,
)
