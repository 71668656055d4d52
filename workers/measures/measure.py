"""The record that defines a measure."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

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
    # The same fields as `values` for no patterns, given N. Every weight vector is then a solution.
    without_patterns: Callable[[int], dict[str, Any]] = lambda N: {}
    # Why it is undefined for a network, if it is.
    objection: Callable[[Network], str | None] = lambda network: None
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

    @property
    def per_cell(self) -> bool:
        """Whether it has a value for each P, and not one for the whole sample."""
        return self.question.most_patterns is None


def needs_monotone_tree(network: Network) -> str | None:
    """The objection of all measures that use belief propagation."""
    if network.shares_inputs:
        return "belief propagation takes the branches' fields to be independent"
    if not network.has_stability:
        return "belief propagation learns nothing where flipped weights do as well"
    return None
