"""One branch's mask after another, for any network and any number of errors."""

import numpy as np
from numpy.typing import NDArray

from ...interface import Cost
from ..sizes import base_memory, words_for


def fits(decoder: NDArray[np.bool_], allows_errors: bool) -> bool:
    return True


def cost(K: int, n: int, P: int) -> Cost:
    largest, lists = min(23, 65 // K), K * 2**n * (16 * words_for(P) + 40)
    seconds = 5e-5 + 5e-8 * 2**n + 5e-9 * 2 ** (0.65 * K * n)
    return Cost(largest - 1 + largest % 2, base_memory(K, n, P) + lists, seconds)
