"""The digests of a function's code and of all that it reads, as they were before it ran.

A function may write to what it reads, as one does that keeps results in a dict. That is no edit,
so this process remembers which digests such a part had before.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from ...common.functions import FILE_PART
from ...workers.own import Function, Functions
from ...workers.own.reads import Reads

Parts = Mapping[str, frozenset[str]]

# By a part's name and its digests after a function has written to it.
_earlier: dict[tuple[str, frozenset[str]], frozenset[str]] = {}
# What each jitted function read when it was last made to compile.
_compiled_from: WeakKeyDictionary[Any, dict] = WeakKeyDictionary()


class Identity:
    def __init__(self, function: Function) -> None:
        self._function, self._first = function, _parts_of(function)
        self._written = {name for name in self._first if (name, self._first[name]) in _earlier}
        self._parts = {
            name: digests | _earlier.get((name, digests), frozenset())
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
                _earlier[name, now[name]] = self._parts[name]


@contextmanager
def noting_writes(functions: Functions) -> Iterator[dict[str, Identity]]:
    """Round any code that calls these functions. Gives their identities by name."""
    identities = {function.name: Identity(function) for function in functions}
    try:
        yield identities
    finally:
        for identity in identities.values():
            identity.note_writes()


def refresh(function: Function, *, is_edited: bool) -> None:
    """Make its caches and jitted functions forget the values that its globals had before."""
    wrappers = _reads(function).wrappers
    for cached in (wrapper for wrapper in wrappers if hasattr(wrapper, "cache_clear")):
        cached.cache_clear()
    jitted = {wrapper: Reads(wrapper) for wrapper in wrappers if hasattr(wrapper, "recompile")}
    # A function takes in the machine code of those that it calls, so they come first.
    for wrapper, reads in sorted(jitted.items(), key=lambda item: len(item[1].wrappers)):
        # Numba's cache on disk, which this empties too, does not notice an edited helper either.
        if is_edited or (wrapper.signatures and _compiled_from.get(wrapper) != reads.digests):
            wrapper.recompile()
        _compiled_from[wrapper] = reads.digests


def _parts_of(function: Function) -> Parts:
    return {name: frozenset(both) for name, both in _reads(function).digests.items()}


def _reads(function: Function) -> Reads:
    try:
        return Reads(function.call)
    except RecursionError:
        raise ValueError(
            f"the function {function.name} reads data that is nested too deeply to be recognised "
            "again: keep it in arrays, or load it from a file within a cached function"
        ) from None
