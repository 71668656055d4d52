"""E Z at the stopping time, from a population of walkers.

All weight vectors are alike, so E Z = 2^N Prob(J stores the first τ patterns) for the planted
J = (1, ..., 1). A walker draws only patterns that J stores, with a chance proportional to 1/Ψ. That
makes it look like an ordinary sample, of which J is a typical solution. Its weight undoes the
choice, and times the running guess at its stop it is an unbiased estimate of E Z.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.floats import read, total
from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, routine, step
from ...model.streams import draw_uniform, logarithm
from ..bethe.graph import Singles
from ..shard import Shard
from .candidates import (
    Candidates,
    accept,
    draw_candidates,
    find_chances,
    find_votes,
    new_candidates,
)
from .plan import Plan
from .resampling import choose_parents
from .stopping import desk_for, has_stopped
from .walker import Desk, Walkers, copy_walker, new_walkers

# The patterns that a walker takes in one go, while it is in the cache.
_LEG = 8
# Pattern μ of walker w is pattern −(w + 1) 2^32 − μ of the stream with the population's index.
_APART = 2**32


class Ends(NamedTuple):
    """Of each walker, as it stops."""

    counts: NDArray[np.float64]  # its estimate of E Z; until then, its weight
    founders: NDArray[np.int64]  # the first walker of its line
    leans: NDArray[np.float64]  # J·m − m·m, which a typical solution keeps near 0


@kernel
def follow(shard: Shard, plan: Plan) -> Ends:
    """The population with the shard's first index. After a stop, the result is void."""
    stream, desk = shard.stream, desk_for(shard, plan)
    candidates = new_candidates(stream, shard.first, plan.candidate_blocks)
    walkers = new_walkers(plan.walkers, stream.N, stream.branches, plan.most_patterns)
    ends = Ends(np.ones(plan.walkers), np.arange(plan.walkers), np.zeros(plan.walkers))
    going, P = np.arange(plan.walkers), np.int64(0)
    while going.size:
        prospects, left = np.empty(going.size), 0
        for walker in going:
            if is_raised(shard.stop):
                return ends
            if _walk_leg(shard, plan, candidates, walkers, walker, P, desk, ends):
                prospect = _prospect(walkers.guesses[walker], P + _LEG, desk, plan)
                going[left], prospects[left] = walker, prospect * ends.leans[walker]
                left += 1
        going, P = going[:left], P + _LEG
        offset = draw_uniform(stream.seed, stream.kind, stream.N, shard.first, -P)
        _resample(walkers, going, P, ends, prospects, offset)
    return ends


@routine
def _walk_leg(
    shard: Shard,
    plan: Plan,
    candidates: Candidates,
    walkers: Walkers,
    walker: int,
    P: int,
    desk: Desk,
    ends: Ends,
) -> bool:
    """Returns whether the walker goes on."""
    mu, goes_on = P, True
    while goes_on and mu < P + _LEG:
        ends.counts[walker] *= _plant(shard, candidates, walkers, walker, mu, desk)
        mu += 1
        goes_on = not has_stopped(walkers, walker, mu, plan)
    ends.counts[walker] *= 1.0 if goes_on else walkers.guesses[walker]
    ends.leans[walker] = _lean(walkers.means[walker])
    return goes_on


@routine
def _plant(
    shard: Shard, candidates: Candidates, walkers: Walkers, walker: int, mu: int, desk: Desk
) -> float:
    """Give the walker a pattern that J stores, and return the factor for its weight."""
    stream, place, count = shard.stream, -(walker + 1) * _APART - mu, candidates.votes.size
    draw_candidates(candidates, stream, shard.first, place)
    find_chances(candidates, walkers.means[walker], desk)
    find_votes(candidates, desk)
    whole = 0.0
    for candidate in range(count):
        whole += _appeal(candidates, candidate, desk)
    mark = whole * draw_uniform(stream.seed, stream.kind, stream.N, shard.first, place)
    reached, chosen = 0.0, np.int64(-1)
    while reached <= mark and chosen + 1 < count:
        chosen += 1
        reached += _appeal(candidates, chosen, desk)
    accept(candidates, chosen, walkers, walker, mu, desk)
    return whole / count


@step
def _appeal(candidates: Candidates, candidate: int, desk: Desk) -> float:
    is_stored = desk.decoder.stores[np.uint64(candidates.votes[candidate])]
    return is_stored / np.float64(candidates.chances[candidate])


@step
def _lean(means: Singles) -> float:
    found = 0.0
    for mean in means:
        found += mean * (1 - mean)
    return found


@step
def _prospect(guess: float, P: int, desk: Desk, plan: Plan) -> float:
    """How much a unit of lean will add to the logarithm of the weight, for the walker in hand.

    To first order each further pattern takes A/P from it. Without this look ahead, resampling
    would come too late, and a population would have to grow exponentially with N.
    """
    stiffness = 0.0
    for branch in range(len(desk.stiffness)):
        stiffness += total(read(desk.stiffness, (branch, 0))) / len(desk.pulls)
    patterns_left = logarithm(guess / plan.last_guess) / plan.loss
    return plan.push - stiffness / P * patterns_left


@allocating
def _resample(
    walkers: Walkers,
    going: NDArray[np.int64],
    P: int,
    ends: Ends,
    prospects: NDArray[np.float64],
    offset: float,
) -> None:
    weights = np.empty(going.size)
    for place, walker in enumerate(going):
        weights[place] = ends.counts[walker]
    for place, parent in enumerate(choose_parents(weights, prospects, offset)):
        ends.counts[going[place]] = weights[parent]
        if parent != place:
            copy_walker(walkers, going[parent], going[place], P)
            ends.founders[going[place]] = ends.founders[going[parent]]
