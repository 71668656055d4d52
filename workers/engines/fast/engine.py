"""Each question as a kernel that loops over the samples. Imports Numba only to compute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....common.networks import Network, code_words, codes_of, weights_of
from ..interface import MAX_STUDIED, Answer, Cost, Kept, Lists, Score, Work
from ..searches.sizes import base_memory, words_for
from .choice import Kind, kind_of, only_round, rounds_of, searches_for


@dataclass(frozen=True)
class Fast:
    # A search that answers alone, with no early rounds, so that tests can set one against another.
    forced: ModuleType | None = None

    def search_cost(self, network: Network, N: int, P: int, allows_errors: bool = False) -> Cost:
        return Kind(network, network.branch_digits(N)).cost(P, allows_errors)

    def density_cost(self, network: Network, N: int, P: int) -> Cost:
        K, n = network.branches, N // network.branches
        masks = 16 * words_for(P) * ((K - 1) * 2**n + 2**13)
        return Cost(42 // K, base_memory(K, n, P) + masks, 2e-5 + (2e-9 / K) * 2**N)

    def optimise(self, work: Work, Ps: Sequence[int], score: Score) -> Iterable[Answer]:
        from ...model.teachers import draw_teachers
        from ..shard import shard_of
        from .climb import Optima, climb_samples
        from .parity_prefix import parity_prefixes

        network, rows = work.network, np.array(Ps, np.int64)
        kind, shape = kind_of(work), (len(work.samples), rows.size)
        codes = np.zeros((*shape, code_words(network, work.N)), np.int64)
        if work.experiment.has_teacher:  # No start is better.
            teachers = draw_teachers(network, work.N, work.experiment.seed, work.samples)
            codes[:, 0] = codes_of(teachers, network)
        if work.experiment.stores_all_with_zeros:
            codes[:, 0] = codes_of(np.zeros(work.N), network)
        optima = Optima(np.zeros(shape), np.zeros(shape), codes)
        if score is Score.PREFIX:
            rows = np.minimum(rows, _most_storable(work))
        if score is Score.ALL_STORED and Ps[0] > _most_storable(work):
            done = len(work.samples)
        elif network.is_parity and score in (Score.PREFIX, Score.ALL_STORED):
            arguments = shard_of(work), rows, optima
            done = self._call(work, parity_prefixes, [kind.searches.strict], *arguments)
            if score is Score.ALL_STORED:
                for ends in optima.scores, optima.ceilings:
                    ends[:] = ends >= rows
        else:
            rounds = only_round(kind.n) if self.forced else rounds_of(kind, score)
            rest = rounds, score, shard_of(work), rows, optima
            done = self._call(work, climb_samples, searches_for(kind, score), *rest)
        for row, P in enumerate(Ps):
            weights = weights_of(codes[: done + 1, row], network, work.N)
            answer = Answer(work.N, P, optima.scores[:done, row], weights[:done])
            if done < len(weights):
                ends = np.array([optima.scores[done, row], optima.ceilings[done, row]])
                answer = answer._replace(bounds=Answer(work.N, P, ends, weights[[done, done]]))
            yield answer

    def count(
        self, work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int = 0
    ) -> Iterable[Answer]:
        """In batches of samples, whose lists share one array."""
        from ..findings import EVERY_SOLUTION, SUBSET_ROOM
        from ..shard import shard_of
        from .listing import BATCH_ROWS, Listing, list_samples

        network, Q, shard = work.network, len(work.samples), shard_of(work)
        kind = kind_of(work)
        search = kind.search_for(kind.n, errors=0)
        # Filtering a longer list would cost more than searching again.
        room, enough = max(1 << min(kind.n, 16), SUBSET_ROOM), EVERY_SOLUTION
        if kept is Kept.ALL:
            room, enough = min(work.choices, work.most_listed), work.most_listed + 1
        if kept is Kept.MOST:
            room = min(work.choices, MAX_STUDIED)
        rows = BATCH_ROWS + room + len(Ps) * SUBSET_ROOM
        codes = np.empty((rows, code_words(network, work.N)), np.int64)
        table = np.zeros((4, len(Ps), Q), np.int64)
        listing = Listing(kept, room, enough, _most_storable(work), codes, table)
        each_Ps, start = np.add.outer(np.zeros(Q, np.int64) + more, Ps), 0
        while True:
            end = self._call(work, list_samples, [search], shard, listing, each_Ps, start)
            for row, P in enumerate(Ps):
                lists = Lists._make([codes, *table[:, row, start:end], work.stop])
                answer = Answer(work.N, P, lists.counts, lists=lists)
                if end < Q and work.stop[0]:
                    ends = np.array([table[0, row, end], work.choices], object)
                    answer = answer._replace(bounds=Answer(work.N, P, ends))
                yield answer
            if (start := end) == Q or work.stop[0]:
                return

    def search(self, work: Work, P: int, errors: int, findings: Any) -> None:
        from ..shard import shard_of
        from .listing import search_sample

        if not errors and _most_storable(work) < P:
            return
        kind = kind_of(work)
        searches = [kind.search_for(kind.n, errors)]
        self._call(work, search_sample, searches, shard_of(work), P, errors, findings)

    def density(self, work: Work, Ps: Sequence[int]) -> Iterable[Answer]:
        from .density import densities

        if work.spread:
            from .pieces import densities_in_pieces

            counts = densities_in_pieces(work, work.spread, np.array(Ps, np.int64))
        else:
            counts = densities(work, np.array(Ps, np.int64))
        return [Answer(work.N, P, counts[:, row, : P + 1]) for row, P in enumerate(Ps)]

    def _call(self, work: Work, kernel: Any, searches: Sequence[ModuleType], *rest: Any) -> Any:
        from ...compiling.jit import call
        from ..searches.loading import pointer_to

        if work.spread:
            from .pieces import call_with_relays

            return call_with_relays(work, work.spread, kernel, len(searches), *rest)
        return call(kernel, *(pointer_to(self.forced or search) for search in searches), *rest)


def _most_storable(work: Work) -> int:
    """A bound on the patterns that takes no search."""
    return (work.given and work.given.first_contradiction) or 2**62
