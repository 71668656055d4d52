"""The lines of a text that are no patterns: titles, the header, and what starts another block."""

import re

import numpy as np

from .cells import Line, count_up, is_value, is_word
from .table import LABEL_NAMES, NUMBERED_NAME


def take_header(
    titles: list[Line], data: list[Line], comments: list[Line], width: int
) -> Line | None:
    """The line that names the columns. If it is the first of `data`, it moves to `titles`."""
    above = [row for row in comments if row.number < data[0].number]
    if _numbers_the_columns(data, _header(titles, above, width), width):
        titles.append(data.pop(0))
    _name_the_index(titles, data, width)
    header = _header(titles, above, width)
    _refuse_second_block(data, header, above, comments[len(above) :], width)
    return header


def is_heading(row: Line, width: int) -> bool:
    """A damaged first pattern is no heading: it must be refused, not skipped."""
    values = sum(map(is_value, row.cells))
    return values == 0 or (any(map(is_word, row.cells)) and 2 * values < width)


def _numbers_the_columns(rows: list[Line], header: Line | None, width: int) -> bool:
    """Whether the first row is 0, 1, 2, ...: pandas' header, which restarts for a joined array."""
    if header and names_columns(header, width):
        return False
    first = [cell for cell in rows[0].cells if is_value(cell)]
    runs = re.split(" (?=0)", " ".join(first)) if first[:1] == ["0"] else [" ".join(first)]
    if len(rows) < 2 or runs[0].count(" ") < 2 or not all(count_up(run.split()) for run in runs):
        return False
    below = {cell.lstrip("+-") for row in rows[1:] for cell in row.cells[1:]}
    if first == rows[0].cells and all(map(str.isdigit, below)) and not below <= {"0", "1"}:
        if header:
            return False
        raise ValueError(
            f"line {rows[0].number} may be a header or a pattern: put # before it if it is a "
            "header, or a row of column names above it if it is a pattern"
        )
    return header is None or first[0] == "0"


def names_columns(row: Line, width: int) -> bool:
    numbered = sum(bool(NUMBERED_NAME.fullmatch(cell)) for cell in row.cells)
    is_labelled = len(row.cells) == width and _ends_in_labels(row)
    return is_labelled or numbered >= max(2, len(row.cells) - 2, width - 2)


def _ends_in_labels(row: Line) -> bool:
    return row.cells[-1].lower() in LABEL_NAMES


def _name_the_index(titles: list[Line], data: list[Line], width: int) -> None:
    """R leaves the index out of the header, and between spaces an empty name does not show."""
    index = [row.cells[0] for row in data]
    is_shuffled = all(map(str.isdigit, index)) and len(set(index)) == len(index) > 1
    are_names = not any(map(is_value, index)) and len(set(index)) == len(index) > 2
    for row in titles:
        is_header = are_names or (names_columns(row, width) and count_up(index))
        if len(row.cells) == width - 1 and (is_header or (is_shuffled and _ends_in_labels(row))):
            row.cells.insert(0, "")


def _header(titles: list[Line], comments: list[Line], width: int) -> Line | None:
    """The row that names the columns. A sentence with the right number of words does not."""
    candidates = (
        [row for row in titles if names_columns(row, width)]
        or [row for row in titles if len(row.cells) == width]
        or [row for row in comments if len(row.cells) == width and names_columns(row, width)]
    )
    return max(candidates, key=lambda row: len(set(row.cells)), default=None)


def _refuse_second_block(
    data: list[Line], header: Line | None, above: list[Line], below: list[Line], width: int
) -> None:
    """A block starts at a heading, or at a comment that is like one above the first row."""

    def wording(row: Line) -> str:
        return re.sub(r"[\d.]+", "", " ".join(filter(is_word, row.cells)))

    openings = {wording(row) for row in [*above, *([header] if header else [])]} - {""}
    starts = [row for row in below if wording(row) in openings or _header([], [row], width)]
    starts = [row for row in starts if row.number < data[-1].number]
    if len(starts) >= len(data) - 1:  # Each pattern has a comment of its own.
        starts = []
    starts += [row for row in data if header and row.cells == header.cells]
    starts += [row for row in data if not is_value(row.cells[0]) and is_heading(row, width)]
    if starts:
        raise ValueError(
            f"line {min(starts).number} starts a second block: give one sample a file, with "
            "separate labels in --labels-file, or delete the line if it is only a remark"
        )


def refuse_equal_blocks(data: list[Line], width: int) -> None:
    """Gaps at equal distances part wrapped patterns, or samples."""
    steps = np.diff([row.number for row in data])
    starts = np.flatnonzero(steps > min(steps, default=0)) + 1
    if len(starts) and len(sizes := set(np.diff([0, *starts, len(data)]))) == 1:
        whole = (size := sizes.pop()) * width
        raise ValueError(
            f"its lines come in blocks of {size}: if each block is a pattern, say -N {whole}, or "
            f"-N {whole - 1} with --labels first or last; if all are one sample, delete the gaps"
        )


def refuse_title_of_labels(titles: list[Line], header: Line | None, P: int) -> None:
    if header and any(name.lower() in LABEL_NAMES for name in header.cells):
        return
    for row in titles:
        if len(row.cells) == P > len(set(row.cells)) == 2:
            raise ValueError(
                f"line {row.number} may be the labels: move it to a file of its own and give that "
                "as --labels-file, or delete the line if it is a title"
            )
