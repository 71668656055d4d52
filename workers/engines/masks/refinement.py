"""Listing the solutions of each sample's first patterns, in order to continue its stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import call, kernel
from ...model.decoders import Decoder, decoder_of
from ...model.samples import Stream, draw_sample, stream_of
from ..continuations import continue_stream
from ..findings import ALL_KEPT, Findings
from ..interface import CONTINUATIONS, Work
from .goals import PREFIX, Goal, problem_of_beating
from .problem import Leeway
from .searches import search_for
from .sizes import Method


def continue_streams(work: Work, starts: NDArray[np.int64], room: int, method: Method) -> NDArray:
    search = search_for(work, method)
    inputs = decoder_of(work.network), stream_of(work.source, work.N), int(work.samples.start)
    every_solution = Leeway(int(work.spare_memory), 1.0, np.False_)
    p_max = np.full((len(starts), CONTINUATIONS), -1, np.int16)
    done = call(_continue_samples, search, *inputs, every_solution, work.stop, starts, room, p_max)
    return p_max[:done]


@kernel
def _continue_samples(
    search: Any,
    decoder: Decoder,
    stream: Stream,
    first: int,
    leeway: Leeway,
    stop: NDArray[np.uint8],
    starts: NDArray[np.int64],
    room: int,
    p_max: NDArray[np.int16],
) -> int:
    """Returns how many samples it finished."""
    listed = np.empty((room, stream.branches), np.int64)
    for index in range(starts.size):
        P, count = starts[index] - 1, room + 1
        while count > room:
            P += 1
            goal = Goal(PREFIX, P, draw_sample(stream, first + index, P), decoder, np.empty(0))
            findings = Findings(listed, np.zeros(2, np.int64), room + 1, 0, ALL_KEPT, stop)
            search(problem_of_beating(goal, 0.0, P, leeway), findings)
            if is_raised(stop):
                return index
            count = findings.counts[0]
        if count:
            continue_stream(decoder, stream, first + index, P, listed[:count], p_max[index])
    return starts.size
