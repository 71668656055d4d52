"""The questions that belief propagation answers, alone or by steering a search."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...model.decoders import decoder_of
from ...model.given import Given
from ...model.samples import stream_of
from ..interface import Answer, Answers, Question, Search, Work
from .walks import control_samples, entropy_of_given, entropy_samples, zero_samples

# Solutions are listed where the entropy falls below this level: some dozens. A higher level
# leaves less to luck, and makes the search slower. Stored values depend on both numbers.
LEVEL = 5.0
ROOM = 4096


def answer(work: Work, question: Question, Ps: Sequence[int], search: Search) -> Answers:
    if question is Question.BETHE_ENTROPY:
        values = _entropies(work, Ps)
    elif question is Question.BETHE_ZERO:
        values = [_zeros(work)]
    elif question is Question.CONTROL:
        values = [walk_to(work, LEVEL)[:, 1]]
    else:
        values = [continued_prefixes(work, search)]
    return {(question, P): Answer(work.N, P, it) for P, it in zip(Ps, values, strict=True)}


def continued_prefixes(
    work: Work, search: Search, level: float = LEVEL, room: int = ROOM
) -> NDArray[np.int16]:
    """The p_max (sample, continuation). Each has just the distribution of a sample's own."""
    p_max = search.continue_streams(work, walk_to(work, level)[:, 0].astype(np.int64), room)
    if not work.samples:
        _own_p_max(work, search)  # Loads its kernels.
    # A sample that fails before its continuations begin has its own p_max in each.
    for index in np.flatnonzero(p_max[:, 0] < 0):
        own = _own_p_max(work._replace(samples=work.samples[index : index + 1]), search)
        if not own.size:
            return p_max[:index]
        p_max[index] = own
    return p_max


def walk_to(work: Work, level: float) -> NDArray[np.float64]:
    """For each sample, the P at which its entropy has fallen to this level, and its control."""
    found = np.empty((len(work.samples), 2))
    return found[: control_samples(*_inputs(work), level, found)]


def _own_p_max(work: Work, search: Search) -> NDArray:
    # The search doubles this guess at enough patterns for as long as it has to.
    key = Question.LONGEST_PREFIX, work.N + 8
    found = search.answer(work, {key[0]: [key[1]]}).get(key)
    return np.empty(0) if found is None else found.value


def _entropies(work: Work, Ps: Sequence[int]) -> list[NDArray]:
    if isinstance(given := work.source, Given):
        firsts = ((given.inputs[:, :P].copy(), given.kappas[:, :P].copy()) for P in Ps)
        decoder = decoder_of(work.network)
        return [np.array([entropy_of_given(decoder, *it, work.stop)]) for it in firsts]
    found = np.empty((len(Ps), len(work.samples), 2))
    return list(found[:, : entropy_samples(*_inputs(work), np.array(Ps, np.int64), found)])


def _zeros(work: Work) -> NDArray:
    found = np.empty((len(work.samples), 2))
    return found[: zero_samples(*_inputs(work), found)]


def _inputs(work: Work) -> tuple:
    stream = stream_of(work.source, work.N)
    return decoder_of(work.network), stream, int(work.samples.start), work.stop
