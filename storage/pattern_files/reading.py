"""Reading one sample from a user's file. What could mean two things is refused, not guessed."""

import csv
import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from . import arrays
from .text import LABEL_NAMES, NUMBERED_NAME, Table, parse_table

STANDARD_STREAM = "-"
MAX_TEXT_BYTES = 2**24

# Raises ValueError unless the network takes this many inputs.
WidthCheck = Callable[[int], object]


@dataclass(frozen=True)
class Sample:
    xi: NDArray[np.float64]
    labels: NDArray[np.int8]
    # How the file was understood, for the user to see.
    notes: tuple[str, ...]


def read_sample(
    path: str,
    check_width: WidthCheck,
    *,
    labels: str | None = None,
    labels_file: str | None = None,
    zeros: str | None = None,
    index: int | None = None,
) -> Sample:
    """The sample in a file of any supported form. The options are those of `capsweep solve`."""
    if labels_file is not None and labels is not None:
        raise ValueError("--labels and --labels-file both say where the labels are: give one")
    if path == labels_file == STANDARD_STREAM:
        raise ValueError("patterns and labels cannot both come from standard input: use a file")
    labels = labels if labels is None else labels.strip().lower()
    with _blaming(path):
        table = _pattern_table(_read_bytes(path), labels, index)
        column = _label_column(table, labels, check_width, elsewhere=labels_file is not None)
        xi, notes = _inputs(table, column, check_width)
        xi = _decode_zeros(xi, zeros)
        if column is not None:
            signs = _signs(table.values[:, column], table.place, zeros)
            name = repr(table.names[column]) if table.names else f"column {column + 1}"
            return Sample(xi, signs, (*notes, f"labels from {name}"))
    if labels_file is None:
        return Sample(xi, np.ones(len(xi), np.int8), (*notes, "no labels, so all are +1"))
    with _blaming(labels_file):
        return Sample(xi, _read_labels(labels_file, len(xi), zeros), notes)


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    name = "standard input" if path == STANDARD_STREAM else path
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{name}: damaged gzip data ({error}): copy the file again") from None
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror}: give the path of a readable file") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{name}: {error}") from None


def _read_bytes(path: str) -> bytes:
    """The content, unzipped. Formats are told by content, so that they also work in a pipe."""
    if path == STANDARD_STREAM:
        data = _read_limited(sys.stdin.buffer)
    else:
        with Path(path).open("rb") as file:
            data = _read_limited(file)
    if data.startswith(b"\x1f\x8b"):
        return _read_limited(gzip.GzipFile(fileobj=io.BytesIO(data)))
    return data


def _read_limited(file: BinaryIO | gzip.GzipFile) -> bytes:
    data = file.read(MAX_TEXT_BYTES + 1)
    if data.startswith(arrays.MAGIC):
        data += file.read(arrays.MAX_BYTES + 1 - len(data))
    if len(data) > (arrays.MAX_BYTES if data.startswith(arrays.MAGIC) else MAX_TEXT_BYTES):
        raise ValueError("is larger than 16 MiB of text or 1 GiB of arrays: give one sample")
    return data


def _text_table(data: bytes) -> Table:
    # A byte that does not decode is harmless in a title, and is refused in a number.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise ValueError("is neither text nor a NumPy file: save it as CSV, .npy or .npz")
    return parse_table(text)


def _pattern_table(data: bytes, labels: str | None, index: int | None) -> Table:
    if data.startswith(arrays.MAGIC):
        return arrays.pattern_table(arrays.load_arrays(data), labels, index)
    arrays.check_index(index, None)
    return _text_table(data)


