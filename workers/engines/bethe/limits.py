"""The reach and the cost of belief propagation, which are the same beside either exact engine."""

from ....common.networks import Network
from ..interface import Cost, Engine

MAX_WEIGHTS = 1023
# The most patterns that are drawn in looking for the zero of the entropy.
LONGEST_WALK = 2048
# For each N².
_SWEEP_SECONDS = 1.8e-9


def cost(sweeps: int, engine: Engine, network: Network, N: int, P: int) -> Cost:
    """Of a question that takes so many sweeps near the capacity."""
    memory = 2**22 + 8 * N * max(P, LONGEST_WALK)
    return Cost(MAX_WEIGHTS // network.branches, memory, sweeps * _SWEEP_SECONDS * (N + 8) ** 2)
