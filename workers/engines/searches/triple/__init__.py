"""Three disjoint masks, for a committee of three that makes no error."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import KEY_BITS, TILE, information, right_bits, table_memory, words_for

_MOST_BITS = 35


def cost(network: Network, n: int, P: int) -> Cost:
    alphabet = network.alphabet
    largest = min(int(_MOST_BITS / alphabet.bits) * alphabet.width, 64)
    n = information(n, alphabet.width, alphabet.size)
    lists = least_room(n) * bytes_a_place(P)
    # Whole weights can make the halves less even.
    tables = table_memory(3, n + 2 * (not alphabet.uses_all_spellings), P)
    memory = tables + lists + 3 * 2**n // TILE + 2 ** key_bits(n)
    return Cost(largest, memory, 5e-5 + 2.2e-8 * 2**n)


def pieces(network: Network, n: int, threads: int) -> int:
    """Each has to go through all tiles, so there are as few as can be."""
    return threads if information(n, network.alphabet.width, network.alphabet.size) >= 24 else 1


def halves_of(n: int, width: int, size: int) -> tuple[int, int, int]:
    """The digits of a branch's right half, and the codes of that and of the left half."""
    if size == 1 << width:
        return right_bits(n), 1 << right_bits(n), 1 << n - right_bits(n)
    weights = n // width
    right = (weights + 1) // 2
    while size**right < TILE and right < weights:
        right += 1
    return right * width, size**right, size ** (weights - right)


def tiles_shape(n: int, width: int, size: int) -> tuple[int, int, int]:
    """The branches, the tiles of a right half, and the codes of a left half."""
    _, rights, lefts = halves_of(n, width, size)
    return 3, -(-rights // TILE), lefts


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
