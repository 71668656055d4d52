"""The loops over samples, and along their patterns. Each returns how many samples it finished."""

import math

import numpy as np
from numpy.typing import NDArray

from ....common.ensembles import BINARY, GAUSSIAN_SCALE
from ...compiling.intrinsics import is_raised
from ...compiling.jit import allocating, kernel, routine, step
from ...model.decoders import Decoder
from ...model.samples import Stream
from ..shard import Shard
from .fields import first_loss
from .graph import Graph, clear, new_graph, parting_field, take_patterns
from .limits import LONGEST_WALK
from .propagation import bethe_entropy, entropy, sweep
from .sectors import sector_entropy

_LN_2 = 0.6931471805599453
# Near the capacity a pattern costs about this many times the entropy that the first one does.
_STEEPENING = 1.2
# The crude walk covers this share of the way that it expects to be left, and sweeps once.
# That predicts p_max better than converged messages do, which overreact at these sizes.
_STRIDE = 0.7
_CRUDE_MIXING = 0.85


@kernel
def entropy_samples(shard: Shard, Ps: NDArray[np.int64], found: NDArray[np.float64]) -> int:
    """Fill found (P, sample, 2) with S_B and whether it converged."""
    graph = new_graph(shard.decoder, shard.stream.N, Ps[-1])
    for index in range(found.shape[1]):
        clear(graph)
        for row in range(Ps.size):
            take_patterns(graph, shard.stream, shard.first + index, Ps[row])
            found[row, index, 0], found[row, index, 1] = bethe_entropy(graph, shard.stop)
        if is_raised(shard.stop):
            return index
    return found.shape[1]


@kernel
def crude_samples(shard: Shard, level: float, found: NDArray[np.float64]) -> int:
    """Fill found (sample, 2) with the P at which S_B falls below `level`, and a guess at P_B."""
    loss = _first_loss(shard.decoder, shard.stream)
    last = _patterns_to_lose(shard.stream.N, loss)
    graph = new_graph(shard.decoder, shard.stream.N, last)
    for index in range(len(found)):
        P, left = _walk(graph, shard.stream, shard.first + index, level, loss, last)
        found[index, 0], found[index, 1] = P, P + max(left, 0) / (_STEEPENING * loss)
        if is_raised(shard.stop):
            return index
    return len(found)


@kernel
def zero_samples(shard: Shard, found: NDArray[np.float64]) -> int:
    """Fill found (sample, 2) with P_B, and whether S_B converged on both sides of it."""
    stream, loss = shard.stream, _first_loss(shard.decoder, shard.stream)
    last = _patterns_to_lose(stream.N + 50, loss)
    graph = new_graph(shard.decoder, stream.N, last)
    for index in range(len(found)):
        sample = shard.first + index
        P, _ = _walk(graph, stream, sample, 0.0, loss, _patterns_to_lose(stream.N, loss))
        found[index, 0], found[index, 1] = _nearest_zero(graph, stream, sample, P, last, shard.stop)
        if is_raised(shard.stop):
            return index
    return len(found)


@allocating
def _first_loss(decoder: Decoder, stream: Stream) -> float:
    n, kappa = stream.N // stream.branches, stream.kappa / GAUSSIAN_SCALE
    if stream.kind == BINARY:
        kappa = parting_field(stream.kappa, n, np.int64(1)) / math.sqrt(n)
    return first_loss(new_graph(decoder, stream.N, np.int64(0)), kappa)


@step
def _patterns_to_lose(bits: int, loss: float) -> int:
    """Where the annealed entropy has fallen by that much. It bounds a walk."""
    return int(min(bits * _LN_2 / loss + 1, LONGEST_WALK))


@routine
def _walk(
    graph: Graph, stream: Stream, index: int, level: float, loss: float, last: int
) -> tuple[int, float]:
    """Add patterns until a crude S_B is below the level, and return P and that S_B.

    It never looks beyond the P that it returns. So the later patterns are still random, and
    may be replaced by others without bias.
    """
    clear(graph)
    P, left = 0, stream.N * _LN_2
    while P == 0 or (left >= level and last > P):
        sweeps = 1 if P else 2
        P = min(P + 1 + int(_STRIDE * max(left - level, 0) / (_STEEPENING * loss)), last)
        take_patterns(graph, stream, index, P)
        for _ in range(sweeps):
            sweep(graph, _CRUDE_MIXING)
        left = min(entropy(graph) + (sector_entropy(graph) if stream.kind == BINARY else 0), left)
    return P, left


@routine
def _nearest_zero(
    graph: Graph, stream: Stream, index: int, P: int, last: int, stop: NDArray[np.uint8]
) -> tuple[float, bool]:
    """Step from P until S_B changes sign, and interpolate. It is N ln 2 at P = 0."""
    take_patterns(graph, stream, index, P)
    here, here_converged = bethe_entropy(graph, stop)
    way = 1 if here > 0 else -1
    while P + way <= last and not is_raised(stop):
        take_patterns(graph, stream, index, P + way)
        there, there_converged = bethe_entropy(graph, stop)
        if (there > 0) != (here > 0):
            return P + way * here / (here - there), here_converged and there_converged
        P, here, here_converged = P + way, there, there_converged
    return float(P), False
