"""A sample of any network as constraints on 0/1 variables.

Variables count from 1. The first are the digits of the weights (common/alphabets.py), each true
where it adds its step: for weights of ±1, variable i says that weight i is +1. A literal is a
variable, or with a minus sign its negation.
"""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ...common.alphabets import Alphabet
from ..model.given import Given

# In place of a condition.
ALWAYS = 0
# No field of a `Given` comes near.
_LARGEST_FIELD = 2**62 - 1


class AtLeast(NamedTuple):
    """If the literal `condition` holds, the sizes of the true literals add up to `need` or more."""

    condition: int
    terms: list[tuple[int, int]]  # sizes and their literals, largest first
    need: int

    @property
    def total(self) -> int:
        return sum(size for size, _ in self.terms)


class Model(NamedTuple):
    """Its solutions, projected on the digits, are those of the sample, each once."""

    digits: int
    variables: int
    sums: list[AtLeast]
    evens: list[list[int]]  # of each list, an even number of variables is true
    # If errors are allowed: for each row, a variable that says that it is stored.
    stored: list[int]


def model_of(given: Given, *, allows_errors: bool = False) -> Model:
    """Only majorities may have errors, which the benchmark of `min_errors` asks for."""
    network, alphabet = given.network, given.network.alphabet
    K, rows, n = given.inputs.shape
    digits = K * n * alphabet.width
    fresh, sums, evens, stored = count(digits + 1), [*_spellings(alphabet, digits)], [], []
    for row in range(rows):
        fields = [
            (given.inputs[branch, row].tolist(), 1 + branch * n * alphabet.width)
            for branch in range(K)
        ]
        if network.is_parity:
            evens.append([next(fresh) for _ in fields])
            for is_wrong, (inputs, first) in zip(evens[-1], fields, strict=True):
                for sign in 1, -1:
                    vote = _field_above(0, [sign * x for x in inputs], first, alphabet)
                    sums.append(vote._replace(condition=-sign * is_wrong))
            continue
        margins = (_largest_wrong_field(kappa, n) for kappa in given.kappas[:, row].tolist())
        votes = [
            _field_above(margin, inputs, first, alphabet)
            for margin, (inputs, first) in zip(margins, fields, strict=True)
        ]
        stored += [next(fresh)] if allows_errors else []
        sums += _majorities(stored[-1] if allows_errors else ALWAYS, votes, network.fan_ins, fresh)
    return Model(digits, next(fresh) - 1, [rule for rule in sums if rule.need > 0], evens, stored)


def _spellings(alphabet: Alphabet, digits: int) -> Iterator[AtLeast]:
    """A clause against each spelling that is not used, for each weight."""
    for unused in sorted(set(range(2**alphabet.width)) - set(alphabet.spellings)):
        signs = [1 if unused >> place & 1 else -1 for place in range(alphabet.width)]
        for first in range(1, digits + 1, alphabet.width):
            yield AtLeast(ALWAYS, [(1, sign * i) for i, sign in enumerate(signs, first)], 1)


def _largest_wrong_field(kappa: float, n: int) -> int:
    """With the rounding of the division that `check` makes."""
    fields = range(-_LARGEST_FIELD, _LARGEST_FIELD)
    return fields.start + bisect(fields, kappa, key=lambda field: field / math.sqrt(n)) - 1


def _field_above(margin: int, inputs: Sequence[int], first: int, alphabet: Alphabet) -> AtLeast:
    """In the smallest whole numbers. A need that no weights meet is just out of reach."""
    changes = [x * step for x in inputs for step in alphabet.steps]
    least = (alphabet.values[-1] - sum(alphabet.steps)) * sum(inputs)
    least += sum(change for change in changes if change < 0)
    unit = math.gcd(*changes) or 1
    terms = [(abs(x) // unit, i if x > 0 else -i) for i, x in enumerate(changes, first) if x]
    need = min((margin - least) // unit, sum(size for size, _ in terms)) + 1
    return AtLeast(ALWAYS, sorted(terms, reverse=True), need)


def _majorities(
    condition: int, votes: list[AtLeast], fan_ins: tuple[int, ...], fresh: Iterator[int]
) -> Iterator[AtLeast]:
    """The condition implies that these branches vote right, through layers of majorities."""
    if not fan_ins:
        yield votes[0]._replace(condition=condition)
        return
    voters, size = [next(fresh) for _ in range(fan_ins[0])], len(votes) // fan_ins[0]
    yield AtLeast(condition, [(1, voter) for voter in voters], len(voters) // 2 + 1)
    for index, voter in enumerate(voters):
        yield from _majorities(voter, votes[index * size :][:size], fan_ins[1:], fresh)
