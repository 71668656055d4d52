"""A teacher: hidden weights whose outputs are the labels, each flipped with a given chance.

Its weights and its flips come from a stream of their own, keyed by the seed, N and the sample. So
all networks and kinds of pattern have the same teacher, and more noise only adds flips.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.ensembles import TEACHERS
from ...common.networks import Network
from ..compiling.jit import kernel, routine
from .streams import draw_uniform


class Teacher(NamedTuple):
    seed: int
    noise: float
    values: NDArray[np.int64]  # of the alphabet
    stores: NDArray[np.bool_]  # the network's decoder
    weights: NDArray[np.int64]  # (K, n): those of the sample in hand. Random labels have none.


def new_teacher(network: Network, N: int, seed: int, noise: float) -> Teacher:
    """With N = 0 it leaves the labels random."""
    weights = np.empty((network.branches, N // network.branches), np.int64)
    return Teacher(seed, noise, np.array(network.alphabet.values), network.decoder, weights)


def draw_teachers(network: Network, N: int, seed: int, samples: range) -> NDArray[np.int64]:
    """The weights (sample, N)."""
    return _weights_of(new_teacher(network, N, seed, 0.0), samples.start, len(samples))


@kernel
def _weights_of(teacher: Teacher, first: int, count: int) -> NDArray[np.int64]:
    weights = np.empty((count, teacher.weights.size), np.int64)
    for index in range(count):
        turn_to(teacher, first + index)
        for i, weight in enumerate(teacher.weights.flat):
            weights[index, i] = weight
    return weights


@routine
def turn_to(teacher: Teacher, sample: int) -> None:
    K, n = teacher.weights.shape
    for branch in range(K):
        for i in range(n):
            chance = draw_uniform(teacher.seed, TEACHERS, K * n, sample, branch * n + i)
            teacher.weights[branch, i] = teacher.values[int(chance * teacher.values.size)]


@routine
def label_of(teacher: Teacher, sample: int, mu: int, row: NDArray[np.int64], coin: int) -> int:
    """Of pattern μ, whose random label is `coin`. A zero field of the teacher's takes that sign."""
    K, n = teacher.weights.shape
    if not n:
        return coin
    positive, stride = 0, n if row.size > n else 0
    for branch in range(K):
        field = 0
        for i in range(n):
            field += teacher.weights[branch, i] * row[branch * stride + i]
        positive |= ((field if field else coin) > 0) << branch
    is_flipped = draw_uniform(teacher.seed, TEACHERS, K * n, sample, -1 - mu) < teacher.noise
    return 1 if teacher.stores[positive] != is_flipped else -1


@kernel
def teach(teacher: Teacher, sample: int, rows: NDArray[np.int64], labels: NDArray) -> None:
    """Replace the random labels of a sample's first patterns."""
    turn_to(teacher, sample)
    for mu in range(len(rows)):
        labels[mu] = label_of(teacher, sample, mu, rows[mu], labels[mu])
