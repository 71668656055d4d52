"""Files of arrays: NumPy's .npy and .npz, which are never unpickled, and MATLAB's .mat."""

import io
import math
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from .table import LABEL_NAMES, LARGEST_WHOLE, ROUNDED, Table, check_shape, coded

Arrays = dict[str, NDArray]

_MATLAB = (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")
MAGIC = (np.lib.format.MAGIC_PREFIX, b"PK\x03\x04", b"PK\x05\x06", *_MATLAB)
MAX_BYTES = 2**30

_PATTERN_NAMES = ("xi", "patterns", "x", "inputs")


def load_arrays(data: bytes) -> Arrays:
    """The arrays in a file's bytes, by their names in lower case. Scalars are left out."""
    is_matlab = data.startswith(_MATLAB)
    try:
        _check_bytes(len(data))
        found = (_from_matlab if is_matlab else _from_numpy)(io.BytesIO(data))
    except Exception as error:  # The libraries raise many kinds for a damaged file.
        cause = "Python objects are never unpickled" if "allow_pickle" in str(error) else error
        raise ValueError(
            f"cannot be read ({cause}): save one sample as arrays of plain numbers, with "
            + ("save(..., '-v7')" if is_matlab else "numpy.savez, or a spreadsheet as CSV")
        ) from None
    names = [name.lower() for name, array in found.items() if array.ndim]
    if len(set(names)) < len(names):
        raise ValueError(f"holds two arrays called {max(names, key=names.count)}: rename one")
    if not names:
        raise ValueError("holds no arrays: give one pattern a row, and save a spreadsheet as CSV")
    return {name.lower(): array for name, array in found.items() if array.ndim}


def _from_numpy(file: io.BytesIO) -> Arrays:
    loaded = np.load(file, allow_pickle=False)
    if isinstance(loaded, NpzFile):
        _check_bytes(sum(member.file_size for member in ZipFile(file).infolist()))
        return {name: np.asarray(array) for name, array in loaded.items()}
    if file.read(1):
        raise ValueError("it goes on after its first array")
    return {"": loaded}


def _from_matlab(file: io.BytesIO) -> Arrays:
    from scipy.io import loadmat, whosmat

    _check_bytes(sum(8 * math.prod(shape) for _, shape, _ in whosmat(file)))
    variables = loadmat(file, spmatrix=False)
    return {name: _plain(value) for name, value in variables.items() if name[0] != "_"}


def _plain(value: Any) -> NDArray:
    """A MATLAB variable as a dense array, in which scalars and vectors are not matrices."""
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if array.dtype.hasobject:  # Cells may hold labels. A struct becomes words that hold none.
        texts = [" ".join(map(str, np.ravel(cell))) for cell in array.flat]
        array = np.reshape(texts, array.shape)
    return array.squeeze() if array.ndim == 2 else array


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError("it holds more than 1 GiB")


def _numbers(array: NDArray, max_patterns: int) -> NDArray[np.float64]:
    """A matrix of finite numbers, none of them rounded. A vector becomes one column."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"holds values of type {array.dtype}: save an array of real numbers")
    if array.ndim > 2 or not array.size:
        raise ValueError(f"holds an array of shape {array.shape}: give one row for each pattern")
    check_shape(len(array), array[0].size, max_patterns)
    if array.dtype.kind != "f" and max(int(array.max()), -int(array.min())) > LARGEST_WHOLE:
        raise ValueError(f"holds {ROUNDED}")
    values = array.astype(np.float64).reshape(len(array), -1)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise ValueError(
            f"row {row + 1}, column {column + 1} holds {values[row, column]}: use finite numbers"
        )
    return values


def label_table(array: NDArray, max_patterns: int) -> Table:
    """An array of labels, which may be numbers or words."""
    if array.dtype.kind not in "SU":
        return Table(_numbers(array, max_patterns))
    words, codes = coded(array.astype(str).ravel().tolist())
    return Table(_numbers(np.array(codes), max_patterns), words={0: words})


def pattern_table(
    arrays: Arrays, labels: str | None, index: int | None, max_patterns: int
) -> Table:
    """The patterns, with the array of labels (if there is one) as a last, named column."""
    name = _patterns_name(arrays, labels)
    shape = arrays[name].shape
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"holds an array of shape {shape}: give P patterns of N inputs as (P, N)")
    check_index(index, shape[0] if len(shape) == 3 else None)
    sample = ... if index is None else index
    xi = _numbers(arrays[name][sample], max_patterns)
    labels_name = _labels_name(arrays, name, labels)
    if labels_name is None:
        return Table(xi)
    column = arrays[labels_name]
    if column.shape not in (shape[:-1], (*shape[:-1], 1), (1, *shape[:-1])):
        raise ValueError(
            f"{labels_name!r} has shape {column.shape} and {name!r} has shape {shape}: "
            "give one label for each row of patterns"
        )
    found = label_table(column.reshape(shape[:-1])[sample], max_patterns)
    words = {shape[-1]: found.words[0]} if found.words else {}
    return Table(np.hstack([xi, found.values]), ("",) * shape[-1] + (labels_name,), words=words)


def check_index(index: int | None, samples: int | None) -> None:
    """An index is needed for a set of samples, and for nothing else."""
    if samples is None and index is not None:
        raise ValueError("holds one sample, not a set: leave out --index")
    if samples is not None and (index is None or not 0 <= index < samples):
        raise ValueError(
            f"holds a set of {samples} samples: choose one with --index 0 to {samples - 1}"
        )


def _patterns_name(arrays: Arrays, labels: str | None) -> str:
    others = [name for name in arrays if name not in (*LABEL_NAMES, labels)]
    candidates = [name for name in arrays if name in _PATTERN_NAMES]
    candidates = candidates or [name for name in others if arrays[name].ndim > 1] or others
    if len(candidates) != 1:
        raise ValueError(
            f"holds the arrays {', '.join(arrays)}: save the patterns under the name xi"
        )
    return candidates[0]


def _labels_name(arrays: Arrays, patterns: str, labels: str | None) -> str | None:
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
