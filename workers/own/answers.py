"""The built-in measures on the samples of a user's ensemble."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...common.experiment import MAX_PATTERNS
from ..engines.interface import Answer, Question, Work
from ..engines.questions import LONGEST_PREFIX
from ..measures.asking import Ask
from ..model.given import read_given
from .ensembles import Patterns
from .functions import Functions, each_sample


def ask_each(functions: Functions, work: Work) -> Iterator[Ask]:
    """Hand each sample of the user's ensemble to the engine, as `solve` would."""
    for index, first in each_sample(functions, work.experiment, work):
        yield _asking(work._replace(samples=range(index, index + 1)), first)


def _asking(work: Work, first: Callable[[int], Patterns]) -> Ask:
    @cache
    def given(P: int) -> Work:
        return work._replace(given=read_given(*first(P), work.experiment))

    def longest_prefix(P: int) -> Iterator[Answer]:
        """With ever more patterns until they are too many, or as many as a sweep takes."""
        P = min(P, MAX_PATTERNS)
        for answer in given(P).ask(LONGEST_PREFIX, [P]):
            is_short = P < MAX_PATTERNS and P in answer.value
            yield from longest_prefix(4 * P) if is_short else [answer]

    def ask(question: Question, Ps: Sequence[int]) -> Iterator[Answer]:
        if question is LONGEST_PREFIX:
            return (answer._replace(P=Ps[0]) for answer in longest_prefix(Ps[0]))
        return iter(given(Ps[-1]).ask(question, Ps))

    return ask
