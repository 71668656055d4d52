"""What a store remembers of a user's functions: names, digests and forms, and never code."""

import json
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from .forms import SOLE, Form, Forms

ENSEMBLE, MEASURE = "ensemble", "measure"
# How the name of a part begins that stands for the content of a data file.
FILE_PART = "the file "
OTHER_CAUSES = "a data file that it reads, NumPy, BLAS or another library differs"


class FunctionRecord(NamedTuple):
    kind: str
    # Of its values on a few fixed samples, by the key of that probe.
    digests: Mapping[str, str]
    # Of a measure's results.
    forms: Forms
    # For its code and each thing that it reads, the digests that have stood for it. Format 2 kept
    # none, so such a function is known only by its stored values.
    parts: Mapping[str, Collection[str]] = {}

    def difference(self, other: "FunctionRecord") -> str | None:
        """Why these are not the same function, as far as both records go."""
        if self.kind != other.kind:
            return f"it was the {self.kind} of that name"
        if self.parts and other.parts:
            names = [name for name in {**self.parts, **other.parts} if self._differs(other, name)]
            # What is merely new or gone follows from an edit elsewhere.
            edited = [name for name in names if name in self.parts and name in other.parts]
            if names:
                return f"there is a difference in {', '.join((edited or names)[:3])}"
        mine, theirs = self.digests, other.digests
        is_same_form = self.forms.keys() == other.forms.keys() and all(
            form.agrees_with(other.forms[key]) for key, form in self.forms.items()
        )
        if not is_same_form or any(mine[key] != theirs[key] for key in mine.keys() & theirs.keys()):
            return f"it gives other values on the same samples, so its code, {OTHER_CAUSES}"
        return None

    def _differs(self, other: "FunctionRecord", part: str) -> bool:
        if part in self.parts and part in other.parts:
            return set(self.parts[part]).isdisjoint(other.parts[part])
        # A file that is only there at times, such as the function's own cache, is no difference.
        return not part.startswith(FILE_PART)

    def joined(self, other: "FunctionRecord") -> "FunctionRecord":
        parts = {
            name: sorted({*self.parts.get(name, ()), *other.parts.get(name, ())})
            for name in {**self.parts, **other.parts}
        }
        forms = {key: form.joined(other.forms[key]) for key, form in self.forms.items()}
        return FunctionRecord(self.kind, {**self.digests, **other.digests}, forms, parts)

    @classmethod
    def of(cls, entry: dict) -> "FunctionRecord":
        """From JSON. In format 2 a measure had one result, and was probed on other samples."""
        is_measure = entry["kind"] == MEASURE
        forms = {SOLE: Form(entry.get("lengths", {}))} if is_measure else {}
        forms = {key: Form(*form) for key, form in entry.get("forms", forms).items()}
        digests = entry["digests"] if entry.get("parts") or not is_measure else {}
        return cls(entry["kind"], digests, forms, entry.get("parts", {}))


Records = Mapping[str, FunctionRecord]


def to_text(records: Records) -> str | None:
    plain = {name: record._asdict() for name, record in records.items()}
    return json.dumps(plain, sort_keys=True, default=sorted) if records else None


def from_text(text: str | None) -> dict[str, FunctionRecord]:
    """An attribute that someone else has given this name is no record."""
    try:
        records = {name: FunctionRecord.of(entry) for name, entry in json.loads(text or "").items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {}
    return {name: record for name, record in records.items() if re.fullmatch(r"\w+", name)}


def joined(records: Records, others: Records) -> dict[str, FunctionRecord]:
    both = dict(records)
    for name, other in others.items():
        if difference := both.setdefault(name, other).difference(other):
            raise changed(name, difference)
        both[name] = both[name].joined(other)
    return both


def changed(name: str, difference: str) -> ValueError:
    return ValueError(
        f"the function {name} has changed since its values were stored: {difference}. Restore it, "
        f"or drop those values by running the sweep with --recompute {name} "
        f"(in Python, recompute=[{name!r}])"
    )
