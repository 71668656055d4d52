"""The share of pairs of solutions at each Hamming distance d, whose overlap is q = 1 − 2d/N.

Where −J is a solution along with J, the two count as one, and the overlap is |q|.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.networks import Network
from ...common.variables import Axis, Values, Variable
from ..engines.interface import Answer
from ..engines.questions import SUBSET
from .measure import Measure

DISTANCE = Axis("distance", "Hamming distance", lambda N: N + 1, in_root="radius")
_MEANING = "overlap: fraction of pairs at each distance, among all solutions or a uniform subset"


def _values(answer: Answer) -> Values:
    from ..engines.solution_space.distances import pairs_by_distance

    return {"overlap": _shares(pairs_by_distance(answer.lists, answer.N), answer.work.network)}


def _shares(pairs: NDArray, network: Network) -> NDArray[np.float32]:
    """Of counts (..., d). They are zeros where there is no pair."""
    if network.is_two_sided:
        d, N = np.arange(pairs.shape[-1]), pairs.shape[-1] - 1
        pairs = np.where((d > 0) & (2 * d <= N), pairs + pairs[..., ::-1] * (2 * d < N), 0)
    return (pairs / np.maximum(pairs.sum(axis=-1, keepdims=True), 1)).astype(np.float32)


def _objection(experiment: Experiment) -> str | None:
    network = experiment.parsed_network
    if network.is_parity or network.shares_inputs:
        copies = f"{'reordered' if network.shares_inputs else 'sign'} copies of one solution"
        return f"for {network.name}, as the {copies} would look like symmetry breaking"
    return None


def _without_patterns(network: Network, N: int) -> Values:
    return {
        "overlap": _shares(np.array([float(d and math.comb(N, d)) for d in range(N + 1)]), network)
    }


MEASURE = Measure(
    SUBSET,
    _values,
    without_patterns=_without_patterns,
    variables=(Variable("overlap", "float32", np.nan, _MEANING, DISTANCE),),
    objection=_objection,
)
