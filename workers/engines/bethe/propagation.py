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
    largest,
    magnitude,
    product,
    read,
    root,
    spread,
)
from ...compiling.intrinsics import is_raised
from ...compiling.jit import routine, step
from ...compiling.vectors import store
from ...model.streams import logarithm
from .fields import (
    EXCESS,
    GAIN,
    IF_WRONG,
    LEAST_CHANCE,
    LEAST_VARIANCE,
    VARIANCE,
    decode,
    find_fields,
    if_present,
    inputs_of,
    normal_cdf,
)
from .graph import PRESENT, Graph, blocks_for, fill, forget

# The share of the new bias in a sweep's result.
_MIXING = 0.7
# Messages have converged once a sweep would change none by this much.
TOLERANCE = 1e-4
_MOST_SWEEPS = 200

# Guards, which come into play only where weights are all but frozen.
_STRONGEST_BIAS = 1 - 2.0**-20
_LONGEST_ODDS = 1e15


@routine
def bethe_entropy(graph: Graph, stop: NDArray[np.uint8]) -> tuple[float, bool]:
    """S_B, and whether the messages converged. If not, it is taken where they came nearest."""
    forget(graph)
    least, nearest = np.inf, 0
    for sweeps in range(1, _MOST_SWEEPS + 1):
        change = sweep(graph, _MIXING)
        if change < TOLERANCE or is_raised(stop):
            return entropy(graph), _is_consistent(graph)
        if change < least:
            least, nearest = change, sweeps
    forget(graph)
    for _ in range(nearest):
        if not is_raised(stop):
            sweep(graph, _MIXING)
    return entropy(graph), False


@routine
def sweep(graph: Graph, mixing: float) -> float:
    """Update all biases at once, and return the largest change that was called for."""
    N, change = len(graph.beliefs), spread(0)
    fill(graph.products, 1)
    for block in range(np.uint64(blocks_for(graph.counts[PRESENT]))):
        find_fields(graph, block)
        decode(graph)
        # Short loops, of which a CPU overlaps many turns, are quicker than one long loop.
        _shift_fields(graph, block)
        for k in range(np.uint64(2 * N)):
            store(graph.votes, (k, 0), normal_cdf(read(graph.votes, (k, 0))))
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
        find_fields(graph, block)
        stored = at_least(decode(graph), LEAST_CHANCE)
        total += logarithm(product(if_present(graph, block, stored, 1)))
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
        find_fields(graph, block)
        if largest(if_present(graph, block, 1e3 * LEAST_CHANCE - decode(graph), 0)) > 0:
            return False
    return True


@step
def _shift_fields(graph: Graph, block: int) -> None:
    """The argument of Φ for each weight's branch, with that weight at +1 and at −1."""
    for branch in range(len(graph.branches)):
        excess = read(graph.branches, (branch, EXCESS, 0))
        variance = read(graph.branches, (branch, VARIANCE, 0))
        for i in inputs_of(graph, branch):
            x, mean = read(graph.inputs, (block, i, 0)), read(graph.means, (i, 0))
            scale = 1 / root(at_least(variance - (1 - mean * mean) * (x * x), LEAST_VARIANCE))
            store(graph.votes, (i + i, 0), (excess - mean * x + x) * scale)
            store(graph.votes, (i + i, LANES), (excess - mean * x - x) * scale)


@step
def _move_biases(graph: Graph, block: int, mixing: float) -> Floats:
    change, present = spread(0), if_present(graph, block, spread(1), 0)
    for branch in range(len(graph.branches)):
        if_wrong = read(graph.branches, (branch, IF_WRONG, 0))
        gain = read(graph.branches, (branch, GAIN, 0))
        for i in inputs_of(graph, branch):
            plus, minus = read(graph.votes, (i + i, 0)), read(graph.votes, (i + i, LANES))
            both = at_least(2 * if_wrong + gain * (plus + minus), LEAST_CHANCE)
            old = present * read(graph.biases, (block, i, 0))
            move = present * _STRONGEST_BIAS * gain * (plus - minus) / both - old
            bias = old + mixing * move
            store(graph.biases, (block, i, 0), bias)
            _collect(graph, i, (1 + bias) / (1 - bias))
            change = at_least(magnitude(move), change)
    return change


@step
def _collect(graph: Graph, i: int, factor: Floats) -> None:
    collected = read(graph.products, (i, 0)) * factor
    store(graph.products, (i, 0), at_most(at_least(collected, 1 / _LONGEST_ODDS), _LONGEST_ODDS))
