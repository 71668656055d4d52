"""The one seam between the weights' values and the searches, which know only digits of ±1.

A sample is rewritten with an input for each digit (common/alphabets.py). All that is left for a
search to do is to pass over the codes in which some weight has a spelling that is not used.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.alphabets import Alphabet
from ..compiling.jit import step


class Digits(NamedTuple):
    width: int  # the digits of a weight
    size: int  # its values
    used: int  # bit k is set if k is the spelling of a value
    top: int  # the largest value, all of whose digits are clear
    steps: int  # four bits each


def digits_of(alphabet: Alphabet) -> Digits:
    used = sum(1 << spelling for spelling in alphabet.spellings)
    steps = sum(size << 4 * place for place, size in enumerate(alphabet.steps))
    return Digits(alphabet.width, alphabet.size, used, alphabet.values[-1], steps)


@step
def is_plain(digits: Digits) -> bool:
    return digits.steps == 2 and digits.top == 1


@step
def uses_all_spellings(digits: Digits) -> bool:
    return digits.size == 1 << digits.width


@step
def step_of(digits: Digits, place: int) -> int:
    return digits.steps >> 4 * place & 15


@step
def value_of(digits: Digits, spelling: int) -> int:
    value = digits.top
    for place in range(digits.width):
        value -= step_of(digits, place) * (spelling >> place & 1)
    return value


@step
def is_used(digits: Digits, spelling: int) -> bool:
    return digits.used >> (spelling & (1 << digits.width) - 1) & 1 == 1


@step
def is_spelt(digits: Digits, code: int, count: int) -> bool:
    """Whether so many bits of one word spell whole weights."""
    if uses_all_spellings(digits):
        return True
    place = 0
    while place < count and is_used(digits, code >> place):
        place += digits.width
    return place >= count


@step
def is_wholly_spelt(digits: Digits, codes: NDArray[np.int64], count: int) -> bool:
    """The same of a perceptron's code, which may go on in a second word."""
    first = min(count, 64 - 64 % digits.width)
    rest = codes[-1] << 64 - first | (codes[0] >> 63 & 1 if first < 64 else 0)
    return is_spelt(digits, codes[0], first) and is_spelt(digits, rest, count - first)
