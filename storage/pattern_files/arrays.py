"""NumPy's .npy and .npz files: judged by their headers first, and never unpickled."""

import io
import math
import tokenize
import zipfile
from typing import IO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .table import LABEL_NAMES, LARGEST_WHOLE, ROUNDED, Table, check_shape, coded

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
MAX_BYTES = 2**30

_PATTERN_NAMES = ("xi", "patterns", "x", "inputs")


class Array:
    """An array of which only the header has been read."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            is_old = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
            self.shape, self._is_fortran, self._dtype = read_header(file)
        except (ValueError, tokenize.TokenError) as error:
            raise zipfile.BadZipFile(error) from None
        if self._dtype.hasobject:
            raise ValueError(
                "holds Python objects, which are never unpickled: save arrays of plain numbers"
            )
        self._file = file

    def load(self, max_patterns: int, index: int | None = None) -> NDArray[np.float64]:
        """The values, or those of one sample of a set. A vector becomes one column."""
        shape = self.shape if index is None else self.shape[1:]
        if self._dtype.kind not in "biuf":
            raise ValueError(f"holds values of type {self._dtype}: save an array of real numbers")
        if len(shape) not in (1, 2) or min(shape) < 1:
            raise ValueError(f"holds an array of shape {shape}: give one row for each pattern")
        check_shape(shape[0], math.prod(shape[1:]), max_patterns)
        if self._is_fortran and index is not None:
            array = self._read(self.shape, 0)[index].reshape(shape[0], -1)
        else:
            array = self._read(shape, index or 0).reshape(shape[0], -1)
        if array.dtype.kind != "f" and max(int(array.max()), -int(array.min())) > LARGEST_WHOLE:
            raise ValueError(f"holds {ROUNDED}")
        values = array.astype(np.float64)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise ValueError(
                f"row {row + 1}, column {column + 1} holds {values[row, column]}: "
                "use finite numbers"
            )
        return values

    def labels(self, max_patterns: int, index: int | None = None) -> Table:
        """As `load`, but the values may also be words."""
        if self._dtype.kind not in "SU" or index is not None:
            return Table(self.load(max_patterns, index))
        check_shape(math.prod(self.shape), 1, max_patterns)
        words, codes = coded(self._read(self.shape, 0).astype(str).ravel().tolist())
        return Table(np.array(codes, np.float64)[:, None], words={0: words})

    @classmethod
    def of(cls, array: NDArray) -> "Array":
        np.save(file := io.BytesIO(), array)
        file.seek(0)
        return cls(file)

    def _read(self, shape: tuple[int, ...], index: int) -> NDArray:
        """One block of this shape. The rest is read too, or a damaged archive would pass."""
        size, total = (math.prod(axes) * self._dtype.itemsize for axes in (shape, self.shape))
        if total > MAX_BYTES:
            raise ValueError("holds an array of more than 1 GiB: save the sample alone")
        data, start = bytearray(), index * size
        for offset in range(0, total, 2**20):
            piece = self._file.read(due := min(total - offset, 2**20))
            if len(piece) < due:
                raise zipfile.BadZipFile("it ends early")
            data += piece[max(start - offset, 0) : max(start + size - offset, 0)]
        if self._file.read(1):
            raise ValueError("goes on after its first array: save each array to a file of its own")
        return np.frombuffer(data, self._dtype).reshape(
            shape, order="F" if self._is_fortran else "C"
        )


def archived_arrays(file: IO[bytes]) -> dict[str, Array]:
    """The arrays of a .npz file, by their names in lower case."""
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise ValueError("is an archive without NumPy arrays: save a spreadsheet as CSV")
    return in_lower_case({name.removesuffix(".npy"): Array(archive.open(name)) for name in names})


def in_lower_case(arrays: dict[str, Array]) -> dict[str, Array]:
    """Scalars are left out, and no array may hide another."""
    lowered = {name.lower(): array for name, array in arrays.items() if array.shape}
    for name, array in arrays.items():
        if array.shape and lowered[name.lower()] is not array:
            raise ValueError(f"holds two arrays called {name}, in either case: rename one")
    return lowered or arrays


def pattern_table(
    arrays: dict[str, Array], labels: str | None, index: int | None, max_patterns: int
) -> Table:
    """The patterns, with the array of labels (if there is one) as a last, named column."""
    name = _patterns_name(arrays, labels)
    shape = arrays[name].shape
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"holds an array of shape {shape}: give P patterns of N inputs as (P, N)")
    check_index(index, shape[0] if len(shape) == 3 else None)
    labels_name = _labels_name(arrays, name, labels)
    if labels_name is None:
        return Table(arrays[name].load(max_patterns, index))
    column = arrays[labels_name]
    if column.shape not in (shape[:-1], (*shape[:-1], 1), (1, *shape[:-1])):
        raise ValueError(
            f"{labels_name!r} has shape {column.shape} and {name!r} has shape {shape}: "
            "give one label for each row of patterns"
        )
    xi, found = arrays[name].load(max_patterns, index), column.labels(max_patterns, index)
    words = {shape[-1]: found.words[0]} if found.words else {}
    values = np.column_stack([xi, found.values.ravel()])
    return Table(values, ("",) * shape[-1] + (labels_name,), words=words)


def check_index(index: int | None, samples: int | None) -> None:
    """An index is needed for a set of samples, and for nothing else."""
    if samples is None and index is not None:
        raise ValueError("holds one sample, not a set: leave out --index")
    if samples is not None and (index is None or not 0 <= index < samples):
        raise ValueError(
            f"holds a set of {samples} samples: choose one with --index 0 to {samples - 1}"
        )


def _patterns_name(arrays: dict[str, Array], labels: str | None) -> str:
    others = [name for name in arrays if name not in (*LABEL_NAMES, labels)]
    candidates = [name for name in arrays if name in _PATTERN_NAMES]
    candidates = candidates or [name for name in others if len(arrays[name].shape) > 1] or others
    if len(candidates) != 1:
        raise ValueError(
            f"holds the arrays {', '.join(arrays)}: save the patterns under the name xi"
        )
    return candidates[0]


def _labels_name(arrays: dict[str, Array], patterns: str, labels: str | None) -> str | None:
    others = [name for name in arrays if name != patterns]
    if labels in others:
        return labels
    if not others or labels in ("first", "last", "none") or str(labels).isdigit():
        return None
    if labels is not None:
        raise ValueError(f"has no array {labels!r}: give --labels one of {', '.join(others)}")
    named = [name for name in others if name in LABEL_NAMES]
    if len(named) == 1:
        return named[0]
    P, N = arrays[patterns].shape[-2:]
    # One value a column would be the labels of a matrix that was saved the other way round.
    for name in named or [name for size in (P, N) for name in others if size in arrays[name].shape]:
        raise ValueError(f"{name!r} may be the labels: say --labels {name}, or --labels none")
    return None
