"""Which engine takes a request, and what is refused before any work starts. Imports no Numba."""

import math
from collections.abc import Collection, Sequence

from ..common.variables import Row
from .engines.bethe.engine import LONGEST_WALK, MAX_WEIGHTS, WithPropagation
from .engines.gray.engine import Gray
from .engines.interface import Engine, Question
from .engines.masks.engine import Masks
from .engines.two_sided import TwoSided
from .measures import MEASURES
from .model.annealed import bits_per_pattern, p_max_bound
from .model.experiment import MAX_PATTERNS, Experiment
from .model.networks import Network, Unfit, parse_network

ENGINES: dict[str, Engine] = {"masks": WithPropagation(Masks()), "gray": WithPropagation(Gray())}

MAX_GIVEN_PATTERNS = 2**15 - 1
MAX_LOG2_SOLUTIONS = 36
# For clusters, the mean stays 2^8 times below the most that one sample may have.
MAX_LOG2_CLUSTERED = 16
# No run draws so many samples that one in 2^50 turns up.
_NEVER_BITS = 50


def engine_for(network: Network, N: int, names: Collection[str], choice: str = "auto") -> Engine:
    """Refuses a measure that is unknown, undefined for this network, or out of reach at this N."""
    network.branch_size(N)
    for name in names:
        if name not in MEASURES:
            raise ValueError(f"unknown measure {name!r}: use {', '.join(MEASURES)}")
        if reason := MEASURES[name].objection(network):
            raise ValueError(f"{name} is undefined for {network.name}, as {reason}: leave it out")
    if choice not in ("auto", *ENGINES):
        raise ValueError(f"unknown engine {choice!r}: use auto, {' or '.join(ENGINES)}")
    engine = ENGINES["masks" if choice == "auto" else choice]
    reaches = ((engine.largest_N(network, MEASURES[it].question), it) for it in names)
    largest, name = min(reaches, default=(N, ""))
    if largest < N:
        raise Unfit(
            f"N = {N} is out of reach for {name} of {network.name}, as {engine.limit}: "
            f"use N up to {largest}"
        )
    return TwoSided(engine) if network.is_two_sided else engine


def check_rows(experiment: Experiment, N: int, rows: Sequence[Row]) -> None:
    """Refuse what cannot be measured on the random samples of this experiment."""
    experiment.branch_size(N)
    if N > MAX_WEIGHTS:
        raise Unfit(f"N = {N} is out of reach for every measure: use N up to {MAX_WEIGHTS}")
    rows = [row for row in rows if row.measure in MEASURES]
    engine_for(parse_network(experiment.network), N, [row.measure for row in rows])
    for name, P in rows:
        measure = MEASURES[name]
        if measure.question.needs_stream and experiment.ensemble.is_own:
            raise ValueError(
                f"{name} draws further patterns by itself, which it can for binary and gaussian "
                f"but not for {experiment.patterns}: leave it out"
            )
        longest = MAX_PATTERNS if measure.question.needs_search else LONGEST_WALK
        if P is None and p_max_bound(experiment, N, _NEVER_BITS) > longest:
            raise ValueError(
                f"with kappa = {experiment.kappa:g}, p_max at N = {N} could pass the limit of "
                f"{longest} patterns: use {_stricter_margin(experiment)}"
            )
        most = int(min(MAX_PATTERNS, measure.largest_load * N))
        if P is not None and not 1 <= P <= most:
            raise ValueError(
                f"{name} at N = {N} needs from 1 to {most} patterns, not P = {P}: change alpha"
            )
        is_listed = measure.question is Question.CLUSTERS
        most = MAX_LOG2_CLUSTERED if is_listed else MAX_LOG2_SOLUTIONS
        check_solution_count(experiment, N, name, P or 0, most)


def _stricter_margin(experiment: Experiment) -> str:
    return f"a {'smaller' if parse_network(experiment.network).is_two_sided else 'larger'} kappa"


def check_solution_count(
    experiment: Experiment, N: int, name: str, P: int, most_bits: int = MAX_LOG2_SOLUTIONS
) -> None:
    bits = bits_per_pattern(experiment, N)
    if MEASURES[name].question.visits_solutions and N - P * bits > most_bits:
        way_out = _stricter_margin(experiment)
        if bits:
            least = math.ceil((N - most_bits) / bits)
            way_out = f"at least {least} distinct patterns (alpha = {least / N:.2f})"
        raise ValueError(
            f"{name} visits every solution, and at N = {N}, P = {P} there are about "
            f"2^{N - P * bits:.0f}, past the limit of 2^{most_bits}: "
            f"use {way_out} or a smaller N"
        )
