"""Listing the solutions of each sample's first patterns by a scan, to continue its stream."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from ...model.decoders import decoder_of
from ...model.samples import draw_sample, stream_of
from ..continuations import continue_stream
from ..findings import ALL_KEPT, EVERY_SOLUTION, Findings
from ..interface import CONTINUATIONS, Work
from .scan import scan


def continue_streams(work: Work, starts: NDArray[np.int64], room: int) -> NDArray:
    decoder, stream = decoder_of(work.network), stream_of(work.source, work.N)
    listed = np.empty((room, work.network.branches), np.int64)
    p_max = np.full((len(starts), CONTINUATIONS), -1, np.int16)
    for done, (index, start) in enumerate(zip(work.samples, starts.tolist(), strict=False)):
        for P in count(start):
            counts = np.zeros(2, np.int64)
            findings = Findings(listed, counts, EVERY_SOLUTION, 0, ALL_KEPT, work.stop)
            scan(draw_sample(stream, index, P), decoder, findings)
            if work.stop[0]:
                return p_max[:done]
            if counts[0] <= room:
                break
        if counts[0]:
            continue_stream(decoder, stream, index, P, listed[: counts[0]], p_max[done])
    return p_max
