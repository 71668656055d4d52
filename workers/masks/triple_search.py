"""The search for the committee of three: three error masks, one a branch, that share no bit.

Disjoint masks weigh at most P together. Sort a solution's masks by weight x <= y <= z, with the
lower branch first among equals. Then x <= P/3, y <= (P − x)/2 and z <= P − x − y. Masks with
weight x are rare, so they are listed; they meet a second branch, which leaves a list of unions;
and those meet the third. Each solution has one such order, so it is found exactly once.
"""

import math
from typing import NamedTuple

import numpy as np

from ..findings import Findings, is_over, report
from ..jit import kernel, routine, step
from .batches import NOTHING_PASSES, Sieve, Source, fill_batch, new_scratch
from .join import new_join
from .mask_lists import LEAST, MOST, MaskList, new_list, room_left
from .meetings import Venue, next_partners, open_meeting
from .problem import Problem, weight_of, words_for
from .sizes import batch_room, key_bits, right_bits, union_room
from .tables import as_count, build_tables


class _Search(NamedTuple):
    source: Source
    total: int  # the most that a solution's masks may weigh together
    unions: tuple[MaskList, MaskList, MaskList]  # by the branch that they lack
    for_second: Venue
    for_third: Venue


@kernel
def search_triple(problem: Problem, findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    search = _prepare(problem, findings)
    light = new_list(batch_room(n), words_for(P), np.int64(1))
    limit = as_count(search.total // 3)
    by_weight_alone = Sieve(np.empty(0, np.int64), np.full(1, limit, np.int8), limit)
    for first in range(3):
        position = np.int64(0)
        while True:
            position = fill_batch(search.source, first, by_weight_alone, position, light)
            for second in ((first + 1) % 3, (first + 2) % 3):
                _add_second(search, light, first, second)
            if not position:
                break
    for third in range(3):
        _add_third(search, third)


@routine
def _prepare(problem: Problem, findings: Findings) -> _Search:
    _, P, n = problem.inputs.shape
    room, words, one, two = union_room(n), words_for(P), np.int64(1), np.int64(2)
    tables = build_tables(problem, right_bits(n))
    lightest = np.full((3, tables.tiles.shape[1], tables.left.shape[1]), NOTHING_PASSES, np.int8)
    return _Search(
        Source(problem, tables, lightest, findings, new_scratch()),
        P if problem.exhaustive else _likely_total(problem),
        (new_list(room, words, two), new_list(room, words, two), new_list(room, words, two)),
        Venue(new_list(batch_room(n), words, one), new_join(2 * batch_room(n))),
        Venue(new_list(batch_room(n), words, one), new_join(room + batch_room(n))),
    )


@step
def _likely_total(problem: Problem) -> int:
    """A total weight that most solutions stay within. Only the early rounds rely on it."""
    return int(problem.inputs.shape[1] * 0.8)


@routine
def _add_second(search: _Search, light: MaskList, first: int, second: int) -> None:
    """Unite the light masks of one branch with their partners in another."""
    if not light.size[0]:
        return
    for row in range(light.size[0]):
        x = weight_of(light.masks, row)
        light.windows[row, LEAST] = x + (second < first)
        light.windows[row, MOST] = max(search.total - x, 0) // 2
    third = 3 - first - second
    unions, batch = search.unions[third], search.for_second.batch
    bits = key_bits(search.source.problem.inputs.shape[2])
    meeting = open_meeting(search.source, light, second, search.for_second, bits, np.bool_(False))
    while True:
        partners = next_partners(search.source, meeting)
        if not len(partners):
            break
        if room_left(unions) < len(partners):
            _add_third(search, third)
        for index in range(len(partners)):
            row, batch_row = np.uint64(partners[index, 0]), np.uint64(partners[index, 1])
            _unite(light, row, batch, batch_row, unions, search.total, third < second)


@step
def _unite(
    light: MaskList,
    row: int,
    batch: MaskList,
    batch_row: int,
    unions: MaskList,
    total: int,
    third_is_lower: bool,
) -> None:
    union = np.uint64(unions.size[0])
    unions.masks[union, 0] = light.masks[row, 0] | batch.masks[batch_row, 0]
    for word in range(1, unions.masks.shape[1]):
        unions.masks[union, word] = light.masks[row, word] | batch.masks[batch_row, word]
    unions.codes[union, 0] = light.codes[row, 0]
    unions.codes[union, 1] = batch.codes[batch_row, 0]
    least = weight_of(batch.masks, batch_row) + third_is_lower
    most = total - weight_of(unions.masks, union)
    unions.windows[union, LEAST], unions.windows[union, MOST] = least, most
    unions.size[0] += least <= most


@routine
def _add_third(search: _Search, third: int) -> None:
    """Report the solutions that this branch completes, and empty its list of unions."""
    source, unions, batch = search.source, search.unions[third], search.for_third.batch
    if not unions.size[0]:
        return
    bits = key_bits(source.problem.inputs.shape[2])
    meeting = open_meeting(source, unions, third, search.for_third, bits, source.problem.exhaustive)
    codes = np.empty(3, np.int64)
    while True:
        partners = next_partners(source, meeting)
        if not len(partners):
            break
        for index in range(len(partners)):
            row, batch_row = partners[index, 0], partners[index, 1]
            for tagged in (unions.codes[row, 0], unions.codes[row, 1], batch.codes[batch_row, 0]):
                codes[tagged & 3] = tagged >> 2
            report(source.findings, codes)
    unions.size[0] = 0
