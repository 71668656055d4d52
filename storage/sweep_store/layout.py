"""The arrays of one N: which are capsweep's, how each is to be read, and how they grow."""

import math
from collections.abc import Iterable
from io import UnsupportedOperation

import numpy as np

from ...common.variables import Variable
from .catalog import Catalog, Document, axes, long_name
from .columns import Column, array_document, chunk_length, chunk_shape, encode
from .copies import (
    CopiedColumn,
    is_native,
    may_be_rounded,
    open_array,
    read_whole,
    reads_missing_beyond,
)
from .ledger import Ledger
from .location import Location
from .schema import P_COORDINATE, Schema

# The P coordinate is one chunk, written in full, so that it need not change as the axis grows.
_P_CHUNK = 4096
# xarray lists every chunk of an axis on opening, so beyond this the axis doubles as it fills.
_FIRST_LENGTH = 2**20


def cannot_write(location: Location, cause: str, other_way: str = "") -> UnsupportedOperation:
    """A ValueError before a run starts, and an OSError should it come later."""
    return UnsupportedOperation(
        f"{location} cannot be written to, as {cause}: {other_way}take its samples to a new store "
        f"with 'capsweep merge {location} -o NEW.zarr'"
    )


def in_the_way(location: Location, path: str, dim: str) -> UnsupportedOperation:
    cause = f"its dimension {dim} would grow, and {path}, which is not capsweep's, cannot follow"
    return cannot_write(location, cause, "move that out of the store, or ")


def sample_bytes(variable: Variable, N: int) -> int:
    return np.dtype(variable.dtype).itemsize * math.prod(variable.sample_shape(N))


