"""The search for the committee of three: three error masks, one a branch, that share no bit.

Each pattern has a mass, and all have M together, so disjoint masks weigh at most M. Sort a
solution's masks by their masses x <= y <= z, with the lower branch first among equals. Then
x <= M/3, y <= (M − x)/2 and z <= M − x − y. Masks as light as x are rare, so they are listed; they
meet a second branch, which leaves a list of unions; and those meet the third. Each solution has one
such order, so it is found exactly once. Unusual samples use other orders (branch_order.py).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, kernel, routine, share, step
from ...findings import Findings, note_progress, report
from ..problem import Problem
from ..sizes import information, words_for
from . import ample_room, batch_room, bytes_a_place, key_bits, least_room, tiles_shape, union_room
from .branch_masses import Branches, new_branches, note_floors, note_lightest
from .branch_order import LIGHTEST, Order, choose_order
from .byte_tables import code_at
from .mask_lists import LEAST, MASS, MOST, MaskList, branch_of, new_list, room_left
from .partners import Meeting, begin, new_meeting, next_partners
from .pattern_masses import TOTAL_MASS
from .short_masks import new_scales
from .sieves import EVERY_BRANCH, Hand, all_tiles, has_branch, new_sieve
from .sifting import Feed, fill_batch, new_feed

share(ample_room, batch_room, bytes_a_place, key_bits, least_room, tiles_shape, union_room)

# For each branch, unions of the other two.
Unions = tuple[MaskList, MaskList, MaskList]


class State(NamedTuple):
    feed: Feed
    total: int  # the most that a solution's masses may add up to
    order: Order
    firsts: MaskList
    lacking: Unions
    with_second: Meeting
    with_third: Meeting
    codes: NDArray[np.int64]


@kernel
def search(problem: Problem, findings: Findings) -> None:
    """A piece takes a share of the second masks and a share of the third."""
    n, digits = problem.inputs.shape[2], problem.digits
    lightest = np.empty(tiles_shape(n, digits.width, digits.size), np.int8)
    branches = new_branches(problem, lightest, findings.stop)
    note_lightest(branches, np.int64(0), 3 * lightest.shape[1], findings.stop)
    pieces = thirds = problem.leeway.pieces
    for divisor in range(pieces, 0, -1):
        thirds = divisor if divisor * divisor >= pieces and not pieces % divisor else thirds
    second, third = divmod(problem.leeway.piece, thirds)
    every = np.int64(EVERY_BRANCH)
    hands = Hand(every, second, pieces // thirds), Hand(every, third, thirds)
    state = new_state(branches, findings, hands[0], hands[1])
    find_unions(state)
    complete_unions(state, state.lacking)


@allocating
def find_unions(state: State) -> None:
    """Those that overflow their lists are completed on the way."""
    by_mass = state.order.first == LIGHTEST
    sieve = new_sieve(np.int64(0), state.total // 3 if by_mass else state.total, all_tiles())
    all_rows = len(state.firsts.masks)
    for first in range(3):
        position = np.int64(0) if by_mass or first == state.order.first else -1
        while position >= 0:
            position = fill_batch(state.feed, first, sieve, position, state.firsts, all_rows)
            if position >= 0:
                _add_seconds(state)
    _add_seconds(state)


@routine
def complete_unions(state: State, lacking: Unions) -> None:
    findings = state.feed.findings
    for third in range(3):
        if has_branch(state.with_third.sieve.hand, third):
            note_progress(findings, 55 + 15 * third)
            _add_third(state, lacking[third], third)
    if findings.counts[0] and state.feed.has_dropped_copies[0]:
        findings.counts[0] = max(findings.counts[0], findings.enough)


@allocating
def new_state(branches: Branches, findings: Findings, seconds: Hand, thirds: Hand) -> State:
    problem = branches.problem
    _, P, n = problem.inputs.shape
    n = information(n, problem.digits.width, problem.digits.size)
    total = int(TOTAL_MASS * problem.leeway.wrong_share)
    scales, words, two = new_scales(total // 3), words_for(P), np.int64(2)
    room = union_room(n, P, problem.leeway.spare_memory)
    # A light mask has partners of nearly every key, so only the third branch is sifted by key.
    for_seconds = new_sieve(np.int64(0), np.int64(0), seconds)
    for_thirds = new_sieve(key_bits(n), np.int64(0), thirds)
    note_floors(branches)
    return State(
        new_feed(branches, findings),
        total,
        choose_order(branches, total),
        new_list(batch_room(room), words, np.int64(1)),
        (new_list(room, words, two), new_list(room, words, two), new_list(room, words, two)),
        new_meeting(P, batch_room(room), batch_room(room), for_seconds, scales),
        new_meeting(P, room, batch_room(room), for_thirds, scales),
        np.empty(3, np.int64),
    )


@routine
def _add_seconds(state: State) -> None:
    """Unite the first masks with their partners in the other branches, and empty their list."""
    firsts, meeting = state.firsts, state.with_second
    for second in range(3):
        if not has_branch(meeting.sieve.hand, second):
            continue
        note_progress(state.feed.findings, 10 + 15 * second)
        for row in range(firsts.size[0]):
            firsts.masses[row, LEAST], firsts.masses[row, MOST] = _window(state, row, second)
        begin(meeting, firsts, state.feed, np.bool_(False))
        while True:
            partners = next_partners(meeting, firsts, state.feed, second)
            if not partners:
                break
            for third in range(3):
                if room_left(state.lacking[third]) < partners:
                    _add_third(state, state.lacking[third], third)
                if third != second:
                    _unite(state, second, third, partners)
    firsts.size[0] = 0


@step
def _window(state: State, row: int, second: int) -> tuple[int, int]:
    """The least and the most mass of a second mask from this branch."""
    x, first = state.firsts.masses[row, MASS], branch_of(state.firsts, row)
    third = 3 - first - second
    if second == first or (second > third and not state.order.second_is_lighter):
        return 0, -1
    most = state.total - x - state.feed.branches.floors[third]
    if state.order.second_is_lighter:
        most = min(most, (state.total - x) // 2)
    return x + (second < first) if state.order.first == LIGHTEST else 0, most


@step
def _unite(state: State, second: int, third: int, partners: int) -> None:
    """File those of the pairs just found that lack this third branch."""
    firsts, batch, pairs = state.firsts, state.with_second.batch, state.with_second.join.pairs
    unions = state.lacking[third]
    union = np.uint64(unions.size[0])
    for index in range(partners):
        row, batch_row = np.uint64(pairs[index, 0]), np.uint64(pairs[index, 1])
        unions.masks[union, 0] = firsts.masks[row, 0] | batch.masks[batch_row, 0]
        for word in range(1, unions.masks.shape[1]):
            unions.masks[union, word] = firsts.masks[row, word] | batch.masks[batch_row, word]
        unions.codes[union, 0] = firsts.codes[row, 0]
        unions.codes[union, 1] = batch.codes[batch_row, 0]
        x, y = firsts.masses[row, MASS], batch.masses[batch_row, MASS]
        least = y + (third < second) if state.order.second_is_lighter else 0
        most = state.total - x - y
        unions.masses[union, LEAST], unions.masses[union, MOST] = least, most
        union += np.uint64((least <= most) & (branch_of(firsts, row) != third))
    unions.size[0] = union


@routine
def _add_third(state: State, unions: MaskList, third: int) -> None:
    """Report the solutions that this branch completes, and empty its list of unions."""
    meeting = state.with_third
    begin(meeting, unions, state.feed, state.total == TOTAL_MASS)
    pairs, batch = meeting.join.pairs, meeting.batch
    while True:
        partners = next_partners(meeting, unions, state.feed, third)
        if not partners:
            break
        for index in range(partners):
            row, batch_row = pairs[index, 0], pairs[index, 1]
            for tagged in (unions.codes[row, 0], unions.codes[row, 1], batch.codes[batch_row, 0]):
                state.codes[tagged & 3] = code_at(state.feed.branches.tables, tagged >> 2)
            report(state.feed.findings, state.codes)
    unions.size[0] = 0
