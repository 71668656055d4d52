"""The work on one case: what its group lacks, its cutting into shards, and what has failed."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial

from ...common.variables import Row
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.spans import Spans, stretches, union
from ...workers.measures import CONTROLS
from ..request.parts import WHOLE
from ..request.sweep import Demand, Sweep
from .backend import Shard
from .knobs import kernels
from .targets import Target
from .task import Failure, Result

# A shard is at most this many times the work that has been timed, or is a short probe.
_GROWTH = 8
# After this many shards in a row are given up, the rest of their N would fail too.
_HOPELESS = 12
# A pace stands until a shard shows that it is wrong by this factor.
_DISPROVED = 3
# Exact and cheap samples take turns, at first in stretches of this many exact ones.
_LEAST_STRETCH = 64


class Job:
    def __init__(self, sweep: Sweep, demand: Demand, group: SampleGroup) -> None:
        self.demand, self.group, self._sweep = demand, group, sweep
        self._modelled = partial(kernels().seconds_per_sample, demand.experiment, demand.N)
        self.running = self.computed = self._failures_in_a_row = 0
        self.failures: list[tuple[Shard, str]] = []
        self.seconds_handed_out = 0.0
        # Of the shards that have been timed: the seconds that they took, and the model's.
        self._measured = self._expected = 0.0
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
        self.backlog = deque(_in_step(missing, Q, max(asked.values()) // Q))
        self._asked = sum(len(samples) * self._modelled(it) for samples, it in self.backlog)
        self.done = self._share.count - union(_without_controls(missing).values()).count

    def missing(self) -> dict[Row, Spans]:
        """Of what is asked for now, not counting values that are not yet saved."""
        return {row: share - self.group.done[row] for row, share in self._shares.items()}

    @property
    def idle(self) -> bool:
        return not self.backlog and not self.running

    @property
    def expected(self) -> int:
        """The samples that this N will probably have at the end."""
        return max(self._share.count, self.target.expected)

    @property
    def unfinished(self) -> float:
        """The seconds that the model gives for all that is left."""
        if self.idle:
            return 0.0
        more = self.expected - self._share.count
        later = self.demand.asked(more).items() if more else ()
        return self._asked + sum(count * self._modelled((row,)) for row, count in later)

    @property
    def slowness(self) -> float:
        """Measured over modelled cost, for cutting shards."""
        return max(self._measured / self._expected, 1e-9) if self._expected else 1.0

    def _pace(self, rows: tuple[Row, ...]) -> float:
        return self.slowness * self._modelled(rows)

    def sample_bytes(self, rows: tuple[Row, ...]) -> int:
        return sum(map(self.group.sample_bytes, rows))

    def turn(self) -> float:
        """Sizes take turns by this key, which gives each the same share of the cores."""
        return self.seconds_handed_out + self._pace(self.backlog[0][1])

    def take(self, seconds: float, probe_seconds: float, result_bytes: float) -> Shard:
        """The largest shard within these limits, but at least one sample."""
        samples, rows = self.backlog.popleft()
        pace = self._pace(rows)
        seconds = min(seconds, max(probe_seconds, _GROWTH * self._measured))
        most = min(seconds / pace, result_bytes / self.sample_bytes(rows))
        length = max(1, int(min(most, len(samples))))
        if length < len(samples):
            self.backlog.appendleft((samples[length:], rows))
        self.seconds_handed_out += length * pace
        self.running += 1
        return Shard(self.demand, samples[:length], rows, length * pace)

    def accept(self, shard: Shard, result: Result) -> None:
        """Hand a shard's values to the group. One that was halted has only some of each row."""
        counts = dict.fromkeys(shard.rows, 0)
        for row, values in result.values.items():
            counts[row] = min(map(len, values.values()))
            self.group.add(row, shard.samples[: counts[row]], values)
        count, ledger = min(counts.values()), self.group.ledger
        self.running, self._failures_in_a_row = self.running - 1, 0
        if shard.rows[0].measure not in CONTROLS:
            self.done, self.computed = self.done + count, self.computed + count
        self._asked -= len(shard.samples) * self._modelled(shard.rows)
        ledger.cpu_seconds += result.cpu_seconds
        if count == len(shard.samples):
            self._measured += result.seconds
            self._expected += count * self._modelled(shard.rows)
            ledger.slowness, ledger.slowness_is_bound = self.slowness, False
        else:
            begun = shard.samples[: max(counts.values()) + 1]
            self.overrun(shard._replace(samples=begun), result.seconds)

    def overrun(self, shard: Shard, seconds: float) -> None:
        """This shard takes at least so long. That may disprove the pace that `status` goes by."""
        modelled, ledger = len(shard.samples) * self._modelled(shard.rows), self.group.ledger
        bound = (self._measured + seconds) / (self._expected + modelled)
        if bound > (ledger.slowness or 0) * (1.2 if ledger.is_unsure else _DISPROVED):
            ledger.slowness, ledger.slowness_is_bound = bound, True
        elif seconds > _DISPROVED * max(modelled * (ledger.slowness or 0), 1):
            ledger.slowness_is_bound = True  # The mean may stand, but not the time that is left.

    def retry(self, shard: Shard, failure: Failure) -> Shard | None:
        """The next try at a shard that failed, or None if it is given up."""
        if len(shard.failed_on) + 1 < failure.attempts:
            return shard._replace(failed_on=(*shard.failed_on, failure.worker))
        self.failures.append((shard, failure.reason))
        self.running, self._failures_in_a_row = self.running - 1, self._failures_in_a_row + 1
        self.target.aiming = False
        if self._failures_in_a_row >= _HOPELESS or not failure.attempts:
            self.backlog.clear()
        return None


def _without_controls(missing: Mapping[Row, Spans]) -> dict[Row, Spans]:
    return {row: spans for row, spans in missing.items() if row.measure not in CONTROLS}


def _in_step(
    missing: Mapping[Row, Spans], Q: int, ratio: int
) -> Iterator[tuple[range, tuple[Row, ...]]]:
    """Stretches, with a control's a little ahead: a run that is cut short then has both kinds."""
    exact = _without_controls(missing)
    cheap = {row: spans for row, spans in missing.items() if row not in exact}
    start = 0
    while start < Q:
        stop = start + max(_LEAST_STRETCH, start // 4) if cheap else Q
        for rows, scale in (cheap, ratio), (exact, 1):
            window = Spans([range(start * scale, stop * scale)])
            yield from stretches({row: spans & window for row, spans in rows.items()})
        start = stop
