"""Sets of sample indices, kept as a few ranges however many indices they hold."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ...common.variables import Row


class Spans:
    """An immutable union of ranges.

    >>> done = Spans([range(0, 4), range(7, 9), range(4, 5)])
    >>> done.prefix, done.count, str(Spans([range(10)]) - done)
    (5, 7, '5-6, 9')
    """

    def __init__(self, ranges: Iterable[range] = ()) -> None:
        # Starts and stops alternate.
        self.edges: list[int] = []
        for start, stop in sorted((span.start, span.stop) for span in ranges if span):
            if self.edges and start <= self.edges[-1]:
                self.edges[-1] = max(self.edges[-1], stop)
            else:
                self.edges += (start, stop)

    @classmethod
    def where(cls, mask: NDArray[np.bool_], offset: int) -> "Spans":
        """The indices at which a mask that starts at `offset` is set."""
        edges = (np.flatnonzero(np.diff(mask, prepend=False, append=False)) + offset).tolist()
        return cls(map(range, edges[::2], edges[1::2]))

    @property
    def count(self) -> int:
        return sum(map(len, self))

    @property
    def prefix(self) -> int:
        """How many indices there are before the first gap."""
        return self.edges[1] if 0 in self else 0

    @property
    def stop(self) -> int:
        """One more than the last index."""
        return self.edges[-1] if self.edges else 0

    def __iter__(self) -> Iterator[range]:
        return map(range, self.edges[::2], self.edges[1::2])

    def __bool__(self) -> bool:
        return bool(self.edges)

    def __contains__(self, index: int) -> bool:
        return bisect_right(self.edges, index) % 2 == 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spans) and self.edges == other.edges

    def __or__(self, other: "Spans") -> "Spans":
        return Spans([*self, *other])

    def __and__(self, other: "Spans") -> "Spans":
        return Spans(span for span in cut(self, other) if span[0] in self and span[0] in other)

    def __sub__(self, other: "Spans") -> "Spans":
        return Spans(span for span in cut(self, other) if span[0] in self and span[0] not in other)

    def __str__(self) -> str:
        names = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in self]
        return ", ".join(names if len(names) <= 4 else [*names[:3], "...", names[-1]])


def cut(*sets: Spans) -> Iterator[range]:
    """Consecutive ranges, each of them wholly inside or wholly outside each of the sets."""
    edges = sorted({edge for spans in sets for edge in spans.edges})
    return map(range, edges, edges[1:])


def union(sets: Iterable[Spans]) -> Spans:
    return Spans(span for spans in sets for span in spans)


def stretches(missing: Mapping[Row, Spans]) -> Iterator[tuple[range, tuple[Row, ...]]]:
    """Ranges of samples that lack the same rows, in order."""
    for samples in cut(*missing.values()):
        if rows := tuple(row for row, spans in missing.items() if samples.start in spans):
            yield samples, rows
