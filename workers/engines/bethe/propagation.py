"""Relaxed belief propagation, and the Bethe entropy S_B: its prediction of ln Z for one sample.

Without pattern μ, weight i has the mean m(μ,i). The field of a branch is taken to be Gaussian, with

    M = Σ_i m x,    V = Σ_i (1 − m²) x²,

so the branch votes right with the probability Φ((M − κ√n)/√V), and the decoder stores the pattern
with some probability Ψ. Setting one weight to ±1 turns that into Ψ±, and the pattern biases the
weight by t = (Ψ+ − Ψ−)/(Ψ+ + Ψ−). The odds of a weight are Π_μ (1 + t)/(1 − t), and leaving out one
factor gives m. The messages t start at 0. At the fixed point

    S_B = Σ_μ ln Ψ + Σ_i ln [Π_μ (1 + t) + Π_μ (1 − t)] − Σ_μi ln(1 + m t).

Stored values depend on every constant here, and on the order of every operation.
"""

import numpy as np
from numpy.typing import NDArray

from ...compiling.floats import (
    LANES,
    Floats,
    at_least,
    at_most,
    if_negative,
    largest,
    magnitude,
    product,
    read,
    root,
    spread,
    write,
)
from ...compiling.intrinsics import is_raised
from ...compiling.jit import routine, step
from ...model.decoders import RIGHT, UNDECIDED, WRONG
from ...model.streams import logarithm
from .graph import PRESENT, Graph, blocks_for, fill, forget

# The share of the new bias in a sweep's result.
MIXING = 0.7
# Messages have converged once a sweep would change none by this much.
TOLERANCE = 1e-4
MOST_SWEEPS = 200

# Guards, which come into play only where weights are all but frozen.
_LEAST_VARIANCE = 1e-6
_LEAST_CHANCE = 1e-18
_STRONGEST_BIAS = 1 - 2.0**-20
_LONGEST_ODDS = 1e15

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
_EXCESS, _VARIANCE, _IF_WRONG, _GAIN = range(4)
# The chance to be in a state before a branch votes, and from there to store the pattern.
_REACH, _STORE = 0, 1
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


@routine
def bethe_entropy(graph: Graph, stop: NDArray[np.uint8]) -> tuple[float, bool]:
    """S_B, and whether the messages converged. If not, it is taken where they came nearest."""
    forget(graph)
    least, nearest = np.inf, 0
    for sweeps in range(1, MOST_SWEEPS + 1):
        change = sweep(graph, MIXING)
        if change < TOLERANCE or is_raised(stop):
            return entropy(graph), _is_consistent(graph)
        if change < least:
            least, nearest = change, sweeps
    forget(graph)
    for _ in range(nearest):
        if not is_raised(stop):
            sweep(graph, MIXING)
    return entropy(graph), False


@routine
def first_loss(graph: Graph, kappa: float) -> float:
    """−ln Ψ of a typical pattern for unbiased weights: the entropy that a first pattern costs."""
    for branch in range(len(graph.branches)):
        write(graph.branches, (branch, _EXCESS, 0), spread(-min(max(kappa, -1e3), 1e3)))
        write(graph.branches, (branch, _VARIANCE, 0), spread(1))
    return max(-logarithm(max(largest(_decode(graph)), _LEAST_CHANCE)), 1e-4)


@routine
def sweep(graph: Graph, mixing: float) -> float:
    """Update all biases at once, and return the largest change that was called for."""
    N, change = len(graph.beliefs), spread(0)
    fill(graph.products, 1)
    for block in range(np.uint64(blocks_for(graph.counts[PRESENT]))):
        _find_fields(graph, block)
        _decode(graph)
        # Short loops, of which a CPU overlaps many turns, are quicker than one long loop.
        _shift_fields(graph, block)
        for k in range(np.uint64(2 * N)):
            write(graph.votes, (k, 0), _normal_cdf(read(graph.votes, (k, 0))))
        change = at_least(_move_biases(graph, block, mixing), change)
    for i in range(N):
        odds = min(max(product(read(graph.products, (i, 0))), 1 / _LONGEST_ODDS), _LONGEST_ODDS)
        minus = 1 / (1 + odds)
        graph.beliefs[i, 0], graph.beliefs[i, 1] = odds * minus, minus
    return largest(change)


@routine
def entropy(graph: Graph) -> float:
    """S_B of the present messages. A weight's term is ln Π_μ (1 ± t)/(1 + m t) − ln belief(±)."""
    total = 0.0
    fill(graph.products, 1)
    for block in range(np.uint64(blocks_for(graph.counts[PRESENT]))):
        _find_fields(graph, block)
        stored = at_least(_decode(graph), _LEAST_CHANCE)
        total += logarithm(product(_if_present(graph, block, stored, 1)))
        for i in range(len(graph.beliefs)):
            bias, mean = read(graph.biases, (block, i, 0)), read(graph.means, (i, 0))
            likelier = 1.0 if graph.beliefs[i, 0] > graph.beliefs[i, 1] else -1.0
            _collect(graph, i, (1 + likelier * bias) / (1 + mean * bias))
    for i in range(len(graph.beliefs)):
        belief = max(graph.beliefs[i, 0], graph.beliefs[i, 1])
        total += logarithm(product(read(graph.products, (i, 0))) / belief)
    return total


