"""Sieves, which drop most masks of a branch before they are even written down.

A sieve reads a mask on a few patterns only, its key, and looks up the highest count that a mask
with this key may have. It can only err towards keeping a mask.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, routine, step
from ...compiling.vectors import filled, larger, load, minus_saturating, store
from .mask_lists import MOST, MaskList
from .tables import MOST_ERRORS, NO_ERRORS, as_count

NOTHING_PASSES = NO_ERRORS - 1
_LANES = 32
_LANE_NUMBERS = np.arange(_LANES, dtype=np.int8)


class Sieve(NamedTuple):
    patterns: NDArray[np.int64]  # bit i of a key is the error on patterns[i]
    limits: NDArray[np.int8]  # by key, as error counts; padded for vector loads
    loosest: NDArray[np.int64]  # (1,): the highest of the limits


@allocating
def new_sieve(patterns: NDArray[np.int64], count: int) -> Sieve:
    """Without patterns, it is ready to pass the masks of up to this count."""
    limits = np.empty((1 << patterns.size) + 2 * _LANES, np.int8)
    loosest = np.empty(1, np.int64)
    loosest[0] = as_count(count)
    return Sieve(patterns, limits, loosest)


@routine
def fit_sieve(sieve: Sieve, stored: MaskList, records: NDArray[np.int64], fills_up: bool) -> None:
    """Allow each key the highest count that any stored mask disjoint from it allows.

    `fills_up` says that a partner has that count only if it is wrong wherever the stored mask
    is right. Then each pattern of the key on which both are right lowers the limit by one.
    """
    limits, keys = sieve.limits, 1 << sieve.patterns.size
    for key in range(limits.size):
        limits[key] = NOTHING_PASSES
    loosest = NOTHING_PASSES
    for row in range(stored.size[0]):
        key, limit = ~records[row, 0] & (keys - 1), as_count(stored.windows[row, MOST])
        limits[key] = max(limits[key], limit)
        loosest = max(loosest, limit)
    sieve.loosest[0] = loosest

    # A key with one bit fewer is disjoint from the same masks. A stuck count cannot be lowered.
    lowering = np.int64(fills_up and loosest < MOST_ERRORS)
    for bit in range(sieve.patterns.size):
        for key in range(0, keys, _LANES):
            if not key >> bit & 1:
                _inherit(limits, key, 1 << bit, lowering)


@step
def _inherit(limits: NDArray[np.int8], key: int, bit: int, lowering: int) -> None:
    """Raise the limits of a vector of keys that lack this bit to those of the keys with it."""
    inherited = minus_saturating(load(limits, key + bit, _LANES), filled(lowering, 8, _LANES))
    has_bit = load(_LANE_NUMBERS, 0, _LANES) & bit > 0
    inherited = inherited & (has_bit ^ -1) | has_bit & NOTHING_PASSES
    store(limits, key, larger(load(limits, key, _LANES), inherited))
