"""The sizes of the buffers that several searches use. Imports no Numba."""

# Up to this many digits a branch, listing all masks is the quickest search.
SMALL_BRANCH = 7
# Weight vectors whose errors are counted side by side.
_TILE_BITS = 8
TILE = 1 << _TILE_BITS
# The most patterns that a sieve can read.
KEY_BITS = 20


def words_for(P: int) -> int:
    return (P + 63) >> 6


def information(n: int, width: int, size: int) -> int:
    """The bits, rounded up, in n digits that spell weights with so many digits and values."""
    choices, bits = float(size) ** (n // width), 0
    while choices > 1:
        choices, bits = choices / 2, bits + 1
    return bits


def right_bits(n: int) -> int:
    """How many of a branch's weights index its right half-table."""
    return max(_TILE_BITS, (n + 1) // 2)


def base_memory(K: int, n: int, P: int) -> int:
    """Copies of the inputs, the small early searches, and slack for the allocator."""
    return 2**26 + 64 * K * n * P


def table_memory(K: int, n: int, P: int) -> int:
    """Each half in 16 bits and in bytes, and one half once more while it is transposed."""
    rows = 3 * K * (2 ** right_bits(n) + 2 ** max(n - right_bits(n), 0)) + 2 ** right_bits(n)
    return base_memory(K, n, P) + 64 * words_for(P) * rows


def list_memory(voters: int, bits: int, P: int, copies: int) -> int:
    """The distinct masks of voters with so many weights, their hash table, and further copies."""
    return voters * 2**bits * (24 + (1 + copies) * (8 * words_for(P) + 4))


def listed_branch(K: int, largest_N: int) -> int:
    """The most inputs, an odd number, of a branch whose masks are all listed."""
    largest = min(23, largest_N // K)
    return largest - 1 + largest % 2
