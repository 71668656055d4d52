"""Counting the errors of all right halves at once, with one binary digit in each set."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import highest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import Vector, aligned_bytes, filled, load, store, to_bits

# The patterns that are added together, and the words.
ROUND = _WORDS = 8
Sets = NDArray[np.int64]


class Tally(NamedTuple):
    """The counts start from so high that one error too many carries over into `out`."""

    errors: int
    start: int
    out: Sets  # (word,)
    digits: Sets  # (place, word)


@allocating
def new_tally(errors: int, words: int) -> Tally:
    places = max(highest_one(errors) + 1, 3)
    sets = aligned_bytes(8 * (places + 1) * words).view(np.int64).reshape((places + 1, words))
    return Tally(errors, (1 << places) - 1 - errors, sets[0], sets[1:])


@step
def add_round(
    sets: Sets, starts: NDArray[np.int32], words: int, tally: Tally, is_first: bool
) -> bool:
    """Add the first words of the sets that start there. Returns whether any half is still in."""
    at = starts[0], starts[1], starts[2], starts[3], starts[4], starts[5], starts[6], starts[7]
    all_out = filled(-1, 64, _WORDS)
    if tally.errors:
        for word in range(0, words, _WORDS):
            carry = _count(_load_round(sets, at, word), tally, word, is_first)
            all_out = all_out & _put_out(tally, word, carry, is_first)
    else:
        for word in range(0, words, _WORDS):
            a, b, c, d, e, f, g, h = _load_round(sets, at, word)
            all_out = all_out & _put_out(tally, word, a | b | c | d | e | f | g | h, is_first)
    return to_bits(all_out == -1) != (1 << _WORDS) - 1


@step
def _load_round(sets: Sets, at: tuple, word: int) -> tuple:
    def wrong(start: int) -> Vector:
        return load(sets, start + word, _WORDS)

    a, b, c, d, e, f, g, h = at
    return wrong(a), wrong(b), wrong(c), wrong(d), wrong(e), wrong(f), wrong(g), wrong(h)


@step
def _put_out(tally: Tally, word: int, halves: Vector, is_first: bool) -> Vector:
    out = halves if is_first else halves | load(tally.out, word, _WORDS)
    store(tally.out, word, out)
    return out


@step
def _count(wrong: tuple, tally: Tally, word: int, is_first: bool) -> Vector:
    """Returns the carry from the highest digit."""
    ones, a = _add(_digit(tally, np.int64(0), word, is_first), wrong[0], wrong[1])
    ones, b = _add(ones, wrong[2], wrong[3])
    ones, c = _add(ones, wrong[4], wrong[5])
    ones, d = _add(ones, wrong[6], wrong[7])
    twos, a = _add(_digit(tally, np.int64(1), word, is_first), a, b)
    twos, c = _add(twos, c, d)
    fours, carry = _add(_digit(tally, np.int64(2), word, is_first), a, c)
    store(tally.digits, (0, word), ones)
    store(tally.digits, (1, word), twos)
    store(tally.digits, (2, word), fours)
    for place in range(3, len(tally.digits)):
        digit = _digit(tally, place, word, is_first)
        store(tally.digits, (place, word), digit ^ carry)
        carry = carry & digit
    return carry


@step
def _digit(tally: Tally, place: int, word: int, is_first: bool) -> Vector:
    if is_first:
        return filled(-(tally.start >> place & 1), 64, _WORDS)
    return load(tally.digits, (place, word), _WORDS)


@step
def _add(digit: Vector, first: Vector, second: Vector) -> tuple[Vector, Vector]:
    """Three bits, as a digit and a carry."""
    differ = first ^ second
    return differ ^ digit, first ^ (first ^ digit) & differ
