"""The search for any decoder: choose the branches' masks one after another.

The masks chosen so far leave each pattern in some state of the decoder. Some patterns are lost
already, and some will be unless the next branch votes a certain way. A mask that loses too many
is dropped with everything below it. Weights with equal masks are tried as one.
"""

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import kernel, step
from ....compiling.vectors import load, to_bits
from ....model.decoders import LOST, RIGHT, UNDECIDED, WRONG
from ...findings import Findings, is_over, report
from ..problem import Problem
from ..sizes import words_for
from .distinct_masks import LANES, NONE, Lists, list_masks, slot_of


@kernel
def search(problem: Problem, findings: Findings) -> None:
    K, P, n = problem.inputs.shape
    lists = list_masks(problem, findings)
    # states[branch, state] is the set of patterns in that state before the branch votes.
    states = np.zeros((K + 1, problem.decoder.moves.shape[1], words_for(P)), np.int64)
    for mu in range(P):
        states[0, UNDECIDED, mu >> 6] |= 1 << (mu & 63)
    # needs[branch, vote] is the set of patterns that are lost without this vote.
    needs = np.zeros((K, 2, words_for(P)), np.int64)
    rows = np.empty(K, np.int64)
    codes = np.empty(K, np.int64)

    branch, start = 0, 0
    while branch >= 0 and not is_over(findings):
        if start == branch << n:
            _note_needs(problem, states, branch, needs)
        row = _next_fitting(problem, lists, states, needs, branch, start)
        if row == NONE:
            branch -= 1
            start = rows[branch] + 1
            continue
        rows[branch] = row
        if branch == K - 1:
            _report_all_codes(lists, rows, codes, findings)
            start = row + 1
        else:
            _vote(problem, lists, row, states, branch)
            branch += 1
            start = branch << n


@step
def _note_needs(
    problem: Problem, states: NDArray[np.int64], branch: int, needs: NDArray[np.int64]
) -> None:
    moves = problem.decoder.moves
    for word in range(states.shape[2]):
        right = wrong = 0
        for state in range(UNDECIDED, moves.shape[1]):
            if moves[branch, state, WRONG] == LOST:
                right |= states[branch, state, word]
            if moves[branch, state, RIGHT] == LOST:
                wrong |= states[branch, state, word]
        needs[branch, RIGHT, word] = right
        needs[branch, WRONG, word] = wrong


@step
def _next_fitting(
    problem: Problem,
    lists: Lists,
    states: NDArray[np.int64],
    needs: NDArray[np.int64],
    branch: int,
    start: int,
) -> int:
    """The first row from `start` on that loses no more patterns than are allowed."""
    _, P, _ = problem.inputs.shape
    words = states.shape[2]
    decided = 0
    for word in range(words):
        decided += count_ones(needs[branch, RIGHT, word] | needs[branch, WRONG, word])
    if problem.errors == 0 and decided == P:
        row = _look_up(lists, needs, branch)
        return row if row >= start else NONE

    wrong = needs[branch, WRONG, 0]
    either = needs[branch, RIGHT, 0] | wrong
    spare = problem.errors - count_ones(states[branch, LOST, 0])
    end = lists.ends[branch]
    for first in range(start, end, LANES):
        likely = (1 << min(LANES, end - first)) - 1
        if spare == 0:
            likely &= to_bits((load(lists.leading_words, first, LANES) ^ wrong) & either == 0)
        while likely:
            row = first + lowest_one(likely)
            likely &= likely - 1
            if count_ones((lists.leading_words[row] ^ wrong) & either) <= spare and (
                _losses(problem, lists, states, needs, branch, row) <= problem.errors
            ):
                return row
    return NONE


@step
def _look_up(lists: Lists, needs: NDArray[np.int64], branch: int) -> int:
    """Every vote is prescribed, as for the last branch of a parity machine: one mask can do."""
    spare_row = len(lists.masks) - 1
    for word in range(needs.shape[2]):
        lists.masks[spare_row, word] = needs[branch, WRONG, word]
    return lists.slots[branch, slot_of(lists, branch, spare_row)]


@step
def _losses(
    problem: Problem,
    lists: Lists,
    states: NDArray[np.int64],
    needs: NDArray[np.int64],
    branch: int,
    row: int,
) -> int:
    words = states.shape[2]
    losses = 0
    for word in range(words):
        mask = lists.masks[row, word]
        lost = states[branch, LOST, word]
        lost |= mask & needs[branch, RIGHT, word] | ~mask & needs[branch, WRONG, word]
        if problem.decoder.zero_fails:
            lost |= lists.masks[row, words + word]
        losses += count_ones(lost)
    return losses


@step
def _vote(problem: Problem, lists: Lists, row: int, states: NDArray[np.int64], branch: int) -> None:
    """Move every pattern to its next state, as this mask votes."""
    moves = problem.decoder.moves
    words = states.shape[2]
    for word in range(words):
        mask = lists.masks[row, word]
        failed = lists.masks[row, words + word] if problem.decoder.zero_fails else 0
        for state in range(moves.shape[1]):
            states[branch + 1, state, word] = failed if state == LOST else 0
        for state in range(moves.shape[1]):
            patterns = states[branch, state, word] & ~failed
            states[branch + 1, moves[branch, state, RIGHT], word] |= patterns & ~mask
            states[branch + 1, moves[branch, state, WRONG], word] |= patterns & mask


@step
def _report_all_codes(
    lists: Lists, rows: NDArray[np.int64], codes: NDArray[np.int64], findings: Findings
) -> None:
    """Run through every choice of weights that gives these masks, like an odometer."""
    for branch in range(codes.size):
        codes[branch] = lists.first_code[rows[branch]]
    while not is_over(findings):
        report(findings, codes)
        for branch in range(codes.size):
            codes[branch] = lists.next_code[branch, codes[branch]]
            if codes[branch] != NONE:
                break
            codes[branch] = lists.first_code[rows[branch]]
        else:
            return
