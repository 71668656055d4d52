"""ln Z − S_B: by how much a sample's exact entropy exceeds its Bethe entropy."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...common.variables import Row
from ...workers.measures import MEASURES
from .sources import Source, blocks
from .sums import Moments

_VARIABLES = (*MEASURES["solutions"].variables, *MEASURES["bethe_entropy"].variables)


class ExcessSums:
    """By P, over the samples that have a solution and whose messages converged."""

    def __init__(self) -> None:
        self.is_asked = False
        self._seen: Counter[int | None] = Counter()
        self._moments: dict[int | None, Moments] = defaultdict(Moments)

    def catch_up(self, source: Source, finished: Mapping[Row, int]) -> None:
        for (measure, P), length in finished.items():
            if measure == "bethe_entropy" and (counted := Row("solutions", P)) in finished:
                self.is_asked = True
                for start, stop in blocks(self._seen[P], min(length, finished[counted])):
                    Z, entropy, converged = (source.read(it, P, start, stop) for it in _VARIABLES)
                    used = (Z > 0) & (converged > 0)
                    self._moments[P].add(np.log(Z[used]) - entropy[used])
                    self._seen[P] = stop

    def aggregates(self, P: int) -> dict[str, Any]:
        moments = self._moments[P]
        return {
            "bethe_excess_mean": moments.mean,
            "bethe_excess_stderr": moments.stderr,
            "bethe_excess_var": moments.variance,
            "bethe_excess_samples": self._seen[P],
            "bethe_excess_used": moments.count,
        }
