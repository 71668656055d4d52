"""First-moment estimates: a random sample of P patterns has 2^N p^P solutions on average."""

import math
from functools import cache

import numpy as np

from .experiment import Experiment
from .networks import parse_network


@cache
def bits_per_pattern(experiment: Experiment, N: int) -> float:
    """−log2 p, where p is the chance that given weights store a random pattern.

    Where branches share their inputs, p depends on the weights. This is that of orthogonal ones.
    """
    network = parse_network(experiment.network)
    K, n = network.branches, network.branch_size(N)
    right = experiment.ensemble.chance_right(n, experiment.kappa)
    if network.is_two_sided:
        right = 1 - 2 * right
    votes = np.bitwise_count(np.flatnonzero(network.decoder)).astype(int)
    p = float(np.sum(right**votes * (1 - right) ** (K - votes)))
    return -math.log2(min(p, 1.0)) if p else math.inf


def p_max_bound(experiment: Experiment, N: int, rarity_bits: float) -> float:
    """A number of patterns that at most one sample in 2^rarity_bits can store."""
    bits = bits_per_pattern(experiment, N)
    return (N + rarity_bits) / bits if bits else math.inf
