"""The loops over the samples of a shard. Each returns how many samples it finished."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import kernel
from ...model.decoders import Decoder
from ...model.samples import Stream, draw_sample
from .census import census
from .climb import PREFIX, climb


@kernel
def climb_samples(
    small_search: Any,
    large_search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    rows: NDArray[np.int64],
    stop: NDArray[np.uint8],
    goal: int,
    scores: NDArray[np.float64],
    witnesses: NDArray[np.int64],
) -> int:
    """Fill scores (row, sample). For PREFIX the one row is a first guess at enough patterns."""
    for index in range(scores.shape[1]):
        best = witnesses[index]
        horizon = rows[-1]
        while True:
            sample = draw_sample(stream, first + index, horizon)
            score = np.inf  # More patterns cannot raise a score, so each bounds the next.
            for row in range(rows.size):
                P = horizon if goal == PREFIX else rows[row]
                score = climb(
                    small_search, large_search, decoder, sample, goal, P, score, best, stop
                )
                scores[row, index] = score
            if is_raised(stop):
                return index
            if goal != PREFIX or score < horizon or stream.given.inputs.size:
                break
            horizon *= 2
    return scores.shape[1]


@kernel
def census_samples(
    search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    rows: NDArray[np.int64],
    stop: NDArray[np.uint8],
    counts: NDArray[np.int64],
    distances: NDArray[np.float32],
) -> int:
    """Fill counts (row, sample) and distances (row, sample, d), whose last axis may be empty."""
    for index in range(counts.shape[1]):
        sample = draw_sample(stream, first + index, rows[-1])
        for row in range(rows.size):
            if row and counts[row - 1, index] == 0:
                break  # More patterns cannot bring a solution back.
            P = rows[row]
            counts[row, index] = census(search, decoder, sample, P, distances[row, index], stop)
            if is_raised(stop):
                return index
    return counts.shape[1]
