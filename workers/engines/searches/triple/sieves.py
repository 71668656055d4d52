"""Sieves, which drop most masks of a branch before they are even written down.

A sieve reads a mask on the heaviest few patterns only, its key, and looks up the highest mass that
a mask with this key may have. It can only err towards keeping a mask.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import filled, larger, load, minus_saturating, store
from .byte_tables import NO_ERRORS
from .mask_lists import LEAST, MOST, MaskList

_NOTHING_PASSES = NO_ERRORS - 1
EVERY_BRANCH = -1
_LANES = 64
_LANE_NUMBERS = np.arange(_LANES, dtype=np.int8)


class Hand(NamedTuple):
    """Some tiles of one branch, or of EVERY_BRANCH: those are dealt out into so many `hands`."""

    branch: int | np.int64
    number: int | np.int64
    hands: int | np.int64


@step
def has_branch(hand: Hand, branch: int) -> bool:
    return hand.branch in (branch, EVERY_BRANCH)


@step
def all_tiles() -> Hand:
    return Hand(np.int64(EVERY_BRANCH), np.int64(0), np.int64(1))


class Sieve(NamedTuple):
    bits: int  # of a key
    limits: NDArray[np.int8]  # by key: NO_ERRORS plus a mass; padded for vector loads
    loosest: NDArray[np.int64]  # (1,): the highest of the limits
    hand: Hand  # it passes no other tiles


@allocating
def new_sieve(bits: int, mass: int, hand: Hand) -> Sieve:
    """Without bits, it is ready to pass the masks of up to this mass."""
    limits, loosest = np.empty((1 << bits) + 2 * _LANES, np.int8), np.empty(1, np.int64)
    loosest[0] = NO_ERRORS + mass
    return Sieve(bits, limits, loosest, hand)


@routine
def fit_sieve(sieve: Sieve, stored: MaskList, masses: NDArray[np.uint8], fills_up: bool) -> None:
    """Allow each key the highest mass that any stored mask disjoint from it allows.

    `fills_up` says that a partner has that mass only if it is wrong wherever the stored mask is
    right. Then each pattern of the key on which both are right lowers the limit by its mass.
    """
    limits, keys = sieve.limits, 1 << sieve.bits
    for key in range(limits.size):
        limits[key] = _NOTHING_PASSES
    loosest = _NOTHING_PASSES
    for row in range(stored.size[0]):
        if stored.masses[row, LEAST] <= stored.masses[row, MOST]:
            fullest = np.uint64(~stored.masks[row, 0] & (keys - 1))
            limit = NO_ERRORS + stored.masses[row, MOST]
            limits[fullest] = max(limits[fullest], limit)
            loosest = max(loosest, limit)
    sieve.loosest[0] = loosest

    # A key with one bit fewer is disjoint from the same masks.
    for bit in range(sieve.bits):
        lowering = min(masses[bit], 127) if fills_up else 0
        for key in range(0, keys, _LANES):
            if not key >> bit & 1:
                _inherit(limits, key, 1 << bit, lowering)


@step
def _inherit(limits: NDArray[np.int8], key: int, bit: int, lowering: int) -> None:
    """Raise the limits of a vector of keys that lack this bit to those of the keys with it."""
    inherited = minus_saturating(load(limits, key + bit, _LANES), filled(lowering, 8, _LANES))
    has_bit = load(_LANE_NUMBERS, 0, _LANES) & bit > 0
    inherited = inherited & (has_bit ^ -1) | has_bit & _NOTHING_PASSES
    store(limits, key, larger(load(limits, key, _LANES), inherited))
