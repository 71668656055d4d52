"""A network's decoder, in the forms that the kernels use."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.networks import Network
from ..compiling.jit import step

LOST, UNDECIDED = 0, 1
RIGHT, WRONG = 0, 1


class Decoder(NamedTuple):
    stores: NDArray[np.bool_]  # (2^K,), indexed by the bit set of the branches that vote right
    # The same as an automaton that reads one vote at a time. A pattern starts UNDECIDED, and
    # moves[branch, state, vote] is its next state: LOST once no further votes can store it.
    moves: NDArray[np.int64]
    zero_fails: bool  # a zero field fails the pattern, whatever the other branches say
    voters: int  # the units that the output reads: branches, or majorities of branches


@cache
def decoder_of(network: Network) -> Decoder:
    moves = _automaton(network.decoder, network.branches)
    return Decoder(network.decoder, moves, network.is_parity, network.voters)


def _automaton(stores: NDArray[np.bool_], branches: int) -> NDArray[np.int64]:
    """A state is the decoder's table over the votes still to come; equal tables are one state."""
    moves = {}
    states = [(False,) * stores.size, tuple(stores)]
    for branch in range(branches):
        following: dict[tuple, int] = {}
        for state, table in enumerate(states):
            for vote, rest in ((RIGHT, table[1::2]), (WRONG, table[::2])):
                moves[branch, state, vote] = following.setdefault(rest, len(following))
        states = list(following)
    dense = np.full((branches, 1 + max(state for _, state, _ in moves), 2), LOST, np.int64)
    for index, target in moves.items():
        dense[index] = target
    return dense


@step
def stability_of(decoder: Decoder, cosines: NDArray[np.float64]) -> float:
    """The highest level at which the branches that reach it still store the pattern.

    For a majority this is the median, and for nested majorities the nested median.
    """
    stability = -np.inf
    for candidate in range(cosines.size):
        reaching = 0
        for branch in range(cosines.size):
            reaching |= (cosines[branch] >= cosines[candidate]) << branch
        if decoder.stores[reaching]:
            stability = max(stability, cosines[candidate])
    return stability
