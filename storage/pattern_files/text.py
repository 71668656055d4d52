"""Text as people and spreadsheets save it, turned into a table of numbers."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .table import LABEL_NAMES, LARGEST_WHOLE, NUMBERED_NAME, ROUNDED, Table, check_shape, coded

_MAX_TITLES = 100
_LABEL_LINES = {"first-line": 0, "last-line": -1}
# What pandas calls an index that was saved, and read back as a column.
_SAVED_INDEX = "unnamed: 0"
_TRUTH = {"false": "0", "true": "1"}
# Ties go to the earlier one, so the comma separates only where it is no decimal mark.
_SEPARATORS = (";", "\t", " ", ",")
# Fortran writes its exponents with a D.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\d*[.,]\d+)([ed][+-]?\d+)?", re.IGNORECASE)
# Fortran's narrow fields leave no gap before a minus sign.
_NO_GAP = re.compile(r"-(?<=\d-)(?=1\b|\d*\.\d)")
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#.*", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# A spreadsheet's #N/A or #DIV/0! is a bad value, and must not hide its row as a comment.
_COMMENT = re.compile(r"#(?<!\S#)(?!N/A|[A-Z/0]+[!?])")
_COMMENT_LINE = re.compile(r"\s*(%|//|```)")
_LIBSVM = re.compile(r"(?m)^[+-]?\d[\d.]*([ \t]+\d+:[-+.\deE]+){2,}[ \t]*$")
_MINUS_SIGNS = str.maketrans("−–‐", "---")


class _Line(NamedTuple):
    number: int
    cells: list[str]


def parse_table(
    text: str, max_patterns: int, labels: str | None = None, N: int | None = None
) -> Table:
    """The one table in this text, without its titles, comments, index and columns of remarks."""
    return _table(*_split(text, max_patterns), max_patterns, labels, N)


def parse_labels(text: str, patterns: Table, max_patterns: int) -> Table:
    """The numbers or words in a file that holds only the labels of these patterns."""
    (rows, comments), P = _split(text, max_patterns), len(patterns.values)
    is_row = 0 < len(rows) < P
    if is_row and len(rows[-1].cells) == 1:  # Without numbers, no separator was found.
        rows[-1].cells[:] = re.split(r"[\s,]+", rows[-1].cells[0])
    cells = rows[-1].cells if is_row else [row.cells[-1] for row in rows[-P:]]
    if len(rows) == P + 1 and len(heading := list(filter(None, rows[0].cells))) == 1:
        # pandas calls a column without a name 0, and R leaves the index out of the header.
        is_name = heading != ["0"] or "0" not in cells or patterns.name(0) == "0"
        if is_name and (heading == ["0"] or (_is_word(heading[0]) and heading[0] not in cells)):
            rows[0].cells[:] = [*[""] * (len(rows[1].cells) - 1), "label"]
    beside = [row.cells[0] for row in rows[-P:] if not is_row and row.cells[1:]]
    are_numbers = any(map(_is_value, cells)) or (beside and _may_be_labels(beside))
    words = () if are_numbers else coded(cells)[0]
    codes = {word: f"{code}.0" for code, word in enumerate(words)}
    for row in rows:
        row.cells[:] = [codes.get(cell.lower(), cell) for cell in row.cells]
    table = _table(rows, comments, max_patterns, None, None)
    return replace(table, words={0: words}) if words else table


def _table(
    rows: list[_Line], comments: list[_Line], max_patterns: int, labels: str | None, N: int | None
) -> Table:
    widths = Counter(len(row.cells) for row in rows if any(map(_is_value, row.cells)))
    width = max(widths, key=lambda size: (widths[size], size), default=0)
    check_shape(min(widths[width], max_patterns), width, max_patterns)  # Only the width, so far.
    start = next((i for i, row in enumerate(rows) if not _is_heading(row, width)), len(rows))
    if start == len(rows):
        raise ValueError("holds no rows of numbers: give one pattern a row")
    titles, data = rows[:start], rows[start:]
    line = data.pop(_LABEL_LINES[labels]) if labels in _LABEL_LINES and data[1:] else None
    above = [row for row in comments if row.number < data[0].number]
    if _numbers_the_columns(data, _header(titles, above, width), width):
        titles.append(data.pop(0))
    _name_the_index(titles, data, width)
    header = _header(titles, above, width)
    _refuse_second_block(data, header, above, comments[len(above) :], width)
    if not N and not header:
        _refuse_equal_blocks(data, width)
    if labels is None:
        _refuse_title_of_labels(titles, header, len(data))
    if N and width < (whole := N + (labels in ("first", "last"))):
        header = header if header and _names_columns(header, width) else None
        data, width = _unwrap(data, whole), whole
    names = [name.lower() for name in header.cells] if header else []
    check_shape(len(data), len(names) or width, max_patterns)
    columns = _columns(data, len(names) or width, header)
    first = next(i for i, column in enumerate(columns) if any(column))
    has_index = bool(names) and _is_index(columns[first], *names[first : first + 2])
    # A named column that is empty holds missing values, and is no margin.
    named = dict(enumerate(names)) or dict.fromkeys(range(first, width), "")
    named = {i: name for i, name in named.items() if i != first or not has_index}
    wordy = [i for i, name in named.items() if _holds_words(columns[i], name, names)]
    skipped = [i for i in wordy if _is_remark(columns[i], named[i])]
    if labels == "last" and names[1:] and NUMBERED_NAME.fullmatch(names[-2]):
        skipped = [i for i in skipped if i != len(names) - 1]  # Or an input would be taken.
    kept = [i for i in named if i not in skipped]
    if len(wordy) == len(named):
        raise ValueError("holds nothing but row numbers: give one pattern a row")
    notes = [f"skipped the title on line {row.number}" for row in titles if row is not header]
    if len(steps := np.diff([row.number for row in data])) and steps.max() > steps.min():
        notes += [f"read on as one sample after the gap at line {data[steps.argmax()].number + 1}"]
    notes += [f"skipped the index in column {first + 1}"] * has_index
    notes += [f"skipped column {repr(named[i]) if named[i] else i + 1}" for i in skipped]
    words, values = {}, np.empty((len(data), len(kept)))
    values[:, [i not in wordy for i in kept]] = _numbers(data, [i for i in kept if i not in wordy])
    for place, column in enumerate(kept):
        if column in wordy:
            words[place], values[:, place] = coded(columns[column])
    return Table(
        values,
        tuple(names[column] for column in kept) if names else (),
        tuple(row.number for row in data),
        tuple(notes),
        tuple(np.argsort([cell.zfill(20) for cell in columns[first]])) if has_index else (),
        line and Table(_numbers([line], range(len(line.cells))), lines=(line.number,)),
        words,
        tuple(kept),
    )


def _split(text: str, max_patterns: int) -> tuple[list[_Line], list[_Line]]:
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

    def rows(lines: dict[int, str]) -> list[_Line]:
        found = (_Line(number, _cells(line, separator)) for number, line in lines.items())
        return [row for row in found if row.cells]

    return rows(bodies), rows(comments)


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
    return sum(cell in _TRUTH or bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_word(cell: str) -> bool:
    has_letters = any(map(str.isalpha, _NUMBER.sub("", cell)))
    return has_letters and cell.lower() not in _TRUTH and not _MISSING.fullmatch(cell)


def _is_value(cell: str) -> bool:
    """Whether the cell is meant as a number, even if it is a bad one."""
    return not _is_word(cell) and any(map(str.isalnum, cell))


def _is_heading(row: _Line, width: int) -> bool:
    """A damaged first pattern is no heading: it must be refused, not skipped."""
    values = sum(map(_is_value, row.cells))
    return values == 0 or (any(map(_is_word, row.cells)) and 2 * values < width)


def _may_be_labels(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 2 < len(cells) or all(
        re.fullmatch(r"(?i)[+-]?[01]([.,]0*)?(e\+0+)?|true|false", c) for c in set(cells)
    )


def _counts(cells: Sequence[str]) -> bool:
    return any(all(c == str(i) for i, c in enumerate(cells, first)) for first in (0, 1))


def _numbers_the_columns(rows: list[_Line], header: _Line | None, width: int) -> bool:
    """Whether the first row is 0, 1, 2, ...: pandas' header, which restarts for a joined array."""
    if header and _names_columns(header, width):
        return False
    first = [cell for cell in rows[0].cells if _is_value(cell)]
    runs = re.split(" (?=0)", " ".join(first)) if first[:1] == ["0"] else [" ".join(first)]
    if len(rows) < 2 or runs[0].count(" ") < 2 or not all(_counts(run.split()) for run in runs):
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


