"""Branch and bound, for a perceptron."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import base_memory, information


def cost(network: Network, n: int, P: int) -> Cost:
    tableaus = 8 * saved_tableaus(n) * (n + 8) * min(P + 16, 4 * n + 32)
    growth = 1.62 if network.is_two_sided else 1.32
    seconds = 2e-5 + 2e-7 * growth ** information(n, network.alphabet.width, network.alphabet.size)
    return Cost(127, base_memory(1, n, P) + tableaus + 320 * P, seconds)


def pieces(network: Network, n: int, threads: int) -> int:
    """Subtrees differ widely in size, and cost little to reach."""
    return 64 * threads


def saved_tableaus(n: int) -> int:
    """A node that is deeper than this starts its linear programme afresh."""
    return n + 16
