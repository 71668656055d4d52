"""What a store remembers of a user's functions: names, digests and lengths, and never code."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...common.variables import Axis, Variable

ENSEMBLE, MEASURE = "ensemble", "measure"


class FunctionRecord(NamedTuple):
    kind: str
    # By the key of the probe that they were taken on.
    digests: dict[str, str]
    # Of a measure's vectors, by N as text. A number has none.
    lengths: dict[str, int]

    def agrees_with(self, other: "FunctionRecord") -> bool:
        same_form = (self.kind, bool(self.lengths)) == (other.kind, bool(other.lengths))
        mine, theirs = self.digests | self.lengths, other.digests | other.lengths
        return same_form and all(theirs.get(key, it) == it for key, it in mine.items())

    def variable(self, name: str) -> Variable:
        axis = Axis(f"{name}_entry", f"index in {name}", lambda N: self.lengths.get(str(N), 0))
        return Variable(name, "float64", float("nan"), name, axis if self.lengths else None)


Records = Mapping[str, FunctionRecord]


def to_text(records: Records) -> str | None:
    plain = {name: it._asdict() for name, it in records.items()}
    return json.dumps(plain, sort_keys=True) if records else None


def from_text(text: str | None) -> dict[str, FunctionRecord]:
    """An attribute that someone else has given this name is no record."""
    try:
        records = {name: FunctionRecord(**it) for name, it in json.loads(text or "").items()}
    except (AttributeError, TypeError, ValueError):
        return {}
    return {name: it for name, it in records.items() if re.fullmatch(r"\w+", name)}


def joined(records: Records, others: Records) -> dict[str, FunctionRecord]:
    both = dict(records)
    for name, other in others.items():
        if not (mine := both.setdefault(name, other)).agrees_with(other):
            raise changed(name)
        both[name] = FunctionRecord(
            mine.kind, mine.digests | other.digests, mine.lengths | other.lengths
        )
    return both


def warn_of_unchecked(records: Sequence[Records]) -> None:
    """Of the functions that several stores hold, without a probe that all of them have."""
    for name in sorted({name for each in records for name in each}):
        if not set.intersection(*(set(each[name].digests) for each in records if name in each)):
            warn_unchecked(name)


def warn_unchecked(name: str) -> None:
    warnings.warn(
        f"the function {name} was tried on other samples when it was stored, so a change in it "
        "cannot be noticed: make sure that it is the same function",
        RuntimeWarning,
        stacklevel=2,
    )


def changed(name: str) -> ValueError:
    return ValueError(
        f"the function {name} has changed: on the same samples it gave other values when the store "
        "was written; restore it, give it a new name, or use another store"
    )
