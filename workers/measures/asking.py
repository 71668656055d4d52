"""From rows to the fewest questions, and from their answers to the rows' values."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ...common.variables import Row, Values
from ..engines.interface import Answer, Question
from .measure import Measure

Ask = Callable[[Question, Sequence[int]], Iterable[Answer]]


def measure_rows(
    measures: Mapping[str, Measure], asked: Mapping[Row, int], samples: Iterable[Ask]
) -> dict[Row, Values]:
    """Each row at its P. `samples` has a way to ask about each run of consecutive samples."""
    groups = _questions(measures, asked)
    found: dict[tuple[str, int], list[Values]] = defaultdict(list)
    for ask in samples:
        for (question, Ps), names in groups.items():
            for answer in ask(question, Ps):
                for name in names:
                    found[name, answer.P].append(measures[name].values(answer))
    return {
        row: {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        for row, P in asked.items()
        if (parts := found[row.measure, P])
    }


def _questions(
    measures: Mapping[str, Measure], asked: Mapping[Row, int]
) -> dict[tuple[Question, tuple[int, ...]], list[str]]:
    """The measures by their question and its rising P. At the same P, one may serve another."""
    Ps: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for row in sorted(asked, key=asked.__getitem__):
        Ps[row.measure] += (asked[row],)
    groups = defaultdict(list)
    for name in Ps:
        question = measures[name].question
        for other in Ps:
            if Ps[other] == Ps[name] and question in measures[other].question.serves:
                question = measures[other].question
        groups[question, Ps[name]].append(name)
    return groups
