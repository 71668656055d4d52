"""The lightest mask first, for a majority of any voters and with any number of errors."""

from .....common.networks import Network
from ...interface import Cost
from ..sizes import base_memory, list_memory, listed_branch


def cost(network: Network, n: int, P: int) -> Cost:
    K, voters = network.branches, network.voters
    size = K // voters
    memory = base_memory(K, n, P) + list_memory(voters, size * n, P, copies=voters + 1)
    alphabet = network.alphabet
    bits = {3: 0.45, 5: 0.5}.get(voters, 0.6) * K * n / alphabet.width * alphabet.bits
    seconds = 2e-5 + 1e-7 * 2 ** (size * n) + 3e-10 * 2**bits
    in_time = (
        listed_branch(K, 81) if alphabet.is_plain else int(81 / K / alphabet.bits) * alphabet.width
    )
    return Cost(min(in_time, 23 // size), memory, seconds)


def pieces(network: Network, n: int, threads: int) -> int:
    """The first take longest, and each has to list the masks anew."""
    return 12 * threads
