"""From labels with any two values to +1 and −1."""

import numpy as np
from numpy.typing import NDArray

from .table import Table

_SHOWN = 4


def as_signs(labels: Table) -> tuple[NDArray[np.int8], str]:
    """The signs of one column or row, and which value became which if that needs saying.

    The larger number is +1, or the word that is later in the alphabet.
    """
    values, words = labels.values.ravel(), labels.words.get(0)
    classes, firsts = np.unique(values, return_index=True)
    if not words and set(classes) <= {-1, 1}:
        return values.astype(np.int8), ""
    names = [repr(words[int(value)]) if words else f"{value:g}" for value in classes]
    if names == ["0"]:
        return np.full(len(values), -1, np.int8), ", with 0 as -1"
    if len(names) != 2 or {"''", "'?'"} & set(names):
        places = (labels.place(first // labels.values.shape[1]) for first in firsts)
        found = [f"{name} ({place})" for name, place in zip(names, places, strict=True)]
        raise ValueError(
            f"its labels would be {', '.join(found[:_SHOWN])}{', ...' * (len(found) > _SHOWN)}: "
            "give each pattern one of two values; if they are in another column, name it with "
            "--labels"
        )
    signs = np.where(values == classes[1], 1, -1).astype(np.int8)
    return signs, f", with {names[1]} as +1 and {names[0]} as -1"


def aligned(labels: Table, patterns: Table) -> Table:
    """Labels that were read apart from their patterns, if there is one for each, in order."""
    if len(labels.numeric) == 1:  # Any words beside them are remarks.
        labels = labels.column(labels.numeric[0])
    P, (rows, columns) = len(patterns.values), labels.values.shape
    if (rows, columns) not in ((P, 1), (1, P)):
        raise ValueError(
            f"holds {rows} rows of {columns} labels for {P} patterns: "
            "give one label for each, in one column or one row"
        )
    if rows == P and patterns.order and labels.order not in ((), patterns.order):
        raise ValueError("its index is not in the order of the patterns': sort both files alike")
    return labels
