"""The group of one N of one experiment: the per-sample values, which are the truth of a store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import count, takewhile
from operator import and_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.cases import Case
from ...common.variables import UNDEFINED, Row, Values, Variable
from .catalog import Catalog, group_document
from .columns import CHUNKS_AT_ONCE, Column, encode
from .layout import Layout, sample_bytes
from .ledger import Ledger
from .recovery import recall, reconcile
from .schema import Schema, axes_in, repeated
from .spans import Spans, union


class _Patch(NamedTuple):
    row: Row
    column: Column
    chunk: int
    # New values, and where in the chunk they go.
    overlaps: list[tuple[slice, NDArray]]


class SampleGroup:
    def __init__(self, catalog: Catalog, schema: Schema, path: str, case: Case) -> None:
        self.path, self.case, self.N = path, case, case.N
        self._catalog, self._location = catalog, catalog.location
        self.schema = schema = schema.of_weights(case.experiment.parsed_network.alphabet)
        # What the chunks hold; known after `survey`.
        self.done: dict[Row, Spans] = defaultdict(Spans)
        # By variable and P: the samples that are marked as all NaN.
        self._marked: dict[tuple[str, int | None], Spans] = defaultdict(Spans)
        self.debris: set[str] = set()
        self._unsaved: dict[Row, list[tuple[range, Values]]] = defaultdict(list)
        # Rows whose marks may lag behind their values, after a kill or in a store of format 2.
        self._unmarked: set[Row] = set()
        self.attrs = catalog.nodes.get(self.path, {}).get("attributes", {})
        found = Ledger.among(self.attrs)
        self.ledger = found or Ledger()
        self.layout = Layout(catalog, schema, path, case.N, self.ledger)
        # Otherwise it is new, or a user's group that has such a name.
        self.exists = bool(found or self.layout.variables)
        keys = cache(lambda: self._location.keys(self.path))
        reconcile(self.ledger, self.layout, schema, lambda row: self._held(row, keys()))
        if self.exists and not found:
            recall(self.ledger, catalog, case.N)

    @property
    def label(self) -> str:
        return self.case.label(axes_in(self._catalog.attrs))

    @property
    def root_attrs(self) -> dict[str, Any]:
        """Those of the root, and the settings that are dimensions there."""
        return self._catalog.attrs | self.case.settings()

    def variables(self, row: Row) -> tuple[Variable, ...]:
        return self.schema.variables[row.measure]

    def sample_bytes(self, row: Row) -> int:
        return sum(sample_bytes(variable, self.N) for variable in self.variables(row))

    # Finding out what is there

    def survey(self, *, decode: bool) -> None:
        """Read every chunk, or else take the ledger's word for each chunk that is listed."""
        keys = self._location.keys(self.path)
        for row, Q in self.ledger.asked.items():
            self.done[row] = self._held(row, keys, decode) & Spans([range(Q)])

    def _held(self, row: Row, keys: list[str], decode: bool = True) -> Spans:
        held, recorded = [], self.ledger.recorded.get(row, Spans())
        for variable in self.variables(row):
            if variable.name not in self.layout.variables:
                return Spans()
            column = self.layout.column(variable, row.P)
            listed, expected = set(column.chunks_among(keys)), column.chunks_over(recorded)
            if not keys:  # There are no listings here.
                listed = set(self._probe(column, max(expected, default=-1) + 1))
            # A chunk counts as lost only once asking for it has failed.
            found = union(
                self._computed(column, sorted(expected | listed if decode else expected - listed))
            )
            if not decode:
                found = (found | Spans(map(column.samples, listed))) & recorded
            held.append(found | self._undefined(row, variable, keys))
        return reduce(and_, held)

    def _undefined(self, row: Row, variable: Variable, keys: list[str]) -> Spans:
        """The samples that are marked as all NaN. Zarr leaves such chunks out of a copy."""
        if not self._has_marks(variable):
            return Spans()
        column = self.layout.column(variable.marks, row.P)
        expected = column.chunks_over(self.ledger.recorded.get(row, Spans()))
        found = union(self._computed(column, sorted({*column.chunks_among(keys), *expected})))
        self._marked[variable.name, row.P] = found
        return found

    def _has_marks(self, variable: Variable) -> bool:
        return variable.may_be_undefined and variable.marks.name in self.layout.variables

    def _probe(self, column: Column, first: int) -> Iterator[int]:
        return takewhile(lambda chunk: any(column.load(self._location, [chunk])), count(first))

    def _computed(self, column: Column, chunks: list[int]) -> Iterator[Spans]:
        for chunk, values in column.load(self._location, chunks):
            if values is None:
                self.debris.add(column.key(chunk))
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
        column = self.layout.column(variable, P)
        pieces = [(samples, column.blank(len(samples))) for samples in spans]
        overlaps = _by_chunk(column, pieces)
        for chunk, stored in column.load(self._location, list(overlaps)):
            if stored is not None:
                for in_chunk, piece in overlaps[chunk]:
                    piece[...] = stored[in_chunk]
        for samples, values in pieces:
            for span in self._marked[variable.name, P] & Spans([samples]):
                piece = values[span.start - samples.start : span.stop - samples.start]
                piece.view(np.uint64)[...] = UNDEFINED
            if samples and column.computed(values, samples.start) != Spans([samples]):
                raise self._damaged(column)
        return [values for _, values in pieces]

    def _damaged(self, column: Column) -> OSError:
        self._location.check()  # The whole store may have gone.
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
        self.layout.require_room(ledger)
        for row in ledger.asked:
            for variable in self.variables(row):
                self.layout.add(variable, row.P, seconds)
                if variable.may_be_undefined:
                    self.layout.add(variable.marks, row.P, seconds)
                    self._unmarked.add(row)
        self.layout.grow(ledger)

    def forget(self, measures: Collection[str]) -> list[str]:
        """Take these measures out of the ledger. Returns the paths of their arrays."""
        for row in [row for row in self.ledger.asked if row.measure in measures]:
            for record in self.ledger.asked, self.ledger.recorded, self.done:
                record.pop(row, None)
            for variable in self.variables(row):
                self._marked.pop((variable.name, row.P), None)
        arrays = [variable for name in measures for variable in self.schema.variables[name]]
        arrays += [variable.marks for variable in arrays if variable.may_be_undefined]
        return self.layout.remove(variable.name for variable in arrays)

    def describe(self) -> dict[str, bytes]:
        """Put the ledger into the catalog, and return the coordinate chunks that go with it."""
        root = self.root_attrs
        ours = {key: root[key] for key in repeated(root) if key in root}
        ours |= {"N": self.N, "progress": self.ledger.to_json()}
        taken = *repeated(root), *ours
        others = {key: value for key, value in self.attrs.items() if key not in taken}
        self._catalog.nodes[self.path] = group_document(ours | others)
        return self.layout.coordinates()

    def add(self, row: Row, samples: range, values: Values) -> None:
        """Take the values of a row's variables, to be written by the next `save`."""
        if samples:
            self._unsaved[row].append((samples, values))

    def save(self) -> None:
        """Write what was added, in whatever order it came: a gap is just the fill value."""
        reach = max(
            (span.stop for pieces in self._unsaved.values() for span, _ in pieces), default=0
        )
        if reach > self.layout.length("sample"):
            self.layout.grow(self.ledger, reach)
            self._catalog.commit()
        patches = []
        for row, pieces in self._unsaved.items():
            for variable in self.variables(row):
                named = [(samples, values[variable.name]) for samples, values in pieces]
                patches += self._patches(row, variable, named)
        self._write(patches)
        for row, pieces in self._unsaved.items():
            self.done[row] |= Spans(samples for samples, _ in pieces)
            for variable in filter(self._has_marks, self.variables(row)):
                self._mark(
                    row, variable, [(span, values[variable.name]) for span, values in pieces]
                )
        self._unsaved.clear()
        while self._unmarked:
            row = self._unmarked.pop()
            for variable in filter(self._has_marks, self.variables(row)):
                column = self.layout.column(variable, row.P)
                for chunk in column.chunks_over(self.done[row]):
                    spans = list(self.done[row] & Spans([column.samples(chunk)]))
                    values = self.read_spans(variable, row.P, spans)
                    self._mark(row, variable, list(zip(spans, values, strict=True)))

    def _mark(self, row: Row, variable: Variable, pieces: list[tuple[range, NDArray]]) -> None:
        """Note which of these values are undefined."""
        undefined = union(
            Spans.where(np.isnan(values).reshape(len(samples), -1).all(axis=1), samples.start)
            for samples, values in pieces
        )
        new = undefined - self._marked[variable.name, row.P]
        ones = [(samples, np.ones(len(samples), np.int8)) for samples in new]
        self._write(self._patches(row, variable.marks, ones))
        self._marked[variable.name, row.P] |= undefined

    def _patches(
        self, row: Row, variable: Variable, pieces: list[tuple[range, NDArray]]
    ) -> list[_Patch]:
        column = self.layout.column(variable, row.P)
        return [_Patch(row, column, *item) for item in _by_chunk(column, pieces).items()]

    def _write(self, patches: list[_Patch]) -> None:
        for first in range(0, len(patches), CHUNKS_AT_ONCE):
            self._patch(patches[first : first + CHUNKS_AT_ONCE])

    def _patch(self, patches: list[_Patch]) -> None:
        found = self._location.get(patch.column.key(patch.chunk) for patch in patches)
        for row, column, chunk, overlaps in patches:
            key = column.key(chunk)
            stored = column.decode(found.get(key))
            if stored is None and self._should_exist(row, column, chunk):
                raise self._damaged(column)
            values = column.blank(column.shape[0]) if stored is None else stored.copy()
            for in_chunk, piece in overlaps:
                values[in_chunk] = piece
            found[key] = encode(values)
        self._location.put(found)

    def _should_exist(self, row: Row, column: Column, chunk: int) -> bool:
        done = self.done[row] & Spans([column.samples(chunk)])
        needed = done - self._marked[column.variable.name, row.P]
        return bool(needed) and column.variable in self.variables(row)


def _by_chunk(
    column: Column, pieces: Iterable[tuple[range, NDArray]]
) -> dict[int, list[tuple[slice, NDArray]]]:
    """For each chunk, the views of the pieces that fall into it, and where they fall."""
    overlaps = defaultdict(list)
    for samples, values in pieces:
        for chunk, in_chunk, in_samples in column.overlaps(samples):
            overlaps[chunk].append((in_chunk, values[in_samples]))
    return overlaps
