"""What is asked of an engine, and what it gives back. Imports no Numba."""

import enum
import math
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import MAX_PATTERNS, Experiment
from ...common.networks import Network
from ..model.given import Given

# The most solutions of one sample that are ever held in a list.
MAX_LISTED = 2**24
# The same, where each solution takes much time or memory.
MAX_STUDIED = 2**20


class Score(enum.IntEnum):
    """Of a weight vector."""

    PREFIX = 0  # the patterns that it stores in a row
    ALL_STORED = 1  # 1 if it stores all, and else 0
    STABILITY = 2  # the least of any pattern
    FEWEST_ERRORS = 3  # minus its errors


class Kept(enum.IntEnum):
    """Which of a sample's solutions are listed as they are counted."""

    NONE = 0
    # All if they are few, and else a uniform subset: see findings.py.
    SUBSET = 1
    # The count then stops once it is past `Work.most_listed`.
    ALL = 2
    # All up to MAX_STUDIED, and else a subset.
    MOST = 3


class Spread(Protocol):
    """Runs the pieces of one search side by side."""

    @property
    def threads(self) -> int: ...

    @property
    def shares_memory(self) -> bool: ...

    def run(
        self, function: Callable[..., Any], arguments: tuple, pieces: int, label: str
    ) -> Generator[Any, None, None]:
        """Yield function(*arguments, piece, pieces, spare memory, stop) for each piece, in order.

        It ends early if the work is stopped, and closing it stops the pieces that are left.
        """


class Work(NamedTuple):
    """Some samples of an experiment at one N. They are drawn, unless one is `given`."""

    experiment: Experiment
    N: int
    samples: range
    engine: "Engine"
    # Once another thread sets stop[0], the answers soon end, with the samples that are finished.
    stop: NDArray[np.uint8]
    # The bytes that an engine may take beyond its least, to be quicker.
    spare_memory: float = 0
    given: Given | None = None
    most_listed: int = MAX_LISTED
    # If long searches are to be cut into pieces: what runs those.
    spread: Spread | None = None
    # In a sweep: what gives a sample as arrays, by its index. See own/ensembles.py.
    draw: Any = None
    # Here, since kernels may take no constant from the experiment's module.
    most_patterns: int = MAX_PATTERNS

    @property
    def network(self) -> Network:
        return self.experiment.parsed_network

    @property
    def choices(self) -> int:
        """The number of all weight vectors."""
        return self.network.alphabet.size**self.N

    def ask(self, question: "Question", Ps: Sequence[int]) -> Iterator["Answer"]:
        answered: Counter[int] = Counter()
        for answer in question.ask(self, Ps):
            samples = self.samples[answered[answer.P] :][: len(answer.value)]
            answered[answer.P] += len(samples)
            yield answer._replace(work=self._replace(samples=samples))

    def one_by_one(self) -> Iterator["Work"]:
        """Each of its samples, until it is stopped."""
        for index in self.samples:
            if self.stop[0]:
                return
            yield self._replace(samples=range(index, index + 1))


class Lists(NamedTuple):
    """The solutions of some samples. They are overwritten once the next answer is asked for."""

    codes: NDArray[np.int64]  # (row, word): each sample has `size` rows from its `start` on
    counts: NDArray[np.int64]  # (sample,): its solutions, listed or not
    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    keys: NDArray[np.int64]  # of the hash that picks a subset
    stop: NDArray[np.uint8]

    @classmethod
    def single(cls, codes: NDArray, count: int, key: int, stop: NDArray[np.uint8]) -> "Lists":
        """Of one sample with `count` solutions, of which these were kept."""
        return cls._make([codes, *np.array([[count], [0], [len(codes)], [key]], np.int64), stop])

    def of(self, index: int) -> "Lists":
        """Those of the sample at this place alone, whose codes then come first."""
        one, codes = slice(index, index + 1), self.codes[self.starts[index] :]
        starts = np.zeros(1, np.int64)
        return Lists(codes, self.counts[one], starts, self.sizes[one], self.keys[one], self.stop)


class Answer(NamedTuple):
    """To one question at one P, for the next few samples, which are on the first axis."""

    N: int
    P: int
    value: NDArray
    # Where the value is an optimum: weights (sample, N) that reach it. Or one sample's solutions.
    weights: NDArray[np.int8] = np.empty((0, 0), np.int8)
    # Where the value is the number of solutions: their `Lists`.
    lists: Any = None
    # After a stop: two values, between which that of the next sample is proved to lie. The weights
    # reach the first.
    bounds: "Answer | None" = None
    # That of just these samples, for asking more. `Work.ask` sets it.
    work: Any = None


class Cost(NamedTuple):
    """Of one sample at one N and P. The reach depends on neither."""

    largest_branch: int  # in weights, but from a search in digits
    memory: int  # the least bytes with which any sample can be answered
    seconds: float  # very roughly
    limit: str = "it would take too much memory and time"  # why the reach ends


class Engine(Protocol):
    """An exact method. It is asked at rising P, which count a two-sided unit's patterns twice."""

    def optimise(self, work: Work, Ps: Sequence[int], score: Score) -> Iterable[Answer]:
        """The highest score. For the PREFIX of drawn samples, P is only where the search starts."""

    def count(
        self, work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int = 0
    ) -> Iterable[Answer]:
        """The solutions, counted and listed. Each sample has so many `more` patterns than P."""

    def search(self, work: Work, P: int, errors: int, findings: Any) -> None:
        """Report to `Findings` all weights that make at most so many errors on the one sample."""

    def density(self, work: Work, Ps: Sequence[int]) -> Iterable[Answer]:
        """The numbers of weight vectors that make 0 ... P errors."""

    def search_cost(self, network: Network, N: int, P: int, allows_errors: bool = False) -> Cost:
        """Of `optimise` and `count`."""

    def density_cost(self, network: Network, N: int, P: int) -> Cost: ...


class Question(NamedTuple):
    """What a measure asks about each sample. Only `ask` may import Numba, which takes seconds."""

    # At rising P. With no samples it only loads the kernels.
    ask: Callable[[Work, Sequence[int]], Iterable[Answer]]
    cost: Callable[[Engine, Network, int, int], Cost]  # at N and P
    # The questions for which its answers will do as well, which saves their search.
    serves: tuple["Question", ...] = ()
    # If it visits every solution: log2 of the most that the samples of a sweep may have on average.
    most_solution_bits: float = math.inf
    # If it is about a whole sample, and not about one P: the most patterns that it can look at.
    most_patterns: int | None = None
    # Whether it draws patterns by itself, and so cannot take a given sample.
    needs_stream: bool = False
    needs_search: bool = True
