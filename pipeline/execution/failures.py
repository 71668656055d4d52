"""What becomes of the shards of one case that fail.

A shard is cut up until one sample of one measure stands alone, and only that is given up.
"""

import math
from bisect import insort
from collections import defaultdict

from ...storage.sweep_store.spans import Spans
from ..messages import say
from ..request.sweep import Demand
from .shard import Shard, describe
from .task import Failure

# Many, because each round of cutting may cost a worker.
_PIECES = 16
_ATTEMPTS = 3
# A sample that takes this long may well lose workers to a walltime, through no fault of its own.
_LONG_SECONDS, _DEATHS_IF_LONG = 60, 20
# A measure is dropped when it has been given up on this many neighbouring samples.
_ERRORS_IN_A_ROW, _CRASHES_IN_A_ROW = 32, 3


class Failures:
    """The failures of one case. It is true once something has been given up."""

    def __init__(self, demand: Demand) -> None:
        self._demand = demand
        # Earliest sample first, so that a measure that always fails is soon found out.
        self.retries: list[Shard] = []
        # The measures of which no more samples are tried.
        self.dropped: set[str] = set()
        # By measure: the samples that are given up, and why the first of them was.
        self._given_up: dict[str, set[int]] = defaultdict(set)
        self._reasons: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._reasons)

    def handle(self, shard: Shard, failure: Failure) -> None:
        """Line up a failed shard, or its pieces, in `retries`, or else give it up."""
        measures = [name for name in shard.measures if name not in self.dropped]
        if not measures:
            return
        is_single = len(shard.samples) == len(shard.measures) == 1
        allowed = _DEATHS_IF_LONG if failure.died and shard.seconds > _LONG_SECONDS else _ATTEMPTS
        attempts = shard.failed_attempts + 1
        again = shard._replace(failed_on=shard.failed_on | {failure.worker})
        if failure.is_final or (is_single and attempts >= allowed):
            self._give_up(shard, measures, failure)
        elif is_single:
            is_decisive = failure.died and attempts + 1 == allowed
            self._retry(again._replace(failed_attempts=attempts, runs_alone=is_decisive))
        elif not (failure.died or shard.failed_on):
            self._retry(again)  # A first error may be the worker's, and cost nothing to repeat.
        else:
            length = math.ceil(len(shard.samples) / _PIECES)
            for start in range(0, len(shard.samples), length):
                for measure in measures:
                    self._retry(again.part(shard.samples[start : start + length], [measure]))

    def _retry(self, shard: Shard) -> None:
        insort(self.retries, shard, key=lambda retry: retry.samples.start)

    def _give_up(self, shard: Shard, measures: list[str], failure: Failure) -> None:
        if not self:
            lost = describe(self._demand, str(Spans([shard.samples])), measures)
            say(f"giving up on {lost}: {failure.reason}")
        for measure in measures:
            self._reasons.setdefault(measure, failure.reason)
            self._given_up[measure].update(shard.samples)
            in_a_row = _CRASHES_IN_A_ROW if failure.died else _ERRORS_IN_A_ROW
            if _lies_in_a_row(shard.samples.start, self._given_up[measure], in_a_row):
                self.dropped.add(measure)
        if failure.is_final:
            self.dropped.update(row.measure for row in self._demand.rows)
        self.retries = [retry for retry in self.retries if set(retry.measures) - self.dropped]

    def in_words(self) -> list[str]:
        """What was given up and why. Measures that fared alike share an entry."""
        alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for measure, reason in self._reasons.items():
            samples = Spans(range(index, index + 1) for index in self._given_up[measure])
            ending = ", and no more were tried" if measure in self.dropped else ""
            alike[str(samples), f"kept failing ({reason}){ending}"].append(measure)
        return [
            f"{describe(self._demand, samples, measures)} {fate}"
            for (samples, fate), measures in alike.items()
        ]


def _lies_in_a_row(index: int, indices: set[int], length: int) -> bool:
    """Whether an index is one of `length` consecutive ones in the set."""
    starts = range(index - length + 1, index + 1)
    return any(indices.issuperset(range(start, start + length)) for start in starts)
