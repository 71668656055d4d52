"""Every question from one scan of each sample at each P."""

from functools import cache, partial
from typing import Any

import numpy as np

from ...model.decoders import decoder_of
from ...model.given import Given
from ...model.samples import Sample, Stream, draw_sample, stream_of, weights_of
from ..clusters import count_clusters
from ..findings import EVERY_SOLUTION, Findings
from ..interface import OVERLAP_SOLUTIONS, Answer, Answers, Asked, Question, Work, check_listed
from ..overlaps import ROOM, cutoff_for, key_of, tally_distances
from .scan import Scan, scan


def answer(work: Work, asked: Asked) -> Answers:
    stream = stream_of(work.source, work.N)
    found: dict[tuple[Question, int], list] = {(it, P): [] for it in asked for P in asked[it]}
    finished = 0
    for index in work.samples:
        scanned = cache(partial(_scan, work, stream, index))
        for (question, P), replies in found.items():
            replies.append(_reply(work, scanned, question, P))
        if work.stop[0]:
            break
        finished += 1
    return {
        (question, P): Answer(work.N, P, *map(np.array, zip(*replies[:finished], strict=True)))
        for (question, P), replies in found.items()
        if finished
    }


def _reply(work: Work, scanned: Any, question: Question, P: int) -> tuple:
    """The value for one sample, and for an optimum its weights."""
    result, findings = scanned(P)
    density = result.density_of_states
    match question:
        case Question.LONGEST_PREFIX:
            if result.p_max == P and not isinstance(work.source, Given):
                return _reply(work, scanned, question, 2 * P)
            return result.p_max, weights_of(result.p_max_codes, work.N)
        case Question.BEST_STABILITY:
            return result.k_opt, weights_of(result.k_opt_codes, work.N)
        case Question.FEWEST_ERRORS:
            return density.astype(bool).argmax(), weights_of(result.min_errors_codes, work.N)
        case Question.COUNT:
            return (density[0],)
        case Question.DISTANCES:
            if density[0] > OVERLAP_SOLUTIONS:  # Only now is it known how thinly to keep them.
                _, findings = scanned(P, int(density[0]))
            shares = np.zeros(work.N + 1, np.float32)
            tally_distances(findings, shares)
            return (shares,)
        case Question.CLUSTERS:
            check_listed(density[0], work.N, P)
            if density[0] > ROOM:
                _, findings = scanned(P, room=int(density[0]))
            return (count_clusters(findings.codes[: findings.counts[1]], work.stop),)
        case Question.LIST:
            _, findings = scanned(P, room=work.most_listed + 1)
            return (weights_of(findings.codes[: findings.counts[1]], work.N),)
    return (density,)


def _scan(
    work: Work, stream: Stream, index: int, P: int, solutions: int = 0, room: int = ROOM
) -> tuple[Scan, Findings]:
    sample = Sample(*(array[:, :P].copy() for array in draw_sample(stream, index, P)))
    kept, counts = np.empty((room, work.network.branches), np.int64), np.zeros(2, np.int64)
    key, cutoff = key_of(sample.inputs), cutoff_for(solutions)
    findings = Findings(kept, counts, EVERY_SOLUTION, key, cutoff, work.stop)
    return scan(sample, decoder_of(work.network), findings), findings
