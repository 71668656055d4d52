"""For each pattern, and each level of the left half's key, the right halves that get it wrong.

A level stands for its highest key, so a set holds only halves that are certainly wrong.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, routine, step
from ....compiling.vectors import (
    Vector,
    aligned_bytes,
    filled,
    larger,
    load,
    narrowed,
    shifted_down,
    smaller,
    store,
    to_words,
)
from . import BLOCK_BITS, LEVELS
from .keys import PATTERN_BITS, Keys, right_key

_BLOCK_WORDS = 1 << BLOCK_BITS - 6
_STEP_BITS = 8
# The level of a key of zero. The last level has empty sets.
_ZERO_LEVEL = 21


class Rights(NamedTuple):
    codes: NDArray[np.int16]  # the right halves, in the order of the sets' bits
    words: NDArray[np.int64]  # by level: those that hold all the halves that the order lets pass
    sets: NDArray[np.int64]  # (pattern and level, word)
    # Scratch.
    signs: NDArray[np.int16]  # (weight, half of one block)
    levels: NDArray[np.int8]  # by half: the lowest that it passes


@allocating
def new_rights(keys: Keys) -> Rights:
    """In the order of their codes."""
    count, rows = 1 << keys.right_bits, keys.base.size * LEVELS
    # Sets that lay a power of two apart would all want the same part of the cache.
    stride = count >> 6 | _BLOCK_WORDS
    sets = aligned_bytes(8 * rows * stride).view(np.int64).reshape((rows, stride))
    signs = aligned_bytes(2 * keys.right_bits << BLOCK_BITS).view(np.int16)
    codes, levels = np.empty(count, np.int16), aligned_bytes(count)
    for code in range(count):
        codes[code] = code
    words = np.full(LEVELS + 1, count >> 6, np.int64)
    return Rights(codes, words, sets, signs.reshape((keys.right_bits, 1 << BLOCK_BITS)), levels)


@step
def level_of(key: int) -> int:
    return min(max((key >> PATTERN_BITS + _STEP_BITS) + _ZERO_LEVEL, 0), LEVELS - 1)


@step
def starts_of(rights: Rights, keys: Vector) -> Vector:
    """Where the sets of eight keys start."""
    levels = shifted_down(keys, PATTERN_BITS + _STEP_BITS) + _ZERO_LEVEL
    levels = smaller(larger(levels, filled(0, 32, 8)), filled(LEVELS - 1, 32, 8))
    return ((keys & (1 << PATTERN_BITS) - 1) * LEVELS + levels) * rights.sets.shape[1]


@routine
def sort_for(rights: Rights, keys: Keys, mu: int) -> None:
    """Put first the halves that are best for this pattern. A low level then needs few words."""
    places = rights.words
    for level in range(places.size):
        places[level] = 0
    for code in range(rights.codes.size):
        rights.levels[code] = level = level_of(-right_key(keys, code, mu))
        places[level + 1] += 1
    for level in range(LEVELS):
        places[level + 1] += places[level]
    for code in range(rights.codes.size):
        rights.codes[places[rights.levels[code]]] = code
        places[rights.levels[code]] += 1
    for level in range(LEVELS):
        rights.words[level] = (places[level] + (1 << BLOCK_BITS) - 1 >> BLOCK_BITS) * _BLOCK_WORDS


@routine
def tabulate(rights: Rights, keys: Keys, words: int) -> None:
    """Fill the first words of all sets."""
    for first in range(0, words, _BLOCK_WORDS):
        for i in range(keys.right_bits):
            for start in range(0, 1 << BLOCK_BITS, 64):
                codes = load(rights.codes, 64 * first + start, 64)
                store(rights.signs, (i, start), (codes & 1 << i > 0) | 1)
        for mu in range(keys.base.size):
            _note_levels(rights, keys, mu)
            _write_block(rights, mu, first)


@step
def _write_block(rights: Rights, mu: int, first: int) -> None:
    levels, stride = load(rights.levels, 0, 512), rights.sets.shape[1]
    for level in range(LEVELS - 1):
        store(rights.sets, (mu * LEVELS + level) * stride + first, to_words(levels > level))
    store(rights.sets, (mu * LEVELS + LEVELS - 1) * stride + first, filled(0, 64, _BLOCK_WORDS))


@step
def _note_levels(rights: Rights, keys: Keys, mu: int) -> None:
    """As `level_of` minus the field, for one block."""
    for start in range(0, 1 << BLOCK_BITS, 256):
        deficits = filled(_ZERO_LEVEL << _STEP_BITS, 16, 256)
        for i in range(keys.right_bits):
            deficits = deficits - load(rights.signs, (i, start), 256) * keys.inputs[i, mu]
        store(rights.levels, start, narrowed(deficits, filled(_STEP_BITS, 16, 256), 8))
