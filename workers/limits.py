"""Which engine takes a request, and what is refused before any work starts. Imports no Numba."""

import math
from bisect import bisect
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import islice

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
    check_size(network, N, names, choice)
    engine = ENGINES["masks" if choice == "auto" else choice]
    return TwoSided(engine) if network.is_two_sided else engine


def check_size(
    network: Network,
    N: int,
    names: Collection[str],
    choice: str = "auto",
    *,
    odd: bool = False,
    check_further: Callable[[int], object] = lambda N: None,
) -> None:
    """Refuse an N that the network or these measures cannot have, and advise the nearest that can.

    `check_further` raises ValueError at the sizes that the caller would refuse for its own reasons.
    """
    largest, why = _reach(network, names, choice)
    cause = f"N = {N} is out of reach for {why}" if largest < N else network.misfit(N, odd=odd)
    if not cause:
        return

    def is_accepted(size: int) -> bool:
        with suppress(ValueError):
            check_further(size)
            return True
        return False

    sizes = range(network.branches, largest + 1, network.branches * (1 + odd))
    place = bisect(sizes, N)
    sides = reversed(sizes[:place]), sizes[place:]
    nearest = [size for side in sides for size in islice(filter(is_accepted, side), 1)]
    if not nearest:  # Then the size is not the trouble, and this says what is.
        check_further(sizes[max(place - 1, 0)])
    advice = " or ".join(map(str, nearest))
    if largest < N:
        raise Unfit(f"{cause}: use N up to {advice}")
    raise Unfit(f"{cause}: use {advice}{'' if network.misfit(N) else ', or other patterns'}")


def _reach(network: Network, names: Collection[str], choice: str) -> tuple[int, str]:
    """The largest N for all these measures, and what sets it."""
    for name in names:
        if name not in MEASURES:
            raise ValueError(f"unknown measure {name!r}: use {', '.join(MEASURES)}")
        if reason := MEASURES[name].objection(network):
            raise ValueError(f"{name} is undefined for {network.name}, as {reason}: leave it out")
    if choice not in ("auto", *ENGINES):
        raise ValueError(f"unknown engine {choice!r}: use auto, {' or '.join(ENGINES)}")
    engine = ENGINES["masks" if choice == "auto" else choice]
    reaches = [(engine.largest_N(network, MEASURES[name].question), name) for name in names]
    if not reaches:
        return MAX_WEIGHTS, "every measure"
    largest, name = min(reaches)
    return largest, f"{name} of {network.name}, as {engine.limit}"


def check_rows(experiment: Experiment, N: int, rows: Sequence[Row]) -> None:
    """Refuse what cannot be measured on the random samples of this experiment."""
    rows = [row for row in rows if row.measure in MEASURES]

    def check_same_loads(size: int) -> None:
        # A load is known only to half a pattern, so both ends must do.
        for half in (-0.5, 0.5):
            scaled = [Row(name, P and round((P + half) * size / N)) for name, P in rows]
            _check_patterns(experiment, size, scaled)

    network, names = parse_network(experiment.network), {row.measure: None for row in rows}
    check_size(network, N, names, odd=experiment.ensemble.is_binary, check_further=check_same_loads)
    _check_patterns(experiment, N, rows)


def _check_patterns(experiment: Experiment, N: int, rows: Sequence[Row]) -> None:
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
        check_solution_count(experiment, N, name, P or 0, most, MAX_PATTERNS)


def _stricter_margin(experiment: Experiment) -> str:
    return f"a {'smaller' if parse_network(experiment.network).is_two_sided else 'larger'} kappa"


def check_solution_count(
    experiment: Experiment, N: int, name: str, P: int, most_bits: int, most_patterns: int
) -> None:
    bits = bits_per_pattern(experiment, N)
    if MEASURES[name].question.visits_solutions and N - P * bits > most_bits:
        way_out = _stricter_margin(experiment)
        if N - most_patterns * bits <= most_bits:
            least = math.ceil((N - most_bits) / bits)
            way_out = f"at least {least} distinct patterns (alpha = {least / N:.2f})"
        raise ValueError(
            f"{name} visits every solution, and at N = {N}, P = {P} there are about "
            f"2^{N - P * bits:.0f}, past the limit of 2^{most_bits}: "
            f"use {way_out} or a smaller N"
        )
