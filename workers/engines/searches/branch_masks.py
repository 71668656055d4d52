"""The exact error masks of a branch's weights, from a walk in Gray-code order."""

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised, lowest_one
from ...compiling.jit import allocating, step
from ...compiling.vectors import load, store, to_bits
from .problem import Problem
from .sizes import words_for


@step
def mask_words(problem: Problem) -> int:
    """Those of the errors, and then those of the patterns that a zero field fails."""
    return words_for(problem.inputs.shape[1]) * (1 + problem.decoder.zero_fails)


@allocating
def write_masks(
    problem: Problem, branch: int, first_code: int, masks: NDArray[np.int64], stop: NDArray
) -> None:
    """Fill masks (code, word) for a power of two of codes, which divides the first."""
    _, P, n = problem.inputs.shape
    words = words_for(P)
    excess, flips = np.empty(64 * words, np.int64), np.empty((2, n, 64 * words), np.int64)
    for mu in range((P + 7) & ~7):
        excess[mu] = -problem.thresholds[branch, mu] if mu < P else 1
        for i in range(n):
            value = problem.inputs[branch, mu, i] if mu < P else 0
            excess[mu] += -value if first_code >> i & 1 else value
            flips[0, i, mu], flips[1, i, mu] = -2 * value, 2 * value
    for visit in range(len(masks)):
        if is_raised(stop):
            return
        code, i = visit ^ visit >> 1, min(lowest_one(visit + 1), n - 1)
        for word in range(words):
            wrong = zero = 0
            for mu in range(64 * word, min(64 * word + 64, P), 8):
                values = load(excess, mu, 8)
                wrong |= (to_bits(values > 0) ^ 255) << (mu & 63)
                if problem.decoder.zero_fails:
                    zero |= to_bits(values == 0) << (mu & 63)
                store(excess, mu, values + load(flips, (code >> i & 1, i, mu), 8))
            masks[code, word] = wrong
            if problem.decoder.zero_fails:
                masks[code, words + word] = zero
