"""Which columns of a table are the labels, and which the inputs."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from .table import LABEL_NAMES, NUMBERED_NAME, Table

# Whether the network takes this many inputs.
Fits = Callable[[int], bool]

_MOST_ADVISED = 3


def label_column(
    table: Table, labels: str | None, N: int | None, fits: Fits, *, elsewhere: bool
) -> int | None:
    """The column that `--labels` or a name marks. Without one, any that could be is asked about."""
    width = table.values.shape[1]
    positions = {"none": None, "first": 0, "last": width - 1}
    if labels in positions:
        return positions[labels]
    wanted = LABEL_NAMES if labels is None or elsewhere else (labels,)
    named = [column for column, name in enumerate(table.names) if name in wanted]
    if named and elsewhere:
        raise ValueError(f"has labels of its own in {table.title(named[0])}: give no others")
    if len(named) > 1:
        names = " and ".join(map(table.title, named))
        raise ValueError(f"{names} may each be the labels: choose with --labels NAME")
    if named or elsewhere:
        return named[0] if named else None
    if labels is None:
        _refuse_unnamed_labels(table, N, fits)
        _refuse_line_of_labels(table)
        return None
    for column in range(width):
        if str(table.number(column)) == labels:
            return column
    raise ValueError(
        f"has no column {labels!r} that could hold labels: give --labels a name in the header, "
        "a column's number, first, last or none; for a second file use --labels-file"
    )


def input_columns(
    table: Table, label_column: int | None, labels: str | None, N: int | None, fits: Fits
) -> tuple[list[int], list[str]]:
    """The inputs, in the order of their numbers if they are named x1, x2, ..., and notes."""
    remarks = [column for column in table.words if column != label_column]
    for column in remarks:
        name, word = table.name(column), table.words[column][0]
        if NUMBERED_NAME.fullmatch(name) or not (name or word[:1].isalpha()):
            raise ValueError(
                f"{table.title(column)} looks like an input, but holds {word[:30]!r}: write "
                "numbers there, or name it with --labels"
            )
    columns = [column for column in table.numeric if column != label_column]
    odd = [] if len(columns) == N else _odd_columns(table, columns)
    if labels == "none" and not N and all(_may_be_labels(table, column) for column in odd):
        odd = []
    if odd and len(columns) - len(odd) != N:
        raise ValueError(
            f"the inputs may not include {' and '.join(map(table.title, odd))}: say "
            f"-N {len(columns) - len(odd)} to leave that out"
            + f", or -N {len(columns)} to take it"
            * fits(len(columns))
        )
    notes = [f"skipped {table.title(column)}" for column in remarks + odd]
    columns = [column for column in columns if column not in odd]
    if N not in (None, len(columns)):
        besides = "" if label_column is None else " besides the labels"
        raise ValueError(f"has {len(columns)} columns{besides}, not {N}: check -N and --labels")
    names = [NUMBERED_NAME.fullmatch(table.name(column)) for column in columns]
    numbers = {int(name[2]): column for name, column in zip(names, columns, strict=True) if name}
    if len(numbers) == len(columns) and len({name[1] for name in names if name}) == 1:
        ordered = [numbers[number] for number in sorted(numbers)]
        if ordered != columns:
            return ordered, [*notes, "inputs put in the order of the numbers in their names"]
    return columns, notes


def _odd_columns(table: Table, columns: list[int]) -> list[int]:
    """The columns with a name unlike the others (`t` beside x1, x2, ...), and an index."""
    stems = {column: re.sub(r"\d+", "0", table.name(column)) for column in columns}
    counts = Counter(stem for stem in stems.values() if "0" in stem)
    odd = [column for column, stem in stems.items() if counts[stem] < 2 and stem != "bias"]
    odd = odd if 2 * len(odd) < len(columns) else []
    if len(columns) < 2 or columns[0] in odd:
        return odd
    is_index = table.name(columns[0]) in ("id", "index") or _numbers_rows(table.values[:, columns])
    return [columns[0], *odd] if is_index else odd


def _numbers_rows(values: np.ndarray) -> bool:
    """Whether the first column looks like an index, or like the long numbers that name cases."""
    first = values[:, 0]
    is_whole = (values % 1 == 0).all(axis=0) & (np.abs(values) > 1).any(axis=0)
    if len(first) < 3 or not is_whole[0] or first.min() < 0:
        return False
    counts_up = len(first) > 3 and first[0] <= 1 and (np.diff(first) == 1).all()
    stands_out = is_whole.sum() == 1 and len(set(first)) == len(first)
    return bool(counts_up or stands_out or first.min() > 100 * np.abs(values[:, 1:]).max())


def _has_two_classes(values: np.ndarray) -> bool:
    """Whether there are two values, or the one that a short sample's labels may all have."""
    return len(classes := set(values)) == 2 or classes in ({-1}, {0}, {1})


