"""Every voter's distinct masks, in a hash table, each with the weights that give it.

A voter is a branch, or the majority of several. Its code is theirs, side by side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import lowest_one
from ...compiling.jit import allocating, routine, step
from ...model.digits import is_spelt
from ..findings import Findings, is_over, report
from .branch_masks import mask_words, write_masks
from .problem import Problem, are_equal, hash_of

NONE = -1


class Lists(NamedTuple):
    """The distinct masks of every voter, in rows voter·codes and up."""

    masks: NDArray[np.int64]  # (row, word). The last row is spare, for a mask that is looked up.
    ends: NDArray[np.int64]  # (voter,)
    first_code: NDArray[np.int32]  # by row: one code with this mask
    next_code: NDArray[np.int32]  # (voter, code): another code with the same mask, or NONE
    slots: NDArray[np.int32]  # (voter, slot): a hash table of rows
    # Scratch, for one solution.
    voter_codes: NDArray[np.int64]
    branch_codes: NDArray[np.int64]


@allocating
def list_masks(problem: Problem, voters: int, findings: Findings) -> Lists:
    """They are left unfinished if the findings are over."""
    K, _, n = problem.inputs.shape
    size, words = K // voters, mask_words(problem)
    codes = 1 << size * n
    lists = Lists(
        np.empty((voters * codes + 1, words), np.int64),
        np.empty(voters, np.int64),
        np.empty(voters * codes, np.int32),
        np.empty((voters, codes), np.int32),
        np.full((voters, 2 * codes), NONE, np.int32),
        np.empty(voters, np.int64),
        np.empty(K, np.int64),
    )
    branches = np.empty((size, 1 << n if size > 1 else 0, words), np.int64)
    for voter in range(voters):
        masks = lists.masks[voter * codes : (voter + 1) * codes]
        for k in range(size):
            target = branches[k] if size > 1 else masks
            write_masks(problem, voter * size + k, np.int64(0), target, findings.stop)
        if size > 1:
            _write_majorities(branches, n, masks)
        _keep_distinct(problem, lists, voter, findings)
    return lists


@step
def _write_majorities(branches: NDArray[np.int64], n: int, masks: NDArray[np.int64]) -> None:
    """Of three or five: no network has more branches under one voter."""
    for code in range(len(masks)):
        for word in range(masks.shape[1]):
            once = twice = thrice = 0
            for k in range(len(branches)):
                mask = branches[k, code >> k * n & (1 << n) - 1, word]
                once, twice, thrice = once | mask, twice | once & mask, thrice | twice & mask
            masks[code, word] = twice if len(branches) == 3 else thrice


@step
def _keep_distinct(problem: Problem, lists: Lists, voter: int, findings: Findings) -> None:
    """Move the masks that are new to the front, and file each code under its mask."""
    codes = lists.next_code.shape[1]
    end = first = voter * codes
    for code in range(0 if is_over(findings) else codes):
        if not is_spelt(problem.digits, code, lowest_one(codes)):
            continue
        for word in range(lists.masks.shape[1]):
            lists.masks[end, word] = lists.masks[first + code, word]
        slot = _slot_of(lists, voter, end)
        if lists.slots[voter, slot] == NONE:
            lists.slots[voter, slot], lists.first_code[end] = end, NONE
            end += 1
        row = lists.slots[voter, slot]
        lists.next_code[voter, code], lists.first_code[row] = lists.first_code[row], code
    lists.ends[voter] = end


@step
def _slot_of(lists: Lists, voter: int, row: int) -> int:
    """The slot of the listed mask that equals this row, or else an empty slot."""
    last = lists.slots.shape[1] - 1
    slot = hash_of(lists.masks, row) & last
    while lists.slots[voter, slot] != NONE:
        if are_equal(lists.masks, lists.slots[voter, slot], row):
            break
        slot = (slot + 1) & last
    return slot


@routine
def report_all_codes(lists: Lists, rows: NDArray[np.int64], n: int, findings: Findings) -> None:
    """Run through every choice of weights that gives these masks, like an odometer."""
    codes, size = lists.voter_codes, lists.branch_codes.size // rows.size
    for voter in range(codes.size):
        codes[voter] = lists.first_code[rows[voter]]
    while not is_over(findings):
        for voter in range(codes.size):
            for k in range(size):
                lists.branch_codes[voter * size + k] = codes[voter] >> k * n & (1 << n) - 1
        report(findings, lists.branch_codes)
        for voter in range(codes.size):
            codes[voter] = lists.next_code[voter, codes[voter]]
            if codes[voter] != NONE:
                break
            codes[voter] = lists.first_code[rows[voter]]
        else:
            return
