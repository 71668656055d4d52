"""The decoders that each search fits, the sizes of its buffers, its limits. Imports no Numba."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Up to this many inputs a branch, the tree search is the quickest for every network but parity.
SMALL_BRANCH = 7
# Weight vectors whose errors are counted side by side.
TILE_BITS = 8
TILE = 1 << TILE_BITS
# The most patterns that a sieve can read.
KEY_BITS = 20


def words_for(P: int) -> int:
    return (P + 63) >> 6


def right_bits(n: int) -> int:
    """How many of a branch's weights index its right half-table."""
    return max(TILE_BITS, (n + 1) // 2)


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


@dataclass(frozen=True)
class Method:
    """One of the searches, for K branches of n inputs."""

    fits: Callable[[NDArray[np.bool_], bool], bool]  # of the decoder, and if errors are allowed
    largest_branch: Callable[[int], int]  # of K
    memory: Callable[[int, int, int], int]  # the least bytes, of K, n and P
    seconds: Callable[[int, int], float]  # of K and n, very roughly


def _base_memory(K: int, n: int, P: int) -> int:
    """Copies of the inputs, the small early searches, and slack for the allocator."""
    return 2**26 + 64 * K * n * P


def _table_memory(K: int, n: int, P: int) -> int:
    """Each half in 16 bits and in bytes, and one half once more while it is transposed."""
    rows = 3 * K * (2 ** right_bits(n) + 2 ** max(n - right_bits(n), 0)) + 2 ** right_bits(n)
    return _base_memory(K, n, P) + 64 * words_for(P) * rows


def _triple_memory(K: int, n: int, P: int) -> int:
    lists = least_room(n) * bytes_a_place(P)
    return _table_memory(K, n, P) + lists + K * 2**n // TILE + 2 ** key_bits(n)


def _tree_memory(K: int, n: int, P: int) -> int:
    return _base_memory(K, n, P) + K * 2**n * (16 * words_for(P) + 40)


def _largest_tree_branch(K: int) -> int:
    n = min(23, 65 // K)
    return n - 1 + n % 2


def _is_parity(decoder: NDArray[np.bool_]) -> bool:
    wrong_votes = np.bitwise_count(np.arange(decoder.size))[::-1]
    return decoder.size > 2 and np.array_equal(decoder, wrong_votes % 2 == 0)


def _largest_parity_branch(K: int) -> int:
    """The codes of half the branches share 31 bits. Three branches run out of time before that."""
    n = 23 if K == 3 else 30 // (K // 2)
    return n - 1 + n % 2


def _parity_memory(K: int, n: int, P: int) -> int:
    """Three lists of half the branches, at 12 bytes a row, and the starts of their buckets."""
    return _base_memory(K, n, P) + 512 * P + 40 * 2 ** (K // 2 * (n - 1)) + K % 2 * 12 * 2**n


def _parity_seconds(K: int, n: int) -> float:
    """Sorting the halves, whose rows cost more as they outgrow the caches, and the look-ups."""
    rows = 2 ** (K // 2 * (n - 1))
    return 1e-5 + 2e-9 * rows**1.25 + K % 2 * 8e-10 * rows * 2 ** (n - 1)


_MAJORITY_OF_THREE = np.bitwise_count(np.arange(8)) >= 2

BOUND = Method(
    lambda decoder, errors: np.array_equal(decoder, [False, True]) and not errors,
    lambda K: 63,
    _base_memory,
    lambda K, n: 2e-5 + 6e-8 * 1.41**n,
)
TILES = Method(
    lambda decoder, errors: np.array_equal(decoder, [False, True]),
    lambda K: 43,
    _table_memory,
    lambda K, n: 2e-5 + 5e-11 * 2**n,
)
TRIPLE = Method(
    lambda decoder, errors: np.array_equal(decoder, _MAJORITY_OF_THREE) and not errors,
    lambda K: 35,
    _triple_memory,
    lambda K, n: 5e-5 + 2.2e-8 * 2**n,
)
PARITY = Method(
    lambda decoder, errors: _is_parity(decoder) and not errors,
    _largest_parity_branch,
    _parity_memory,
    _parity_seconds,
)
# The density of states visits every weight vector, of any network.
DENSITY = Method(
    lambda decoder, errors: True,
    lambda K: 36 // K,
    lambda K, n, P: _base_memory(K, n, P) + 8 * TILE * P,
    lambda K, n: 2e-5 + 2e-9 * 2 ** (K * n),
)
TREE = Method(
    lambda decoder, errors: True,
    _largest_tree_branch,
    _tree_memory,
    lambda K, n: 5e-5 + 5e-8 * 2**n + 5e-9 * 2 ** (0.65 * K * n),
)
