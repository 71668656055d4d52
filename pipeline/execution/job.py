"""The work on one case: what its group lacks, its cutting into shards, and what has failed."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache, partial

from ...common.variables import Row
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.spans import Spans, stretches, union
from ..request.parts import WHOLE
from ..request.sweep import Demand, Sweep
from .failures import Failures
from .knobs import kernels
from .shard import Shard
from .targets import Target
from .task import Failure, Result

# A shard has at most this many times the work that has been timed, unless it is a short trial.
_GROWTH = 8
# A pace stands until a shard shows that it is wrong by this factor.
_DISPROVED = 3
# Counted and auxiliary rows take turns, at first in stretches of this many counted samples.
_LEAST_STRETCH = 64


class Job:
    """Cuts what the store lacks of one case into shards, and takes in their values."""

    def __init__(self, sweep: Sweep, demand: Demand, group: SampleGroup) -> None:
        self.demand, self.group, self._sweep = demand, group, sweep
        price = partial(kernels().seconds_per_sample, demand.experiment, demand.N)
        self._modelled_seconds = cache(lambda rows: price(sweep.functions.anonymous(rows)))
        # The shards that are out, and the samples that this run has finished.
        self.running = self.computed = 0
        self.failures = Failures(demand)
        self.seconds_handed_out = 0.0
        # Of the shards that have been timed: the seconds that they took, and the model's.
        self._timed_seconds = self._timed_as_modelled = 0.0
        if not group.ledger.asked.keys() >= set(demand.rows):
            group.ledger.slowness = None  # It was measured on other work.
        self.target = Target(demand, group)
        self.ask()

    def ask(self) -> None:
        """Make room for the target's samples, and line up those that are missing, in order."""
        Q, rows = self.target.Q, self.demand.rows
        asked, part = self.demand.asked(Q), self._sweep.part or WHOLE
        shares = {count: part.samples(count) for count in {Q, *asked.values()}}
        self._share, self._shares = shares[Q], {row: shares[asked[row]] for row in rows}
        self.group.extend(self._sweep.alpha, asked, self._pace(rows))
        missing = self.missing()
        counted = {row: missing[row] for row in rows if row not in self.demand.auxiliary}
        auxiliary = {row: missing[row] for row in rows if row not in counted}
        ratio = max(self.demand.multiples.values())
        self._backlog = deque(_interleaved(counted, auxiliary, Q, ratio))
        self._seconds_left = sum(
            len(samples) * self._modelled_seconds(rows) for samples, rows in self._backlog
        )
        self.done = self._share.count - union(counted.values()).count

    def missing(self) -> dict[Row, Spans]:
        """The samples of each row that are asked for now, and are not yet saved."""
        return {row: share - self.group.done[row] for row, share in self._shares.items()}

    @property
    def has_backlog(self) -> bool:
        return bool(self.failures.retries or self._backlog)

    @property
    def idle(self) -> bool:
        return not self.has_backlog and not self.running

    @property
    def expected(self) -> int:
        """How many samples this case will probably have at the end."""
        return max(self._share.count, self.target.expected)

    @property
    def unfinished(self) -> float:
        """The seconds that the model gives for all that is left."""
        if self.idle:
            return 0.0
        more = self.expected - self._share.count
        later = self.demand.asked(more).items() if more else ()
        return self._seconds_left + sum(
            count * self._modelled_seconds((row,)) for row, count in later
        )

    @property
    def slowness(self) -> float:
        """Measured over modelled cost, for cutting shards."""
        if not self._timed_as_modelled:
            return 1.0
        return max(self._timed_seconds / self._timed_as_modelled, 1e-9)

    def _pace(self, rows: tuple[Row, ...]) -> float:
        return self.slowness * self._modelled_seconds(rows)

    def sample_bytes(self, rows: tuple[Row, ...]) -> int:
        return sum(map(self.group.sample_bytes, rows))

    def turn(self) -> float:
        """The job with the least turn gets the next shard, so all share the cores equally."""
        return self.seconds_handed_out + (self._pace(self._backlog[0][1]) if self._backlog else 0)

    def take(self, seconds: float, trial_seconds: float, result_bytes: float) -> Shard:
        """The next shard: a retry, or else a new one that is as large as these limits allow."""
        retries = self.failures.retries
        shard = retries.pop(0) if retries else self._cut(seconds, trial_seconds, result_bytes)
        self.seconds_handed_out += shard.seconds
        self.running += 1
        return shard

    def _cut(self, seconds: float, trial_seconds: float, result_bytes: float) -> Shard:
        samples, rows = self._backlog.popleft()
        pace = self._pace(rows)
        seconds = min(seconds, max(trial_seconds, _GROWTH * self._timed_seconds))
        most = min(seconds / pace, result_bytes / self.sample_bytes(rows))
        length = max(1, int(min(most, len(samples))))
        if length < len(samples):
            self._backlog.appendleft((samples[length:], rows))
        is_counted = rows[0] not in self.demand.auxiliary
        return Shard(self.demand, samples[:length], rows, length * pace, is_counted)

    def accept(self, shard: Shard, result: Result) -> None:
        """Hand a shard's values to the group. One that was halted has only some of each row."""
        counts = dict.fromkeys(shard.rows, 0)
        for row, values in result.values.items():
            counts[row] = min(map(len, values.values()))
            self.group.add(row, shard.samples[: counts[row]], values)
        count, ledger = min(counts.values()), self.group.ledger
        self.running -= 1
        if shard.is_counted:
            self.done, self.computed = self.done + count, self.computed + count
        self._seconds_left -= len(shard.samples) * self._modelled_seconds(shard.rows)
        ledger.cpu_seconds += result.cpu_seconds
        if count == len(shard.samples):
            self._timed_seconds += result.seconds
            self._timed_as_modelled += count * self._modelled_seconds(shard.rows)
            ledger.slowness, ledger.slowness_is_bound = self.slowness, False
        else:
            begun = shard.samples[: max(counts.values()) + 1]
            self.overrun(shard._replace(samples=begun), result.seconds)

    def overrun(self, shard: Shard, seconds: float) -> None:
        """Note that a shard takes at least so long, which may disprove the pace in the store."""
        ledger = self.group.ledger
        modelled = len(shard.samples) * self._modelled_seconds(shard.rows)
        bound = (self._timed_seconds + seconds) / (self._timed_as_modelled + modelled)
        if bound > (ledger.slowness or 0) * (1.2 if ledger.is_unsure else _DISPROVED):
            ledger.slowness, ledger.slowness_is_bound = bound, True
        elif seconds > _DISPROVED * max(modelled * (ledger.slowness or 0), 1):
            ledger.slowness_is_bound = True  # The mean may stand, but not the time that is left.

    def fail(self, shard: Shard, failure: Failure) -> None:
        """Try a failed shard again, whole or in pieces, or give it up."""
        self.running -= 1
        dropped_before = len(self.failures.dropped)
        self.failures.handle(shard, failure)
        if self.failures:
            self.target.aiming = False
        if len(dropped := self.failures.dropped) > dropped_before:
            self._backlog = deque(
                (samples, kept)
                for samples, rows in self._backlog
                if (kept := tuple(row for row in rows if row.measure not in dropped))
            )


def _interleaved(
    counted: Mapping[Row, Spans], auxiliary: Mapping[Row, Spans], Q: int, ratio: int
) -> Iterator[tuple[range, tuple[Row, ...]]]:
    """The missing samples of both kinds of row in turns, so that a run cut short has both.

    The auxiliary rows have `ratio` samples for each of the Q, and go a little ahead.
    """
    start = 0
    while start < Q:
        stop = start + max(_LEAST_STRETCH, start // 4) if auxiliary else Q
        for missing, scale in (auxiliary, ratio), (counted, 1):
            window = Spans([range(start * scale, stop * scale)])
            yield from stretches({row: spans & window for row, spans in missing.items()})
        start = stop
