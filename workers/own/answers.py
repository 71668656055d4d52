"""Asking about the samples of a sweep, which the engines draw or else are handed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ...common.experiment import MAX_PATTERNS
from ..engines.interface import Answer, Question, Work
from ..engines.questions import LONGEST_PREFIX, NOTHING
from ..measures.asking import Ask
from ..model.given import read_given


def ways_to_ask(work: Work) -> Iterable[Ask]:
    """One for each run of consecutive samples."""
    if work.experiment.is_drawn_in_kernels or not work.samples:
        return [work.ask]
    return map(_handing_over, work.one_by_one())


def _handing_over(work: Work) -> Ask:
    """One sample goes to the engine as it would from `solve`."""

    @cache
    def given(P: int) -> Work:
        xi, labels = work.draw(work.samples[0]).first(P)
        return work._replace(given=read_given(xi, labels, work.experiment))

    def longest_prefix(P: int) -> Iterator[Answer]:
        """With ever more patterns until they are too many, or as many as a sweep takes."""
        P = min(P, MAX_PATTERNS)
        for answer in given(P).ask(LONGEST_PREFIX, [P]):
            is_short = P < MAX_PATTERNS and P in answer.value
            yield from longest_prefix(4 * P) if is_short else [answer]

    def ask(question: Question, Ps: Sequence[int]) -> Iterator[Answer]:
        if question is LONGEST_PREFIX:
            return (answer._replace(P=Ps[0]) for answer in longest_prefix(Ps[0]))
        return (work if question is NOTHING else given(Ps[-1])).ask(question, Ps)

    return ask
