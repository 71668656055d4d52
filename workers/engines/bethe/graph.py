"""The patterns and the messages of belief propagation, in blocks of 16 patterns side by side."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.floats import LANES
from ...compiling.jit import allocating, routine, step
from ...model.decoders import Decoder
from ...model.samples import Stream, largest_field
from ...model.streams import draw_pattern, new_points
from ...model.teachers import label_of, turn_to

Singles = NDArray[np.float32]


class Graph(NamedTuple):
    decoder: Decoder
    # Each branch of each pattern is scaled to length 1, and has its label absorbed.
    inputs: Singles  # (block, N, lane)
    thresholds: Singles  # (block, K, lane): κ√n on that scale
    counts: NDArray[np.int64]  # (2,): the patterns that are _LOADED, and those PRESENT, which count
    # tanh u, where u is the field that a pattern puts on a weight.
    biases: Singles  # (block, N, lane)
    # The probabilities of J = +1 and of J = −1, from all biases.
    beliefs: Singles  # (N, 2)

    # The rest is scratch. These are for the block in hand:
    means: Singles  # (N, lane): of a weight, without the pattern
    votes: Singles  # (2N, lane): the chance that its branch is right, if it is +1 and if −1
    branches: Singles  # (K, quantity, lane)
    chances: Singles  # (2, K + 1, state, lane): of the decoder's automaton
    # These collect a factor from each block:
    products: Singles  # (N, lane)
    sectors: NDArray[np.float64]  # (K, 2): see sectors.py
    # And these are for one pattern:
    row: NDArray[np.int64]  # (N,)
    points: NDArray[np.float64]


_LOADED, PRESENT = 0, 1


@allocating
def new_graph(decoder: Decoder, N: int, most_patterns: int) -> Graph:
    blocks, (K, states, _) = blocks_for(most_patterns), decoder.moves.shape
    return Graph(
        decoder,
        np.zeros((blocks, N, LANES), np.float32),
        np.zeros((blocks, K, LANES), np.float32),
        np.zeros(2, np.int64),
        np.zeros((blocks, N, LANES), np.float32),
        np.full((N, 2), 0.5, np.float32),
        np.empty((N, LANES), np.float32),
        np.empty((2 * N, LANES), np.float32),
        np.empty((K, 4, LANES), np.float32),
        np.empty((2, K + 1, max(states, 2), LANES), np.float32),
        np.empty((N, LANES), np.float32),
        np.empty((K, 2)),
        np.empty(N, np.int64),
        new_points(N),
    )


@step
def blocks_for(P: int) -> int:
    return (P + LANES - 1) // LANES


@step
def fill(array: Singles, value: float) -> None:
    for k in range(array.size):
        array.flat[k] = value


@routine
def forget(graph: Graph) -> None:
    """Start again from unbiased weights."""
    fill(graph.biases[: blocks_for(graph.counts[_LOADED])], 0)
    fill(graph.beliefs, 0.5)


@routine
def clear(graph: Graph) -> None:
    """Make ready for another sample."""
    forget(graph)
    graph.counts[_LOADED] = graph.counts[PRESENT] = 0


@routine
def take_patterns(graph: Graph, stream: Stream, index: int, P: int) -> None:
    """Let the first P patterns of a sample count, and draw those that are new."""
    K, is_given = stream.branches, stream.given_inputs.size > 0
    n = graph.row.size // K
    turn_to(stream.teacher, index)
    for mu in range(graph.counts[_LOADED], P):
        if not is_given:
            label = draw_pattern(stream.seed, stream.kind, index, mu, graph.row, graph.points)
            label = label_of(stream.teacher, index, mu, graph.row, label)
        for branch in range(K):
            inputs, kappa = graph.row[branch * n : (branch + 1) * n], stream.kappa
            if is_given:
                label, inputs = 1, stream.given_inputs[branch, mu]
                kappa = stream.given_kappas[branch, mu]
            _put_branch(graph, branch, mu, inputs, label, kappa)
    graph.counts[_LOADED], graph.counts[PRESENT] = max(P, graph.counts[_LOADED]), P


@step
def _put_branch(
    graph: Graph, branch: int, mu: int, inputs: NDArray[np.int64], label: int, kappa: float
) -> None:
    """`kappa` is in the units of these inputs."""
    n, block, lane = inputs.size, np.uint64(mu // LANES), np.uint64(mu % LANES)
    squares = 0.0
    for value in inputs:
        squares += float(value) * float(value)
    scale = 1 / math.sqrt(squares) if squares else 0.0
    for i in range(n):
        graph.inputs[block, np.uint64(branch * n + i), lane] = inputs[i] * (label * scale)
    # Even branches of ±1 inputs have zero fields, which fail.
    is_centred = not kappa and n % 2 == 1
    graph.thresholds[block, branch, lane] = 0 if is_centred else _threshold(inputs, kappa, scale)
    if not squares:  # A row of zeros passes only a negative margin.
        graph.thresholds[block, branch, lane] = -1 if kappa < 0 else 1


@routine
def _threshold(inputs: NDArray[np.int64], kappa: float, scale: float) -> float:
    size, is_binary = abs(inputs[0]), inputs[0] != 0
    for value in inputs:
        is_binary &= abs(value) == size
    level = parting_field(kappa, inputs.size, size) if is_binary else kappa * math.sqrt(inputs.size)
    # No field exceeds √n on this scale.
    return min(max(level * scale, -1e3), 1e3)


@step
def parting_field(kappa: float, n: int, unit: int) -> float:
    """Halfway between the highest field of n inputs ±unit that fails, and the lowest that passes.

    With κ√n in its place, S_B would miss ln Z by an amount that grows with N.
    """
    whole = largest_field(kappa, math.sqrt(n)) // unit
    return float(whole + (whole + n + 1 & 1)) * unit
