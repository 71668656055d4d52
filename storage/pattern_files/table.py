"""What a file of any form is read into, and how large it may be."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

LABEL_NAMES = ("label", "labels", "y", "sigma", "σ", "target", "class", "output")
NUMBERED_NAME = re.compile(r"(\D*?)(\d+)[\])]?")
# The most inputs that any measure takes, with a label and an index.
MAX_COLUMNS = 1025
LARGEST_WHOLE = 2**53
ROUNDED = "a whole number beyond 2^53, which would be rounded: rescale"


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
    # The rows as their index would sort them; empty without an index.
    order: tuple[int, ...] = ()
    label_line: "Table | None" = None
    # For each column of words, those that its values 0, 1, ... stand for.
    words: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    # The column of the file that each column came from; empty for a NumPy file.
    columns: tuple[int, ...] = ()

    @property
    def numeric(self) -> list[int]:
        return [column for column in range(self.values.shape[1]) if column not in self.words]

    def column(self, column: int) -> "Table":
        words = {0: self.words[column]} if column in self.words else {}
        return Table(self.values[:, [column]], lines=self.lines, order=self.order, words=words)

    def name(self, column: int) -> str:
        return self.names[column] if self.names else ""

    def number(self, column: int) -> int:
        """As the user counts the columns of the file."""
        return (self.columns[column] if self.columns else column) + 1

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def title(self, column: int) -> str:
        return repr(self.name(column)) if self.name(column) else f"column {self.number(column)}"


def coded(cells: Sequence[str]) -> tuple[tuple[str, ...], list[int]]:
    """The different words, in lower case and in order, and the place of each cell among them."""
    cells = [cell.strip().lower() for cell in cells]
    words = sorted(set(cells), key=lambda word: (word == "+", word))  # + comes after -.
    places = {word: place for place, word in enumerate(words)}
    return tuple(words), [places[cell] for cell in cells]


def check_shape(rows: int, columns: int, max_patterns: int) -> None:
    """A single row may be as long as a column, because it may hold labels."""
    if rows > max_patterns or columns > (max_patterns if rows == 1 else MAX_COLUMNS):
        raise ValueError(
            f"holds {rows:,} rows of {columns:,} values: give one pattern a row, in at most "
            f"{max_patterns:,} rows and {MAX_COLUMNS} columns"
        )
