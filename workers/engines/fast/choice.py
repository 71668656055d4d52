"""The one place that chooses a search, and the rounds of a climb. Imports no Numba."""

from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....common.networks import Network
from ..interface import Cost, Score, Work
from ..searches import bound, halves, parity, pigeonhole, triple, xor
from ..searches.sizes import SMALL_BRANCH, information

_ANY, _NONE = 2**62, -1
# A perceptron's early rounds have more errors to place than its last, and so must stay small.
_MOST_FREE_WITH_ERRORS = 25
_MOST_WASTEFUL = 32


class Searches(NamedTuple):
    strict: ModuleType  # for no errors, or few
    lenient: ModuleType
    small: ModuleType  # in place of that, for up to SMALL_BRANCH digits a branch


class Rounds(NamedTuple):
    """Of a climb. The last is exhaustive."""

    free: NDArray[np.int64]  # the digits of a branch that each searches
    strict_errors: NDArray[np.int64]  # the most errors with which it takes the strict search
    witnesses: int  # a search that finds so many is begun again, from the best
    many_patterns: int = _ANY  # a prefix of more than this is first sought by bisection


class Kind(NamedTuple):
    """All that the choice depends on. It affects only the time."""

    network: Network
    n: int  # the digits of a branch
    is_binary: bool = False
    is_given: bool = False

    @property
    def searches(self) -> Searches:
        if self.network.is_parity:
            return Searches(parity, xor, xor)
        K = self.network.branches
        strict = {1: bound, 3: triple}.get(K, pigeonhole)
        return Searches(strict, halves if K == 1 else pigeonhole, pigeonhole)

    def search_for(self, free: int, errors: int) -> ModuleType:
        """With so many digits of a branch free."""
        if errors <= self.strict_errors(free):
            return self.searches.strict
        return self.searches.small if free <= SMALL_BRANCH else self.searches.lenient

    def strict_errors(self, free: int) -> int:
        if self.network.is_parity:  # Its strict search takes no thresholds, so no fixed weights.
            return 0 if free == self.n else _NONE
        if free <= SMALL_BRANCH:
            return _NONE
        if self.network.branches > 1:
            return 0
        # The half-lists hold the unused spellings too.
        is_wasteful = not self.network.alphabet.uses_all_spellings and not self.network.is_two_sided
        if free > (_MOST_WASTEFUL if is_wasteful else halves.LARGEST):
            return _ANY
        # Real weights of zero store all that a two-sided unit is given, so its bounds cut late.
        if self.network.is_two_sided:
            return (free - 30) // 5 if self.is_binary and free >= 30 else _NONE
        # An error costs `bound` as much as a few more weights cost `halves`.
        return max((free - 21) * 2 // 5 if self.is_binary else (free - 23) // 4, 0)

    def cost(self, P: int, allows_errors: bool) -> Cost:
        """The reach is that of the search for the largest sizes."""
        errors, network, n = P if allows_errors else 0, self.network, self.n
        furthest = self._replace(n=_ANY).search_for(_ANY, errors).cost(network, n, P)
        own = furthest
        if network.branches == 1:
            own = self.search_for(max(n, SMALL_BRANCH + 1), errors).cost(network, n, P)
        return own._replace(largest_branch=furthest.largest_branch // network.alphabet.width)


@cache
def rounds_of(kind: Kind, score: Score) -> Rounds:
    """They are planned in bits of information, and then rounded to whole weights."""
    alphabet, K = kind.network.alphabet, kind.network.branches
    digits = max(kind.n - kind.network.is_halved, 1)
    n = information(digits, alphabet.width, alphabet.size)
    # The last early round leaves so many weights fixed that it costs a few percent of the whole.
    last, step, witnesses = n - (2 if K < 7 else 1), 3, 64
    if K == 1 and kind.search_for(digits, 0) is halves:
        last, witnesses = n - 4, 256
    elif K == 1 and n > SMALL_BRANCH:
        last = max(min(n - 11, 7 * n // 10), SMALL_BRANCH - 2)
        step, witnesses = (3, 64) if n < 25 else (6, 16)
    if K == 1 and score is Score.FEWEST_ERRORS:
        last, witnesses = min(last, _MOST_FREE_WITH_ERRORS), 1024
    # A tiny sample needs no start, and a linear programme leads to a solution better than Hebb.
    is_tiny = score is Score.PREFIX and n <= min(SMALL_BRANCH, 21 // K)
    if is_tiny or (score is Score.ALL_STORED and kind.search_for(digits, 0) is bound):
        last = 0
    # The first has few enough weights for a small search, and is in step with the others.
    first = min(last, SMALL_BRANCH - (SMALL_BRANCH - last) % step)
    early = {int(bits / alphabet.bits) for bits in range(max(first, 1), last + 1, step)} - {0}
    free = [*(alphabet.width * weights for weights in sorted(early)), digits]
    errors = [kind.strict_errors(size) for size in free]
    # Past twice as many patterns as weights, linear programmes settle most samples at once.
    many = 2 * (digits // alphabet.width) * kind.network.sides**2
    many = many if kind.is_given and kind.search_for(digits, 0) is bound else _ANY
    return Rounds(np.array(free, np.int64), np.array(errors, np.int64), witnesses, many)


def only_round(n: int) -> Rounds:
    return Rounds(np.array([n], np.int64), np.array([_ANY], np.int64), 64)


@cache
def searches_for(kind: Kind, score: Score) -> tuple[ModuleType, ...]:
    """Those of a climb. Any that it never takes is replaced, and so need not be compiled."""
    errors = (0, _ANY) if score is Score.FEWEST_ERRORS else (0,)
    free = rounds_of(kind, score).free.tolist()
    taken = [kind.search_for(size, count) for size in free for count in errors]
    return tuple(search if search in taken else taken[0] for search in kind.searches)


def kind_of(work: Work) -> Kind:
    is_binary = work.given.is_binary if work.given else work.experiment.ensemble.is_binary
    is_binary &= work.network.alphabet.width == 1
    return Kind(work.network, work.network.branch_digits(work.N), is_binary, bool(work.given))
