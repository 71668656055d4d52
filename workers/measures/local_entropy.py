"""At each distance d, ln(the solutions within d of a solution, itself included)/N."""

import math
from itertools import accumulate

import numpy as np

from ...common.networks import Network
from ...common.variables import Values, Variable
from ..engines.interface import Answer
from ..engines.questions import SHORT_LIST
from .measure import Measure
from .overlap import DISTANCE

_MEANINGS = {
    "local_entropy": "local entropy: ln(solutions within a distance)/N, averaged over solutions",
    "local_entropy_max": "largest local entropy: that round the densest solution at each distance",
}


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.neighbourhoods import LARGEST, MEAN, log_counts_within

    found = log_counts_within(answer.lists, answer.N, answer.work.network.branches) / answer.N
    return {"local_entropy": found[:, MEAN], "local_entropy_max": found[:, LARGEST]}


def _without_patterns(network: Network, N: int) -> Values:
    within = accumulate(math.comb(N, d) for d in range(N + 1))
    return dict.fromkeys(_MEANINGS, np.array([math.log(count) / N for count in within]))


MEASURE = Measure(
    SHORT_LIST,
    _values,
    without_patterns=_without_patterns,
    variables=tuple(
        Variable(name, "float64", np.nan, meaning, DISTANCE, may_be_undefined=True)
        for name, meaning in _MEANINGS.items()
    ),
)
