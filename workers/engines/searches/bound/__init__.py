"""Branch and bound, for a perceptron that makes no error."""

import numpy as np
from numpy.typing import NDArray

from ...interface import Cost
from ..sizes import base_memory


def fits(decoder: NDArray[np.bool_], allows_errors: bool) -> bool:
    return np.array_equal(decoder, [False, True]) and not allows_errors


def cost(K: int, n: int, P: int) -> Cost:
    return Cost(63, base_memory(K, n, P), 2e-5 + 6e-8 * 1.41**n)
