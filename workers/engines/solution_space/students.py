"""How near some weights are to a teacher's, and how often they disagree with it on new patterns."""

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import count_ones
from ...compiling.jit import kernel, step
from ...model.decoders import Decoder

# Agreements are summed in these units, so that the order of the students does not matter.
_UNIT = 2.0**-41
# Test patterns whose inputs stay in the cache.
_BLOCK = 128


@kernel
def mean_distance(
    codes: NDArray[np.int64], teacher: NDArray[np.int64], n: int, flips: bool, swaps: bool
) -> float:
    """From the teacher. A branch may be compared with its reverse too, or with any other branch."""
    total = 0
    for row in range(len(codes)):
        for word in range(teacher.size):
            distance = count_ones(codes[row, word] ^ teacher[word])
            for other in range(teacher.size * swaps):
                distance = min(distance, count_ones(codes[row, word] ^ teacher[other]))
            total += min(distance, n - distance) if flips else distance
    return total / len(codes)


@kernel
def mean_agreement(
    codes: NDArray[np.int64],
    teacher: NDArray[np.int64],
    spectrum: NDArray[np.float64],
    by_distance: NDArray[np.float64],
) -> float:
    """The mean product of a student's output and the teacher's: see model/agreement.py."""
    total, terms = 0, np.empty(spectrum.size)
    for row in range(len(codes)):
        for subset in range(terms.size):
            terms[subset] = spectrum[subset]
        left, word = terms.size, 0
        while left > 1:  # Sum over one branch at a time.
            distance = count_ones(codes[row, word] ^ teacher[word])
            if terms.size == 2 == teacher.size:  # A perceptron's second word.
                distance += count_ones(codes[row, 1] ^ teacher[1])
            left, word = left // 2, word + 1
            for subset in range(left):
                terms[subset] = terms[2 * subset] + by_distance[distance] * terms[2 * subset + 1]
        total += round(terms[0] / _UNIT)
    return total / len(codes) * _UNIT


@kernel
def summed_outputs(
    weights: NDArray[np.int8], inputs: NDArray[np.float64], decoder: Decoder
) -> NDArray[np.int64]:
    """For each pattern, of weights (Z, K, n) on inputs (N or n, pattern).

    An output is ±1, or 0 where zero fields leave it open.
    """
    _, K, n = weights.shape
    count, stride = inputs.shape[1], n if len(inputs) > n else 0
    sums, fields = np.zeros(count, np.int64), np.empty(_BLOCK)
    positive, zero = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    for first in range(0, count, _BLOCK):
        size = min(_BLOCK, count - first)
        for student in weights:
            positive[:] = zero[:] = 0
            for branch in range(K):
                fields[:] = 0
                for i in range(n):
                    _add(fields, student[branch, i], inputs[branch * stride + i, first:][:size])
                for k in range(size):
                    positive[k] |= (fields[k] > 0) << branch
                    zero[k] |= (fields[k] == 0) << branch
            for k in range(size):
                sums[np.uint64(first + k)] += _output(decoder, positive[k], zero[k])
    return sums


@step
def _add(fields: NDArray[np.float64], weight: float, values: NDArray[np.float64]) -> None:
    for k in range(values.size):
        fields[k] += weight * values[k]


@step
def _output(decoder: Decoder, positive: int, zero: int) -> int:
    if zero and decoder.zero_fails:
        return 0
    return decoder.stores[np.uint64(positive)] + decoder.stores[np.uint64(positive | zero)] - 1
