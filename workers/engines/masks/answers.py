"""Each question as a loop over the samples, which is handed the searches that it needs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import Pointer, call
from ...model.decoders import Decoder, decoder_of
from ...model.given import Given, first_contradiction
from ...model.samples import Stream, stream_of, weights_of
from ..findings import ALL_KEPT, Findings
from ..interface import Answer, Answers, Asked, Question, Work, check_listed
from . import goals, sizes
from .census import list_solutions
from .density import density_samples
from .parity_prefix import parity_prefixes
from .sample_loops import census_samples, climb_samples
from .searches import pointer_to, pointer_to_match, search_for

_GOALS = {
    Question.LONGEST_PREFIX: goals.PREFIX,
    Question.BEST_STABILITY: goals.STABILITY,
    Question.FEWEST_ERRORS: goals.FEWEST_ERRORS,
}


class _Inputs(NamedTuple):
    """What the loops take after their searches, in this order."""

    decoder: Decoder
    stream: Stream
    first: int
    spare_memory: int
    stop: NDArray[np.uint8]


def answer(work: Work, asked: Asked, methods: Mapping[Question, sizes.Method]) -> Answers:
    stream = stream_of(work.source, work.N)
    first, spare_memory = int(work.samples.start), int(work.spare_memory)
    inputs = _Inputs(decoder_of(work.network), stream, first, spare_memory, work.stop)
    clash = first_contradiction(work.source) if isinstance(work.source, Given) else None
    answers: Answers = {}
    # Distances and clusters come before counts, which they bring along.
    for question in sorted(asked, key=lambda it: it is Question.COUNT):
        if Ps := [P for P in asked[question] if (question, P) not in answers]:
            if question is Question.DENSITY:
                answers |= _density(work, Ps, inputs)
                continue
            if methods[question] is sizes.PARITY and question is Question.LONGEST_PREFIX:
                answers |= _parity_prefix(work, Ps[0], inputs, clash)
                continue
            search = search_for(work, methods[question])
            if question is Question.LIST:
                answers |= {(question, P): _list(work, P, search, inputs, clash) for P in Ps}
                continue
            loop = _census if question.visits_solutions else _climb
            answers |= loop(work, question, Ps, search, inputs, clash)
    return answers


def _climb(
    work: Work,
    question: Question,
    Ps: Sequence[int],
    search: Pointer,
    inputs: _Inputs,
    clash: int | None,
) -> Answers:
    goal = _GOALS[question]
    rows = np.array([clash] if clash and goal == goals.PREFIX else Ps, np.int64)
    scores = np.zeros((len(work.samples), rows.size))
    codes = np.zeros((*scores.shape, work.network.branches), np.int64)
    done = call(climb_samples, pointer_to(sizes.TREE), search, *inputs, rows, goal, scores, codes)
    values = -scores if goal == goals.FEWEST_ERRORS else scores
    return {
        (question, P): Answer(work.N, P, values[:done, row], weights_of(codes[:done, row], work.N))
        for row, P in enumerate(Ps)
    }


def _parity_prefix(work: Work, P: int, inputs: _Inputs, clash: int | None) -> Answers:
    scores = np.zeros(len(work.samples))
    codes = np.zeros((scores.size, work.network.branches), np.int64)
    samples = inputs.decoder, inputs.stream, inputs.first, inputs.stop
    done = call(parity_prefixes, pointer_to_match(), *samples, clash or P, scores, codes)
    weights = weights_of(codes[:done], work.N)
    return {(Question.LONGEST_PREFIX, P): Answer(work.N, P, scores[:done], weights)}


def _census(
    work: Work,
    question: Question,
    Ps: Sequence[int],
    search: Pointer,
    inputs: _Inputs,
    clash: int | None,
) -> Answers:
    counts = np.zeros((len(Ps), len(work.samples)), np.int64)
    shares = np.zeros((*counts.shape, (work.N + 1) * (question is Question.DISTANCES)), np.float32)
    clusters = np.zeros((len(Ps) * (question is Question.CLUSTERS), len(work.samples)), np.int64)
    rows = np.array([P for P in Ps if not clash or clash >= P], np.int64)
    done = None
    if rows.size:
        done = call(census_samples, search, *inputs, rows, counts, shares, clusters)
    found: dict[Question, Any] = {Question.COUNT: counts}
    if question is Question.DISTANCES:
        found[question] = shares
    if question is Question.CLUSTERS:
        check_listed(counts.max(initial=0), work.N, Ps[0])
        found[question] = clusters
    return {
        (it, P): Answer(work.N, P, value[:done])
        for it, values in found.items()
        for P, value in zip(Ps, values, strict=True)
    }


def _density(work: Work, Ps: Sequence[int], inputs: _Inputs) -> Answers:
    counts = np.zeros((len(work.samples), len(Ps), Ps[-1] + 1), np.int64)
    samples = inputs.decoder, inputs.stream, inputs.first, inputs.stop
    done = density_samples(*samples, np.array(Ps, np.int64), counts)
    return {
        (Question.DENSITY, P): Answer(work.N, P, counts[:done, row, : P + 1])
        for row, P in enumerate(Ps)
    }


def _list(work: Work, P: int, search: Pointer, inputs: _Inputs, clash: int | None) -> Answer:
    codes = np.empty((work.most_listed + 1, work.network.branches), np.int64)
    findings = Findings(codes, np.zeros(2, np.int64), len(codes), 0, ALL_KEPT, inputs.stop)
    if not clash or clash >= P:
        given = inputs.stream.given
        call(list_solutions, search, inputs.decoder, given, P, inputs.spare_memory, findings)
    return Answer(work.N, P, weights_of(codes[None, : findings.counts[1]], work.N))
