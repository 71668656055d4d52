"""First-moment estimates: a random sample of P patterns has 2^N p^P solutions on average."""

import math
from functools import cache

from ...common.experiment import Experiment


@cache
def bits_per_pattern(experiment: Experiment, N: int) -> float:
    """−log2 p, where p is the chance that given weights store a random pattern.

    Where branches share their inputs, p depends on the weights. This is that of orthogonal ones.
    """
    above = experiment.ensemble.chance_right(experiment.branch_size(N), experiment.kappa)
    p = experiment.parsed_network.chance_stored(above)
    return -math.log2(min(p, 1.0)) if p else math.inf


def p_max_bound(experiment: Experiment, N: int, rarity_bits: float) -> float:
    """A number of patterns that at most one sample in 2^rarity_bits can store."""
    bits = bits_per_pattern(experiment, N)
    return (N + rarity_bits) / bits if bits else math.inf
