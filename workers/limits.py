"""Which engine takes a request, and what is refused before any work starts. Imports no Numba."""

import math
from bisect import bisect
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import islice

from ..common.experiment import MAX_PATTERNS, Experiment
from ..common.networks import Network, Unfit
from ..common.variables import Row
from .engines.bethe.limits import MAX_WEIGHTS
from .engines.fast.engine import Fast
from .engines.gray.engine import Gray
from .engines.interface import Engine
from .engines.questions import MAX_LOG2_SOLUTIONS
from .measures import ALL_MEASURES, OF_ONE_SAMPLE, OWN
from .memory import free_bytes
from .model.annealed import p_max_bound, solution_bits

ENGINES: dict[str, Callable[[], Engine]] = {"auto": Fast, "masks": Fast, "gray": Gray}
MAX_GIVEN_PATTERNS = 2**15 - 1
# No run draws so many samples that one in 2^50 turns up.
_NEVER_BITS = 50


def engine_for(
    experiment: Experiment, N: int, names: Collection[str], choice: str = "auto"
) -> Engine:
    """Refuses a measure that is unknown, undefined here, or out of reach at this N."""
    check_size(experiment, N, names, choice)
    return ENGINES[choice]()


def check_size(
    experiment: Experiment,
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
    network, (largest, why) = experiment.parsed_network, _reach(experiment, names, choice)
    odd &= network.alphabet.is_plain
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


def _reach(experiment: Experiment, names: Collection[str], choice: str) -> tuple[int, str]:
    """The largest N for all these measures, and what sets it."""
    for name in sorted(names):
        if name not in ALL_MEASURES:
            raise ValueError(f"unknown measure {name!r}: use {', '.join(OF_ONE_SAMPLE)}")
        if reason := ALL_MEASURES[name].why_undefined(experiment):
            raise ValueError(f"{name} is undefined {reason}: leave it out")
    if choice not in ENGINES:
        raise ValueError(f"unknown engine {choice!r}: use {', '.join(ENGINES)}")
    engine, network = ENGINES[choice](), experiment.parsed_network
    K = network.branches
    costs = {
        name: ALL_MEASURES[name].question.cost(engine, network, K, 1) for name in sorted(names)
    }
    if not costs:
        return MAX_WEIGHTS, "every measure"
    name = min(costs, key=lambda name: costs[name].largest_branch)
    which = network.name + f" with weights {experiment.alphabet}" * (not network.alphabet.is_plain)
    if not costs[name].largest_branch:
        raise Unfit(f"{name} of {which} is out of reach at every N: use fewer branches or values")
    return K * costs[name].largest_branch, f"{name} of {which}, as {costs[name].limit}"


def check_rows(experiment: Experiment, N: int, rows: Sequence[Row]) -> None:
    """Refuse what cannot be measured on the random samples of this experiment."""
    rows = [row for row in rows if row.measure != OWN]

    def check_same_loads(size: int) -> None:
        # A load is known only to half a pattern, so both ends must do.
        for half in (-0.5, 0.5):
            scaled = [Row(name, P and round((P + half) * size / N)) for name, P in rows]
            _check_patterns(experiment, size, scaled)

    names, odd = {row.measure for row in rows}, experiment.ensemble.is_binary
    check_size(experiment, N, names, odd=odd, check_further=check_same_loads)
    _check_patterns(experiment, N, rows)


def _check_patterns(experiment: Experiment, N: int, rows: Sequence[Row]) -> None:
    for name, P in rows:
        question = ALL_MEASURES[name].question
        if question.needs_stream and not experiment.is_plainly_random:
            these = f"these {experiment.patterns} patterns"
            raise ValueError(
                f"{name} draws further patterns by itself, which it can only for plain binary "
                f"and gaussian, not for {'a teacher' if experiment.has_teacher else these}: "
                "leave it out"
            )
        longest = not experiment.stores_all_with_zeros and question.most_patterns
        if longest and p_max_bound(experiment, N, _NEVER_BITS) > longest:
            raise ValueError(
                f"with kappa = {experiment.kappa:g}, p_max at N = {N} could pass the limit of "
                f"{longest} patterns: use {experiment.parsed_network.stricter_margin}"
            )
        most = int(min(MAX_PATTERNS, ALL_MEASURES[name].largest_load * N))
        if P is not None and not 1 <= P <= most:
            raise ValueError(
                f"{name} at N = {N} needs from 1 to {most} patterns, not P = {P}: change alpha"
            )
        _check_count(experiment, N, name, P or 0, question.most_solution_bits, MAX_PATTERNS)


def least_memory(engine: Engine, network: Network, N: int, P: int, names: Collection[str]) -> int:
    return max(ALL_MEASURES[name].question.cost(engine, network, N, P).memory for name in names)


def check_given(
    experiment: Experiment, N: int, P: int, names: Collection[str], choice: str, distinct: int
) -> float:
    """Refuse one sample that is too large. Returns what its search leaves of half the free memory.

    Unless it is 0, so many `distinct` patterns must leave few enough solutions to visit.
    """
    network, engine, memory = experiment.parsed_network, ENGINES[choice](), free_bytes()
    if (most := MAX_GIVEN_PATTERNS // network.sides) < P:
        raise ValueError(f"{P} patterns are past the limit: give at most {most}")
    needed = least_memory(engine, network, N, P, names)
    if needed > memory:
        raise ValueError(
            f"N = {N} with {P} patterns needs {needed / 1e9:.1f} GB of memory, and this "
            f"machine has {memory / 1e9:.1f} GB free: use fewer patterns or a smaller N"
        )
    for name in names:
        if distinct and ALL_MEASURES[name].question.most_solution_bits < math.inf:
            _check_count(experiment, N, name, distinct, MAX_LOG2_SOLUTIONS, most)
    return max(memory / 2 - needed, 0)


def _check_count(
    experiment: Experiment, N: int, name: str, P: int, most_bits: float, most_patterns: int
) -> None:
    def is_within(patterns: int) -> bool:
        return solution_bits(experiment, N, patterns) <= most_bits

    if most_bits < math.inf and not is_within(P):
        way_out = experiment.parsed_network.stricter_margin
        if is_within(most_patterns):
            least = bisect(range(most_patterns), False, key=is_within)
            way_out = f"at least {least} distinct patterns (alpha = {least / N:.2f})"
        raise ValueError(
            f"{name} visits every solution, and at N = {N}, P = {P} there are about "
            f"2^{solution_bits(experiment, N, P):.0f}, past the limit of 2^{most_bits}: "
            f"use {way_out} or a smaller N"
        )
