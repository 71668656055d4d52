"""The built-in measures on the samples of a user's ensemble."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engines.interface import Answer, Answers, Asked, Engine, Question, Work
from ..model.experiment import MAX_PATTERNS, Experiment
from ..model.given import read_given
from .ensembles import Patterns
from .functions import Functions, each_sample


def answer_each(
    functions: Functions, experiment: Experiment, engine: Engine, work: Work, asked: Asked
) -> Answers:
    """Hand each sample of the user's ensemble to the engine, as `solve` would."""

    def ask(sample: Patterns, questions: Asked) -> Answers:
        given = read_given(*sample, experiment.network, experiment.kappa)
        return engine.answer(work._replace(source=given, samples=range(1)), questions)

    def longest_prefix(first: Callable[[int], Patterns], P: int) -> Answer | None:
        """With ever more patterns until they are too many, or as many as a sweep takes."""
        P = min(P, MAX_PATTERNS)
        found = ask(first(P), {Question.LONGEST_PREFIX: [P]}).get((Question.LONGEST_PREFIX, P))
        if found and not work.stop[0] and found.value[0] == P < MAX_PATTERNS:
            return longest_prefix(first, 4 * P)
        return found

    at_P: Asked = {it: Ps for it, Ps in asked.items() if it is not Question.LONGEST_PREFIX}
    each: list[Answers] = []
    for _, first in each_sample(functions, experiment, work):
        answers = ask(first(max(Ps[-1] for Ps in at_P.values())), at_P) if at_P else {}
        for guess in asked.get(Question.LONGEST_PREFIX, ()):
            if found := longest_prefix(first, guess):
                answers[Question.LONGEST_PREFIX, guess] = found
        if not work.stop[0]:
            each.append(answers)
    return {key: _joined([it[key] for it in each]) for key in (each[0] if each else ())}


def _joined(answers: Sequence[Answer]) -> Answer:
    return answers[0]._replace(
        value=np.concatenate([it.value for it in answers]),
        weights=np.concatenate([it.weights for it in answers]),
    )
