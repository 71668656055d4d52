"""The record that defines a measure."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.networks import Network
from ...common.variables import Values, Variable
from ..engines.interface import Answer, Cost, Question


class Measure(NamedTuple):
    # What it asks about each sample. Its limits, its memory and its cost follow from that.
    question: Question
    # What it makes of the answer. Each of these is a field of the result of `solve`.
    values: Callable[[Answer], Values]
    # Those of the values that a sweep stores. A vector is filled up with zeros.
    variables: tuple[Variable, ...]
    # The same fields as `values` for no patterns, at N. Every weight vector is then a solution.
    without_patterns: Callable[[Network, int], dict[str, Any]] = lambda network, N: {}
    # Why it is undefined for an experiment, if it is: "for ..., as ...".
    objection: Callable[[Experiment], str | None] = lambda experiment: None
    # Otherwise it is defined only for weights of ±1.
    takes_any_alphabet: bool = False
    # Whether it needs more of a sample than its first patterns, as one that is given has.
    needs_sweep: bool = False
    # A cheap measure that a sweep adds to this one, on more samples. Nobody else asks for it.
    control: str | None = None
    # The most patterns a weight that its variables have room for.
    largest_load: float = math.inf
    # Whether its values are monotone in the answer, so that bounds on the one bound the others.
    has_bounds: bool = False
    # Where the experiment's settings decide the cost of a sample at N, and not the question.
    cost: Callable[[Experiment, int], Cost] | None = None
    # Settings at which a sample does the same kind of work, but so little that it can be timed.
    miniature: Callable[[Experiment, int], Experiment] = lambda experiment, N: experiment

    def why_undefined(self, experiment: Experiment) -> str | None:
        if self.takes_any_alphabet or experiment.parsed_network.alphabet.is_plain:
            return self.objection(experiment)
        return f"for the alphabet {experiment.alphabet}, as it takes the weights to be ±1"

    @property
    def per_cell(self) -> bool:
        """Whether it has a value for each P, and not one for the whole sample."""
        return self.question.most_patterns is None


def any_weights(network: Network, N: int) -> NDArray[np.int64]:
    """A witness where there are no patterns."""
    return np.full(N, network.alphabet.values[-1])


def needs_monotone_tree(experiment: Experiment) -> str | None:
    """The objection of all measures that use belief propagation."""
    network = experiment.parsed_network
    start = f"for {network.name}, as belief propagation"
    if network.shares_inputs:
        return f"{start} takes the branches' fields to be independent"
    if not network.has_stability:
        return f"{start} learns nothing where flipped weights do as well"
    return None
