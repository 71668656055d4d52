"""Text as people and spreadsheets save it, turned into a table of numbers."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

LABEL_NAMES = ("label", "labels", "y", "sigma", "σ", "target", "class", "output")
NUMBERED_NAME = re.compile(r"(\D*?)(\d+)[\])]?")

# Ties go to the earlier one, so the comma separates only where it is no decimal mark.
_SEPARATORS = (";", "\t", " ", ",")
# Fortran writes its exponents with a D.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\d*[.,]\d+)([ed][+-]?\d+)?", re.IGNORECASE)
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#.*", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# A spreadsheet's #N/A or #DIV/0! is a bad value, and must not hide its row as a comment.
_COMMENT = re.compile(r"^\s*(%|//|```)|(^|\s)#(?!N/A|[A-Z/0]+[!?])")
_MINUS_SIGNS = str.maketrans("−–‐", "---")


@dataclass(frozen=True)
class Table:
    """Finite numbers, one pattern a row."""

    values: NDArray[np.float64]
    # In lower case; empty without a header.
    names: tuple[str, ...] = ()
    # The line of the file that each row came from; empty for a NumPy file.
    lines: tuple[int, ...] = ()
    # What was left out, for the user to see.
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]


def parse_table(text: str) -> Table:
    """The one table in this text, without its titles, comments and columns of remarks."""
    rows, comments = _split(text)
    widths = Counter(len(row.cells) for row in rows if any(map(_is_value, row.cells)))
    width = max(widths, key=lambda size: (widths[size], size), default=0)
    start = next((i for i, row in enumerate(rows) if not _is_heading(row, width)), len(rows))
    if start == len(rows):
        raise ValueError("holds no rows of numbers: give one pattern a row")
    if start == 0 and _numbers_the_columns(rows):
        start = 1
    data = rows[start:]
    above = [row for row in comments if row.line < data[0].line]
    header = _header(rows[:start], above, width)
    if header and len(header.cells) == width - 1 and _counts([row.cells[0] for row in data]):
        header.cells.insert(0, "")  # R leaves out the name of its row numbers.
    names = [name.lower() for name in header.cells] if header else []
    cells = _rectangle(data, len(names) or width, header)
    kept = _input_columns(cells, names)
    notes = [f"skipped the title on line {row.line}" for row in rows[:start] if row is not header]
    notes += [f"skipped column {name!r}" for i, name in enumerate(names) if name and i not in kept]
    _check_decimal_marks(cells, kept)
    return Table(
        np.array([[_number(row, column) for column in kept] for row in cells]),
        tuple(names[column] for column in kept) if names else (),
        tuple(row.line for row in data),
        tuple(notes),
    )


def _split(text: str) -> tuple[list[_Row], list[_Row]]:
    """The cells of the lines that hold something, and of the lines that are only a comment."""
    bodies, comments = {}, {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = unicodedata.normalize("NFKC", line).translate(_MINUS_SIGNS)
        mark = _COMMENT.search(line)
        bodies[number] = line[: mark.start()] if mark else line
        if mark and not bodies[number].strip():
            comments[number] = line[mark.end() :]
    probe = [line for line in bodies.values() if re.search(r"\d", line)][-20:]
    separator = max(_SEPARATORS, key=lambda candidate: _count_numbers(probe, candidate))

    def rows(lines: dict[int, str]) -> list[_Row]:
        found = (_Row(number, _cells(line, separator)) for number, line in lines.items())
        return [row for row in found if row.cells]

    return rows(bodies), rows(comments)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_numbers(lines: list[str], separator: str) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for line in lines for cell in _cells(line, separator))


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, _NUMBER.sub("", cell))) and not _MISSING.fullmatch(cell)


def _is_value(cell: str) -> bool:
    """Whether the cell is meant as a number, even if it is a bad one."""
    return not _is_word(cell) and any(map(str.isalnum, cell))


def _is_heading(row: _Row, width: int) -> bool:
    """A damaged first pattern is no heading: it must be refused, not skipped."""
    values = sum(map(_is_value, row.cells))
    return values == 0 or (any(map(_is_word, row.cells)) and 2 * values < width)


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _numbers_the_columns(rows: list[_Row]) -> bool:
    """Whether the first row is 0, 1, 2, ..., the header that pandas gives an array."""
    first = [cell for cell in rows[0].cells if _is_value(cell)]
    if len(rows) < 2 or len(first) < 3 or not _counts(first):
        return False
    below = {cell.lstrip("+-") for row in rows[1:] for cell in row.cells[1:]}
    if first == rows[0].cells and all(map(str.isdigit, below)) and not below <= {"0", "1"}:
        raise ValueError(
            f"line {rows[0].line} may be a header or a pattern: "
            "put # before it, or a row of column names above it"
        )
    return True


def _header(headings: list[_Row], comments: list[_Row], width: int) -> _Row | None:
    """The row that names the columns. A sentence with the right number of words does not."""

    def numbered(row: _Row) -> int:
        return sum(bool(NUMBERED_NAME.fullmatch(cell)) for cell in row.cells)

    def names_columns(row: _Row) -> bool:
        if numbered(row) >= max(2, len(row.cells) - 2, width - 2):
            return True
        return len(row.cells) == width and row.cells[-1].lower() in LABEL_NAMES

    candidates = [row for row in headings if names_columns(row)]
    candidates = candidates or [row for row in headings if len(row.cells) == width]
    candidates = candidates or [
        row for row in comments if len(row.cells) == width and names_columns(row)
    ]
    return max(candidates, key=lambda row: len(set(row.cells)), default=None)


def _rectangle(data: list[_Row], width: int, header: _Row | None) -> list[_Row]:
    """Rows of one width. Only a column of remarks may be left empty at the end of a row."""
    for row in data:
        if len(row.cells) > width or (len(row.cells) < width and not header):
            others = f"the header on line {header.line} has" if header else "other rows have"
            raise ValueError(
                f"line {row.line} has {len(row.cells)} values where {others} {width}: "
                "correct it, or put # before it"
            )
    return [replace(row, cells=row.cells + [""] * (width - len(row.cells))) for row in data]


def _input_columns(rows: list[_Row], names: list[str]) -> list[int]:
    """The columns that are neither a margin, row numbers nor remarks."""
    columns = [list(column) for column in zip(*(row.cells for row in rows), strict=True)]
    first = next(i for i, column in enumerate(columns) if any(column))
    kept = list(range(first, len(columns)))
    if not names:
        if len(rows) > 3 and _counts(columns[first]):
            raise ValueError(
                "the first column may be row numbers: remove it, or add a row of column names"
            )
        return kept

    def is_extra(i: int) -> bool:
        if names[i] in LABEL_NAMES or NUMBERED_NAME.fullmatch(names[i]):
            return names[i] == "unnamed: 0"
        is_index = i == first and _counts(columns[i]) and (len(rows) > 3 or not names[i])
        return is_index or not any(map(_is_value, columns[i]))

    return [i for i in range(len(columns)) if not is_extra(i) and (i >= first or names[i])]


def _check_decimal_marks(rows: list[_Row], columns: list[int]) -> None:
    cells = [(row.line, row.cells[column]) for row in rows for column in columns]
    commas = [(line, cell) for line, cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    if not commas:
        return
    if any("." in cell for _, cell in cells) or all(_THOUSANDS.fullmatch(c) for _, c in commas):
        line, cell = commas[0]
        raise ValueError(
            f"the comma in {cell!r} on line {line} may be a decimal mark or a separator: "
            "write all numbers with a decimal point and no thousands separator"
        )


def _number(row: _Row, column: int) -> float:
    cell = row.cells[column]
    if _NUMBER.fullmatch(cell):
        value = float(cell.lower().replace(",", ".").replace("d", "e"))
        if np.isfinite(value):
            return value
    found = f"holds {cell[:30]!r}" if cell else "has no value"
    raise ValueError(
        f"line {row.line}, column {column + 1} {found}: write a finite number such as -1 or 0.25, "
        "or put # before the line"
    )
