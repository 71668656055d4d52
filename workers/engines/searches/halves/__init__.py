"""Two half-lists that meet, for a perceptron whose linear programmes would cut too little."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import base_memory

LARGEST = 47
LEVELS = 32
BLOCK_BITS = 9
# With more patterns, tables for many right halves would outgrow the cache.
_MOST_PATTERNS = 512


def cost(network: Network, n: int, P: int) -> Cost:
    table = LEVELS * (2 ** right_bits(n, P, 0) // 8 + 64) + 2**13
    seconds = 5e-5 + 2**n * (3e-12 if network.is_two_sided else 4e-13 * P)
    return Cost(LARGEST, base_memory(1, n, P) + (P + 16) * table + 2**24, seconds)


def pieces(network: Network, n: int, threads: int) -> int:
    return 16 * threads


def is_grouped(n: int, P: int, errors: int) -> bool:
    """Whether it pays to make a table for each pattern."""
    return not errors and n >= 31 and P <= _MOST_PATTERNS


def right_bits(n: int, P: int, errors: int) -> int:
    """The weights of the right half. More take longer to tabulate, but leave fewer to meet."""
    if is_grouped(n, P, errors):
        return min(max(n - 20, 12), 15)
    return BLOCK_BITS if P > _MOST_PATTERNS else min(max(n - 12, BLOCK_BITS), 12)
