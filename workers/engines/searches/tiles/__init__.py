"""A scan that skips whole tiles of weight vectors, for a perceptron that may make errors."""

import numpy as np
from numpy.typing import NDArray

from ...interface import Cost
from ..sizes import table_memory


def fits(decoder: NDArray[np.bool_], allows_errors: bool) -> bool:
    return np.array_equal(decoder, [False, True])


def cost(K: int, n: int, P: int) -> Cost:
    return Cost(43, table_memory(K, n, P), 2e-5 + 5e-11 * 2**n)
