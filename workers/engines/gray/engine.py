"""Every question from one scan of each sample at each P. Imports Numba only to compute."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....common.networks import Network, weights_of
from ..interface import MAX_STUDIED, Answer, Cost, Kept, Lists, Score, Work

_LARGEST_N = 35
_LIMIT = f"the gray engine visits all weight vectors and stops at {_LARGEST_N} binary digits"


class Gray:
    """It remembers its scans by sample and P, so it serves one experiment at one N."""

    def __init__(self) -> None:
        self._scans: dict[tuple[int, int], tuple] = {}

    def search_cost(self, network: Network, N: int, P: int, allows_errors: bool = False) -> Cost:
        digits = N * network.alphabet.width
        largest = _LARGEST_N // network.branches // network.alphabet.width
        return Cost(largest, 2**20 + 64 * digits * P, 5e-5 + 1e-7 * 2**digits, _LIMIT)

    density_cost = search_cost

    def optimise(self, work: Work, Ps: Sequence[int], score: Score) -> Iterator[Answer]:
        for index, P in product(work.samples, Ps):
            drawn, (found, _) = P, self._scan(work, index, P)
            most = P if work.given else work.network.sides * work.most_patterns
            while score is Score.PREFIX and found.p_max == drawn < most:
                found, _ = self._scan(work, index, drawn := min(2 * drawn, most))
            value, codes = {
                Score.PREFIX: (found.p_max, found.p_max_codes),
                Score.ALL_STORED: (found.p_max == P, found.p_max_codes),
                Score.STABILITY: (found.k_opt, found.k_opt_codes),
                Score.FEWEST_ERRORS: (-(found.density > 0).argmax(), found.min_errors_codes),
            }[score]
            if work.stop[0]:
                return
            yield Answer(
                work.N, P, np.array([value]), weights_of(codes[None], work.network, work.N)
            )

    def count(
        self, work: Work, Ps: Sequence[int], kept: Kept, more: NDArray[np.int64] | int = 0
    ) -> Iterator[Answer]:
        from .scan import scan_sample

        samples = zip(work.samples, np.broadcast_to(more, len(work.samples)).tolist(), strict=True)
        for (index, further), P in product(samples, Ps):
            _, findings = self._scan(work, index, P + further)
            count = int(findings.counts[0])
            # Only now is it known how thinly to keep them, or how much room they need.
            if count > len(findings.codes) and kept is not Kept.NONE:
                is_whole = kept is Kept.ALL or (kept is Kept.MOST and count <= MAX_STUDIED)
                way = (
                    {"room": min(count, work.most_listed)} if is_whole else {"thinned_from": count}
                )
                _, findings = scan_sample(work, index, P + further, **way)
            if work.stop[0]:
                return
            codes = findings.codes[: findings.counts[1]]
            lists = Lists.single(codes, count, findings.key, work.stop)
            yield Answer(work.N, P, lists.counts, lists=lists)

    def search(self, work: Work, P: int, errors: int, findings: Any) -> None:
        from .scan import first_patterns, scan

        scan(*first_patterns(work, work.samples.start, P), errors, findings)

    def density(self, work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
        for index, P in product(work.samples, Ps):
            found, _ = self._scan(work, index, P)
            if work.stop[0]:
                return
            yield Answer(work.N, P, found.density[None])

    def _scan(self, work: Work, index: int, P: int) -> tuple[Any, Any]:
        from .scan import scan_sample

        if (index, P) not in self._scans:
            self._scans[index, P] = scan_sample(work, index, P)
        return self._scans[index, P]
