"""Pattern streams: pattern μ of a sample is a pure function of (seed, kind, N, sample, μ).

The random words are Philox4x64-10 (Salmon, Moraes, Dror & Shaw, 2011) with the key
(seed, 2N + kind mod 2) and the counter (block, μ, sample, ⌊kind/2⌋), where kind is the ensemble's
number. Block 0 gives the label, and blocks 1, 2, ... the inputs. Gaussians use only +, −, ×, /
and √, which IEEE 754 fixes to the last bit, so no maths library can change a sample.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.ensembles import GAUSSIAN, GAUSSIAN_SCALE
from ..compiling.intrinsics import high_product
from ..compiling.jit import allocating, kernel, routine, step

# The two words of Philox's key, and the last of its counter.
Key = tuple[int, int, int]
# A number, or a vector of `Floats`.
Real = Any

_MULTIPLIERS = (np.uint64(0xD2E7470EE14C6C93), np.uint64(0xCA5A826395121157))
_KEY_STEPS = (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBB67AE8584CAA73B))
_ATANH_SERIES = tuple(1 / odd for odd in range(15, 0, -2))
_LN_2 = 0.6931471805599453


@kernel
def draw_patterns(
    seed: int, kind: int, N: int, sample: int, P: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first P patterns (P, N), times the ensemble's scale, and their labels (P,)."""
    inputs = np.empty((P, N), np.int64)
    labels = np.empty(P, np.int64)
    points = new_points(N)
    for mu in range(P):
        labels[mu] = draw_pattern(seed, kind, sample, mu, inputs[mu], points)
    return inputs, labels


@allocating
def new_points(N: int) -> NDArray[np.float64]:
    """Scratch for `draw_pattern`."""
    return np.zeros((3, N // 2 + 8))


@routine
def draw_pattern(
    seed: int, kind: int, sample: int, mu: int, row: NDArray[np.int64], points: NDArray[np.float64]
) -> int:
    """Fill the row with one pattern, and return its label."""
    key = (seed, 2 * row.size + kind % 2, kind // 2)
    if kind == GAUSSIAN:
        _fill_gaussian(row, key, mu, sample, points)
    else:
        _fill_binary(row, key, mu, sample)
    return _sign(_philox(key, 0, mu, sample)[0], 0)


@routine
def draw_uniform(seed: int, kind: int, N: int, sample: int, mu: int) -> float:
    """A number in [0, 1) that is independent of every pattern: the second word of block 0."""
    return (_philox((seed, 2 * N + kind % 2, kind // 2), 0, mu, sample)[1] & 2**53 - 1) / 2**53


@step
def _philox(key: Key, block: int, mu: int, sample: int) -> tuple:
    a, b, c, d = np.uint64(block), np.uint64(mu), np.uint64(sample), np.uint64(key[2])
    key_0, key_1 = np.uint64(key[0]), np.uint64(key[1])
    for _ in range(10):
        a, b, c, d = (
            high_product(_MULTIPLIERS[1], c) ^ b ^ key_0,
            _MULTIPLIERS[1] * c,
            high_product(_MULTIPLIERS[0], a) ^ d ^ key_1,
            _MULTIPLIERS[0] * a,
        )
        key_0 += _KEY_STEPS[0]
        key_1 += _KEY_STEPS[1]
    return np.int64(a), np.int64(b), np.int64(c), np.int64(d)


@step
def _sign(word: int, bit: int) -> int:
    return 1 - 2 * (word >> bit & 1)


@step
def _fill_binary(row: NDArray[np.int64], key: Key, mu: int, sample: int) -> None:
    """Each block gives 64 inputs, from the bits of its first word."""
    for start in range(0, row.size, 64):
        word = _philox(key, 1 + start // 64, mu, sample)[0]
        for bit in range(min(64, row.size - start)):
            row[start + bit] = _sign(word, bit)


@step
def _fill_gaussian(
    row: NDArray[np.int64], key: Key, mu: int, sample: int, points: NDArray[np.float64]
) -> None:
    """Marsaglia's polar method: a word is a point of the square, used if it is in the circle."""
    needed = (row.size + 1) // 2
    inside = block = 0
    while inside < needed:
        block += 1
        for word in _philox(key, block, mu, sample):
            x = ((word << 32 >> 32) + 0.5) / 2**31
            y = ((word >> 32) + 0.5) / 2**31
            points[0, inside], points[1, inside] = x, y
            inside += x * x + y * y < 1
    # A loop of its own, with no branches, runs on vectors.
    for point in range((needed + 3) & ~3):
        x, y = points[0, point], points[1, point]
        square = x * x + y * y
        points[2, point] = math.sqrt(-2 * logarithm(square) / square) * GAUSSIAN_SCALE
    for i in range(row.size):
        row[i] = math.floor(points[i & 1, i >> 1] * points[2, i >> 1] + 0.5)


@step
def logarithm(x: float) -> float:
    """ln x to 1e-13, as k ln 2 + 2 atanh((m − 1)/(m + 1)) with x = 2^k m and m near 1."""
    exponent = (np.float64(x * math.sqrt(2)).view(np.int64) >> 52) - 1023
    mantissa = x * np.int64((1023 - exponent) << 52).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return exponent * _LN_2 + 2 * ratio * series


@step
def exponential(x: Real) -> Real:
    """Roughly exp x, to 2 parts in 100,000 if |x| < 6, and smooth and positive up to |x| = 64."""
    y = x * (1 / 64)
    power = 1 + y * (1 + y * (0.5 + y * (1 / 6)))
    for _ in range(6):
        power = power * power
    return power