class Layout:
    """Raises ValueError if there is no knowing which values the arrays hold."""

    def __init__(self, catalog: Catalog, schema: Schema, path: str, N: int, ledger: Ledger) -> None:
        self._catalog, self._N, self.path = catalog, N, path
        arrays = catalog.arrays(self.path)
        if unknown := {row.measure for row in ledger.asked} - schema.variables.keys():
            raise ValueError(
                f"{catalog.location} holds {min(unknown)}, which is no measure that this capsweep "
                "knows: upgrade capsweep"
            )
        asked = {variable for row in ledger.asked for variable in schema.variables[row.measure]}
        self.variables = {
            variable.name: variable
            for variable in schema.arrays
            if variable.name in arrays
            and (variable in asked or long_name(arrays[variable.name]) == variable.long_name)
        }
        # Why the group can only be read, if that is so.
        self.obstacle: str | None = None
        for variable in self.variables.values():
            self._check_array(variable)
        self.P_labels = self._read_P_labels(ledger)
        self._check_other_labels(ledger, asked)
        self._is_copy = self.obstacle is not None
        prefix = f"{path}/"
        for member in (
            path for path in catalog.present | catalog.nodes.keys() if path.startswith(prefix)
        ):
            if schema.reserves(member) and not self._is_ours(member):
                self.obstacle = f"{member} is not an array that capsweep knows as its own"

    def axes(self, variable: Variable) -> dict[str, int]:
        return axes(self._catalog.nodes[f"{self.path}/{variable.name}"])

    def length(self, dim: str) -> int:
        return max(
            (self.axes(variable).get(dim, 0) for variable in self.variables.values()), default=0
        )

    def column(self, variable: Variable, P: int | None) -> Column:
        path = f"{self.path}/{variable.name}"
        if self._is_copy:
            row = self.P_labels.index(P) if P else None
            return CopiedColumn.at(self._catalog, path, variable, self._N, row)
        return Column.of(variable, path, self._catalog.nodes[path], P)

    def unknowable(self, cause: str, other_way: str) -> ValueError:
        return ValueError(
            f"{self._catalog.location} cannot be read, as {self.path}{cause}: use the store that "
            f"it was copied from, or {other_way}"
        )

    def _check_array(self, variable: Variable) -> None:
        path, found = f"{self.path}/{variable.name}", self.axes(variable)
        dims, each = variable.dims(found.get("P")), variable.sample_shape(self._N)
        if (
            set(found) != set(dims)
            or tuple(found[dim] for dim in dims[len(dims) - len(each) :]) != each
        ):
            raise self.unknowable(f"/{variable.name} has the dimensions {found}", "drop that array")
        document = self._catalog.nodes[path]
        length = chunk_shape(document)[list(found).index("sample")]
        if not is_native(document, variable, dims, [*[1] * ("P" in dims), length, *each]):
            if may_be_rounded(open_array(self._catalog, path), variable):
                raise self.unknowable(f"/{variable.name} may be rounded", "drop that array")
            self.obstacle = f"another program has encoded or chunked {path}"

    def _read_P_labels(self, ledger: Ledger) -> list[int]:
        path, length = f"{self.path}/P", self.length("P")
        document, dense = self._catalog.nodes.get(path), list(range(1, length + 1))
        labels: list[int] = []
        if document and is_native(document, P_COORDINATE, ["P"], [_P_CHUNK]):
            column = Column.of(P_COORDINATE, path, document, None)
            stored = dict(column.load(self._catalog.location, [0])).get(0)
            labels = [] if stored is None else stored[:length].tolist()
        elif document:
            labels = read_whole(self._catalog, path)
            self.obstacle = self.obstacle or f"another program has written {path}"
        if not labels and 0 < length < ledger.largest_P:
            raise self.unknowable(" has only some P, and no coordinate says which", "give it one")
        if labels and length and labels != dense:
            self.obstacle = f"{self.path} has a selection of P"
        return labels or dense

    def _check_other_labels(self, ledger: Ledger, asked: set[Variable]) -> None:
        dims = {dim for variable in self.variables.values() for dim in self.axes(variable)} - {"P"}
        labels = {dim: read_whole(self._catalog, f"{self.path}/{dim}") for dim in dims}
        for dim, found in labels.items():
            if found != list(range(len(found))):
                raise self.unknowable(f"/{dim} is not 0, 1, 2, ...", "drop that group")
        for length in {
            self.axes(variable)["sample"] for variable in asked if variable.name in self.variables
        }:
            if length < ledger.Q and not ledger.reach <= length == _room(length):
                if not labels["sample"]:
                    raise self.unrecorded(f"{length} samples")
                self.obstacle = f"{self.path} has a selection of samples"

    def unrecorded(self, held: str) -> ValueError:
        return self.unknowable(
            f" has {held}, which is not what its attribute progress records",
            "delete that attribute if they are this experiment's samples 0, 1, 2, ...",
        )

    # Writing, in memory until the next commit

    def add(self, variable: Variable, P: int | None, seconds: float) -> None:
        """Make an empty array, unless there is one. `seconds` is the rough cost of a sample."""
        nodes, each = self._catalog.nodes, variable.sample_shape(self._N)
        if P:
            nodes.setdefault(f"{self.path}/P", array_document(P_COORDINATE, ["P"], [0], [_P_CHUNK]))
        rows, length = [1] * bool(P), chunk_length(sample_bytes(variable, self._N), seconds)
        document = array_document(
            variable, variable.dims(P), [*rows, 0, *each], [*rows, length, *each]
        )
        nodes.setdefault(f"{self.path}/{variable.name}", document)
        self.variables[variable.name] = variable

    def remove(self, names: Iterable[str]) -> list[str]:
        """Forget these arrays, and the coordinate P if it is left alone. Returns their paths."""
        gone = [name for name in names if self.variables.pop(name, None)]
        if gone and not self.length("P"):
            gone.append(P_COORDINATE.name)
        return [f"{self.path}/{name}" for name in gone]

    def require_room(self, ledger: Ledger) -> None:
        """xarray cannot open a group whose arrays differ in length, so the user's must grow too."""
        for path, document in self._members().items():
            for dim, wanted in ("sample", ledger.Q), ("P", ledger.largest_P):
                found, length = axes(document).get(dim), self.length(dim)
                grows = found is not None and wanted > length and not self._is_ours(path)
                if grows and not (found == length and reads_missing_beyond(document)):
                    raise in_the_way(self._catalog.location, path, dim)

    def grow(self, ledger: Ledger, reach: int = 0) -> None:
        """Lengthen the axes for what is asked, and at least for the samples before `reach`."""
        before = {dim: self.length(dim) for dim in ("sample", "P")}
        wanted = {
            "sample": min(ledger.Q, _room(max(reach, before["sample"]))),
            "P": ledger.largest_P,
        }
        for path, document in self._members().items():
            shape = list(document.get("shape", ()))
            for axis, dim in enumerate(document.get("dimension_names") or ()):
                if dim in wanted and (self._is_ours(path) or shape[axis] == before[dim]):
                    shape[axis] = max(shape[axis], before[dim], wanted[dim])
                    self._catalog.nodes[path] = document | {"shape": shape}

    def coordinates(self) -> dict[str, bytes]:
        if f"{self.path}/P" not in self._catalog.nodes:
            return {}
        return {f"{self.path}/P/c/0": encode(np.arange(1, _P_CHUNK + 1, dtype=np.int64))}

    def _members(self) -> dict[str, Document]:
        nodes, prefix = self._catalog.nodes, f"{self.path}/"
        return {path: node for path, node in nodes.items() if path.startswith(prefix)}

    def _is_ours(self, path: str) -> bool:
        return path.partition("/")[2] in (P_COORDINATE.name, *self.variables)


def _room(samples: int) -> int:
    return max(_FIRST_LENGTH, 1 << (samples - 1).bit_length())
