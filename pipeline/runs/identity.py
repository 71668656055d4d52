"""The digests of a function's code and of all that it reads, as they were before it ran.

A function may write to what it reads, as one does that keeps results in a dict. That is no edit,
so this process remembers which digests such a part had before.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ...common.functions import FILE_PART
from ...workers.own import Function, Functions
from ...workers.own.reads import Reads

Parts = Mapping[str, frozenset[str]]

# By the function's name, the part's name and its digests after the function has written to it.
_earlier: dict[tuple[str, str, frozenset[str]], frozenset[str]] = {}


class Identity:
    def __init__(self, function: Function) -> None:
        self._function, self._first = function, _parts_of(function)
        self._written = {name for name in self._first if self._key(name, self._first) in _earlier}
        self._parts = {
            name: digests | _earlier.get(self._key(name, self._first), frozenset())
            for name, digests in self._first.items()
        }

    @property
    def parts(self) -> Parts:
        """Without the files that the function itself writes, such as a log."""
        outputs = {name for name in self._written if name.startswith(FILE_PART)}
        return {name: digests for name, digests in self._parts.items() if name not in outputs}

    @property
    def keeps_state(self) -> bool:
        return any(not name.startswith(FILE_PART) for name in self._written)

    def note_writes(self) -> None:
        """Whatever has changed since the start was the function's own doing."""
        now = _parts_of(self._function)
        for name in now.keys() & self._first.keys():
            if now[name] != self._first[name]:
                self._written.add(name)
                _earlier[self._key(name, now)] = self._parts[name]

    def _key(self, name: str, parts: Parts) -> tuple[str, str, frozenset[str]]:
        return self._function.name, name, parts[name]


@contextmanager
def noting_writes(functions: Functions) -> Iterator[dict[str, Identity]]:
    """Round any code that calls these functions. Gives their identities by name."""
    identities = {function.name: Identity(function) for function in functions}
    try:
        yield identities
    finally:
        for identity in identities.values():
            identity.note_writes()


def _parts_of(function: Function) -> Parts:
    try:
        return {name: frozenset(both) for name, both in Reads(function.call).digests.items()}
    except RecursionError:
        raise ValueError(
            f"the function {function.name} reads data that is nested too deeply to be recognised "
            "again: keep it in arrays, or load it from a file within a cached function"
        ) from None
