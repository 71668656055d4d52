"""The two terms of the bound N α_N ≤ E τ − 1/2 + E Z/(1 − p). One sample is a whole population.

τ is a stopping time of the stream, Z the number of solutions there, and p the chance that given
weights store a pattern. Stored values depend on every number of the plan.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.variables import Variable
from ..engines.bethe.limits import MAX_WEIGHTS, cost
from ..engines.bethe.questions import along_stream
from ..engines.interface import Answer, Cost, Work
from ..engines.planting.plan import Plan
from ..model.annealed import bits_per_pattern
from .measure import Measure, needs_monotone_tree

if TYPE_CHECKING:
    from ..engines.planting.population import Ends

# Ordinary samples give E τ. Fewer will do than E Z takes walkers.
_WALKERS_A_SAMPLE = 4
# For wide margins, at which the planted weights store few of the candidates.
_MOST_BLOCKS = 256

VARIABLES = (
    Variable("first_moment_tau", "float64", np.nan, "estimate of the mean stopping time"),
    Variable("first_moment_Z", "float64", np.nan, "estimate of the mean solutions at the stop"),
    Variable("first_moment_families", "float64", np.nan, "effective families behind that estimate"),
)


def plan_for(experiment: Experiment, N: int) -> Plan:
    # Rounded, so that no maths library can change the plan.
    bits = min(max(float(f"{bits_per_pattern(experiment, N):.3g}"), 1e-3), 64)
    rarity = 2 ** max(round(bits) - 1, 0)  # About 1/(2p).
    annealed = N / bits
    return Plan(
        walkers=_walkers(experiment, N),
        candidate_blocks=min(4 * rarity, _MOST_BLOCKS),
        # A fixed floor would delay the stop in proportion to N.
        least_chance=1 / (rarity * (N + 16) ** 2),
        last_guess=1.0,
        most_patterns=math.ceil(annealed + 2 * math.sqrt(annealed)),
        loss=0.83 * bits,
    )


def _walkers(experiment: Experiment, N: int) -> int:
    """Enough for some dozens of families to last. Their number falls like 1/N."""
    for_each_weight = 4 * (2 if experiment.parsed_network.branches == 1 else 1)
    for_each_weight *= 2 if experiment.kappa else 1
    walkers = round(max(for_each_weight * N, 256) * experiment.walker_factor)
    return max(walkers, _WALKERS_A_SAMPLE)


def stopping_times(work: Work, plan: Plan) -> NDArray[np.float64]:
    """Of the sweep's own samples: τ, and τ less its luck, which has the same mean (sample, 2)."""
    from ..engines.planting import stopping
    from ..engines.shard import shard_of

    found = np.empty((len(work.samples), 2))
    found = found[: stopping.stopping_times(shard_of(work), plan, found)]
    found[:, 1] = found[:, 0] - found[:, 1] / plan.loss
    return found


def population(work: Work, plan: Plan, index: int) -> "Ends":
    from ..engines.planting.population import follow
    from ..engines.shard import shard_of

    return follow(shard_of(work._replace(samples=range(index, index + 1))), plan)


def _ask(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    plan, found = plan_for(work.experiment, work.N), []
    ordinary = plan.walkers // _WALKERS_A_SAMPLE
    if not work.samples:  # Only load the kernels.
        stopping_times(work, plan)
        population(work, plan._replace(walkers=0), 0)
    for index in work.samples:
        own = work._replace(samples=range(index * ordinary, (index + 1) * ordinary))
        times, ends = stopping_times(own, plan)[:, 1], population(work, plan, index)
        if work.stop[0]:
            break
        families = np.bincount(ends.founders, ends.counts)
        whole = math.fsum(families)
        effective = whole and 1 / math.fsum((families / whole) ** 2)
        found.append((math.fsum(times) / ordinary, whole / plan.walkers, effective))
    yield Answer(work.N, Ps[0], np.reshape(found, (-1, len(VARIABLES))))


def _cost(experiment: Experiment, N: int) -> Cost:
    plan, K = plan_for(experiment, N), experiment.parsed_network.branches
    P, blocks = plan.most_patterns, plan.candidate_blocks
    memory = 2**22 + 16 * blocks * N + plan.walkers * ((P + 16) * (N + 4 * K) + 4 * N + 256)
    a_pattern = blocks * (2e-7 + 7e-8 * K + 1e-9 * N) + 1.2e-8 * N + 7e-11 * N * P
    return Cost(MAX_WEIGHTS // K, memory, plan.walkers * P * a_pattern)


def _miniature(experiment: Experiment, N: int) -> Experiment:
    share = 2 * _WALKERS_A_SAMPLE / _walkers(experiment, N)
    return replace(experiment, walker_factor=experiment.walker_factor * share)


MEASURE = Measure(
    along_stream(_ask, partial(cost, 0)),
    lambda answer: {kind.name: answer.value[:, k] for k, kind in enumerate(VARIABLES)},
    VARIABLES,
    objection=needs_monotone_tree,
    cost=_cost,
    miniature=_miniature,
)
