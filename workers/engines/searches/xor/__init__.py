"""Every choice of masks, for a parity machine that may make errors."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import base_memory, list_memory, listed_branch


def cost(network: Network, n: int, P: int) -> Cost:
    K = network.branches
    memory = base_memory(K, n, P) + list_memory(K, n, 2 * P + 64, copies=2)
    return Cost(listed_branch(K, 65), memory, 5e-5 + 2e-10 * 2 ** (K * n))


def pieces(network: Network, n: int, threads: int) -> int:
    return 4 * threads
