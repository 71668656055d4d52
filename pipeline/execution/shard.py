"""The unit of work that goes to Dask."""

from collections.abc import Collection
from typing import NamedTuple

from ...common.variables import Row
from ..request.sweep import Demand


class Shard(NamedTuple):
    """Some samples of some rows of one case."""

    demand: Demand
    samples: range
    rows: tuple[Row, ...]
    # How long it is expected to take.
    seconds: float
    # Whether its samples count as progress. Of the shards that share a sample, one does.
    is_counted: bool = True
    # The names of the workers on which it, or a shard that it was cut from, has failed.
    failed_on: frozenset[str] = frozenset()
    failed_attempts: int = 0
    # Whether it must have a worker to itself, so that a crash there can only be its own.
    runs_alone: bool = False

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.rows))

    def part(self, samples: range, measures: Collection[str]) -> "Shard":
        """The shard of only these samples and measures."""
        rows = tuple(row for row in self.rows if row.measure in measures)
        return self._replace(
            samples=samples,
            rows=rows,
            seconds=self.seconds * len(samples) / len(self.samples),
            is_counted=self.is_counted and self.rows[0] in rows,
            failed_attempts=0,
        )


def describe(demand: Demand, samples: str, measures: Collection[str]) -> str:
    """Such samples in words, with every function of the user's that they call."""
    experiment = demand.experiment
    source = f" on the patterns of {experiment.patterns}" if experiment.ensemble.is_own else ""
    plural = "" if samples.isdigit() else "s"
    return f"{demand}, sample{plural} {samples} of {', '.join(measures)}{source}"
