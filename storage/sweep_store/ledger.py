"""What was asked of one N and how far it got: the `progress` attribute of its group."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...common.variables import Row
from .spans import Spans


@dataclass
class Ledger:
    alpha: list[float] = field(default_factory=list)
    # The largest Q asked of each row.
    asked: dict[Row, int] = field(default_factory=dict)
    # What each row held when the root was last derived. Chunks may hold more, never less.
    recorded: dict[Row, Spans] = field(default_factory=dict)
    cpu_seconds: float = 0.0
    # For estimates of the time left: the latest run's measured over modelled cost, and its cores.
    slowness: float | None = None
    slowness_is_bound: bool = False
    threads: int | None = None
    # A run towards a target error: the error, the Q at which it will next be checked, and
    # the Q at which it is expected to be met.
    target_error: float | None = None
    target_check: int = 0
    target_expected: int = 0
    # Of the root that was last written, and whether that knew of everything asked for.
    root_checksum: str | None = None
    root_current: bool = False

    @property
    def is_unsure(self) -> bool:
        """Whether the samples may be much slower than `slowness` says."""
        return self.slowness is None or self.slowness_is_bound

    def to_json(self) -> str:
        rows = [
            row._asdict() | {"asked": Q, "done": self.recorded.get(row, Spans()).edges}
            for row, Q in self.asked.items()
        ]
        plain = {
            key: value for key, value in vars(self).items() if key not in ("asked", "recorded")
        }
        return json.dumps(plain | {"rows": rows})

    @classmethod
    def among(cls, attributes: Mapping[str, Any]) -> "Ledger | None":
        """None if the attribute is missing or damaged."""
        try:
            record = json.loads(attributes["progress"])
            ledger = cls(**{key: record[key] for key in record.keys() & vars(cls()).keys()})
            for entry in record["rows"]:
                row, edges = Row(entry["measure"], entry["P"]), entry["done"]
                ledger.asked[row] = entry["asked"]
                ledger.recorded[row] = Spans(map(range, edges[::2], edges[1::2]))
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
        return ledger

    @property
    def Q(self) -> int:
        return max(self.asked.values(), default=0)

    @property
    def largest_P(self) -> int:
        return max((row.P or 0 for row in self.asked), default=0)

    @property
    def reach(self) -> int:
        """How long the sample axis must be to hold what is recorded."""
        return max((spans.stop for spans in self.recorded.values()), default=0)
