"""The one place that chooses a search. Imports Numba only to compute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ....common.networks import Network
from ..interface import Answer, Cost, Kept, Score, Work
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
        from ..searches.loading import pointer_to
        from .answers import optimise
        from .climb import climb_samples
        from .parity_prefix import parity_prefixes

        search = self._quickest(work, score is Score.FEWEST_ERRORS)
        if search is parity and score is Score.PREFIX:
            return optimise(work, Ps, score, parity_prefixes, pointer_to(parity))
        return optimise(work, Ps, score, climb_samples, pointer_to(tree), pointer_to(search), score)

    def count(
        self, work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int = 0
    ) -> Iterable[Answer]:
        from ..searches.loading import pointer_to
        from .answers import count

        return count(work, Ps, kept, more, pointer_to(self._quickest(work, allows_errors=False)))

    def density(self, work: Work, Ps: Sequence[int]) -> Iterable[Answer]:
        from .answers import density

        return density(work, Ps)

    def _quickest(self, work: Work, allows_errors: bool) -> ModuleType:
        search = _fitting(self.searches, work.network, allows_errors)
        is_small = work.N // work.network.branches <= SMALL_BRANCH
        return tree if is_small and search is not parity else search


@cache
def _fitting(searches: tuple[ModuleType, ...], network: Network, allows_errors: bool) -> ModuleType:
    return next(search for search in searches if search.fits(network.decoder, allows_errors))


def _with_sides(network: Network, N: int, cost: Cost) -> Cost:
    """Bounds cut late on a two-sided unit, since real weights of zero store everything."""
    return cost._replace(seconds=cost.seconds + 1e-8 * 1.65**N) if network.sides > 1 else cost
