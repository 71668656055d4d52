"""Counting the solutions, and measuring how far apart they lie."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating
from ...model.decoders import Decoder
from ...model.samples import Sample
from ..findings import EVERY_SOLUTION, Findings
from ..overlaps import ROOM, cutoff_for, key_of, tally_distances
from .problem import Problem


@allocating
def census(
    search: Any,
    decoder: Decoder,
    sample: Sample,
    P: int,
    distances: NDArray[np.float32],
    stop: NDArray[np.uint8],
) -> int:
    """The number of solutions of the first P patterns. Fills `distances` unless it is empty."""
    inputs, thresholds = sample.inputs[:, :P].copy(), sample.margins[:, :P].copy()
    problem = Problem(inputs, thresholds, decoder, 0, thresholds.size)
    kept = np.empty((ROOM if distances.size else 0, len(inputs)), np.int64)
    key = key_of(inputs)

    # The count says how thinly to keep solutions, so a second search follows if there are many.
    count = 0
    while True:
        cutoff = cutoff_for(count)
        findings = Findings(kept, np.zeros(2, np.int64), EVERY_SOLUTION, key, cutoff, stop)
        search(problem, findings)
        if not distances.size:
            return findings.counts[0]
        repeated, count = count > 0, findings.counts[0]
        if repeated or cutoff_for(count) == cutoff:
            tally_distances(findings, distances)
            return count
