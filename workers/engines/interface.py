"""What an engine offers: the questions that it answers, their limits and their cost."""

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..model.experiment import Experiment
from ..model.given import Given
from ..model.networks import Network

# Distances are taken between all solutions up to this many, and else within a uniform subset.
OVERLAP_SOLUTIONS = 1024
# The most solutions of one sample that are ever held in a list.
MAX_LISTED = 2**24
# How many other ways a sample's stream is continued.
CONTINUATIONS = 128


class Question(enum.Enum):
    """About the first P patterns of a sample."""

    # How many can be stored in a row. For drawn samples P is only where the search starts.
    LONGEST_PREFIX = enum.auto()
    # The largest, over the weights, of the least stability.
    BEST_STABILITY = enum.auto()
    FEWEST_ERRORS = enum.auto()
    # The number of solutions.
    COUNT = enum.auto()
    # The share of the pairs of solutions at each Hamming distance 0 ... N.
    DISTANCES = enum.auto()
    # The number of groups of solutions that single flips join. Past MAX_LISTED, a ValueError.
    CLUSTERS = enum.auto()
    # For a given sample: its solutions (Z, N) in any order, up to one more than `most_listed`.
    LIST = enum.auto()
    # The number of weight vectors that make 0 ... P errors.
    DENSITY = enum.auto()
    # The Bethe entropy S_B, and whether its messages converged.
    BETHE_ENTROPY = enum.auto()

    # These three are about the whole stream of a drawn sample, and ignore P.
    # The P at which S_B reaches zero, and whether its messages converged there.
    BETHE_ZERO = enum.auto()
    # The p_max of each continuation of the stream, from a P that leaves few solutions.
    CONTINUED_PREFIXES = enum.auto()
    # A crude prediction of their mean.
    CONTROL = enum.auto()

    @property
    def needs_search(self) -> bool:
        return self not in (Question.BETHE_ENTROPY, Question.BETHE_ZERO, Question.CONTROL)

    @property
    def needs_stream(self) -> bool:
        return self in (Question.BETHE_ZERO, Question.CONTINUED_PREFIXES, Question.CONTROL)

    @property
    def visits_solutions(self) -> bool:
        return self in (Question.COUNT, Question.DISTANCES, Question.CLUSTERS)


class Work(NamedTuple):
    """Some random samples of an experiment, or the one sample that was given."""

    source: Experiment | Given
    network: Network
    N: int
    samples: range
    # Once another thread sets stop[0], an engine soon returns the samples that it has finished.
    stop: NDArray[np.uint8]
    # The bytes that an engine may take beyond its least, to be quicker.
    spare_memory: float = 0
    most_listed: int = MAX_LISTED


class Answer(NamedTuple):
    """To one question at one P, with the samples on the first axis."""

    N: int
    P: int
    value: NDArray
    # (sample, N): weights that reach the value, if it is an optimum.
    weights: NDArray[np.int8] = np.empty((0, 0), np.int8)


# Each question with the rising P at which it is asked.
Asked = Mapping[Question, Sequence[int]]
Answers = dict[tuple[Question, int], Answer]


def check_listed(solutions: int, N: int, P: int) -> None:
    if solutions > MAX_LISTED:
        raise ValueError(
            f"clusters holds all solutions in memory, and a sample at N = {N}, P = {P} has more "
            f"than the limit of {MAX_LISTED:,}: use more patterns or a smaller N"
        )


def listing_memory(network: Network, N: int, question: Question) -> int:
    """The bytes that clusters need beside the search: the list, its hash table and the groups."""
    return (question is Question.CLUSTERS) * min(2**N, MAX_LISTED) * (8 * network.branches + 20)


class Engine(Protocol):
    """Only `answer` may import Numba, which takes a second or two."""

    # Why it goes no further than `largest_N`.
    limit: str

    def largest_N(self, network: Network, question: Question) -> int: ...

    def memory(self, network: Network, N: int, question: Question, P: int) -> int:
        """The least bytes with which it can answer for any sample."""

    def seconds(self, network: Network, N: int, question: Question) -> float:
        """For one sample at one P, very roughly."""

    def answer(self, work: Work, asked: Asked) -> Answers: ...


class Search(Engine, Protocol):
    """An engine that enumerates. It leaves the questions of belief propagation to `bethe/`."""

    def continue_streams(self, work: Work, starts: NDArray[np.int64], room: int) -> NDArray:
        """The p_max (sample, continuation) from each sample's start; −1 if that has no solution.

        A start is raised until it has at most `room` solutions.
        """
