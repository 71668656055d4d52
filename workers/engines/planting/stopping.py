"""The stopping time τ of ordinary samples: the first P at which the running guess is below 1."""

import math

import numpy as np
from numpy.typing import NDArray

from ....common.ensembles import BINARY, GAUSSIAN_SCALE
from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, step
from ...model.streams import logarithm
from ..bethe.graph import parting_field
from ..shard import Shard
from .candidates import accept, draw_candidates, find_chances, new_candidates
from .plan import Plan
from .walker import Desk, Walkers, new_desk, new_walkers


@kernel
def stopping_times(shard: Shard, plan: Plan, found: NDArray[np.float64]) -> int:
    """Fill found (sample, 2) with τ and its luck, and return how many samples are finished.

    The luck is the sum of ln Ψ less its mean over the candidates. Its own mean is just 0.
    """
    stream, desk = shard.stream, desk_for(shard, plan)
    candidates = new_candidates(stream, shard.first, plan.candidate_blocks)
    for index in range(len(found)):
        alone = new_walkers(np.int64(1), stream.N, stream.branches, plan.most_patterns)
        P, luck = np.int64(0), 0.0
        while not has_stopped(alone, np.int64(0), P, plan):
            draw_candidates(candidates, stream, shard.first + index, P)
            find_chances(candidates, alone.means[0], desk)
            luck += logarithm(np.float64(candidates.chances[0])) - _mean_log(candidates.chances)
            accept(candidates, np.int64(0), alone, np.int64(0), P, desk)
            P += 1
        found[index, 0], found[index, 1] = P, luck
        if is_raised(shard.stop):
            return index
    return len(found)


@step
def has_stopped(walkers: Walkers, walker: int, P: int, plan: Plan) -> bool:
    return walkers.guesses[walker] < plan.last_guess or plan.most_patterns == P


@allocating
def desk_for(shard: Shard, plan: Plan) -> Desk:
    stream = shard.stream
    n = stream.N // stream.branches
    threshold = stream.kappa / GAUSSIAN_SCALE * math.sqrt(n)
    if stream.kind == BINARY:
        threshold = parting_field(stream.kappa, n, np.int64(1))
    return new_desk(shard.decoder, stream.N, threshold, plan.least_chance)


@step
def _mean_log(values: NDArray[np.float32]) -> float:
    found = 0.0
    for value in values:
        found += logarithm(np.float64(value))
    return found / values.size
