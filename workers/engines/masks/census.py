"""Counting the solutions at several P, and measuring how far apart they lie and how they join.

More patterns only remove solutions. So once a search has listed them all, the larger P need no
search: the list is filtered. Only a P with too many solutions to list is followed by another.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, kernel, step
from ...model.decoders import Decoder
from ...model.samples import Sample
from ..clusters import count_clusters
from ..findings import ALL_KEPT, EVERY_SOLUTION, Findings, report
from ..interface import MAX_LISTED
from ..overlaps import ROOM, cutoff_for, key_of, tally_distances
from .goals import PREFIX, Goal, score_of
from .problem import Leeway, Problem


@allocating
def census(
    search: Any,
    decoder: Decoder,
    sample: Sample,
    rows: NDArray[np.int64],
    counts: NDArray[np.int64],
    distances: NDArray[np.float32],
    clusters: NDArray[np.int64],
    spare_memory: int,
    stop: NDArray[np.uint8],
) -> None:
    """Fill counts and clusters (row,) and distances (row, d), which start as zeros.

    Distances and clusters may be empty. With clusters, it gives up at a count over MAX_LISTED.
    """
    K, _, n = sample.inputs.shape
    # Filtering a longer list would cost more than searching again.
    room, enough = max(1 << min(n, 16), ROOM if distances.size else 0), EVERY_SOLUTION
    if clusters.size:
        room, enough = min(1 << min(K * n, 62), MAX_LISTED), MAX_LISTED + 1
    listed = np.empty((room, K), np.int64)
    for row in range(rows.size):
        P = rows[row]
        if row and counts[row - 1] <= len(listed):
            goal = Goal(PREFIX, P, sample, decoder, np.empty(0))
            counts[row] = _keep_solutions(goal, rows[row - 1], listed[: counts[row - 1]])
        else:
            findings = Findings(listed, np.zeros(2, np.int64), enough, 0, ALL_KEPT, stop)
            search(_storing(decoder, sample, P, spare_memory), findings)
            counts[row] = findings.counts[0]
        if not 0 < counts[row] < enough:
            return
        if clusters.size:
            clusters[row] = count_clusters(listed[: counts[row]], stop)
        if distances.size:
            problem = _storing(decoder, sample, P, spare_memory)
            tally_distances(_subset(search, problem, listed, counts[row], stop), distances[row])


@kernel
def list_solutions(
    search: Any, decoder: Decoder, sample: Sample, P: int, spare_memory: int, found: Findings
) -> None:
    search(_storing(decoder, sample, P, spare_memory), found)


@allocating
def _storing(decoder: Decoder, sample: Sample, P: int, spare_memory: int) -> Problem:
    thresholds, leeway = sample.margins[:, :P].copy(), Leeway(spare_memory, 1.0, np.bool_(False))
    return Problem(sample.inputs[:, :P].copy(), thresholds, decoder, 0, leeway)


@step
def _keep_solutions(goal: Goal, stored: int, listed: NDArray[np.int64]) -> int:
    """Of weights that store the first `stored` patterns, move those that store all to the front."""
    kept = 0
    for index in range(len(listed)):
        if score_of(goal, listed[index], stored, -np.inf) == goal.P:
            for branch in range(listed.shape[1]):
                listed[kept, branch] = listed[index, branch]
            kept += 1
    return kept


@allocating
def _subset(
    search: Any, problem: Problem, listed: NDArray[np.int64], count: int, stop: NDArray[np.uint8]
) -> Findings:
    """The solutions between which distances are taken. The count says how thinly to keep them."""
    kept, key = np.empty((ROOM, listed.shape[1]), np.int64), key_of(problem.inputs)
    subset = Findings(kept, np.zeros(2, np.int64), EVERY_SOLUTION, key, cutoff_for(count), stop)
    if count > len(listed):
        search(problem, subset)
    else:
        for index in range(count):
            report(subset, listed[index])
    return subset
