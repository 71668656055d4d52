"""The search for the committee of three: three error masks, one a branch, that share no bit.

Disjoint masks have at most P errors together. Sort a solution's masks by their counts x <= y <= z,
with the lower branch first among equals. Then x <= P/3, y <= (P − x)/2 and z <= P − x − y. Masks
with so few errors as x are rare, so they are listed; they meet a second branch, which leaves a list
of unions; and those meet the third. Each solution has one such order, so it is found exactly once.

Under a very negative threshold most masks are light, and sorting by count would only triple the
work. Then the branches are taken in the one order 0, 1, 2, with no condition on the counts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, kernel, routine, step
from ..findings import Findings, report, scramble
from .batches import Source, fill_batch, new_source
from .mask_lists import LEAST, MOST, MaskList, new_list, room_left
from .meetings import Meeting, begin, new_meeting, next_partners
from .problem import Problem, count_of
from .sieves import new_sieve
from .sizes import batch_room, union_room, words_for
from .tables import write_mask

_MASKS_POLLED = 48


class _Search(NamedTuple):
    source: Source
    total: int  # the most that a solution's counts may add up to
    by_count: bool
    with_second: Meeting
    with_third: Meeting
    codes: NDArray[np.int64]


@kernel
def search_triple(problem: Problem, findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    total = min(P, problem.wrong_votes)
    with_second, with_third = new_meeting(P, n, batch_room(n)), new_meeting(P, n, union_room(n))
    source = new_source(problem, findings)
    light = new_list(batch_room(n), words_for(P), np.int64(1))
    by_count = _are_light_masks_rare(source, total // 3, light)
    search = _Search(source, total, by_count, with_second, with_third, np.empty(3, np.int64))
    lacking = (_new_unions(P, n), _new_unions(P, n), _new_unions(P, n))
    sieve = new_sieve(np.empty(0, np.int64), total // 3 if by_count else total)

    for first in range(3 if by_count else 1):
        position = np.int64(0)
        while True:
            position = fill_batch(source, first, sieve, position, light)
            for second in range(3 if by_count else 2):
                if second != first and light.size[0]:
                    _add_second(search, light, first, second, lacking[3 - first - second])
            if not position:
                break
    for third in range(3):
        _add_third(search, lacking[third], third)


@allocating
def _new_unions(P: int, n: int) -> MaskList:
    return new_list(union_room(n), words_for(P), np.int64(2))


@routine
def _are_light_masks_rare(source: Source, light_count: int, scratch: MaskList) -> bool:
    """Judged from a few masks. Either answer gives the same solutions."""
    problem, light = source.problem, 0
    for polled in range(_MASKS_POLLED):
        code = scramble(polled) & ((1 << problem.inputs.shape[2]) - 1)
        write_mask(problem, source.tables, polled % 3, code, scratch.masks, polled)
        light += count_of(scratch.masks, polled) <= light_count
    return 4 * light < _MASKS_POLLED


@routine
def _add_second(
    search: _Search, light: MaskList, first: int, second: int, unions: MaskList
) -> None:
    """Unite the light masks of one branch with their partners in another."""
    _set_windows(search, light, second < first)
    meeting, third = search.with_second, 3 - first - second
    begin(meeting, light, search.source.problem.inputs.shape[1], np.bool_(False))
    pairs = meeting.join.pairs
    while True:
        partners = next_partners(meeting, light, search.source, second)
        if not partners:
            break
        if room_left(unions) < partners:
            _add_third(search, unions, third)
        for index in range(partners):
            row, batch_row = np.uint64(pairs[index, 0]), np.uint64(pairs[index, 1])
            y = count_of(meeting.batch.masks, batch_row)
            least = y + (third < second) if search.by_count else 0
            _unite(light, row, meeting.batch, batch_row, unions, least, search.total)


@step
def _set_windows(search: _Search, light: MaskList, second_is_lower: bool) -> None:
    for row in range(light.size[0]):
        x = count_of(light.masks, row)
        rest = max(search.total - x, 0)
        light.windows[row, LEAST] = x + second_is_lower if search.by_count else 0
        light.windows[row, MOST] = rest // 2 if search.by_count else rest


@step
def _unite(
    light: MaskList,
    row: int,
    batch: MaskList,
    batch_row: int,
    unions: MaskList,
    least: int,
    total: int,
) -> None:
    union = np.uint64(unions.size[0])
    unions.masks[union, 0] = light.masks[row, 0] | batch.masks[batch_row, 0]
    for word in range(1, unions.masks.shape[1]):
        unions.masks[union, word] = light.masks[row, word] | batch.masks[batch_row, word]
    unions.codes[union, 0] = light.codes[row, 0]
    unions.codes[union, 1] = batch.codes[batch_row, 0]
    most = total - count_of(unions.masks, union)
    unions.windows[union, LEAST], unions.windows[union, MOST] = least, most
    unions.size[0] += least <= most


@routine
def _add_third(search: _Search, unions: MaskList, third: int) -> None:
    """Report the solutions that this branch completes, and empty its list of unions."""
    if not unions.size[0]:
        return
    meeting, P = search.with_third, search.source.problem.inputs.shape[1]
    begin(meeting, unions, P, search.total == P)
    pairs, batch = meeting.join.pairs, meeting.batch
    while True:
        partners = next_partners(meeting, unions, search.source, third)
        if not partners:
            break
        for index in range(partners):
            row, batch_row = pairs[index, 0], pairs[index, 1]
            for tagged in (unions.codes[row, 0], unions.codes[row, 1], batch.codes[batch_row, 0]):
                search.codes[tagged & 3] = tagged >> 2
            report(search.source.findings, search.codes)
    unions.size[0] = 0
