"""A walker: a sample that grows pattern by pattern, with the magnetisations m of its weights.

They come from approximate message passing. A branch of n weights has the variance V, the mean of
1 − m², and for pattern μ the field ω = Σ_i m x/√n − V g. The force g = ∂ ln Ψ/∂ω is how hard the
pattern pulls on that field. Then m = tanh(Σ_μ g x/√n + A m), with the stiffness A = −Σ_μ ∂g/∂ω/n.

Rough magnetisations loosen the bound, but cannot make it false. So a pattern is kept in 8 bits,
and the messages get a fixed number of sweeps. Stored values depend on every constant here.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.floats import (
    LANES,
    Floats,
    as_singles,
    at_least,
    at_most,
    if_negative,
    read,
    spread,
    total,
)
from ...compiling.jit import allocating, routine, step
from ...compiling.vectors import aligned_bytes, load, store
from ...model.decoders import Decoder
from ...model.streams import exponential
from ..bethe.fields import EXCESS, GAIN, LANE_NUMBERS, VARIANCE, decode
from ..bethe.graph import Singles, blocks_for, fill

# An input of 1 is kept as this whole number.
UNIT = 32
# The sweeps after each pattern, and the share of the new magnetisations in a sweep's result.
_SWEEPS, _MIXING = 2, 0.7
# Guards, which come into play only where weights are all but frozen.
_LEAST_VARIANCE = 0.02
_STRONGEST_FIELD = 4.0

Bytes = NDArray[np.int8]


class Walkers(NamedTuple):
    """The first axis of each array runs over the walkers."""

    inputs: Bytes  # (walker, block, N, lane), with the labels absorbed
    forces: Singles  # (walker, block, K, lane)
    means: Singles  # (walker, N and more, up to a whole vector)
    # 2^N times the Ψ of each pattern when it came: exp S, a running guess at the solutions.
    guesses: NDArray[np.float64]


class Desk(NamedTuple):
    """What all walkers share, and scratch for the one in hand."""

    decoder: Decoder
    threshold: float  # that the field of a branch must exceed, which is about κ√n
    least_chance: float  # see `Plan`
    branches: Singles  # (K, quantity, lane), as `decode` takes them
    chances: Singles
    variances: Singles  # (K,)
    stiffness: Singles  # (K, lane)
    pulls: Singles  # (N, lane): Σ g x
    fields: Singles  # like the means of one walker


@allocating
def new_walkers(count: int, N: int, K: int, most_patterns: int) -> Walkers:
    blocks = blocks_for(most_patterns)
    return Walkers(
        np.zeros((count, blocks, N, LANES), np.int8),
        np.zeros((count, blocks, K, LANES), np.float32),
        np.zeros((count, LANES * blocks_for(N)), np.float32),
        np.full(count, math.ldexp(1.0, N)),
    )


@allocating
def new_desk(decoder: Decoder, N: int, threshold: float, least_chance: float) -> Desk:
    K, states, _ = decoder.moves.shape
    return Desk(
        decoder,
        threshold,
        least_chance,
        np.empty((K, 4, LANES), np.float32),
        np.empty((2, K + 1, max(states, 2), LANES), np.float32),
        np.empty(K, np.float32),
        np.empty((K, LANES), np.float32),
        aligned_bytes(4 * N * LANES).view(np.float32).reshape(N, LANES),
        np.zeros(LANES * blocks_for(N), np.float32),
    )


@routine
def copy_walker(walkers: Walkers, source: int, target: int, P: int) -> None:
    inputs = walkers.inputs[source, : blocks_for(P)]
    for k in range(0, inputs.size, LANES):
        store(walkers.inputs[target], k, load(inputs, k, LANES))
    for k in range(0, walkers.forces[source].size, LANES):
        store(walkers.forces[target], k, read(walkers.forces[source], k))
    for k in range(0, walkers.means[source].size, LANES):
        store(walkers.means[target], k, read(walkers.means[source], k))
    walkers.guesses[target] = walkers.guesses[source]


@routine
def settle(walkers: Walkers, walker: int, P: int, desk: Desk) -> None:
    """Let the magnetisations follow the first P patterns, of which the last is new."""
    for _ in range(_SWEEPS):
        _sweep(walkers.inputs[walker], walkers.forces[walker], walkers.means[walker], P, desk)


@routine
def _sweep(inputs: Bytes, forces: Singles, means: Singles, P: int, desk: Desk) -> None:
    """Both passes over a block of patterns come together, while it is in the cache."""
    K, n = len(desk.branches), len(desk.pulls) // len(desk.branches)
    for branch in range(K):
        desk.variances[branch] = max(1 - _squares(means, branch * n, n) / n, _LEAST_VARIANCE)
    fill(desk.pulls, 0)
    fill(desk.stiffness, 0)
    for block in range(blocks_for(P)):
        _find_fields(inputs[block], forces[block], means, desk)
        beyond = read(LANE_NUMBERS, 0) - (P - block * LANES)
        per_chance = if_negative(beyond, 1 / chance_stored(desk), 0)
        for branch in range(K):
            force = _force(desk, branch, per_chance)
            store(forces, (block, branch, 0), force)
            _pull(inputs[block], force, desk.pulls, branch * n, n)
    _move_means(means, desk)


@step
def _find_fields(block: Bytes, forces: Singles, means: Singles, desk: Desk) -> None:
    n = len(desk.pulls) // len(desk.branches)
    for branch, variance in enumerate(desk.variances):
        excess = project(block, means, branch * n, n) * (1 / UNIT) - desk.threshold
        excess = excess * (1 / math.sqrt(n)) - variance * read(forces, (branch, 0))
        store(desk.branches, (branch, EXCESS, 0), excess)
        store(desk.branches, (branch, VARIANCE, 0), spread(variance))


@step
def _move_means(means: Singles, desk: Desk) -> None:
    n = len(desk.pulls) // len(desk.branches)
    scale = 1 / (UNIT * math.sqrt(n))
    for branch in range(len(desk.branches)):
        stiffness = total(read(desk.stiffness, (branch, 0))) / n
        for i in range(np.uint64(branch * n), np.uint64(branch * n + n)):
            desk.fields[i] = total(read(desk.pulls, (i, 0))) * scale + stiffness * means[i]
    for i in range(0, means.size, LANES):
        old = read(means, i)
        store(means, i, old + _MIXING * (_tanh(read(desk.fields, i)) - old))


@step
def chance_stored(desk: Desk) -> Floats:
    """Ψ of the fields on the desk."""
    return at_least(decode(desk), desk.least_chance)


@step
def _force(desk: Desk, branch: int, per_chance: Floats) -> Floats:
    """g, which also adds to the stiffness."""
    variance = desk.variances[branch]
    excess = read(desk.branches, (branch, EXCESS, 0))
    density = exponential(at_least(excess * excess * (-0.5 / variance), -20))
    force = read(desk.branches, (branch, GAIN, 0)) * density * per_chance
    force = force * (1 / math.sqrt(2 * math.pi * variance))
    stiffness = force * (force + excess * (1 / variance))
    store(desk.stiffness, (branch, 0), read(desk.stiffness, (branch, 0)) + stiffness)
    return force


@step
def project(block: Bytes, vector: Singles, first: int, n: int) -> Floats:
    """Of 16 patterns on the vector, over n weights. Two sums, so that neither waits for itself."""
    even = odd = spread(0)
    for pair in range(np.uint64(n // 2)):
        i = np.uint64(first) + pair + pair
        even = even + _inputs_at(block, i) * vector[i]
        odd = odd + _inputs_at(block, i + np.uint64(1)) * vector[i + np.uint64(1)]
    if n % 2:
        even = even + _inputs_at(block, np.uint64(first + n - 1)) * vector[first + n - 1]
    return even + odd


@step
def _pull(block: Bytes, force: Floats, pulls: Singles, first: int, n: int) -> None:
    for i in range(np.uint64(first), np.uint64(first + n)):
        at = i * np.uint64(LANES)
        store(pulls, at, read(pulls, at) + _inputs_at(block, i) * force)


@step
def _inputs_at(block: Bytes, i: int) -> Floats:
    return as_singles(load(block, i * np.uint64(LANES), LANES))


@step
def _squares(values: Singles, first: int, n: int) -> float:
    found = 0.0
    for i in range(np.uint64(first), np.uint64(first + n)):
        found += values[i] * values[i]
    return found


@step
def _tanh(field: Floats) -> Floats:
    odds = exponential(2 * at_most(at_least(field, -_STRONGEST_FIELD), _STRONGEST_FIELD))
    return (odds - 1) / (odds + 1)
