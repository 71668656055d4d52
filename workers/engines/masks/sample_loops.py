"""The loops over the samples of a shard. Each returns how many samples it finished."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import kernel
from ...model.decoders import Decoder
from ...model.samples import Stream, draw_sample
from .census import census
from .climb import best_scores, longest_prefix
from .goals import PREFIX, Goal


@kernel
def climb_samples(
    small_search: Any,
    large_search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    spare_memory: int,
    stop: NDArray[np.uint8],
    rows: NDArray[np.int64],
    kind: int,
    scores: NDArray[np.float64],
    witnesses: NDArray[np.int64],
) -> int:
    """Fill scores and witnesses (sample, row). For PREFIX the row is a first guess at enough P."""
    cosines = np.empty(witnesses.shape[2])
    for index in range(len(scores)):
        horizon = rows[-1]
        while True:
            goal = Goal(
                kind, horizon, draw_sample(stream, first + index, horizon), decoder, cosines
            )
            if kind != PREFIX:
                best_scores(
                    small_search,
                    large_search,
                    goal,
                    rows,
                    scores[index],
                    witnesses[index],
                    spare_memory,
                    stop,
                )
                break
            score = longest_prefix(
                small_search, large_search, goal, witnesses[index, 0], spare_memory, stop
            )
            scores[index, 0] = score
            if score < horizon or stream.given.inputs.size:
                break
            horizon *= 2
        if is_raised(stop):
            return index
    return len(scores)


@kernel
def census_samples(
    search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    spare_memory: int,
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
        census(search, decoder, sample, rows, count, shares, groups, spare_memory, stop)
        if is_raised(stop):
            return index
    return counts.shape[1]
