"""Each measure as a function of the same name, for drawn and given samples alike.

A function returns how many samples it finished, and its variables, with the axes (sample, ...)
or (P, sample, ...).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .engines.masks.climb import FEWEST_ERRORS, PREFIX, STABILITY
from .engines.masks.dispatch import call, searches_for
from .engines.masks.sample_loops import census_samples, climb_samples
from .model.decoders import decoder_of
from .model.networks import Network
from .model.samples import Stream, weights_of

Values = dict[str, NDArray]


@dataclass(frozen=True)
class Work:
    """One measure on some samples of a stream."""

    network: Network
    stream: Stream
    samples: range
    measure: str
    rows: NDArray[np.int64]  # the numbers of patterns, rising
    stop: NDArray[np.uint8]

    def climb(self, goal: int) -> tuple[int, NDArray[np.float64], NDArray[np.int8]]:
        """The best scores (P, sample), and weights (sample, N) that reach the last row's."""
        scores = np.zeros((self.rows.size, len(self.samples)))
        codes = np.zeros((len(self.samples), self.network.branches), np.int64)
        searches = searches_for(self.network, self.stream.N, self.measure)
        finished = call(climb_samples, *searches, *self._inputs(), goal, scores, codes)
        return finished, scores, weights_of(codes, self.stream.N)

    def census(self, distances: int) -> tuple[int, NDArray[np.int64], NDArray[np.float32]]:
        """The numbers of solutions (P, sample), and the shares of their pairs by distance."""
        counts = np.zeros((self.rows.size, len(self.samples)), np.int64)
        shares = np.zeros((*counts.shape, distances), np.float32)
        _, search = searches_for(self.network, self.stream.N, self.measure)
        return call(census_samples, search, *self._inputs(), counts, shares), counts, shares

    def _inputs(self) -> tuple:
        return decoder_of(self.network), self.stream, int(self.samples.start), self.rows, self.stop


def storable(work: Work) -> tuple[int, Values]:
    finished, scores, weights = work.climb(PREFIX)
    return finished, {"p_max": scores[0].astype(np.int16), "weights": weights}


def k_opt(work: Work) -> tuple[int, Values]:
    finished, scores, weights = work.climb(STABILITY)
    return finished, {"k_opt": scores, "k_opt_weights": weights[None]}


def min_errors(work: Work) -> tuple[int, Values]:
    finished, scores, _ = work.climb(FEWEST_ERRORS)
    return finished, {"min_errors": (-scores).astype(np.int16)}


def solutions(work: Work) -> tuple[int, Values]:
    finished, counts, _ = work.census(distances=0)
    return finished, {"solutions": counts}


def overlap(work: Work) -> tuple[int, Values]:
    finished, _, shares = work.census(distances=work.stream.N + 1)
    return finished, {"overlap": shares}
