"""Text as people and spreadsheets save it, turned into a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from . import headings
from .cells import TRUTH, Line, Lines, count_up, is_value, is_word, may_be_labels, numbers_in
from .table import LABEL_NAMES, NUMBERED_NAME, Table, check_shape, coded

_LABEL_LINES = {"first-line": 0, "last-line": -1}
# What pandas calls an index that was saved, and read back as a column.
_SAVED_INDEX = "unnamed: 0"


def parse_labels(lines: Lines, patterns: Table, max_patterns: int) -> Table:
    """The numbers or words in a file that holds only the labels of these patterns."""
    rows, P = lines.rows, len(patterns.values)
    is_row = 0 < len(rows) < P
    if is_row and len(rows[-1].cells) == 1:  # Without numbers, no separator was found.
        rows[-1].cells[:] = re.split(r"[\s,]+", rows[-1].cells[0])
    cells = rows[-1].cells if is_row else [row.cells[-1] for row in rows[-P:]]
    if len(rows) == P + 1 and len(heading := list(filter(None, rows[0].cells))) == 1:
        # pandas calls a column without a name 0, and R leaves the index out of the header.
        is_name = heading != ["0"] or "0" not in cells or patterns.name(0) == "0"
        if is_name and (heading == ["0"] or (is_word(heading[0]) and heading[0] not in cells)):
            rows[0].cells[:] = [*[""] * (len(rows[1].cells) - 1), "label"]
    beside = [row.cells[0] for row in rows[-P:] if not is_row and row.cells[1:]]
    are_numbers = any(map(is_value, cells)) or (beside and may_be_labels(beside))
    words = () if are_numbers else coded(cells)[0]
    codes = {word: f"{code}.0" for code, word in enumerate(words)}
    for row in rows:
        row.cells[:] = [codes.get(cell.lower(), cell) for cell in row.cells]
    table = parse_table(lines, max_patterns, None, None)
    return replace(table, words={0: words}) if words else table


def parse_table(lines: Lines, max_patterns: int, labels: str | None, N: int | None) -> Table:
    """The one table in a text, without its titles, comments, index and columns of remarks."""
    rows, comments = lines
    widths = Counter(len(row.cells) for row in rows if any(map(is_value, row.cells)))
    width = max(widths, key=lambda size: (widths[size], size), default=0)
    check_shape(min(widths[width], max_patterns), width, max_patterns)  # Only the width, so far.
    titles = list(takewhile(lambda row: headings.is_heading(row, width), rows))
    if not (data := rows[len(titles) :]):
        raise ValueError("holds no rows of numbers: give one pattern a row")
    line = data.pop(_LABEL_LINES[labels]) if labels in _LABEL_LINES and data[1:] else None
    header = headings.take_header(titles, data, comments, width)
    if not N and not header:
        headings.refuse_equal_blocks(data, width)
    if labels is None:
        headings.refuse_title_of_labels(titles, header, len(data))
    if N and width < (whole := N + (labels in ("first", "last"))):
        header = header if header and headings.names_columns(header, width) else None
        data, width = _unwrap(data, whole), whole
    width = len(header.cells) if header else width
    check_shape(len(data), width, max_patterns)
    table = _tabulate(data, width, header, labels)
    notes = [f"skipped the title on line {row.number}" for row in titles if row is not header]
    if len(steps := np.diff(table.lines)) and steps.max() > steps.min():
        notes += [f"read on as one sample after the gap at line {data[steps.argmax()].number + 1}"]
    label_line = line and Table(numbers_in([line], range(len(line.cells))), lines=(line.number,))
    return replace(table, notes=(*notes, *table.notes), label_line=label_line)


def _tabulate(data: list[Line], width: int, header: Line | None, labels: str | None) -> Table:
    """The columns of numbers in these lines, and those of words that could be labels."""
    names = [name.lower() for name in header.cells] if header else []
    cells = _columns(data, width, header)
    first = next(column for column in range(width) if any(cells[column]))
    has_index = bool(names) and _is_index(cells[first], *names[first : first + 2])
    # A named column that is empty holds missing values, and is no margin.
    named = dict(enumerate(names)) or dict.fromkeys(range(first, width), "")
    if has_index:
        del named[first]
    wordy = [column for column in named if _holds_words(cells[column], named[column], names)]
    if not (numeric := [column for column in named if column not in wordy]):
        raise ValueError("holds nothing but row numbers: give one pattern a row")
    remarks = [column for column in wordy if _is_remark(cells[column], named[column])]
    follows_an_input = NUMBERED_NAME.fullmatch(named.get(width - 2, ""))
    if labels == "last" and width - 1 in remarks and follows_an_input:
        remarks.pop()  # Or an input would be taken for the labels.
    kept = [column for column in named if column not in remarks]
    words, values = {}, np.empty((len(data), width))
    values[:, numeric] = numbers_in(data, numeric)
    for column in sorted(set(wordy) - set(remarks)):
        words[kept.index(column)], values[:, column] = coded(cells[column])
    skipped = [repr(named[column]) if named[column] else column + 1 for column in remarks]
    notes = [f"skipped the index in column {first + 1}"] * has_index
    return Table(
        values[:, kept],
        names=tuple(named[column] for column in kept),
        lines=tuple(row.number for row in data),
        notes=(*notes, *(f"skipped column {title}" for title in skipped)),
        order=tuple(np.argsort([cell.zfill(20) for cell in cells[first]])) if has_index else (),
        words=words,
        columns=tuple(kept),
    )


def _unwrap(data: list[Line], width: int) -> list[Line]:
    """Join the lines of each pattern. Each pattern must start on a new line."""
    rows: list[Line] = []
    for line in data:
        if not rows or len(rows[-1].cells) >= width:
            rows.append(Line(line.number, []))
        rows[-1].cells.extend(line.cells)
    for row in rows:
        if len(row.cells) != width:
            raise ValueError(
                f"the pattern from line {row.number} has {len(row.cells)} values where {width} "
                "are due: check -N, and say --labels last or first if it has a label"
            )
    return rows


def _columns(data: list[Line], width: int, header: Line | None) -> list[tuple[str, ...]]:
    """Columns of one length. Only a column of remarks may be left empty at the end of a row."""
    for row in data:
        if len(row.cells) > width or (len(row.cells) < width and not header):
            others = f"the header on line {header.number} has" if header else "other rows have"
            advice = "correct it" if header else "correct it, or give -N if patterns are wrapped"
            for option, end in _LABEL_LINES.items():
                if row is not data[end]:
                    continue
                if may_be_labels(row.cells) and len(row.cells) == len(data) - 1:
                    advice = f"say --labels {option} if they are the labels, or else correct it"
                elif all(map(str.isdigit, row.cells)) and not may_be_labels(row.cells):
                    advice = "correct it, or put # before it if it only gives sizes"
            raise ValueError(
                f"line {row.number} has {len(row.cells)} values where {others} {width}: {advice}"
            )
        row.cells.extend([""] * (width - len(row.cells)))
    return list(zip(*(row.cells for row in data), strict=True))


def _is_index(cells: Sequence[str], name: str, next_name: str = "") -> bool:
    """pandas and R leave the name of the index empty, whatever order its rows are in."""
    if not name:
        return count_up(cells) or (bool(next_name) and not may_be_labels(cells))
    is_known = name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name)
    return not is_known and len(cells) > 3 and count_up(cells)


def _holds_words(cells: Sequence[str], name: str, names: list[str]) -> bool:
    """True and False are words where another column is named as the labels, and else numbers."""
    if name == _SAVED_INDEX:
        return True
    if name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name) or not names:
        return any(cells) and not any(map(is_value, cells))
    truth = TRUTH if any(other in LABEL_NAMES for other in names) else ()
    return not any(is_value(cell) and cell.lower() not in truth for cell in cells)


def _is_remark(words: Sequence[str], name: str) -> bool:
    """Whether a column of words cannot be labels: it is half empty, or most of its words differ."""
    if name != _SAVED_INDEX and (name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name)):
        return False
    filled = list(filter(None, words))
    if not name and not all(word[0].isalpha() for word in filled):  # They may be damaged numbers.
        return False
    return 2 * len(filled) <= len(words) or len(set(filled)) > max(2, len(filled) // 2)
