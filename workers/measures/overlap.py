"""The share of pairs of solutions at each Hamming distance d, whose overlap is q = 1 − 2d/N."""

import math

import numpy as np

from ...common.networks import Network
from ...common.variables import Axis, Values, Variable
from ..engines.interface import Answer
from ..engines.questions import SUBSET
from .measure import Measure

_DISTANCE = Axis("distance", "Hamming distance", lambda N: N + 1)
_MEANING = "overlap: fraction of pairs at each distance, among all solutions or a uniform subset"


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.distances import distance_shares

    return {"overlap": distance_shares(answer.lists, answer.N)}


def _objection(network: Network) -> str | None:
    if network.has_sign_copies or network.shares_inputs:
        copies = "reordered" if network.shares_inputs else "sign"
        return f"the {copies} copies of one solution would look like symmetry breaking"
    return None


MEASURE = Measure(
    SUBSET,
    _values,
    without_patterns=lambda N: {
        "overlap": np.array([d and math.comb(N, d) / (2**N - 1) for d in range(N + 1)], np.float32)
    },
    variables=(Variable("overlap", "float32", np.nan, _MEANING, _DISTANCE),),
    objection=_objection,
)