def _read_labels(path: str, P: int, zeros: str | None) -> NDArray[np.int8]:
    data = _read_bytes(path)
    if data.startswith(arrays.MAGIC):
        first, *others = arrays.load_arrays(data).values()
        if others:
            raise ValueError("holds several arrays: save the labels alone")
        table = arrays.as_table(first)
    else:
        table = _text_table(data)
    rows, columns = table.values.shape
    if (rows, columns) not in ((P, 1), (1, P)):
        raise ValueError(
            f"holds {rows} rows of {columns} values for {P} patterns: "
            "give one label for each, in one column or one row"
        )
    return _signs(table.values.ravel(), lambda i: table.place(i // columns), zeros)


def _label_column(
    table: Table, labels: str | None, check_width: WidthCheck, *, elsewhere: bool
) -> int | None:
    positions = {"none": None, "first": 0, "last": table.values.shape[1] - 1}
    if labels in positions:
        return positions[labels]
    wanted = LABEL_NAMES if labels is None else (labels,)
    named = [column for column, name in enumerate(table.names) if name in wanted]
    if named and elsewhere:
        raise ValueError(f"has labels of its own in {table.names[named[0]]!r}: drop --labels-file")
    if len(named) > 1:
        names = " and ".join(repr(table.names[column]) for column in named)
        raise ValueError(f"{names} may each be the labels: choose with --labels NAME")
    if named:
        return named[0]
    if labels is not None:
        raise ValueError(
            f"has no column of numbers named {labels!r}: give --labels a name in the header, "
            "first, last or none; for a second file use --labels-file"
        )
    if not elsewhere:
        _refuse_unnamed_labels(table, check_width)
    return None


def _refuse_unnamed_labels(table: Table, check_width: WidthCheck) -> None:
    width = table.values.shape[1]
    is_binary = [np.isin(values, (-1, 0, 1)).all() for values in table.values.T]
    ends = [end for end, column in (("last", -1), ("first", 0)) if is_binary[column]]
    stands_out = sum(is_binary) == 1 and (table.values % 1).any()
    if ends and (stands_out or _fits(width - 1, check_width)):
        choices = ", ".join(f"--labels {end}" for end in ends)
        raise ValueError(
            f"the {' or '.join(ends)} of its {width} columns may be labels: "
            f"say {choices} or --labels none"
        )


def _fits(N: int, check_width: WidthCheck) -> bool:
    try:
        check_width(N)
    except ValueError:
        return False
    return True


def _inputs(
    table: Table, label_column: int | None, check_width: WidthCheck
) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """The other columns, in the order of their numbers if they are named x1, x2, ..."""
    columns = [column for column in range(table.values.shape[1]) if column != label_column]
    try:
        check_width(len(columns))
    except ValueError as error:
        besides = "" if label_column is None else " besides the labels"
        could_be_input = label_column is not None and _fits(len(columns) + 1, check_width)
        option = "--labels none" if could_be_input else "another --network"
        raise ValueError(
            f"has {len(columns)} columns{besides}, and {error}, or give {option}"
        ) from None
    found = [NUMBERED_NAME.fullmatch(table.names[c]) for c in columns] if table.names else []
    matches = [match for match in found if match]
    if len(matches) == len(columns) and len({match[1] for match in matches}) == 1:
        order = np.argsort([int(match[2]) for match in matches], kind="stable")
        if (np.diff(order) < 0).any():
            note = "inputs put in the order of the numbers in their names"
            return table.values[:, columns][:, order], (*table.notes, note)
    return table.values[:, columns], table.notes


def _is_zero_one(values: NDArray) -> bool:
    return bool(np.isin(values, (0, 1)).all() and (values == 0).any())


def _decode_zeros(xi: NDArray[np.float64], zeros: str | None) -> NDArray[np.float64]:
    if not _is_zero_one(xi) or zeros == "keep":
        return xi
    if zeros is None:
        raise ValueError(
            "its inputs are all 0 or 1: say --zeros minus if 0 stands for -1, or --zeros keep"
        )
    return 2 * xi - 1


def _signs(values: NDArray, place: Callable[[int], str], zeros: str | None) -> NDArray[np.int8]:
    if _is_zero_one(values):
        if zeros is None:
            raise ValueError("its labels are all 0 or 1: say --zeros minus if 0 stands for -1")
        values = 2 * values - 1
    for row in np.flatnonzero(np.abs(values) != 1)[:1]:
        raise ValueError(
            f"{place(row)} has the label {values[row]:g}: labels must be +1 or -1; "
            "if they are in another column, name it with --labels"
        )
    return values.astype(np.int8)
