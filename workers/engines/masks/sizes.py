"""The sizes of the searches' buffers, and from them their limits. Imports no Numba."""

from collections.abc import Callable
from dataclasses import dataclass

# Weight vectors whose errors are counted side by side.
TILE_BITS = 7
TILE = 1 << TILE_BITS


def right_bits(n: int) -> int:
    """How many of a branch's weights index its right half-table."""
    return max(TILE_BITS, (n + 1) // 2)


def union_room(n: int) -> int:
    """A few times the usual number of unions. A full list is used up and then refilled."""
    return 1 << max(10, min(n + 1, 19), (3 * n + 9) // 4)


def batch_room(n: int) -> int:
    return 1 << max(min(n + 1, 17), (3 * n + 1) // 4)


def key_bits(n: int) -> int:
    return min(n - 3, 20)


@dataclass(frozen=True)
class Method:
    """One of the searches, for K branches of n inputs."""

    name: str
    largest_branch: Callable[[int], int]  # of K
    memory: Callable[[int, int, int], int]  # bytes, of K, n and P
    seconds: Callable[[int, int], float]  # of K and n, very roughly


def _words(P: int) -> int:
    return (P + 63) // 64


def _base_memory(K: int, n: int, P: int) -> int:
    """Copies of the inputs, the small early searches, and slack for the allocator."""
    return 2**26 + 64 * K * n * P


def _table_memory(K: int, n: int, P: int) -> int:
    return _base_memory(K, n, P) + 4 * K * 64 * _words(P) * 2 ** right_bits(n)


def _triple_memory(K: int, n: int, P: int) -> int:
    lists = 3 * union_room(n) * (8 * _words(P) + 24) + 3 * batch_room(n) * (8 * _words(P) + 16)
    records = 16 * (union_room(n) + 3 * batch_room(n))
    return _table_memory(K, n, P) + lists + records + K * 2**n // TILE + 2 * 2 ** key_bits(n)


def _tree_memory(K: int, n: int, P: int) -> int:
    return _base_memory(K, n, P) + K * 2**n * (16 * _words(P) + 40)


def _largest_tree_branch(K: int) -> int:
    n = min(23, 65 // K)
    return n - 1 + n % 2


PERCEPTRON = Method("perceptron", lambda K: 43, _table_memory, lambda K, n: 2e-5 + 5e-11 * 2**n)
TRIPLE = Method("triple", lambda K: 35, _triple_memory, lambda K, n: 5e-5 + 8e-8 * 2**n)
TREE = Method(
    "tree",
    _largest_tree_branch,
    _tree_memory,
    lambda K, n: 5e-5 + 5e-8 * 2**n + 5e-9 * 2 ** (0.65 * K * n),
)
