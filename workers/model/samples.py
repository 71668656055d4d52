"""A sample in the form that the kernels use: whole numbers, with the labels absorbed.

Whole numbers make a field the same in whatever order it is summed, so ties are decided alike by
every engine.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling.jit import allocating, kernel, step
from .decoders import Decoder
from .digits import Digits, is_plain, step_of
from .given import INPUT_BITS
from .streams import draw_patterns
from .teachers import Teacher, teach

# Fields stay below this: with a long branch or large weights, the inputs have fewer bits.
_FIELD_LIMIT = 2 ** (INPUT_BITS + 6)


class Sample(NamedTuple):
    inputs: NDArray[np.int64]  # (K, P, digit), each row in units of its own
    margins: NDArray[np.int64]  # (K, P): a branch votes right if its field exceeds this
    norms: NDArray[np.float64]  # (K, P): a field divided by this is a cosine
    digits: Digits


class Stream(NamedTuple):
    """Where kernels get their samples: the generator, or one given sample if that is not empty."""

    seed: int
    kind: int  # the ensemble's number
    N: int
    branches: int
    labelled_branches: int
    shares_inputs: np.bool_
    sides: int
    kappa: float  # the threshold, in the units of the inputs
    digits: Digits
    teacher: Teacher
    most_rows: int  # a longest prefix is followed no further
    given_inputs: NDArray[np.int64]
    given_kappas: NDArray[np.float64]


@kernel
def draw_sample(stream: Stream, index: int, P: int) -> Sample:
    """The first P rows. A two-sided unit has two a pattern, ξ and −ξ."""
    if stream.given_inputs.size:
        return _make_sample(stream.given_inputs, stream.given_kappas, stream.digits)
    K, n, halving = stream.branches, stream.N // stream.branches, stream.sides - 1
    width, stride = (n, 0) if stream.shares_inputs else (stream.N, n)
    patterns, labels = draw_patterns(stream.seed, stream.kind, width, index, P + halving >> halving)
    teach(stream.teacher, index, patterns, labels)
    inputs = np.empty((K, P, n), np.int64)
    kappas = np.empty((K, P))
    for branch in range(K):
        for row in range(P):
            mu = row >> halving
            label = labels[mu] if branch < stream.labelled_branches else 1
            sign = -label if row & halving else label
            kappas[branch, row] = stream.kappa
            for i in range(n):
                inputs[branch, row, i] = sign * patterns[mu, branch * stride + i]
    return _make_sample(inputs, kappas, stream.digits)


@allocating
def _make_sample(inputs: NDArray[np.int64], kappas: NDArray[np.float64], digits: Digits) -> Sample:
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
    sample = Sample(inputs, margins, norms, digits)
    return sample if is_plain(digits) else _for_digits(sample)


@allocating
def _for_digits(sample: Sample) -> Sample:
    """Twice a weight is a constant plus each step times a digit of ±1. Even steps are halved."""
    digits, (K, P, n) = sample.digits, sample.inputs.shape
    unit = 2 if digits.steps & 0x1111 else 1
    shares, constant, squares = np.empty(digits.width, np.int64), unit * digits.top, 0
    for place in range(digits.width):
        shares[place] = unit * step_of(digits, place) // 2
        constant, squares = constant - shares[place], squares + shares[place] ** 2
    inputs = np.empty((K, P, n * digits.width), np.int64)
    for branch in range(K):
        for mu in range(P):
            margin = unit * sample.margins[branch, mu]
            for i in range(n):
                margin -= constant * sample.inputs[branch, mu, i]
                for place in range(digits.width):
                    share = shares[place] * sample.inputs[branch, mu, i]
                    inputs[branch, mu, i * digits.width + place] = share
            sample.margins[branch, mu] = min(max(margin, -_FIELD_LIMIT), _FIELD_LIMIT)
            sample.norms[branch, mu] *= math.sqrt(digits.width * squares)
    return Sample(inputs, sample.margins, sample.norms, digits)


@step
def largest_field(level: float, norm: float) -> int:
    """The largest whole h for which h / norm <= level, rounding of the division included."""
    guess = int(min(max(level * norm, -_FIELD_LIMIT), _FIELD_LIMIT))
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
    """On one branch. In its code, bit i is set where digit i is −1."""
    field = 0
    for i in range(min(inputs.shape[2], 64)):
        value = inputs[branch, mu, i]
        field += -value if code >> i & 1 else value
    return field


@step
def whole_field(inputs: NDArray[np.int64], branch: int, mu: int, codes: NDArray[np.int64]) -> int:
    """The same from the codes of all branches. A perceptron's code may go on in a second word."""
    field = field_of(inputs, branch, mu, codes[branch])
    for i in range(64, inputs.shape[2]):
        value = inputs[branch, mu, i]
        field += -value if codes[1] >> i - 64 & 1 else value
    return field


@step
def is_stored(sample: Sample, decoder: Decoder, codes: NDArray[np.int64], mu: int) -> bool:
    right = 0
    for branch in range(len(sample.inputs)):
        field = whole_field(sample.inputs, branch, mu, codes)
        if decoder.zero_fails and field == 0:
            return False
        right |= (field > sample.margins[branch, mu]) << branch
    return decoder.stores[right]
