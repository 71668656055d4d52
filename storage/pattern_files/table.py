"""What a file of any form is read into, and how large it may be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LABEL_NAMES = ("label", "labels", "y", "sigma", "σ", "target", "class", "output")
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

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return repr(name) if name else f"column {column + 1}"


def check_shape(rows: int, columns: int, max_patterns: int) -> None:
    """A single row may be as long as a column, because it may hold labels."""
    if rows > max_patterns or columns > (max_patterns if rows == 1 else MAX_COLUMNS):
        raise ValueError(
            f"holds {rows:,} rows of {columns:,} values: give one pattern a row, in at most "
            f"{max_patterns:,} rows and {MAX_COLUMNS} columns"
        )
