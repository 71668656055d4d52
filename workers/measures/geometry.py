"""How the solutions hang together: the largest cluster, those alone, and the frozen weights."""

import numpy as np

from ...common.variables import Values, Variable
from ..engines.interface import Answer
from ..engines.questions import LIST
from .measure import Measure

_MEANINGS = {
    "largest_cluster": "share of the solutions in the largest cluster",
    "isolated": "share of the solutions that have no neighbour",
    "backbone": "share of the weights on which all solutions agree",
}


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.clusters import FROZEN, ISOLATED, LARGEST, survey_clusters

    found = survey_clusters(answer.lists, answer.N, answer.work.network.branches)
    Z = np.where(answer.value, answer.value, np.nan)[: len(found)]
    return {
        "largest_cluster": found[:, LARGEST] / Z,
        "isolated": found[:, ISOLATED] / Z,
        "backbone": np.where(Z > 0, found[:, FROZEN] / answer.N, np.nan),
    }


MEASURE = Measure(
    LIST,
    _values,
    without_patterns=lambda network, N: {"largest_cluster": 1.0, "isolated": 0.0, "backbone": 0.0},
    variables=tuple(
        Variable(name, "float64", np.nan, meaning, may_be_undefined=True)
        for name, meaning in _MEANINGS.items()
    ),
)
