"""NumPy's .npy and .npz files, read without unpickling anything."""

import io
import tokenize
import zipfile
import zlib

import numpy as np
from numpy.typing import NDArray

from .text import LABEL_NAMES, Table

MAGIC = (b"\x93NUMPY", b"PK\x03\x04", b"PK\x05\x06")
MAX_BYTES = 2**30

_PATTERN_NAMES = ("xi", "patterns", "x", "inputs")
_DAMAGE = (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error, tokenize.TokenError)


def load_arrays(data: bytes) -> dict[str, NDArray]:
    """The arrays of a file by their names in lower case. That of a .npy file has the name ''."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": loaded}
        if sum(member.file_size for member in loaded.zip.infolist()) > MAX_BYTES:
            raise ValueError("it unpacks to more than 1 GiB")
        members = {name.lower(): loaded[name] for name in loaded.files}
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise ValueError(
                "holds Python objects, which are never unpickled: save arrays of plain numbers"
            ) from None
        raise ValueError(f"cannot be read as a NumPy file ({error}): save it again") from None
    arrays = {name: array for name, array in members.items() if isinstance(array, np.ndarray)}
    if not arrays:
        raise ValueError("is an archive without NumPy arrays: save a spreadsheet as CSV")
    return arrays


def pattern_table(arrays: dict[str, NDArray], labels: str | None, index: int | None) -> Table:
    """The patterns, with the array of labels (if there is one) as a last, named column."""
    name = _patterns_name(arrays, labels)
    shape = arrays[name].shape
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"holds an array of shape {shape}: give P patterns of N inputs as (P, N)")
    check_index(index, shape[0] if len(shape) == 3 else None)
    chosen = () if index is None else (index,)
    table = as_table(arrays[name][chosen])
    labels_name = _labels_name(arrays, name, labels)
    if labels_name is None:
        return table
    column = arrays[labels_name]
    if column.shape not in (shape[:-1], (*shape[:-1], 1)):
        raise ValueError(
            f"{labels_name!r} has shape {column.shape} and {name!r} has shape {shape}: "
            "give one label for each row of patterns"
        )
    values = np.column_stack([table.values, as_table(column[chosen]).values])
    return Table(values, ("",) * shape[-1] + (labels_name,))


def check_index(index: int | None, samples: int | None) -> None:
    """An index is needed for a set of samples, and for nothing else."""
    if samples is None and index is not None:
        raise ValueError("holds one sample, not a set: leave out --index")
    if samples is not None and (index is None or not 0 <= index < samples):
        raise ValueError(
            f"holds a set of {samples} samples: choose one with --index 0 to {samples - 1}"
        )


def as_table(array: NDArray) -> Table:
    """A vector becomes one column."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"holds values of type {array.dtype}: save an array of real numbers")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"holds an array of shape {array.shape}: give one row for each pattern")
    values = array.astype(np.float64).reshape(len(array), -1)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise ValueError(
            f"row {row + 1}, column {column + 1} holds {values[row, column]}: use finite numbers"
        )
    return Table(values)


def _patterns_name(arrays: dict[str, NDArray], labels: str | None) -> str:
    others = [name for name in arrays if name not in (*LABEL_NAMES, labels)]
    candidates = [name for name in arrays if name in _PATTERN_NAMES and arrays[name].ndim]
    candidates = candidates or [name for name in others if arrays[name].ndim > 1] or others
    if len(candidates) != 1:
        raise ValueError(
            f"holds the arrays {', '.join(arrays)}: save the patterns under the name xi"
        )
    return candidates[0]


def _labels_name(arrays: dict[str, NDArray], patterns: str, labels: str | None) -> str | None:
    others = [name for name in arrays if name != patterns]
    if labels in others:
        return labels
    if not others or labels in ("first", "last", "none"):
        return None
    if labels is not None:
        raise ValueError(f"has no array {labels!r}: give --labels one of {', '.join(others)}")
    named = [name for name in others if name in LABEL_NAMES]
    if len(named) == 1:
        return named[0]
    rows = arrays[patterns].shape[:-1]
    for name in named or [name for name in others if arrays[name].shape in (rows, (*rows, 1))]:
        raise ValueError(f"{name!r} may be the labels: say --labels {name}, or --labels none")
    return None
