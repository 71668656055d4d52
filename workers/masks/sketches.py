"""Short forms of masks: sieves and records. Both can only err towards keeping a pair.

Light masks resemble each other, so some patterns are wrong in nearly all the masks of a list.
Those rule out the most partners, and both short forms use them first.

A record is two words. The first is the mask on the 64 most telling patterns. The second holds
the mask's row in its list and, in unary, the conditions on weight, coded so that two records
that break one have a set bit in common. To the join, a condition is then just another pattern.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import routine, step
from .batches import NOTHING_PASSES, Sieve
from .mask_lists import LEAST, MOST, MaskList
from .problem import weight_of, words_for
from .tables import as_count
from .vectors import filled, from_bits, load, store

ROW_BITS = 32
_HEAVY_LEVELS, _LIGHT_LEVELS = 22, 10
_MASKS_POLLED = 127


class Sketcher(NamedTuple):
    patterns: NDArray[np.int64]  # the most telling first
    by_octet: NDArray[np.int64]  # (words, 8, 256): each octet of a mask, as bits of the first word
    highest_least: int
    highest_most: int


@routine
def make_sketcher(stored: MaskList, P: int) -> Sketcher:
    errors = _poll_errors(stored)
    patterns = np.empty(min(P, 64), np.int64)
    by_octet = np.empty((words_for(P), 8, 256), np.int64)
    for octet in range(8 * words_for(P)):
        by_octet[octet >> 3, octet & 7, 0] = 0
    for mu in range(P):
        rank = 0
        for other in range(P):
            rank += errors[other] + (other < mu) > errors[mu]
        if rank < 64:
            patterns[rank] = mu
        bit, half = (rank < 64) << (rank & 63), 1 << (mu & 7)
        for lower in range(np.uint64(half)):
            without = by_octet[mu >> 6, mu >> 3 & 7, lower]
            by_octet[mu >> 6, mu >> 3 & 7, np.uint64(half) + lower] = without | bit
    least = most = 0
    for row in range(stored.size[0]):
        least, most = max(least, stored.windows[row, LEAST]), max(most, stored.windows[row, MOST])
    return Sketcher(patterns, by_octet, least, most)


@routine
def _poll_errors(stored: MaskList) -> NDArray[np.int8]:
    """How often each pattern is wrong in an evenly spaced selection of the masks."""
    size, words = stored.size[0], stored.masks.shape[1]
    errors = np.empty(64 * words, np.int8)
    for word in range(words):
        counts = filled(0, 8, 64)
        for row in range(0, size, size // _MASKS_POLLED + 1):
            counts = counts + from_bits(stored.masks[row, word])
        store(errors, 64 * word, counts)
    return errors


@step
def sketch_stored(sketcher: Sketcher, stored: MaskList, records: NDArray[np.int64]) -> None:
    for row in range(stored.size[0]):
        too_heavy = ~_unary(stored.windows[row, MOST] - sketcher.highest_most + _HEAVY_LEVELS)
        too_light = _unary(stored.windows[row, LEAST] - sketcher.highest_least + _LIGHT_LEVELS)
        records[row, 0] = _first_word(sketcher, stored.masks, row)
        records[row, 1] = _second_word(too_heavy, too_light, row)


@step
def sketch_batch(
    sketcher: Sketcher, batch: MaskList, records: NDArray[np.int64], offset: int
) -> None:
    """The batch's rows are numbered after the `offset` stored ones."""
    for row in range(batch.size[0]):
        weight = weight_of(batch.masks, row)
        heavy = _unary(weight - sketcher.highest_most + _HEAVY_LEVELS)
        light = ~_unary(weight - sketcher.highest_least + _LIGHT_LEVELS)
        records[np.uint64(offset + row), 0] = _first_word(sketcher, batch.masks, row)
        records[np.uint64(offset + row), 1] = _second_word(heavy, light, offset + row)


@step
def _unary(number: int) -> int:
    return (1 << min(max(number, 0), 32)) - 1


@step
def _first_word(sketcher: Sketcher, masks: NDArray[np.int64], row: int) -> int:
    sketch = 0
    word = 0
    while word < masks.shape[1]:
        mask = masks[row, word]
        for octet in range(8):
            sketch |= sketcher.by_octet[word, octet, mask >> 8 * octet & 255]
        word += 1
    return sketch


@step
def _second_word(heavy: int, light: int, row: int) -> int:
    levels = (heavy & _unary(_HEAVY_LEVELS)) << _LIGHT_LEVELS | light & _unary(_LIGHT_LEVELS)
    return levels << ROW_BITS | row


@routine
def make_sieve(
    sketcher: Sketcher, stored: MaskList, records: NDArray[np.int64], bits: int, fills_up: bool
) -> Sieve:
    """For each key, the most weight allowed by any stored mask that is disjoint from the key.

    `fills_up` says that a partner has that weight only if it is wrong wherever the stored mask
    is right. Then each pattern of the key on which both are right lowers the limit by one.
    """
    bits = min(bits, sketcher.patterns.size)
    limits = np.full(1 << bits, NOTHING_PASSES, np.int8)
    for row in range(stored.size[0]):
        key = ~records[row, 0] & (limits.size - 1)
        limits[key] = max(limits[key], as_count(stored.windows[row, MOST]))
    lowering = np.int8(fills_up and as_count(sketcher.highest_most) < 127)
    for bit in range(bits):
        span = 1 << bit
        for start in range(0, limits.size, 2 * span):
            for key in range(np.uint64(start), np.uint64(start + span)):
                inherited = max(limits[key + np.uint64(span)] - lowering, NOTHING_PASSES)
                limits[key] = max(limits[key], inherited)
    return Sieve(sketcher.patterns[:bits], limits, limits.max())
