"""Reading one sample from a user's file. What could mean two things is refused, not guessed."""

import csv
import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import webencodings
from numpy.typing import NDArray

from . import arrays
from .cells import split_lines
from .columns import Fits, input_columns, label_column
from .labels import aligned, as_signs
from .table import Table
from .text import parse_labels, parse_table

STANDARD_STREAM = "-"
MAX_TEXT_BYTES = 2**24


class Sample(NamedTuple):
    xi: NDArray[np.float64]
    labels: NDArray[np.int8]
    # How the file was understood, for the user to see.
    notes: tuple[str, ...]


def read_sample(
    path: str,
    fits: Fits,
    max_patterns: int,
    *,
    labels: str | None = None,
    labels_file: str | None = None,
    zeros: str | None = None,
    index: int | None = None,
    N: int | None = None,
) -> Sample:
    """The sample in a file of any supported form. The options are those of `capsweep solve`.

    `fits(count)` says whether the network takes so many inputs, and so whether one of the columns
    could be labels. A width that does not fit is for the solver to refuse.
    """
    if labels_file is not None and labels is not None:
        raise ValueError("--labels and --labels-file both say where the labels are: give one")
    if path == labels_file == STANDARD_STREAM:
        raise ValueError("patterns and labels cannot both come from standard input: use a file")
    labels = labels if labels is None else labels.strip().lower()
    with _content(path) as content:
        if isinstance(content, str):
            arrays.check_index(index, None)
            table = parse_table(split_lines(content, max_patterns), max_patterns, labels, N)
        else:
            table = arrays.pattern_table(content, labels, index, max_patterns)
        elsewhere = labels_file is not None or table.label_line is not None
        column = label_column(table, labels, N, fits, elsewhere=elsewhere)
        inputs, notes = input_columns(table, column, labels, N, fits)
        xi = _decode_zeros(table.values[:, inputs], zeros)
        signs, source, coding = np.ones(len(xi), np.int8), "no labels, so all are +1", ""
        if column is not None:
            signs, coding = as_signs(table.column(column))
            source = f"labels from {table.title(column)}"
        elif table.label_line:
            signs, coding = as_signs(aligned(table.label_line, table))
            source = f"labels from {table.label_line.place(0)}"
    if labels_file is not None:
        with _content(labels_file) as content:
            signs, coding = as_signs(aligned(_label_table(content, table, max_patterns), table))
        source = f"labels from {_name(labels_file)}"
    summary = f"read P = {len(xi)} patterns of N = {len(inputs)} inputs; {source}{coding}"
    return Sample(xi, signs, (*table.notes, *notes, summary))


def _name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def _content(path: str) -> Iterator[str | arrays.Arrays]:
    """The text or the arrays of a file, which is blamed for any error in reading them."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else open(path, "rb") as file:
            yield _unpack(file)
        return
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        problem = f"damaged gzip data ({error}): copy the file again"
    except OSError as error:
        problem = f"{error.strerror}: give the path of a readable file"
    except (ValueError, csv.Error) as error:
        problem = str(error)
    raise ValueError(f"{_name(path)}: {problem}")


def _unpack(file: Any) -> str | arrays.Arrays:
    """Formats are told by their first bytes, so that they also work in a pipe."""
    if file.peek(2).startswith(b"\x1f\x8b"):
        file = gzip.GzipFile(fileobj=file)
    data = file.read(MAX_TEXT_BYTES + 1)
    if data.startswith(arrays.MAGIC):
        return arrays.load_arrays(data + file.read(arrays.MAX_BYTES) if file.peek(1) else data)
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError("is larger than 16 MiB of text: give one sample, or save it as .npy")
    # A byte that does not decode is harmless in a title, and is refused in a number.
    text, _ = webencodings.decode(data, "utf-8", errors="replace")
    if "\0" in text:
        raise ValueError("is neither text nor arrays: save it as CSV in UTF-8, .npy, .npz or .mat")
    return text


def _label_table(content: str | arrays.Arrays, patterns: Table, max_patterns: int) -> Table:
    if isinstance(content, str):
        return parse_labels(split_lines(content, max_patterns), patterns, max_patterns)
    first, *others = content.values()
    if others:
        raise ValueError("holds several arrays: save the labels alone")
    return arrays.label_table(first, max_patterns)


def _decode_zeros(xi: NDArray[np.float64], zeros: str | None) -> NDArray[np.float64]:
    if zeros == "keep" or not np.isin(xi, (0, 1)).all() or xi.all():
        return xi
    if zeros is None:
        raise ValueError(
            "its inputs are all 0 or 1: say --zeros minus if 0 stands for -1, or --zeros keep"
        )
    return 2 * xi - 1