def _may_be_labels(table: Table, column: int) -> bool:
    values = table.values[:, column]
    is_coded = _has_two_classes(values) or bool(np.isin(values, (-1, 0, 1)).all())
    return is_coded or table.name(column) in LABEL_NAMES


def _standing_out(values: np.ndarray) -> list[int]:
    """The one column of repeated whole numbers among real ones, if there is just one."""
    is_whole = (values % 1 == 0).all(axis=0)
    has_repeats = [len(set(column)) < max(3, len(column)) for column in values.T]
    found = np.flatnonzero(is_whole & has_repeats).tolist()
    return found if len(found) == 1 and 2 * is_whole.sum() <= len(is_whole) else []


def _refuse_unnamed_labels(table: Table, N: int | None, fits: Fits) -> None:
    """Labels are all +1 only if no column could hold them and leave inputs that fit."""
    likely = [column for column, words in table.words.items() if len(words) > 1]
    columns, possible = table.numeric, []
    if len(columns) != N:
        odd = _odd_columns(table, columns)
        likely += [column for column in odd if _may_be_labels(table, column)]
        likely += [columns[place] for place in _standing_out(table.values[:, columns])]
        rests = len(columns) - 1, len(columns) - len(odd) - 1
        if N in rests if N else any(map(fits, rests)):
            possible = [column for column in columns if _has_two_classes(table.values[:, column])]
    suspects = list(
        dict.fromkeys(likely if likely and possible[_MOST_ADVISED:] else likely + possible)
    )
    if not suspects:
        return
    ends = {table.values.shape[1] - 1: "last", 0: "first"}
    if len(suspects) <= _MOST_ADVISED:
        subject, others = " or ".join(map(table.title, suspects)), ""
    else:
        subject = f"any of {len(suspects)} columns"
        suspects, others = [end for end in ends if end in suspects], "--labels NUMBER, "

    def choice(column: int) -> object:
        name = table.name(column)
        if name and table.names.count(name) == 1 and (likely or column not in ends):
            return repr(name)
        return ends.get(column, table.number(column))

    choices = "".join(f"--labels {choice(column)}, " for column in suspects) + others
    raise ValueError(f"{subject} may be the labels: say {choices}or --labels none if all are +1")


def _refuse_line_of_labels(table: Table) -> None:
    """A line of labels passes for one more pattern where P = N, or where patterns are columns."""
    values = table.values[:, table.numeric]
    P, N = values.shape
    ends = {"first-line": 0, "last-line": P - 1}
    ends = {option: row for option, row in ends.items() if _has_two_classes(values[row])}
    if P == N + 1 and ends and table.lines:
        choices = "".join(f"--labels {option}, " for option in ends)
        raise ValueError(
            f"{' or '.join(map(table.place, ends.values()))} may be the labels of the other {N} "
            f"lines: say {choices}or --labels none if all are patterns with the label +1"
        )
    for row in set(ends.values()) & set(_standing_out(values.T) if N > 2 else ()):
        raise ValueError(
            f"{table.place(row)} may hold labels: save one pattern a row with its label in a "
            "column, or say --labels none if all are patterns with the label +1"
        )