def _names_columns(row: _Line, width: int) -> bool:
    numbered = sum(bool(NUMBERED_NAME.fullmatch(cell)) for cell in row.cells)
    is_labelled = len(row.cells) == width and _ends_in_labels(row)
    return is_labelled or numbered >= max(2, len(row.cells) - 2, width - 2)


def _ends_in_labels(row: _Line) -> bool:
    return row.cells[-1].lower() in LABEL_NAMES


def _name_the_index(titles: list[_Line], data: list[_Line], width: int) -> None:
    """R leaves the index out of the header, and between spaces an empty name does not show."""
    index = [row.cells[0] for row in data]
    is_shuffled = all(map(str.isdigit, index)) and len(set(index)) == len(index) > 1
    are_names = not any(map(_is_value, index)) and len(set(index)) == len(index) > 2
    for row in titles:
        is_header = are_names or (_names_columns(row, width) and _counts(index))
        if len(row.cells) == width - 1 and (is_header or (is_shuffled and _ends_in_labels(row))):
            row.cells.insert(0, "")


def _header(titles: list[_Line], comments: list[_Line], width: int) -> _Line | None:
    """The row that names the columns. A sentence with the right number of words does not."""
    candidates = (
        [row for row in titles if _names_columns(row, width)]
        or [row for row in titles if len(row.cells) == width]
        or [row for row in comments if len(row.cells) == width and _names_columns(row, width)]
    )
    return max(candidates, key=lambda row: len(set(row.cells)), default=None)


