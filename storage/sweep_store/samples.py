"""The group of one N: the per-sample values, which are the truth of a store."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .catalog import Catalog, group_document
from .columns import Column, array_document, chunk_length, chunk_shape, encode
from .ledger import Ledger, Row
from .spans import Spans, union
from .variables import PER_SAMPLE, SAMPLE_COORDS

# The P coordinate is one chunk, written in full, so that it need not change as the axis grows.
_P_CHUNK = 4096
_CHUNKS_AT_ONCE = 16


class _Patch(NamedTuple):
    row: Row
    column: Column
    chunk: int
    # New values, and where in the chunk they go.
    overlaps: list[tuple[slice, NDArray]]


class SampleGroup:
    def __init__(self, catalog: Catalog, N: int) -> None:
        self.N = N
        self.path = f"N{N}"
        self._catalog, self._location = catalog, catalog.location
        progress = catalog.nodes.get(self.path, {}).get("attributes", {}).get("progress")
        self.ledger = Ledger.from_json(progress) if progress else Ledger()
        for row in list(self.ledger.asked):
            if any(f"{self.path}/{variable}" not in catalog.nodes for variable in row.variables):
                # Someone has deleted the array.
                del self.ledger.asked[row], self.ledger.recorded[row]
                self.ledger.root_checksum = None
        # What the chunks hold; known after `survey`.
        self.done: dict[Row, Spans] = defaultdict(Spans)
        self.debris: list[str] = []
        self._unsaved: dict[Row, list[tuple[range, dict[str, NDArray]]]] = defaultdict(list)

    def column(self, variable: str, P: int | None) -> Column:
        path = f"{self.path}/{variable}"
        return Column.of(PER_SAMPLE[variable], path, self._catalog.nodes[path], P)

    def sample_bytes(self, row: Row) -> int:
        return sum(self.column(variable, row.P).sample_bytes for variable in row.variables)

    def axis_lengths(self) -> dict[str, int]:
        asked = self.ledger.asked
        largest_P = max((row.P or 0 for row in asked), default=0)
        samples = max(asked.values(), default=0)
        return {"P": largest_P, "sample": samples, "input": self.N, "distance": self.N + 1}

    # Finding out what is there

    def survey(self, *, decode: bool) -> None:
        """Read every chunk, or else take the ledger's word for each chunk that exists."""
        keys = self._location.keys(self.path)
        self.debris = [key for key in keys if key.endswith(".partial")]
        for row, Q in self.ledger.asked.items():
            held = [Spans([range(Q)]) if decode else self.ledger.recorded[row]]
            for variable in row.variables:
                column = self.column(variable, row.P)
                chunks = column.chunks_among(keys)
                present = map(column.samples, chunks)
                held.append(union(self._computed(column, chunks)) if decode else Spans(present))
            self.done[row] = reduce(and_, held)

    def _computed(self, column: Column, chunks: list[int]) -> Iterator[Spans]:
        for chunk, values in self._load(column, chunks):
            if values is None:
                self.debris.append(column.key(chunk))
            else:
                yield column.computed(values, column.samples(chunk).start)

    def lost(self) -> dict[Row, Spans]:
        """Samples that were once stored and are there no longer."""
        gaps = {row: spans - self.done[row] for row, spans in self.ledger.recorded.items()}
        return {row: spans for row, spans in gaps.items() if spans}

    # Reading; `rows`, `finished` and `read` are what a tally needs

    def rows(self, variable: str) -> list[int]:
        return sorted(row.P for row in self.ledger.asked if row.measure == variable and row.P)

    def finished(self, variable: str, P: int | None = None) -> int:
        rows = (row for row in self.ledger.asked if row.P == P and variable in row.variables)
        return next((self.done[row].prefix for row in rows), 0)

    def read(self, variable: str, P: int | None, start: int, stop: int) -> NDArray:
        """Values that are known to be done."""
        return self.read_spans(variable, P, [range(start, stop)])[0]

    def read_spans(self, variable: str, P: int | None, spans: Iterable[range]) -> list[NDArray]:
        """Several ranges of finished values, for one decoding of each chunk."""
        column = self.column(variable, P)
        pieces = [(samples, column.blank(len(samples))) for samples in spans]
        overlaps = _by_chunk(column, pieces)
        for chunk, stored in self._load(column, list(overlaps)):
            if stored is not None:
                for in_chunk, piece in overlaps[chunk]:
                    piece[...] = stored[in_chunk]
        for samples, values in pieces:
            if samples and column.computed(values, samples.start) != Spans([samples]):
                raise self._damaged(column)
        return [values for _, values in pieces]

    def _load(self, column: Column, chunks: list[int]) -> Iterator[tuple[int, NDArray | None]]:
        for first in range(0, len(chunks), _CHUNKS_AT_ONCE):
            batch = chunks[first : first + _CHUNKS_AT_ONCE]
            found = self._location.get(map(column.key, batch))
            yield from ((chunk, column.decode(found.get(column.key(chunk)))) for chunk in batch)

    def _damaged(self, column: Column) -> OSError:
        return OSError(
            f"{self._location} lost values of {self.path}/{column.variable.name} while in use: "
            "repeat the run to compute them again"
        )

    # Writing

    def extend(self, alpha: Iterable[float], asked: Mapping[Row, int], seconds: float) -> None:
        """Make room, in memory until the next commit. `seconds` is the rough cost of a sample."""
        ledger, before = self.ledger, self.ledger.to_json()
        ledger.alpha = sorted({*ledger.alpha, *alpha})
        for row, Q in asked.items():
            ledger.asked[row] = max(Q, ledger.asked.get(row, 0))
        ledger.root_current &= ledger.to_json() == before
        lengths = self.axis_lengths()
        for name in sorted({name for row in ledger.asked for name in row.variables}):
            variable, path = PER_SAMPLE[name], f"{self.path}/{name}"
            shape = [lengths[dim] for dim in variable.dims]
            if path in self._catalog.nodes:
                chunk = chunk_shape(self._catalog.nodes[path])
            else:
                axis = variable.dims.index("sample")
                size = np.dtype(variable.dtype).itemsize * math.prod(shape[axis + 1 :])
                chunk = [*[1] * axis, chunk_length(size, seconds), *shape[axis + 1 :]]
            self._catalog.nodes[path] = array_document(variable, shape, chunk)
        if lengths["P"]:
            document = array_document(SAMPLE_COORDS["P"], [lengths["P"]], [_P_CHUNK])
            self._catalog.nodes[f"{self.path}/P"] = document

    def describe(self) -> dict[str, bytes]:
        """Put the ledger into the catalog, and return the coordinate chunks that go with it."""
        attributes = self._catalog.attrs | {"N": self.N, "progress": self.ledger.to_json()}
        self._catalog.nodes[self.path] = group_document(attributes)
        if f"{self.path}/P" not in self._catalog.nodes:
            return {}
        return {f"{self.path}/P/c/0": encode(np.arange(1, _P_CHUNK + 1, dtype=np.int64))}

    def add(self, row: Row, samples: range, values: dict[str, NDArray]) -> None:
        """Take the values of a row's variables, to be written by the next `save`."""
        if samples:
            self._unsaved[row].append((samples, values))

    def save(self) -> None:
        """Write what was added, in whatever order it came: a gap is just the fill value."""
        patches = []
        for row, pieces in self._unsaved.items():
            for variable in row.variables:
                column = self.column(variable, row.P)
                overlaps = _by_chunk(column, [(span, it[variable]) for span, it in pieces])
                patches += [_Patch(row, column, *item) for item in overlaps.items()]
        for first in range(0, len(patches), _CHUNKS_AT_ONCE):
            self._patch(patches[first : first + _CHUNKS_AT_ONCE])
        for row, pieces in self._unsaved.items():
            self.done[row] |= Spans(samples for samples, _ in pieces)
        self._unsaved.clear()

    def _patch(self, patches: list[_Patch]) -> None:
        found = self._location.get(patch.column.key(patch.chunk) for patch in patches)
        for row, column, chunk, overlaps in patches:
            key = column.key(chunk)
            stored = column.decode(found.get(key))
            if stored is None and self.done[row] & Spans([column.samples(chunk)]):
                raise self._damaged(column)
            values = column.blank(column.shape[0]) if stored is None else stored.copy()
            for in_chunk, piece in overlaps:
                values[in_chunk] = piece
            found[key] = encode(values)
        self._location.put(found)


def _by_chunk(
    column: Column, pieces: Iterable[tuple[range, NDArray]]
) -> dict[int, list[tuple[slice, NDArray]]]:
    """For each chunk, the views of the pieces that fall into it, and where they fall."""
    overlaps = defaultdict(list)
    for samples, values in pieces:
        for chunk, in_chunk, in_samples in column.overlaps(samples):
            overlaps[chunk].append((in_chunk, values[in_samples]))
    return overlaps
