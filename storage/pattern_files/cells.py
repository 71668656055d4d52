"""From text to lines of cells, and from cells to numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .table import LARGEST_WHOLE, ROUNDED

_MAX_TITLES = 100
TRUTH = {"false": "0", "true": "1"}
# Ties go to the earlier one, so the comma separates only where it is no decimal mark.
_SEPARATORS = (";", "\t", " ", ",")
# Fortran writes its exponents with a D.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\d*[.,]\d+)([ed][+-]?\d+)?", re.IGNORECASE)
# Fortran's narrow fields leave no gap before a minus sign.
_NO_GAP = re.compile(r"-(?<=\d-)(?=1\b|\d*\.\d)")
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#.*", re.IGNORECASE)
_BINARY = re.compile(r"[+-]?[01]([.,]0*)?(e\+0+)?|true|false", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# A spreadsheet's #N/A or #DIV/0! is a bad value, and must not hide its row as a comment.
_COMMENT = re.compile(r"#(?<!\S#)(?!N/A|[A-Z/0]+[!?])")
_COMMENT_LINE = re.compile(r"\s*(%|//|```)")
_LIBSVM = re.compile(r"(?m)^[+-]?\d[\d.]*([ \t]+\d+:[-+.\deE]+){2,}[ \t]*$")
_MINUS_SIGNS = str.maketrans("−–‐", "---")


class Line(NamedTuple):
    number: int
    cells: list[str]


class Lines(NamedTuple):
    rows: list[Line]
    comments: list[Line]


def split_lines(text: str, max_patterns: int) -> Lines:
    """The cells of the lines that hold something, and of the lines that are only a comment."""

    def check_lines(count: int, limit: int) -> None:
        if count > limit:
            raise ValueError(f"has {count:,} lines: give at most {max_patterns:,} patterns")

    text = io.StringIO(text, newline=None).read()
    check_lines(text.count("\n"), 4 * max_patterns)  # Blank lines and comments included.
    if _LIBSVM.search(text):
        raise ValueError(
            'is in the sparse format of LIBSVM: convert it with python -c "import sys, numpy, '
            "sklearn.datasets as d; X, y = d.load_svmlight_file(sys.argv[1]); "
            "numpy.savez('sample.npz', X=X.toarray(), y=y)\" FILE"
        )
    bodies, comments = {}, {}
    for number, line in enumerate(text.split("\n"), start=1):
        line = unicodedata.normalize("NFKC", line).translate(_MINUS_SIGNS)
        mark = _COMMENT_LINE.match(line) or _COMMENT.search(line)
        bodies[number] = line[: mark.start()] if mark else line
        if mark and not bodies[number].strip():
            comments[number] = line[mark.end() :]
    filled = [line[:1000] for line in bodies.values() if re.search(r"\w", line)]
    check_lines(len(filled), max_patterns + _MAX_TITLES)
    probe = [line for line in filled if re.search(r"(?i)\d|true|false", line)][-20:]
    separator = max(_SEPARATORS, key=lambda candidate: _count_numbers(probe, candidate))

    def rows(lines: dict[int, str]) -> list[Line]:
        found = (Line(number, _cells(line, separator)) for number, line in lines.items())
        return [row for row in found if row.cells]

    return Lines(rows(bodies), rows(comments))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(_NO_GAP.sub(" -", line).split())
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_numbers(lines: list[str], separator: str) -> int:
    cells = (cell.lower() for line in lines for cell in _cells(line, separator))
    return sum(cell in TRUTH or bool(_NUMBER.fullmatch(cell)) for cell in cells)


def is_word(cell: str) -> bool:
    has_letters = any(map(str.isalpha, _NUMBER.sub("", cell)))
    return has_letters and cell.lower() not in TRUTH and not _MISSING.fullmatch(cell)


def is_value(cell: str) -> bool:
    """Whether the cell is meant as a number, even if it is a bad one."""
    return not is_word(cell) and any(map(str.isalnum, cell))


def may_be_labels(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 2 < len(cells) or all(map(_BINARY.fullmatch, set(cells)))


def count_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(list(cells) == [*map(str, range(first, first + len(cells)))] for first in (0, 1))


def numbers_in(rows: list[Line], columns: Sequence[int]) -> NDArray[np.float64]:
    # Each spelling is read once, and blamed on the first line that has it.
    places = {row.cells[column]: (row, column) for row in reversed(rows) for column in columns}
    commas = [cell for cell in places if "," in cell and _NUMBER.fullmatch(cell)]
    if commas and ("." in "".join(places) or all(map(_THOUSANDS.fullmatch, commas))):
        raise ValueError(
            f"the comma in {commas[0]!r} on line {places[commas[0]][0].number} may be a decimal "
            "mark or a separator: write all numbers with a decimal point and no thousands separator"
        )
    values = {cell: _number(*place) for cell, place in places.items()}
    return np.array([[values[row.cells[column]] for column in columns] for row in rows])


def _number(row: Line, column: int) -> float:
    cell = row.cells[column]
    text = TRUTH.get(cell.lower(), cell.lower())
    found = repr(cell[:30]) if cell else "no value"
    problem = f"{found}: write a finite number such as -1 or 0.25"
    if _NUMBER.fullmatch(text):
        text = text.replace(",", ".").replace("d", "e")
        value = float(text)
        if abs(value) >= LARGEST_WHOLE and "e" not in text and Decimal(text) != value:
            problem = ROUNDED
        elif isfinite(value):
            return value
    raise ValueError(f"line {row.number}, column {column + 1} has {problem}")