def _refuse_second_block(
    data: list[_Line], header: _Line | None, above: list[_Line], below: list[_Line], width: int
) -> None:
    """A block starts at a heading, or at a comment that is like one above the first row."""

    def wording(row: _Line) -> str:
        return re.sub(r"[\d.]+", "", " ".join(filter(_is_word, row.cells)))

    openings = {wording(row) for row in [*above, *([header] if header else [])]} - {""}
    starts = [row for row in below if wording(row) in openings or _header([], [row], width)]
    starts = [row for row in starts if row.number < data[-1].number]
    if len(starts) >= len(data) - 1:  # Each pattern has a comment of its own.
        starts = []
    starts += [row for row in data if header and row.cells == header.cells]
    starts += [row for row in data if not _is_value(row.cells[0]) and _is_heading(row, width)]
    if starts:
        raise ValueError(
            f"line {min(starts).number} starts a second block: give one sample a file, with "
            "separate labels in --labels-file, or delete the line if it is only a remark"
        )


def _refuse_equal_blocks(data: list[_Line], width: int) -> None:
    """Gaps at equal distances part wrapped patterns, or samples."""
    steps = np.diff([row.number for row in data])
    starts = np.flatnonzero(steps > min(steps, default=0)) + 1
    if len(starts) and len(sizes := set(np.diff([0, *starts, len(data)]))) == 1:
        whole = (size := sizes.pop()) * width
        raise ValueError(
            f"its lines come in blocks of {size}: if each block is a pattern, say -N {whole}, or "
            f"-N {whole - 1} with --labels first or last; if all are one sample, delete the gaps"
        )


def _refuse_title_of_labels(titles: list[_Line], header: _Line | None, P: int) -> None:
    if header and any(name.lower() in LABEL_NAMES for name in header.cells):
        return
    for row in titles:
        if len(row.cells) == P > len(set(row.cells)) == 2:
            raise ValueError(
                f"line {row.number} may be the labels: move it to a file of its own and give that "
                "as --labels-file, or delete the line if it is a title"
            )


