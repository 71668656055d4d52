"""The samples that are still to be handed out, and their cutting into shards."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...storage.sweep_store.ledger import Row
from ...storage.sweep_store.spans import Spans, cut
from ...workers.measures import seconds_per_sample
from ...workers.model.experiment import Experiment
from ..request.sweep import Wanted, wanted_of

# A shard has at most this many times the samples that have been timed, or is a short probe.
_GROWTH = 8


@dataclass(frozen=True)
class Shard:
    N: int
    samples: range
    rows: tuple[Row, ...]
    # For each attempt that failed, the address of its worker if there is one.
    failed_on: tuple[str | None, ...] = ()

    @property
    def wanted(self) -> Wanted:
        return wanted_of(self.rows)

    def __str__(self) -> str:
        return f"N = {self.N}, samples {Spans([self.samples])}"


def stretches(missing: Mapping[Row, Spans]) -> Iterator[tuple[range, tuple[Row, ...]]]:
    """Ranges of samples that lack the same rows, in order."""
    for samples in cut(*missing.values()):
        if rows := tuple(row for row, spans in missing.items() if samples.start in spans):
            yield samples, rows


class Limits(NamedTuple):
    """On the next shard."""

    seconds: float
    # While its cost is only modelled.
    probe_seconds: float
    result_bytes: float


class Backlog:
    """Of one N. Samples go out in order, so that the finished prefix keeps growing."""

    def __init__(self, experiment: Experiment, N: int) -> None:
        self._experiment, self._N = experiment, N
        self._waiting: deque[tuple[range, tuple[Row, ...]]] = deque()
        # For each set of rows: the samples not yet handed out, the samples timed, their seconds.
        self._counts: dict[tuple[Row, ...], int] = {}
        self._timed: dict[tuple[Row, ...], tuple[int, float]] = {}
        self._priors: dict[tuple[Row, ...], float] = {}
        self.seconds_handed_out = 0.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def replace(self, missing: Mapping[Row, Spans]) -> None:
        self._waiting = deque(stretches(missing))
        self._counts = {}
        for samples, rows in self._waiting:
            self._counts[rows] = self._counts.get(rows, 0) + len(samples)

    def pace(self, rows: tuple[Row, ...]) -> float:
        """Seconds a sample."""
        if rows in self._timed:
            samples, seconds = self._timed[rows]
            return max(seconds / samples, 1e-9)
        return self._modelled(rows)

    def _modelled(self, rows: tuple[Row, ...]) -> float:
        if rows not in self._priors:
            self._priors[rows] = seconds_per_sample(self._experiment, self._N, wanted_of(rows))
        return self._priors[rows]

    def record(self, rows: tuple[Row, ...], samples: int, seconds: float) -> None:
        before = self._timed.get(rows, (0, 0.0))
        self._timed[rows] = (before[0] + samples, before[1] + seconds)

    def slowness(self) -> float:
        """Measured over modelled cost."""
        modelled = sum(count * self._modelled(rows) for rows, (count, _) in self._timed.items())
        return sum(seconds for _, seconds in self._timed.values()) / modelled

    def seconds_waiting(self) -> float:
        return sum(count * self.pace(rows) for rows, count in self._counts.items())

    def turn(self) -> float:
        """Sizes take turns by this key, which gives each the same share of the cores."""
        return self.seconds_handed_out + self.pace(self._waiting[0][1])

    def take(self, limits: Limits, sample_bytes: int) -> Shard:
        """The largest shard within the limits, but at least one sample."""
        samples, rows = self._waiting.popleft()
        pace = self.pace(rows)
        trusted = max(limits.probe_seconds / pace, _GROWTH * self._timed.get(rows, (0, 0.0))[0])
        most = min(limits.seconds / pace, limits.result_bytes / sample_bytes, trusted)
        length = max(1, int(min(most, len(samples))))
        if length < len(samples):
            self._waiting.appendleft((samples[length:], rows))
        self._counts[rows] -= length
        self.seconds_handed_out += length * pace
        return Shard(self._N, samples[:length], rows)
