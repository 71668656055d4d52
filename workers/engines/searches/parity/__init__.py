"""Meeting in the middle, for a parity machine that makes no error."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import base_memory


def cost(network: Network, n: int, P: int) -> Cost:
    K = network.branches
    # The codes of half the branches share 31 bits. Three branches run out of time before that.
    largest, rows = 23 if K == 3 else 30 // (K // 2), 2 ** (K // 2 * (n - 1))
    # Three lists of half the branches, at 12 bytes a row, and the starts of their buckets.
    memory = base_memory(K, n, P) + 512 * P + 40 * rows + K % 2 * 12 * 2**n
    # Sorting the halves, whose rows cost more as they outgrow the caches, and the look-ups.
    seconds = 1e-5 + 2e-9 * rows**1.25 + K % 2 * 8e-10 * rows * 2 ** (n - 1)
    return Cost(largest - 1 + largest % 2, memory, seconds)


def pieces(network: Network, n: int, threads: int) -> int:
    """Each lists the halves anew, and that is most of the work unless there is a spare branch."""
    return threads if network.branches % 2 else 1
