"""Which columns of a table are the labels, and which the inputs."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from .table import LABEL_NAMES, Table
from .text import NUMBERED_NAME

# Raises ValueError unless the network takes this many inputs.
WidthCheck = Callable[[int], object]


def is_coded_in_signs(table: Table, zeros: str | None) -> bool:
    """Whether the inputs are ±1, so far as can be told with an index and labels still there."""
    codings = [(-1, 1)] + [(0, 1)] * (zeros != "keep")
    signs = max(np.isin(table.values, it).all(axis=0).sum() for it in codings)
    return bool(table.values.shape[1] - signs <= min(2, signs // 2))


def label_column(
    table: Table, labels: str | None, N: int | None, check_width: WidthCheck, *, elsewhere: bool
) -> int | None:
    positions = {"none": None, "first": 0, "last": table.values.shape[1] - 1}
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
    if labels is not None:
        raise ValueError(
            f"has no column of numbers named {labels!r}: give --labels a name in the header, "
            "first, last or none; for a second file use --labels-file"
        )
    if table.values.shape[1] != N:
        _refuse_unnamed_labels(table, N, check_width)
    return None


def input_columns(
    table: Table, label_column: int | None, labels: str | None, N: int | None, check: WidthCheck
) -> tuple[list[int], list[str]]:
    """The inputs, in the order of their numbers if they are named x1, x2, ..., and notes."""
    columns = [column for column in range(table.values.shape[1]) if column != label_column]
    odd = [] if len(columns) == N else _odd_columns(table, columns)
    if labels == "none" and not N and all(_may_be_labels(table, column) for column in odd):
        odd = []
    if odd and len(columns) - len(odd) != N:
        raise ValueError(
            f"the inputs may not include {' and '.join(map(table.title, odd))}: say "
            f"-N {len(columns) - len(odd)} to leave that out, or -N {len(columns)} to take it"
        )
    notes = [f"skipped {table.title(column)}" for column in odd]
    columns = [column for column in columns if column not in odd]
    found = f"has {len(columns)} columns{'' if label_column is None else ' besides the labels'}"
    if N not in (None, len(columns)):
        raise ValueError(f"{found}, not {N}: check -N and --labels")
    try:
        check(len(columns))
    except ValueError as error:
        raise ValueError(f"{found}, and {error}, or check --network and --labels") from None
    names = [NUMBERED_NAME.fullmatch(table.names[c]) for c in columns] if table.names else []
    numbers = {int(name[2]): c for name, c in zip(names, columns, strict=False) if name}
    if len(numbers) == len(columns) and len({name[1] for name in names if name}) == 1:
        ordered = [numbers[number] for number in sorted(numbers)]
        if ordered != columns:
            return ordered, [*notes, "inputs put in the order of the numbers in their names"]
    return columns, notes


def _odd_columns(table: Table, columns: list[int]) -> list[int]:
    """Those not named like the others (`t` beside x1, x2, ...), and a first that numbers rows."""
    stems = {c: re.sub(r"\d+", "0", table.names[c]) for c in columns} if table.names else {}
    counts = Counter(stem for stem in stems.values() if "0" in stem)
    odd = [c for c, stem in stems.items() if counts[stem] < 2 and stem != "bias"]
    odd = odd if 2 * len(odd) < len(columns) else []
    values = table.values[:, columns]
    if len(values) < 3 or len(columns) < 2 or columns[0] in odd:
        return odd
    first = values[:, 0]
    is_whole = (values % 1 == 0).all(axis=0) & (np.abs(values) > 1).any(axis=0)
    may_be_index = is_whole[0] and first.min() >= 0 and len(set(first)) == len(first)
    counts_up = len(first) > 3 and first[0] <= 1 and (np.diff(first) == 1).all()
    return [columns[0], *odd] if may_be_index and (counts_up or is_whole.sum() == 1) else odd


def _may_be_labels(table: Table, column: int) -> bool:
    is_named = bool(table.names) and table.names[column] in LABEL_NAMES
    return is_named or bool(np.isin(table.values[:, column], (-1, 0, 1)).all())


def _has_two_classes(table: Table, column: int) -> bool:
    return any(np.isin(table.values[:, column], it).all() for it in ((-1, 1), (0, 1), (1, 2)))


def _refuse_unnamed_labels(table: Table, N: int | None, check_width: WidthCheck) -> None:
    width = table.values.shape[1]
    is_binary = [_may_be_labels(table, column) for column in range(width)]
    odd = _odd_columns(table, list(range(width)))
    if names := [table.names[column] for column in odd if is_binary[column]]:
        choices = ", ".join(f"--labels {name!r}" for name in names)
        raise ValueError(f"a column may be labels: say {choices}, or --labels none for an input")
    stands_out = sum(is_binary) == 1 and (table.values % 1).any()
    ends = [
        end
        for end, column in (("last", -1), ("first", 0))
        if (is_binary[column] if stands_out else _has_two_classes(table, column))
    ]
    rest = width - len(odd) - 1
    if ends and (stands_out or (rest == N if N else _fits(rest, check_width))):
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
