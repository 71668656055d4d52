"""The group of one N: the per-sample values, which are the truth of a store."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.variables import Row, Values, Variable
from .catalog import Catalog, group_document
from .columns import Column, array_document, chunk_length, chunk_shape, encode
from .ledger import Ledger
from .schema import Schema
from .spans import Spans, union

# The P coordinate is one chunk, written in full, so that it need not change as the axis grows.
_P_CHUNK = 4096
P_COORDINATE = Variable("P", "int64", 0, "number of patterns")
_CHUNKS_AT_ONCE = 16


class _Patch(NamedTuple):
    row: Row
    column: Column
    chunk: int
    # New values, and where in the chunk they go.
    overlaps: list[tuple[slice, NDArray]]


class SampleGroup:
    def __init__(self, catalog: Catalog, schema: Schema, N: int) -> None:
        self.N = N
        self.path = f"N{N}"
        self._catalog, self._location = catalog, catalog.location
        self._schema = schema
        progress = catalog.nodes.get(self.path, {}).get("attributes", {}).get("progress")
        self.ledger = Ledger.from_json(progress) if progress else Ledger()
        for row in list(self.ledger.asked):
            if any(f"{self.path}/{it.name}" not in catalog.nodes for it in self.variables(row)):
                # Someone has deleted the array.
                del self.ledger.asked[row], self.ledger.recorded[row]
                self.ledger.root_checksum = None
        # What the chunks hold; known after `survey`.
        self.done: dict[Row, Spans] = defaultdict(Spans)
        self.debris: list[str] = []
        self._unsaved: dict[Row, list[tuple[range, Values]]] = defaultdict(list)

    def variables(self, row: Row) -> tuple[Variable, ...]:
        return self._schema.variables[row.measure]

    def column(self, variable: Variable, P: int | None) -> Column:
        path = f"{self.path}/{variable.name}"
        return Column.of(variable, path, self._catalog.nodes[path], P)

    def sample_bytes(self, row: Row) -> int:
        return sum(self.column(it, row.P).sample_bytes for it in self.variables(row))

    @property
    def largest_P(self) -> int:
        return max((row.P or 0 for row in self.ledger.asked), default=0)

    # Finding out what is there

    def survey(self, *, decode: bool) -> None:
        """Read every chunk, or else take the ledger's word for each chunk that exists."""
        keys = self._location.keys(self.path)
        self.debris = [key for key in keys if key.endswith(".partial")]
        for row, Q in self.ledger.asked.items():
            held = [Spans([range(Q)]) if decode else self.ledger.recorded[row]]
            for variable in self.variables(row):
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

    # Reading; `finished` and `read` are what a tally needs

    def finished(self) -> dict[Row, int]:
        """The samples of each row before its first gap."""
        return {row: self.done[row].prefix for row in self.ledger.asked}

    def read(self, variable: Variable, P: int | None, start: int, stop: int) -> NDArray:
        """Values that are known to be done."""
        return self.read_spans(variable, P, [range(start, stop)])[0]

    def read_spans(
        self, variable: Variable, P: int | None, spans: Iterable[range]
    ) -> list[NDArray]:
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
        nodes, Q = self._catalog.nodes, max(ledger.asked.values(), default=0)
        for variable, P in {
            it: row.P for row in ledger.asked for it in self.variables(row)
        }.items():
            path, each = f"{self.path}/{variable.name}", variable.sample_shape(self.N)
            rows = [self.largest_P] if P else []
            size = np.dtype(variable.dtype).itemsize * math.prod(each)
            chunk = [*[1] * len(rows), chunk_length(size, seconds), *each]
            chunk = chunk_shape(nodes[path]) if path in nodes else chunk
            nodes[path] = array_document(variable, variable.dims(P), [*rows, Q, *each], chunk)
        if self.largest_P:
            document = array_document(P_COORDINATE, ["P"], [self.largest_P], [_P_CHUNK])
            nodes[f"{self.path}/P"] = document

    def describe(self) -> dict[str, bytes]:
        """Put the ledger into the catalog, and return the coordinate chunks that go with it."""
        attributes = self._catalog.attrs | {"N": self.N, "progress": self.ledger.to_json()}
        self._catalog.nodes[self.path] = group_document(attributes)
        if f"{self.path}/P" not in self._catalog.nodes:
            return {}
        return {f"{self.path}/P/c/0": encode(np.arange(1, _P_CHUNK + 1, dtype=np.int64))}

    def add(self, row: Row, samples: range, values: Values) -> None:
        """Take the values of a row's variables, to be written by the next `save`."""
        if samples:
            self._unsaved[row].append((samples, values))

    def save(self) -> None:
        """Write what was added, in whatever order it came: a gap is just the fill value."""
        patches = []
        for row, pieces in self._unsaved.items():
            for variable in self.variables(row):
                column = self.column(variable, row.P)
                overlaps = _by_chunk(column, [(span, it[variable.name]) for span, it in pieces])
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