def _unwrap(data: list[_Line], width: int) -> list[_Line]:
    """Join the lines of each pattern. Each pattern must start on a new line."""
    rows: list[_Line] = []
    for line in data:
        if not rows or len(rows[-1].cells) >= width:
            rows.append(_Line(line.number, []))
        rows[-1].cells.extend(line.cells)
    for row in rows:
        if len(row.cells) != width:
            raise ValueError(
                f"the pattern from line {row.number} has {len(row.cells)} values where {width} "
                "are due: check -N, and say --labels last or first if it has a label"
            )
    return rows


def _columns(data: list[_Line], width: int, header: _Line | None) -> list[tuple[str, ...]]:
    """Columns of one length. Only a column of remarks may be left empty at the end of a row."""
    for row in data:
        if len(row.cells) > width or (len(row.cells) < width and not header):
            others = f"the header on line {header.number} has" if header else "other rows have"
            advice = "correct it" if header else "correct it, or give -N if patterns are wrapped"
            for option, end in _LABEL_LINES.items():
                if row is not data[end]:
                    continue
                if _may_be_labels(row.cells) and len(row.cells) == len(data) - 1:
                    advice = f"say --labels {option} if they are the labels, or else correct it"
                elif all(map(str.isdigit, row.cells)) and not _may_be_labels(row.cells):
                    advice = "correct it, or put # before it if it only gives sizes"
            raise ValueError(
                f"line {row.number} has {len(row.cells)} values where {others} {width}: {advice}"
            )
        row.cells.extend([""] * (width - len(row.cells)))
    return list(zip(*(row.cells for row in data), strict=True))


def _is_index(cells: Sequence[str], name: str, next_name: str = "") -> bool:
    """pandas and R leave the name of the index empty, whatever order its rows are in."""
    if not name:
        return _counts(cells) or (bool(next_name) and not _may_be_labels(cells))
    is_known = name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name)
    return not is_known and len(cells) > 3 and _counts(cells)


def _holds_words(cells: Sequence[str], name: str, names: list[str]) -> bool:
    """True and False are words where another column is named as the labels, and else numbers."""
    if name == _SAVED_INDEX:
        return True
    if name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name) or not names:
        return any(cells) and not any(map(_is_value, cells))
    truth = _TRUTH if any(other in LABEL_NAMES for other in names) else ()
    return not any(_is_value(cell) and cell.lower() not in truth for cell in cells)


def _is_remark(words: Sequence[str], name: str) -> bool:
    """Whether a column of words cannot be labels: it is half empty, or most of its words differ."""
    if name != _SAVED_INDEX and (name in LABEL_NAMES or NUMBERED_NAME.fullmatch(name)):
        return False
    filled = list(filter(None, words))
    if not name and not all(word[0].isalpha() for word in filled):  # They may be damaged numbers.
        return False
    return 2 * len(filled) <= len(words) or len(set(filled)) > max(2, len(filled) // 2)


def _numbers(rows: list[_Line], columns: Sequence[int]) -> NDArray[np.float64]:
    # Each spelling is read once, and blamed on the first line that has it.
    places = {row.cells[i]: (row, i) for row in reversed(rows) for i in columns}
    commas = [cell for cell in places if "," in cell and _NUMBER.fullmatch(cell)]
    if commas and (any("." in c for c in places) or all(map(_THOUSANDS.fullmatch, commas))):
        raise ValueError(
            f"the comma in {commas[0]!r} on line {places[commas[0]][0].number} may be a decimal "
            "mark or a separator: write all numbers with a decimal point and no thousands separator"
        )
    values = {cell: _number(*place) for cell, place in places.items()}
    return np.array([[values[row.cells[i]] for i in columns] for row in rows])


def _number(row: _Line, column: int) -> float:
    cell = row.cells[column]
    text = _TRUTH.get(cell.lower(), cell.lower())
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
