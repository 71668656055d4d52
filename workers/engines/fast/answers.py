"""Arrays for the kernels' loops over samples to fill, and the answers that they then hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....common.networks import weights_of
from ...compiling.jit import Pointer, call
from ..findings import EVERY_SOLUTION, SUBSET_ROOM
from ..interface import Answer, Kept, Lists, Score, Work
from ..shard import shard_of
from .density import density_samples
from .listing import BATCH_ROWS, Listing, list_samples


def optimise(
    work: Work, Ps: Sequence[int], score: Score, loop: Any, *arguments: Any
) -> Iterator[Answer]:
    """By this loop over the samples, which takes these arguments first."""
    rows = np.array(Ps, np.int64)
    if score is Score.PREFIX:
        rows = np.minimum(rows, _most_storable(work))
    scores = np.zeros((len(work.samples), rows.size))
    codes = np.zeros((*scores.shape, work.network.branches), np.int64)
    done = call(loop, *arguments, shard_of(work), rows, scores, codes)
    for row, P in enumerate(Ps):
        yield Answer(work.N, P, scores[:done, row], weights_of(codes[:done, row], work.N))


def count(
    work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int, search: Pointer
) -> Iterator[Answer]:
    """In batches of samples, whose lists share one array."""
    K, Q, shard = work.network.branches, len(work.samples), shard_of(work)
    # Filtering a longer list would cost more than searching again.
    room, enough = max(1 << min(work.N // K, 16), SUBSET_ROOM), EVERY_SOLUTION
    if kept is Kept.ALL:
        room, enough = min(2**work.N, work.most_listed), work.most_listed + 1
    codes = np.empty((BATCH_ROWS + room + len(Ps) * SUBSET_ROOM, K), np.int64)
    table = np.zeros((4, len(Ps), Q), np.int64)
    listing = Listing(kept, room, enough, _most_storable(work), codes, table)
    each_Ps, start = np.add.outer(np.zeros(Q, np.int64) + more, Ps), 0
    while True:
        end = call(list_samples, search, shard, listing, each_Ps, start)
        for row, P in enumerate(Ps):
            lists = Lists._make([codes, *table[:, row, start:end], work.stop])
            yield Answer(work.N, P, lists.counts, lists=lists)
        if (start := end) == Q or work.stop[0]:
            return


def density(work: Work, Ps: Sequence[int]) -> list[Answer]:
    counts = np.zeros((len(work.samples), len(Ps), Ps[-1] + 1), np.int64)
    done = density_samples(shard_of(work), np.array(Ps, np.int64), counts)
    return [Answer(work.N, P, counts[:done, row, : P + 1]) for row, P in enumerate(Ps)]


def _most_storable(work: Work) -> int:
    """A bound on the patterns that takes no search."""
    return (work.given and work.given.first_contradiction) or 2**62