@routine
def _is_consistent(graph: Graph) -> bool:
    """Messages can also come to rest on the guards, where they contradict a pattern."""
    for block in range(np.uint64(blocks_for(graph.counts[PRESENT]))):
        _find_fields(graph, block)
        if largest(_if_present(graph, block, 1e3 * _LEAST_CHANCE - _decode(graph), 0)) > 0:
            return False
    return True


@routine
def _find_fields(graph: Graph, block: int) -> None:
    for branch in range(len(graph.branches)):
        excess, variance = 0 - read(graph.thresholds, (block, branch, 0)), spread(0)
        for i in _weights_of(graph, branch):
            x, bias = read(graph.inputs, (block, i, 0)), read(graph.biases, (block, i, 0))
            plus, minus = graph.beliefs[i, 0] * (1 - bias), graph.beliefs[i, 1] * (1 + bias)
            mean = (plus - minus) / (plus + minus)
            write(graph.means, (i, 0), mean)
            excess = excess + mean * x
            variance = variance + (1 - mean * mean) * (x * x)
        write(graph.branches, (branch, _EXCESS, 0), excess)
        write(graph.branches, (branch, _VARIANCE, 0), variance)


@routine
def _decode(graph: Graph) -> Floats:
    """Ψ, and how it depends on each vote: the decoder's automaton, run forwards and backwards."""
    moves, chances, branches = graph.decoder.moves, graph.chances, graph.branches
    K, states, _ = moves.shape
    fill(chances, 0)
    write(chances, (_REACH, 0, UNDECIDED, 0), spread(1))
    write(chances, (_STORE, K, UNDECIDED, 0), spread(1))
    for branch in range(K):
        variance = at_least(read(branches, (branch, _VARIANCE, 0)), _LEAST_VARIANCE)
        right = _normal_cdf(read(branches, (branch, _EXCESS, 0)) / root(variance))
        write(branches, (branch, _GAIN, 0), right)  # Kept there until the way back.
        for state in range(UNDECIDED, states):
            reach = read(chances, (_REACH, branch, state, 0))
            for vote, chance in ((RIGHT, right), (WRONG, 1 - right)):
                target = (_REACH, branch + 1, moves[branch, state, vote], 0)
                write(chances, target, read(chances, target) + reach * chance)
    for branch in range(K - 1, -1, -1):
        right, if_wrong, gain = read(branches, (branch, _GAIN, 0)), spread(0), spread(0)
        for state in range(UNDECIDED, states):
            after_wrong = read(chances, (_STORE, branch + 1, moves[branch, state, WRONG], 0))
            more = read(chances, (_STORE, branch + 1, moves[branch, state, RIGHT], 0)) - after_wrong
            write(chances, (_STORE, branch, state, 0), after_wrong + right * more)
            reach = read(chances, (_REACH, branch, state, 0))
            if_wrong, gain = if_wrong + reach * after_wrong, gain + reach * more
        write(branches, (branch, _IF_WRONG, 0), if_wrong)
        write(branches, (branch, _GAIN, 0), gain)
    return read(chances, (_STORE, 0, UNDECIDED, 0))


@step
def _shift_fields(graph: Graph, block: int) -> None:
    """The argument of Φ for each weight's branch, with that weight at +1 and at −1."""
    for branch in range(len(graph.branches)):
        excess = read(graph.branches, (branch, _EXCESS, 0))
        variance = read(graph.branches, (branch, _VARIANCE, 0))
        for i in _weights_of(graph, branch):
            x, mean = read(graph.inputs, (block, i, 0)), read(graph.means, (i, 0))
            scale = 1 / root(at_least(variance - (1 - mean * mean) * (x * x), _LEAST_VARIANCE))
            write(graph.votes, (i + i, 0), (excess - mean * x + x) * scale)
            write(graph.votes, (i + i, LANES), (excess - mean * x - x) * scale)


@step
def _move_biases(graph: Graph, block: int, mixing: float) -> Floats:
    change, present = spread(0), _if_present(graph, block, spread(1), 0)
    for branch in range(len(graph.branches)):
        if_wrong = read(graph.branches, (branch, _IF_WRONG, 0))
        gain = read(graph.branches, (branch, _GAIN, 0))
        for i in _weights_of(graph, branch):
            plus, minus = read(graph.votes, (i + i, 0)), read(graph.votes, (i + i, LANES))
            both = at_least(2 * if_wrong + gain * (plus + minus), _LEAST_CHANCE)
            old = present * read(graph.biases, (block, i, 0))
            move = present * _STRONGEST_BIAS * gain * (plus - minus) / both - old
            bias = old + mixing * move
            write(graph.biases, (block, i, 0), bias)
            _collect(graph, i, (1 + bias) / (1 - bias))
            change = at_least(magnitude(move), change)
    return change


@step
def _weights_of(graph: Graph, branch: int) -> range:
    n = len(graph.beliefs) // len(graph.branches)
    return range(np.uint64(branch * n), np.uint64(branch * n + n))


@step
def _normal_cdf(z: Floats) -> Floats:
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
def _if_present(graph: Graph, block: int, values: Floats, otherwise: float) -> Floats:
    """The last block may have lanes beyond the patterns that count."""
    beyond = read(_LANE_NUMBERS, 0) - (graph.counts[PRESENT] - block * LANES)
    return if_negative(beyond, values, otherwise)


@step
def _collect(graph: Graph, i: int, factor: Floats) -> None:
    collected = read(graph.products, (i, 0)) * factor
    write(graph.products, (i, 0), at_most(at_least(collected, 1 / _LONGEST_ODDS), _LONGEST_ODDS))
