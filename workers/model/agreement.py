"""How often two weight vectors of a tree give the same output on a random pattern.

Write the output as a sum of products of the branches' signs, with coefficients c_S. Branches are
independent, so the mean product of two outputs is Σ_S c_S² Π_{l in S} ρ_l, where ρ_l is the mean
product of the two signs of branch l. That depends only on their Hamming distance there.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...common.networks import Network

# Rounding to so many bits keeps maths libraries from changing a stored value.
_BITS = 36


@cache
def output_spectrum(network: Network) -> NDArray[np.float64]:
    """c_S², by the bit set S of the branches."""
    coefficients = np.where(network.decoder, 1.0, -1.0).reshape([2] * network.branches)
    for axis in range(network.branches):
        low, high = np.split(coefficients, 2, axis)
        coefficients = np.concatenate([high + low, high - low], axis) / 2
    return coefficients.ravel() ** 2


@cache
def sign_agreements(n: int, is_binary: bool) -> NDArray[np.float64]:
    """ρ of a branch of n inputs, at each distance d = 0 ... n."""
    if is_binary:
        return np.array([_of_binary_inputs(n - d, d) for d in range(n + 1)])
    exact = 2 / np.pi * np.arcsin(1 - 2 * np.arange(n + 1) / n)
    return np.round(exact * 2**_BITS) / 2**_BITS


def _of_binary_inputs(same: int, opposite: int) -> float:
    """The two fields are A + B and A − B, whose signs agree if |A| > |B|."""
    balance = 0
    for a in range(same + 1):
        for b in range(opposite + 1):
            lead = abs(2 * a - same) - abs(2 * b - opposite)
            balance += math.comb(same, a) * math.comb(opposite, b) * ((lead > 0) - (lead < 0))
    return balance / 2 ** (same + opposite)
