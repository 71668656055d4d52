"""Counting and listing the solutions of each sample at several P.

More patterns only remove solutions. So once a search has listed them all, the larger P need no
search: their solutions are moved to the front of that list. Only a P with too many solutions to
list is followed by another search.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, step
from ...model.samples import draw_sample
from ..findings import SUBSET_ROOM, SUBSET_SIZE, Findings, key_of, new_findings, new_subset
from ..interface import Kept, Score
from ..searches.problem import Leeway, Problem
from ..shard import Shard
from .goals import Goal, problem_of_storing, score_of

# A batch ends once its lists have more rows. That is work enough to hide the return to Python.
BATCH_ROWS = 2**17


class Listing(NamedTuple):
    kept: Kept
    room: int  # the longest list
    enough: int  # the count at which a search may stop
    most_storable: int  # more patterns are known to have no solution
    codes: NDArray[np.int64]
    table: NDArray[np.int64]  # (4, P, sample): the counts, starts, sizes and keys of `Lists`


@kernel
def list_samples(
    search: Any, shard: Shard, listing: Listing, Ps: NDArray[np.int64], start: int
) -> int:
    """One batch, from the sample `start` on, at Ps (sample, P). Returns where it ends."""
    used = 0
    for index in range(start, len(Ps)):
        if used > BATCH_ROWS:
            return index
        end = _list_sample(search, shard, listing, Ps[index], index, used)
        used = 0 if listing.kept == Kept.NONE else end
        if is_raised(shard.stop):
            return index
    return len(Ps)


@kernel
def search_sample(search: Any, shard: Shard, P: int, errors: int, findings: Findings) -> None:
    """One search of the shard's first sample."""
    sample = draw_sample(shard.stream, shard.first, P)
    inputs, margins = sample.inputs[:, :P].copy(), sample.margins[:, :P].copy()
    leeway = Leeway(shard.spare_memory, 1.0, np.bool_(False), 0, 1)
    search(Problem(inputs, margins, shard.decoder, sample.digits, errors, leeway), findings)


@allocating
def _list_sample(
    search: Any, shard: Shard, listing: Listing, Ps: NDArray[np.int64], index: int, used: int
) -> int:
    """Its lists go after the rows that are `used`. Returns the rows used then."""
    sample = draw_sample(shard.stream, shard.first + index, Ps[-1])
    leeway = Leeway(shard.spare_memory, 1.0, np.bool_(False), 0, 1)
    codes, table, start, count = listing.codes, listing.table, used, listing.room + 1
    for row in range(Ps.size):
        if Ps[row] > listing.most_storable:
            break
        goal = Goal(Score.PREFIX, Ps[row], sample, shard.decoder, np.empty(0))
        if count <= listing.room:
            count = _put_first(goal, Ps[row - 1], codes[start : start + count])
        else:
            start = 0 if listing.kept == Kept.NONE else used
            findings = new_findings(codes[start : start + listing.room], listing.enough, shard.stop)
            search(problem_of_storing(goal, goal.P, leeway), findings)
            count = findings.counts[0]
        size, key = min(count, listing.room), np.int64(0)
        if count > SUBSET_SIZE and listing.kept != Kept.NONE:
            problem = problem_of_storing(goal, goal.P, leeway)
            key = key_of(problem.inputs)
            if count > listing.room and listing.kept != Kept.ALL:
                findings = new_subset(codes[start : start + SUBSET_ROOM], count, key, shard.stop)
                search(problem, findings)
                size = findings.counts[1]
        table[0, row, index], table[1, row, index] = count, start
        table[2, row, index], table[3, row, index] = size, key
        used = max(used, start + size)
        if not 0 < count < listing.enough:
            break
    return used


@step
def _put_first(goal: Goal, stored: int, listed: NDArray[np.int64]) -> int:
    """Of weights that store the first `stored` patterns, swap those that store all to the front."""
    kept = 0
    for row in range(len(listed)):
        if score_of(goal, listed[row], stored, -np.inf) == goal.P:
            for k in range(listed.shape[1]):
                listed[kept, k], listed[row, k] = listed[row, k], listed[kept, k]
            kept += 1
    return kept
