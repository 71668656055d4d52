"""The values that a weight may take, and how the searches spell them in binary digits.

A weight is the largest value less some *steps*, one for each digit that is set. So a field is
linear in the digits, and a search for weights is a search for digits of ±1. The alphabet −2/−1/1/2
has the steps 3 and 1. For −1/0/1 they are 1 and 1, and one of the four spellings is not used.
"""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement, count

import numpy as np
from numpy.typing import NDArray

from .scalars import scalar

_LARGEST, _MOST_VALUES = 7, 8


@dataclass(frozen=True)
class Alphabet:
    values: tuple[int, ...]  # rising

    @property
    def name(self) -> str:
        return "/".join(map(str, self.values))

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def bits(self) -> float:
        return math.log2(self.size)

    @property
    def is_plain(self) -> bool:
        return self.values == (-1, 1)

    @property
    def is_symmetric(self) -> bool:
        return self.values == tuple(-value for value in reversed(self.values))

    @cached_property
    def steps(self) -> tuple[int, ...]:
        """As few as will do, and of those the smallest. The largest comes first."""
        drops = [self.values[-1] - value for value in self.values]
        for width in count(1):
            choices = combinations_with_replacement(range(drops[0], 0, -1), width)
            if fitting := [steps for steps in choices if set(_sums(steps)).issuperset(drops)]:
                break
        return min(fitting, key=sum)

    @property
    def width(self) -> int:
        """The digits of a weight."""
        return len(self.steps)

    @property
    def uses_all_spellings(self) -> bool:
        return self.size == 2**self.width

    @cached_property
    def spellings(self) -> tuple[int, ...]:
        """Of each value: its digits as bits."""
        return tuple(_sums(self.steps).index(self.values[-1] - value) for value in self.values)

    @property
    def reach(self) -> int:
        """The most times that a search counts an input in a field and its threshold together."""
        doubled = sum(self.steps) + abs(2 * self.values[-1] - sum(self.steps))
        return doubled if any(step % 2 for step in self.steps) else doubled // 2

    def spell(self, weights: NDArray) -> NDArray[np.int64]:
        """Weights (..., n) as digits (..., n · width) of 0 and 1."""
        spellings = np.array(self.spellings)[np.searchsorted(self.values, weights)]
        digits = spellings[..., None] >> np.arange(self.width) & 1
        return digits.reshape(*weights.shape[:-1], weights.shape[-1] * self.width)

    def read(self, digits: NDArray) -> NDArray:
        """The reverse, in the same type."""
        drops = (step * digits[..., place :: self.width] for place, step in enumerate(self.steps))
        return np.asarray(self.values[-1] - sum(drops))


def _sums(steps: tuple[int, ...]) -> list[int]:
    """By spelling."""
    places = range(len(steps))
    return [sum(steps[k] for k in places if digits >> k & 1) for digits in range(2 ** len(steps))]


def alphabet_named(text: object) -> Alphabet:
    """
    >>> alphabet_named("+1/0/−1").name
    '-1/0/1'
    """
    return _parsed(str(scalar(text)))


@cache
def _parsed(text: str) -> Alphabet:
    parts = text.replace("−", "-").split("/")
    are_whole = all(re.fullmatch(r"\s*[-+]?[0-9]\s*", part) for part in parts)
    values = sorted(set(map(int, parts))) if are_whole else []
    if not 2 <= len(values) == len(parts) <= _MOST_VALUES or max(map(abs, values)) > _LARGEST:
        raise ValueError(
            f"alphabet = {text} is not possible: write 2 to {_MOST_VALUES} distinct whole numbers "
            f"from -{_LARGEST} to {_LARGEST} between slashes, as in -1/0/1"
        )
    return Alphabet(tuple(values))


PLAIN = _parsed("-1/1")
