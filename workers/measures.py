"""The table of measures, the limits on them, and what they cost. Imports no Numba."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .engines.masks import sizes
from .model.annealed import bits_per_pattern, p_max_bound
from .model.experiment import MAX_PATTERNS, Experiment
from .model.networks import Network, parse_network

# Which measures to compute, each with the numbers of patterns P to compute it at.
Wanted = Mapping[str, Sequence[int]]

OVERLAP_SOLUTIONS = 1024
MAX_LOG2_SOLUTIONS = 36
# No run draws so many samples that one in 2^50 turns up.
_NEVER_BITS = 50


@dataclass(frozen=True)
class Measure:
    per_cell: bool = True  # one value for each P, not one for the whole sample
    allows_errors: bool = False  # looks beyond the weights that store every pattern
    visits_solutions: bool = False
    not_for_parity: str = ""  # the reason


MEASURES = {
    "storable": Measure(per_cell=False),
    "k_opt": Measure(not_for_parity="a pattern can be stored by branches that vote wrong"),
    "solutions": Measure(visits_solutions=True),
    "min_errors": Measure(allows_errors=True),
    "overlap": Measure(
        visits_solutions=True,
        not_for_parity="the sign copies of one solution would look like symmetry breaking",
    ),
}


def method_for(network: Network, measure: str) -> sizes.Method:
    """The search that the masks engine uses."""
    if network.branches == 1:
        return sizes.PERCEPTRON
    if network.name == "committee:3" and not MEASURES[measure].allows_errors:
        return sizes.TRIPLE
    return sizes.TREE


def check_measures(network: Network, N: int, names: Iterable[str]) -> None:
    """Refuse a measure that is unknown, undefined for this network, or out of reach at this N."""
    K, n = network.branches, network.branch_size(N)
    for name in names:
        if name not in MEASURES:
            raise ValueError(f"unknown measure {name!r}: use {', '.join(MEASURES)}")
        if network.is_parity and (reason := MEASURES[name].not_for_parity):
            raise ValueError(f"{name} is undefined for {network.name}, as {reason}: leave it out")
        largest = K * method_for(network, name).largest_branch(K)
        if K * n > largest:
            raise ValueError(
                f"N = {N} is out of reach in memory and time for {name} of {network.name}: "
                f"use N up to {largest}"
            )


def check_request(experiment: Experiment, N: int, wanted: Wanted) -> None:
    """Refuse what cannot be measured on the random samples of this experiment."""
    check_measures(parse_network(experiment.network), N, wanted)
    if "storable" in wanted and p_max_bound(experiment, N, _NEVER_BITS) > MAX_PATTERNS:
        raise ValueError(
            f"with kappa = {experiment.kappa:g}, p_max at N = {N} could pass the limit of "
            f"{MAX_PATTERNS} patterns: use a larger kappa"
        )
    for name, rows in wanted.items():
        for P in rows:
            if not 1 <= P <= MAX_PATTERNS:
                raise ValueError(
                    f"{name} at N = {N} needs from 1 to {MAX_PATTERNS} patterns, not P = {P}: "
                    "change alpha"
                )
            check_solution_count(experiment, N, name, P)


def check_solution_count(experiment: Experiment, N: int, name: str, P: int) -> None:
    bits = bits_per_pattern(experiment, N)
    if MEASURES[name].visits_solutions and N - P * bits > MAX_LOG2_SOLUTIONS:
        way_out = "a larger kappa"
        if bits:
            least = math.ceil((N - MAX_LOG2_SOLUTIONS) / bits)
            way_out = f"at least {least} distinct patterns (alpha = {least / N:.2f})"
        raise ValueError(
            f"{name} visits every solution, and at N = {N}, P = {P} there are about "
            f"2^{N - P * bits:.0f}, past the limit of 2^{MAX_LOG2_SOLUTIONS}: "
            f"use {way_out} or a smaller N"
        )


def bytes_per_sample(experiment: Experiment, N: int, wanted: Wanted) -> int:
    """An upper bound on the working memory of one running shard."""
    network = parse_network(experiment.network)
    K, n = network.branches, network.branch_size(N)
    longest_prefix = math.ceil(min(p_max_bound(experiment, N, 20), MAX_PATTERNS))
    return max(
        method_for(network, name).memory(K, n, max(rows, default=longest_prefix))
        for name, rows in wanted.items()
    )


def seconds_per_sample(experiment: Experiment, N: int, wanted: Wanted) -> float:
    """A rough guess, for sizing the first shards. Measured times replace it."""
    network = parse_network(experiment.network)
    K, n = network.branches, network.branch_size(N)
    seconds = 0.0
    for name, rows in wanted.items():
        seconds += max(1, len(rows)) * method_for(network, name).seconds(K, n)
        if MEASURES[name].visits_solutions:
            seconds += sum(3e-8 * 2 ** (N - P * bits_per_pattern(experiment, N)) for P in rows)
    return seconds
