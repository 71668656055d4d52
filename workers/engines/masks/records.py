"""Records: the short form in which the join sees masks. It can only err towards keeping a pair.

Light masks resemble each other, so some patterns are wrong in nearly all the masks of a list.
Those rule out the most partners. A record is two words:

    word 0   | bits 63 ... 0: the mask on the 64 most telling patterns, the best in bit 0 |
    word 1   | 63 ... 42: heavy scale | 41 ... 32: light scale | 31 ... 0: the mask's row |

The scales turn a stored mask's window, least <= count <= most, into further patterns. A batch mask
writes its count on them in unary, and a stored mask sets the bits that its window forbids. With
scales that start at 0, and for the window 2 ... 5:

                      heavy      light
    stored mask    11100000   00000011
    count 6        00111111   11000000    a bit in common: too heavy
    count 4        00001111   11110000    none
    count 1        00000001   11111110    a bit in common: too light

Each scale ends at the highest such bound of the list. Counts below its start all look alike.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import count_ones
from ...compiling.jit import allocating, routine, step
from ...compiling.vectors import filled, from_bits, load, store, to_bits
from .mask_lists import LEAST, MOST, MaskList
from .problem import count_of
from .sizes import words_for

ROW_BITS = 32
# The scales share the other 32 bits, in any proportion: `most` varies more than `least` does.
_LIGHT_LEVELS = 10
_HEAVY_LEVELS = 64 - ROW_BITS - _LIGHT_LEVELS
_MASKS_POLLED = 63


class Encoder(NamedTuple):
    errors: NDArray[np.int8]  # how often each pattern is wrong in some of the stored masks
    patterns: NDArray[np.int64]  # the most telling first
    by_octet: NDArray[np.int64]  # (words, 8, 256): each octet of a mask, as bits of the first word
    highest: NDArray[np.int64]  # (2,): of the windows' LEAST and MOST, where the scales end


@allocating
def new_encoder(P: int) -> Encoder:
    errors, patterns = np.empty(64 * words_for(P), np.int8), np.empty(min(P, 64), np.int64)
    by_octet = np.empty((words_for(P), 8, 256), np.int64)
    for octet in range(8 * words_for(P)):
        by_octet[octet >> 3, octet & 7, 0] = 0
    return Encoder(errors, patterns, by_octet, np.empty(2, np.int64))


@routine
def fit_encoder(encoder: Encoder, stored: MaskList, P: int) -> None:
    """Poll the stored masks, put the patterns in order, and find where the scales end."""
    _poll_errors(stored, encoder.errors)
    for mu in range(P):
        _place_pattern(encoder, mu, _rank_of(encoder.errors, mu))
    least = most = 0
    for row in range(stored.size[0]):
        least, most = max(least, stored.windows[row, LEAST]), max(most, stored.windows[row, MOST])
    encoder.highest[LEAST], encoder.highest[MOST] = least, most


@step
def _poll_errors(stored: MaskList, errors: NDArray[np.int8]) -> None:
    size = stored.size[0]
    for word in range(stored.masks.shape[1]):
        counts = filled(0, 8, 64)
        for row in range(0, size, size // _MASKS_POLLED + 1):
            counts = counts + from_bits(stored.masks[row, word])
        store(errors, 64 * word, counts)


@step
def _place_pattern(encoder: Encoder, mu: int, rank: int) -> None:
    """Send bit μ of a mask to bit `rank` of word 0. This doubles the table of μ's octet."""
    if rank < 64:
        encoder.patterns[rank] = mu
    octets, half = encoder.by_octet[mu >> 6, mu >> 3 & 7], np.uint64(1 << (mu & 7))
    for lower in range(half):
        octets[half + lower] = octets[lower] | (rank < 64) << (rank & 63)


@step
def _rank_of(errors: NDArray[np.int8], mu: int) -> int:
    """How many patterns are wrong more often than this one, or as often and earlier."""
    rank = 0
    for start in range(0, errors.size, 64):
        others = load(errors, start, 64)
        earlier = -1 if mu >= start + 64 else (1 << max(mu - start, 0)) - 1
        rank += count_ones(to_bits(others > errors[mu]) | to_bits(others == errors[mu]) & earlier)
    return rank


@routine
def encode_stored(encoder: Encoder, stored: MaskList, records: NDArray[np.int64]) -> None:
    for row in range(stored.size[0]):
        too_heavy = ~_heavy_levels(encoder, stored.windows[row, MOST])
        too_light = _light_levels(encoder, stored.windows[row, LEAST])
        records[row, 0] = _first_word(encoder, stored.masks, row)
        records[row, 1] = _second_word(too_heavy, too_light, row)


@routine
def encode_batch(
    encoder: Encoder, batch: MaskList, records: NDArray[np.int64], offset: int
) -> None:
    """The batch's rows are numbered after the `offset` stored ones."""
    for row in range(batch.size[0]):
        count = count_of(batch.masks, row)
        heavy, light = _heavy_levels(encoder, count), ~_light_levels(encoder, count)
        records[np.uint64(offset + row), 0] = _first_word(encoder, batch.masks, row)
        records[np.uint64(offset + row), 1] = _second_word(heavy, light, offset + row)


@step
def _heavy_levels(encoder: Encoder, count: int) -> int:
    return _unary(count - encoder.highest[MOST] + _HEAVY_LEVELS)


@step
def _light_levels(encoder: Encoder, count: int) -> int:
    return _unary(count - encoder.highest[LEAST] + _LIGHT_LEVELS)


@step
def _unary(number: int) -> int:
    return (1 << min(max(number, 0), 32)) - 1


@step
def _first_word(encoder: Encoder, masks: NDArray[np.int64], row: int) -> int:
    first_word = 0
    for word in range(masks.shape[1]):
        mask = masks[row, word]
        for octet in range(8):
            if 8 * octet >= encoder.patterns.size:
                break
            first_word |= encoder.by_octet[word, octet, mask >> 8 * octet & 255]
    return first_word


@step
def _second_word(heavy: int, light: int, row: int) -> int:
    levels = (heavy & _unary(_HEAVY_LEVELS)) << _LIGHT_LEVELS | light & _unary(_LIGHT_LEVELS)
    return levels << ROW_BITS | row
