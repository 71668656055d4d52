"""The loops over the samples of a shard. Each returns how many samples it finished."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import kernel
from ...model.decoders import Decoder
from ...model.samples import Stream, draw_sample
from .census import census
from .climb import climb
from .goals import PREFIX, Goal


@kernel
def climb_samples(
    small_search: Any,
    large_search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    stop: NDArray[np.uint8],
    rows: NDArray[np.int64],
    kind: int,
    scores: NDArray[np.float64],
    witnesses: NDArray[np.int64],
) -> int:
    """Fill scores and witnesses (row, sample). For PREFIX the row is a first guess at enough P."""
    cosines = np.empty(witnesses.shape[2])
    for index in range(scores.shape[1]):
        best = np.zeros(cosines.size, np.int64)
        horizon = rows[-1]
        while True:
            sample = draw_sample(stream, first + index, horizon)
            score = np.inf  # More patterns cannot raise a score, so each bounds the next.
            for row in range(rows.size):
                goal = Goal(
                    kind, horizon if kind == PREFIX else rows[row], sample, decoder, cosines
                )
                score = climb(small_search, large_search, goal, score, best, stop)
                scores[row, index] = score
                for branch in range(best.size):
                    witnesses[row, index, branch] = best[branch]
            if is_raised(stop):
                return index
            if kind != PREFIX or score < horizon or stream.given.inputs.size:
                break
            horizon *= 2
    return scores.shape[1]


@kernel
def census_samples(
    search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    stop: NDArray[np.uint8],
    rows: NDArray[np.int64],
    counts: NDArray[np.int64],
    distances: NDArray[np.float32],
    clusters: NDArray[np.int64],
) -> int:
    """Fill counts and clusters (row, sample) and distances (row, sample, d), unless empty."""
    for index in range(counts.shape[1]):
        sample = draw_sample(stream, first + index, rows[-1])
        count, shares, groups = counts[:, index], distances[:, index], clusters[:, index]
        census(search, decoder, sample, rows, count, shares, groups, stop)
        if is_raised(stop):
            return index
    return counts.shape[1]
