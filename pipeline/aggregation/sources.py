"""Where running sums get their samples."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from numpy.typing import NDArray

from ...common.variables import Row, Variable

# Samples read at once, which bounds the memory of catching up with a large store.
_BLOCK = 65536


class Source(Protocol):
    """The per-sample values of one N."""

    def finished(self) -> Mapping[Row, int]: ...

    def read(self, variable: Variable, P: int | None, start: int, stop: int, /) -> NDArray: ...


def blocks(start: int, stop: int) -> Iterator[tuple[int, int]]:
    while start < stop:
        end = min((start // _BLOCK + 1) * _BLOCK, stop)
        yield start, end
        start = end
