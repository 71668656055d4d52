"""The one place that chooses a search. Imports Numba only to compute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ....common.networks import Network, weights_of
from ..interface import Answer, Cost, Kept, Lists, Score, Work
from ..searches import bound, parity, tiles, tree, triple
from ..searches.sizes import SMALL_BRANCH, TILE, base_memory


@dataclass(frozen=True)
class Fast:
    # The first that fits the network's decoder is taken.
    searches: tuple[ModuleType, ...] = (bound, tiles, triple, parity, tree)

    def search_cost(self, network: Network, N: int, P: int, allows_errors: bool = False) -> Cost:
        K, search = network.branches, _fitting(self.searches, network, allows_errors)
        return _with_sides(network, N, search.cost(K, N // K, P))

    def density_cost(self, network: Network, N: int, P: int) -> Cost:
        K = network.branches
        memory = base_memory(K, N // K, P) + 8 * TILE * P
        return _with_sides(network, N, Cost(36 // K, memory, 2e-5 + 2e-9 * 2**N))

    def optimise(self, work: Work, Ps: Sequence[int], score: Score) -> Iterable[Answer]:
        from ...compiling.jit import call
        from ..searches.loading import pointer_to
        from ..shard import shard_of
        from .climb import climb_samples
        from .parity_prefix import parity_prefixes

        rows = np.array(Ps, np.int64)
        if score is Score.PREFIX:
            rows = np.minimum(rows, _most_storable(work))
        scores = np.zeros((len(work.samples), rows.size))
        codes = np.zeros((*scores.shape, work.network.branches), np.int64)
        search = self._quickest(work, score is Score.FEWEST_ERRORS)
        arguments = shard_of(work), rows, scores, codes
        if search is parity and score is Score.PREFIX:
            done = call(parity_prefixes, pointer_to(parity), *arguments)
        else:
            done = call(climb_samples, pointer_to(tree), pointer_to(search), score, *arguments)
        for row, P in enumerate(Ps):
            yield Answer(work.N, P, scores[:done, row], weights_of(codes[:done, row], work.N))

    def count(
        self, work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int = 0
    ) -> Iterable[Answer]:
        """In batches of samples, whose lists share one array."""
        from ...compiling.jit import call
        from ..findings import EVERY_SOLUTION, SUBSET_ROOM
        from ..searches.loading import pointer_to
        from ..shard import shard_of
        from .listing import BATCH_ROWS, Listing, list_samples

        search = pointer_to(self._quickest(work, allows_errors=False))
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

    def density(self, work: Work, Ps: Sequence[int]) -> Iterable[Answer]:
        from ..shard import shard_of
        from .density import density_samples

        counts = np.zeros((len(work.samples), len(Ps), Ps[-1] + 1), np.int64)
        done = density_samples(shard_of(work), np.array(Ps, np.int64), counts)
        return [Answer(work.N, P, counts[:done, row, : P + 1]) for row, P in enumerate(Ps)]

    def _quickest(self, work: Work, allows_errors: bool) -> ModuleType:
        search = _fitting(self.searches, work.network, allows_errors)
        is_small = work.N // work.network.branches <= SMALL_BRANCH
        return tree if is_small and search is not parity else search


@cache
def _fitting(searches: tuple[ModuleType, ...], network: Network, allows_errors: bool) -> ModuleType:
    return next(search for search in searches if search.fits(network.decoder, allows_errors))


def _most_storable(work: Work) -> int:
    """A bound on the patterns that takes no search."""
    return (work.given and work.given.first_contradiction) or 2**62


def _with_sides(network: Network, N: int, cost: Cost) -> Cost:
    """Bounds cut late on a two-sided unit, since real weights of zero store everything."""
    return cost._replace(seconds=cost.seconds + 1e-8 * 1.65**N) if network.sides > 1 else cost
