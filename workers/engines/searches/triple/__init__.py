"""Three disjoint masks, for a committee of three that makes no error."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import KEY_BITS, TILE, right_bits, table_memory, words_for


def cost(network: Network, n: int, P: int) -> Cost:
    lists = least_room(n) * bytes_a_place(P)
    memory = table_memory(3, n, P) + lists + 3 * 2**n // TILE + 2 ** key_bits(n)
    return Cost(35, memory, 5e-5 + 2.2e-8 * 2**n)


def pieces(network: Network, n: int, threads: int) -> int:
    """Each has to go through all tiles, so there are as few as can be."""
    return threads if n >= 24 else 1


def tiles_shape(n: int) -> tuple[int, int, int]:
    """The branches, the tiles of a right half, and the codes of a left half."""
    return 3, (1 << right_bits(n)) // TILE, 1 << n - right_bits(n)


def ample_room(n: int) -> int:
    """A few times the usual number of unions. A full list is used up and then refilled."""
    return 1 << max(12, min(n + 3, 16), (3 * n + 5) // 4)


def least_room(n: int) -> int:
    """Each refill takes another pass over a branch, so shorter lists would be too slow."""
    return max(ample_room(n) // 16, min(ample_room(n), 1 << 16))


def union_room(n: int, P: int, spare_memory: int) -> int:
    return min(ample_room(n), least_room(n) + spare_memory // bytes_a_place(P))


def batch_room(unions: int) -> int:
    return unions // 4


def bytes_a_place(P: int) -> int:
    """For each place in a list of unions: three such lists, three batches, and their records."""
    mask = 8 * words_for(P)
    return 3 * (mask + 22) + 32 + batch_room(3 * (mask + 14) + 64) + 1


def key_bits(n: int) -> int:
    return min(n - 1, KEY_BITS)
