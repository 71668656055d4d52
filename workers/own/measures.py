"""A user's function as a measure: what it is given in each cell."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...common.forms import variable_name
from ...common.variables import Values
from ..engines.interface import Answer, Question
from ..engines.questions import NOTHING, WEIGHTS
from ..measures.measure import Measure
from .calls import Function
from .ensembles import generator
from .results import Results, fitted, results_of
from .signatures import OF_THE_CELL

Made = TypeVar("Made")


def question_of(function: Function) -> Question:
    """Either gives an answer for each sample."""
    return WEIGHTS if function.signature.asks_for("solutions") else NOTHING


def measure_of(function: Function) -> Measure:
    def values(answer: Answer) -> Values:
        found = called(function, answer, partial(fitted, forms=function.forms, N=answer.N))
        return {variable_name(function.name, key): value[None] for key, value in found.items()}

    return Measure(question_of(function), values, ())


def called(function: Function, answer: Answer, make: Callable[[Results], Made]) -> Made:
    """What is made of its results in this cell. Every call has arrays of its own."""
    (index,), experiment, signature = (
        answer.work.samples,
        answer.work.experiment,
        function.signature,
    )
    xi, labels = answer.work.draw(index).first(answer.P)
    keywords = signature.settings(experiment) | function.parameters(experiment)
    keywords |= {
        key: value for key, value in {"xi": xi, "labels": labels}.items() if signature.needs(key)
    }
    for name in filter(signature.asks_for, OF_THE_CELL):
        keywords[name] = _of_the_cell(name, function, answer)
    with function.working_on(f"sample {index} with {xi.shape[1]} inputs and P = {answer.P}"):
        return make(results_of(function.call(*(xi, labels)[: signature.leading], **keywords)))


def _of_the_cell(name: str, function: Function, answer: Answer) -> Any:
    (index,), experiment = answer.work.samples, answer.work.experiment
    if name == "solutions":
        # As int8, they would overflow in a user's dot products.
        return answer.weights.astype(np.int64)
    if name == "rng":
        return generator(experiment.seed, answer.N, index, answer.P, *function.name.encode())
    if not experiment.has_teacher:
        return None
    from ..model.teachers import draw_teachers

    return draw_teachers(answer.work.network, answer.N, experiment.seed, answer.work.samples)[0]
