"""The work on one N: what is missing from its group, what is under way, and what has failed."""

import math
from dataclasses import replace

from ...storage.sweep_store.ledger import Row
from ...storage.sweep_store.samples import SampleGroup
from ...storage.sweep_store.spans import Spans, union
from ..aggregation.tally import Tally
from ..request.parts import WHOLE
from ..request.sweep import Size, Sweep
from . import targets
from .backlog import Backlog, Limits, Shard
from .task import Reply

# After this many shards in a row are given up, the rest of their N would fail too.
_HOPELESS = 12


class Job:
    def __init__(self, sweep: Sweep, size: Size, group: SampleGroup) -> None:
        self.size, self.group = size, group
        self._sweep = sweep
        self.backlog = Backlog(sweep.experiment, size.N)
        self.running = 0
        self.computed = 0
        self.failures: list[tuple[Shard, str]] = []
        self._failures_in_a_row = 0
        # The error at the latest check, and whether another check is to come.
        self.error = math.nan
        self.aiming = size.target_error is not None
        self._aim_at(self._first_check() if self.aiming else size.samples)

    def missing(self) -> dict[Row, Spans]:
        """Of what is asked for now, not counting values that are not yet saved."""
        return {row: self._share - self.group.done[row] for row in self.size.rows}

    @property
    def idle(self) -> bool:
        return not self.backlog and not self.running

    @property
    def expected(self) -> int:
        """The samples that this N will probably have at the end."""
        return max(self._share.count, self.group.ledger.target_expected if self.aiming else 0)

    def seconds_left(self) -> float:
        """In one thread, for what is not finished."""
        pace = self.backlog.pace(self.size.rows)
        later = self.expected - self._share.count
        return self.backlog.seconds_waiting() + (self.running + later) * pace

    def take(self, limits: Limits) -> Shard:
        shard = self.backlog.take(limits, self._sample_bytes)
        self.running += len(shard.samples)
        return shard

    def accept(self, shard: Shard, reply: Reply) -> int:
        """Hand a shard's values to the group, and return their size in bytes."""
        values, wanted = reply["values"], shard.wanted
        for row in shard.rows:
            at = ... if row.P is None else wanted[row.measure].index(row.P)
            held = {variable: values[variable][at] for variable in row.variables}
            count = len(held[row.variables[0]])
            self.group.add(row, shard.samples[:count], held)
        self.running -= len(shard.samples)
        self.done += count
        self.computed += count
        self._failures_in_a_row = 0
        self.group.ledger.cpu_seconds += reply["cpu_seconds"]
        # A shard that was halted spent some of its time on a sample that it did not finish.
        if count == len(shard.samples):
            self.backlog.record(shard.rows, count, reply["seconds"])
            self.group.ledger.slowness = self.backlog.slowness()
        return sum(array.nbytes for array in values.values())

    def retry(self, shard: Shard, reply: Reply) -> Shard | None:
        """The next try at a shard that failed, or None if it is given up."""
        if len(shard.failed_on) + 1 < reply["attempts"]:
            return replace(shard, failed_on=(*shard.failed_on, reply.get("worker")))
        self.running -= len(shard.samples)
        self.failures.append((shard, reply["error"]))
        self.aiming = False
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _HOPELESS or reply.get("hopeless"):
            self.backlog.replace({})
        return None

    def check_target(self, tally: Tally) -> None:
        """With every sample so far in the tally: finish, or ask for more."""
        size, ledger = self.size, self.group.ledger
        self.error = targets.standard_error(tally, size)
        target = size.target_error or math.inf
        if self.error <= target or size.samples <= self.Q:
            self.aiming = False
            ledger.target_expected = self.Q
            return
        if math.isnan(self.error):
            self.aiming = self.Q < targets.LAST_BLIND_CHECK
            expected = 4 * self.Q if self.aiming else self.Q
        else:
            expected = targets.expected_samples(self.Q, self.error, target)
        ledger.target_expected = min(expected, size.samples)
        self._aim_at(min(targets.next_check(self.Q, expected), size.samples))

    def _first_check(self) -> int:
        ledger, size = self.group.ledger, self.size
        if ledger.target_error == size.target_error:
            return min(max(ledger.target_check, targets.FIRST_CHECK), size.samples)
        ledger.target_expected = 0
        finished = min(self.group.done[row].prefix for row in size.rows)
        return min(max(finished, targets.FIRST_CHECK), size.samples)

    def _aim_at(self, Q: int) -> None:
        self.Q = Q
        self._share = (self._sweep.part or WHOLE).samples(Q)
        rows, ledger = self.size.rows, self.group.ledger
        self.group.extend(self._sweep.alpha, dict.fromkeys(rows, Q), self.backlog.pace(rows))
        self._sample_bytes = sum(map(self.group.sample_bytes, rows))
        if self.size.target_error:
            ledger.target_error, ledger.target_check = self.size.target_error, Q
        missing = self.missing()
        self.backlog.replace(missing)
        self.done = self._share.count - union(missing.values()).count
