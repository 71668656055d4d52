"""A sample in the form that the kernels use: whole numbers, with the labels absorbed.

Whole numbers make a field the same in whatever order it is summed, so ties are decided alike by
every engine.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling.jit import kernel, step
from .experiment import Experiment
from .given import INPUT_BITS, Given
from .networks import parse_network
from .streams import draw_patterns

# A branch has under 64 inputs, so fields stay below this.
FIELD_LIMIT = 2 ** (INPUT_BITS + 6)


class Sample(NamedTuple):
    inputs: NDArray[np.int64]  # (K, P, n), each row in units of its own
    margins: NDArray[np.int64]  # (K, P): a branch votes right if its field exceeds this
    norms: NDArray[np.float64]  # (K, P): a field divided by this is a cosine


class Stream(NamedTuple):
    """Where kernels get their samples: the generator, or one given sample if that is not empty."""

    seed: int
    kind: int  # the ensemble's number
    N: int
    branches: int
    labelled_branches: int
    shares_inputs: np.bool_
    is_two_sided: np.bool_
    kappa: float  # the threshold, in the units of the inputs
    given: Sample


def stream_of(source: Experiment | Given, N: int) -> Stream:
    if isinstance(source, Given):
        given = make_sample(source.inputs, source.kappas)
        return Stream(0, 0, 0, 0, 0, np.False_, np.False_, 0.0, given)
    network, ensemble = parse_network(source.network), source.ensemble
    nothing = Sample(np.empty((0, 0, 0), np.int64), np.empty((0, 0), np.int64), np.empty((0, 0)))
    return Stream(
        source.seed,
        ensemble.number,
        int(N),
        network.branches,
        network.labelled_branches,
        np.bool_(network.shares_inputs),
        np.bool_(network.is_two_sided),
        network.threshold(source.kappa) * ensemble.scale,
        nothing,
    )


@kernel
def draw_sample(stream: Stream, index: int, P: int) -> Sample:
    """The first P rows. A two-sided unit has two a pattern, ξ and −ξ."""
    if stream.given.inputs.size:
        return stream.given
    K, n, halving = stream.branches, stream.N // stream.branches, np.int64(stream.is_two_sided)
    width, stride = (n, 0) if stream.shares_inputs else (stream.N, n)
    patterns, labels = draw_patterns(stream.seed, stream.kind, width, index, P + halving >> halving)
    inputs = np.empty((K, P, n), np.int64)
    kappas = np.empty((K, P))
    for branch in range(K):
        for row in range(P):
            mu = row >> halving
            sign = (labels[mu] if branch < stream.labelled_branches else 1) * (
                -1 if row & halving else 1
            )
            kappas[branch, row] = stream.kappa
            for i in range(n):
                inputs[branch, row, i] = sign * patterns[mu, branch * stride + i]
    return make_sample(inputs, kappas)


@kernel
def make_sample(inputs: NDArray[np.int64], kappas: NDArray[np.float64]) -> Sample:
    """Complete the inputs to a Sample, given the margin κ in the units of each row."""
    K, P, n = inputs.shape
    margins = np.empty((K, P), np.int64)
    norms = np.empty((K, P))
    for branch in range(K):
        for mu in range(P):
            squares = 0.0
            for i in range(n):
                squares += float(inputs[branch, mu, i]) * float(inputs[branch, mu, i])
            # Any norm gives a row of zeros the cosine 0.
            norms[branch, mu] = math.sqrt(n * squares) if squares else 1.0
            margins[branch, mu] = largest_field(kappas[branch, mu], math.sqrt(n))
    return Sample(inputs, margins, norms)


@step
def largest_field(level: float, norm: float) -> int:
    """The largest whole h for which h / norm <= level, rounding of the division included."""
    guess = int(min(max(level * norm, -FIELD_LIMIT), FIELD_LIMIT))
    doubt = 2 + (abs(guess) >> 50)
    below, above = guess - doubt, guess + doubt
    while above - below > 1:
        middle = (below + above) >> 1
        if middle / norm <= level:
            below = middle
        else:
            above = middle
    return below


@step
def field_of(inputs: NDArray[np.int64], branch: int, mu: int, code: int) -> int:
    """J·ξ on one branch. In the code of a branch's weights, bit i is set where J_i = −1."""
    field = 0
    for i in range(inputs.shape[2]):
        value = inputs[branch, mu, i]
        field += -value if code >> i & 1 else value
    return field


def weights_of(codes: NDArray[np.int64], N: int) -> NDArray[np.int8]:
    """Codes (..., K) as weights (..., N) of ±1."""
    n = N // codes.shape[-1]
    octets = codes.astype("<i8")[..., None].view(np.uint8)
    bits = np.unpackbits(octets, axis=-1, count=n, bitorder="little").view(np.int8)
    return (1 - 2 * bits).reshape(*codes.shape[:-1], N)
