"""For a block of patterns: the Gaussian field of each branch, and the chance Ψ of being stored."""

from typing import Protocol

import numpy as np

from ...compiling.floats import (
    LANES,
    Floats,
    at_least,
    at_most,
    if_negative,
    largest,
    magnitude,
    read,
    root,
    spread,
)
from ...compiling.jit import routine, step
from ...compiling.vectors import store
from ...model.decoders import RIGHT, UNDECIDED, WRONG, Decoder
from ...model.streams import logarithm
from .graph import PRESENT, Graph, Singles, fill

# Guards, which come into play only where weights are all but frozen.
LEAST_VARIANCE = 1e-6
LEAST_CHANCE = 1e-18

# A fit of (2 Φ(−z))^(−1/16) on 0 <= z <= 9. It gives Φ(−z) to 1 part in 50,000 up to z = 4.
_TAIL_END = 9.0
# The coefficients of z^8 and z^9, z^6 and z^7, and so on.
_TAIL_FIT = (
    (-7.47574401e-07, 4.00723171e-08),
    (-3.41151559e-05, 7.28408808e-06),
    (-1.66329127e-04, 1.68984328e-04),
    (2.10605316e-02, 3.46400013e-03),
    (1.0, 4.98790626e-02),
)

# Of a branch: M − κ√n, V, Ψ if it votes wrong, and what a right vote adds to that.
EXCESS, VARIANCE, IF_WRONG, GAIN = range(4)
# The chance to be in a state before a branch votes, and from there to store the pattern.
_REACH, _STORE = 0, 1
LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class Votes(Protocol):
    """What `decode` reads and writes, as in a `Graph`."""

    @property
    def decoder(self) -> Decoder: ...
    @property
    def branches(self) -> Singles: ...
    @property
    def chances(self) -> Singles: ...


@routine
def find_fields(graph: Graph, block: int) -> None:
    for branch in range(len(graph.branches)):
        excess, variance = 0 - read(graph.thresholds, (block, branch, 0)), spread(0)
        for i in inputs_of(graph, branch):
            x, bias = read(graph.inputs, (block, i, 0)), read(graph.biases, (block, i, 0))
            plus, minus = graph.beliefs[i, 0] * (1 - bias), graph.beliefs[i, 1] * (1 + bias)
            mean = (plus - minus) / (plus + minus)
            store(graph.means, (i, 0), mean)
            excess = excess + mean * x
            variance = variance + (1 - mean * mean) * (x * x)
        store(graph.branches, (branch, EXCESS, 0), excess)
        store(graph.branches, (branch, VARIANCE, 0), variance)


@routine
def decode(graph: Votes) -> Floats:
    """Ψ, and how it depends on each vote: the decoder's automaton, run forwards and backwards."""
    moves, chances, branches = graph.decoder.moves, graph.chances, graph.branches
    K, states, _ = moves.shape
    fill(chances, 0)
    store(chances, (_REACH, 0, UNDECIDED, 0), spread(1))
    store(chances, (_STORE, K, UNDECIDED, 0), spread(1))
    for branch in range(K):
        variance = at_least(read(branches, (branch, VARIANCE, 0)), LEAST_VARIANCE)
        right = normal_cdf(read(branches, (branch, EXCESS, 0)) / root(variance))
        store(branches, (branch, GAIN, 0), right)  # Kept there until the way back.
        for state in range(UNDECIDED, states):
            reach = read(chances, (_REACH, branch, state, 0))
            for vote, chance in ((RIGHT, right), (WRONG, 1 - right)):
                target = (_REACH, branch + 1, moves[branch, state, vote], 0)
                store(chances, target, read(chances, target) + reach * chance)
    for branch in range(K - 1, -1, -1):
        right, if_wrong, gain = read(branches, (branch, GAIN, 0)), spread(0), spread(0)
        for state in range(UNDECIDED, states):
            after_wrong = read(chances, (_STORE, branch + 1, moves[branch, state, WRONG], 0))
            more = read(chances, (_STORE, branch + 1, moves[branch, state, RIGHT], 0)) - after_wrong
            store(chances, (_STORE, branch, state, 0), after_wrong + right * more)
            reach = read(chances, (_REACH, branch, state, 0))
            if_wrong, gain = if_wrong + reach * after_wrong, gain + reach * more
        store(branches, (branch, IF_WRONG, 0), if_wrong)
        store(branches, (branch, GAIN, 0), gain)
    return read(chances, (_STORE, 0, UNDECIDED, 0))


@routine
def first_loss(graph: Graph, kappa: float) -> float:
    """−ln Ψ of a typical pattern for unbiased weights: the entropy that a first pattern costs."""
    for branch in range(len(graph.branches)):
        store(graph.branches, (branch, EXCESS, 0), spread(-min(max(kappa, -1e3), 1e3)))
        store(graph.branches, (branch, VARIANCE, 0), spread(1))
    return max(-logarithm(max(largest(decode(graph)), LEAST_CHANCE)), 1e-4)


@step
def inputs_of(graph: Graph, branch: int) -> range:
    n = len(graph.beliefs) // len(graph.branches)
    return range(np.uint64(branch * n), np.uint64(branch * n + n))


@step
def normal_cdf(z: Floats) -> Floats:
    distance = at_most(magnitude(z), _TAIL_END)
    square, even, odd = distance * distance, spread(_TAIL_FIT[0][0]), spread(_TAIL_FIT[0][1])
    for even_term, odd_term in _TAIL_FIT[1:]:
        even, odd = even * square + even_term, odd * square + odd_term
    power = even + odd * distance
    for _ in range(4):
        power = power * power
    tail = 0.5 / power
    return if_negative(z, tail, 1 - tail)


@step
def if_present(graph: Graph, block: int, values: Floats, otherwise: float) -> Floats:
    """The last block may have lanes beyond the patterns that count."""
    beyond = read(LANE_NUMBERS, 0) - (graph.counts[PRESENT] - block * LANES)
    return if_negative(beyond, values, otherwise)
