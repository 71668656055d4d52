"""The candidates for a walker's next pattern: one drawn pattern, under many changes of sign.

Changing signs leaves a random pattern as random as it was. So a mean over the candidates is an
unbiased mean over all patterns, for the price of drawing one. Candidate 0 is the drawn pattern,
and the second half are the first half reversed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....common.ensembles import BINARY, GAUSSIAN_SCALE
from ...compiling.floats import LANES, Floats, if_negative, read, spread
from ...compiling.jit import allocating, routine, step
from ...compiling.vectors import store
from ...model.samples import Stream
from ...model.streams import draw_pattern, new_points
from ..bethe.fields import EXCESS, VARIANCE
from ..bethe.graph import Singles
from .walker import UNIT, Bytes, Desk, Walkers, chance_stored, project, settle


class Candidates(NamedTuple):
    signs: Bytes  # (block, N, lane), of the first half
    chances: Singles  # (candidate,): Ψ
    # The bit set of the branches that the planted weights, all +1, get right.
    votes: Singles  # (candidate,)
    # The rest is scratch.
    inputs: Singles  # (N,): of the drawn pattern
    products: Singles  # (N,): m x
    row: NDArray[np.int64]
    points: NDArray[np.float64]


@allocating
def new_candidates(stream: Stream, population: int, blocks: int) -> Candidates:
    N, count = stream.N, 2 * blocks * LANES
    signs, row, points = np.ones((blocks, N, LANES), np.int8), np.empty(N, np.int64), new_points(N)
    for candidate in range(1, blocks * LANES):
        draw_pattern(stream.seed, BINARY, population, -candidate, row, points)
        for i in range(N):
            signs[candidate // LANES, i, candidate % LANES] = row[i]
    chances, votes = np.empty(count, np.float32), np.empty(count, np.float32)
    inputs, products = np.empty(N, np.float32), np.empty(N, np.float32)
    return Candidates(signs, chances, votes, inputs, products, row, points)


@routine
def draw_candidates(candidates: Candidates, stream: Stream, sample: int, mu: int) -> None:
    label = draw_pattern(stream.seed, stream.kind, sample, mu, candidates.row, candidates.points)
    scale = label / (1 if stream.kind == BINARY else GAUSSIAN_SCALE)
    for i in range(stream.N):
        candidates.inputs[i] = candidates.row[i] * scale


@routine
def find_chances(candidates: Candidates, means: Singles, desk: Desk) -> None:
    K, half = len(desk.branches), candidates.chances.size // 2
    n = candidates.inputs.size // K
    for branch in range(K):
        variance = 0.0
        for i in range(np.uint64(branch * n), np.uint64(branch * n + n)):
            x = candidates.inputs[i]
            candidates.products[i] = means[i] * x
            variance += x * x - candidates.products[i] * candidates.products[i]
        store(desk.branches, (branch, VARIANCE, 0), spread(variance))
    for block in range(len(candidates.signs)):
        for branch in range(K):
            field = project(candidates.signs[block], candidates.products, branch * n, n)
            store(desk.branches, (branch, EXCESS, 0), field - desk.threshold)
        store(candidates.chances, block * LANES, chance_stored(desk))
        for branch in range(K):
            excess = read(desk.branches, (branch, EXCESS, 0))
            store(desk.branches, (branch, EXCESS, 0), -2 * desk.threshold - excess)
        store(candidates.chances, half + block * LANES, chance_stored(desk))


@routine
def find_votes(candidates: Candidates, desk: Desk) -> None:
    K, half = len(desk.branches), candidates.votes.size // 2
    n = candidates.inputs.size // K
    for block in range(len(candidates.signs)):
        votes = reversed_votes = spread(0)
        for branch in range(K):
            field = project(candidates.signs[block], candidates.inputs, branch * n, n)
            votes = votes + _bit_if_right(field, branch, desk)
            reversed_votes = reversed_votes + _bit_if_right(0 - field, branch, desk)
        store(candidates.votes, block * LANES, votes)
        store(candidates.votes, half + block * LANES, reversed_votes)


@step
def _bit_if_right(field: Floats, branch: int, desk: Desk) -> Floats:
    return if_negative(desk.threshold - field, 1 << branch, 0)


@routine
def accept(
    candidates: Candidates, chosen: int, walkers: Walkers, walker: int, mu: int, desk: Desk
) -> None:
    """Make a candidate the walker's pattern μ."""
    is_reversed, place = divmod(chosen, candidates.chances.size // 2)
    signs, inputs = candidates.signs[place // LANES], walkers.inputs[walker, mu // LANES]
    unit = -UNIT if is_reversed else UNIT
    for i in range(candidates.inputs.size):
        value = math.floor(candidates.inputs[i] * (unit * signs[i, place % LANES]) + 0.5)
        inputs[i, mu % LANES] = min(max(value, -127), 127)
    walkers.guesses[walker] *= candidates.chances[chosen]
    settle(walkers, walker, mu + 1, desk)
