"""The kinds of random pattern. Imports no Numba: streams.py draws them, by their number."""

import math
from collections.abc import Callable
from typing import NamedTuple

BINARY, GAUSSIAN = 0, 1
# Patterns that a user's function draws, in own/ensembles.py.
OWN = -1
# The stream of a teacher's weights and of its noise, which is the same for all patterns.
TEACHERS = -2
# Gaussian inputs are whole multiples of 1/GAUSSIAN_SCALE, so that fields are exact.
GAUSSIAN_SCALE = 2**20


class Ensemble(NamedTuple):
    number: int  # keys the generator, and so can never change
    title: str
    scale: int  # makes the inputs whole numbers
    chance_right: Callable[[int, float], float]  # that a branch of n inputs exceeds the margin κ

    @property
    def is_binary(self) -> bool:
        return self.number == BINARY

    @property
    def is_own(self) -> bool:
        return self.number == OWN


def _binomial_tail(n: int, kappa: float) -> float:
    passing = (k for k in range(n + 1) if (2 * k - n) / math.sqrt(n) > kappa)
    return sum(math.comb(n, k) for k in passing) / 2**n


def _normal_tail(n: int, kappa: float) -> float:
    return 0.5 * math.erfc(kappa / math.sqrt(2))


ENSEMBLES = {
    "binary": Ensemble(BINARY, "±1", 1, _binomial_tail),
    "gaussian": Ensemble(GAUSSIAN, "Gaussian", GAUSSIAN_SCALE, _normal_tail),
}


def ensemble_named(name: str) -> Ensemble:
    """Any name but ours is a user's. Its cost and limits are guessed as for Gaussian patterns."""
    return ENSEMBLES.get(name) or Ensemble(OWN, name, 1, _normal_tail)


def built_in(name: object) -> str:
    """The name of one of our ensembles, or a ValueError."""
    if not isinstance(name, str) or name not in ENSEMBLES:
        raise ValueError(
            f"unknown patterns {name!r}: use {' or '.join(ENSEMBLES)}; capsweep run also takes "
            "module:function, and Python a function"
        )
    return name
