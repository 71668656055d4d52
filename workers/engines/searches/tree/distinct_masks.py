"""Every branch's distinct masks, in a hash table, each with the weights that give it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import load, store, to_bits
from ...findings import Findings, is_over
from ..problem import Problem, are_equal, hash_of
from ..sizes import words_for

NONE = -1
# Leading words that are tested side by side.
LANES = 32


class Lists(NamedTuple):
    """The distinct masks of every branch, in rows branch·2^n and up."""

    masks: NDArray[np.int64]  # the error words, then the words of patterns that a zero field fails
    leading_words: NDArray[np.int64]  # masks[:, 0], contiguous for vector loads
    ends: NDArray[np.int64]  # (K,)
    first_code: NDArray[np.int64]  # by row: one code with this mask
    next_code: NDArray[np.int64]  # (K, 2^n): another code with the same mask, or NONE
    slots: NDArray[np.int64]  # (K, 2^(n+1)): a hash table of rows


@allocating
def list_masks(problem: Problem, findings: Findings) -> Lists:
    K, P, n = problem.inputs.shape
    words = words_for(P)
    lists = Lists(
        # The spare row holds the mask being looked up.
        np.zeros(((K << n) + 1, words * (1 + problem.decoder.zero_fails)), np.int64),
        np.empty((K << n) + LANES, np.int64),
        np.empty(K, np.int64),
        np.empty(K << n, np.int64),
        np.empty((K, 1 << n), np.int64),
        np.full((K, 2 << n), NONE, np.int64),
    )
    excess = np.empty(64 * words, np.int64)
    flips = np.empty((2, n, 64 * words), np.int64)
    for branch in range(K):
        _add_branch(problem, branch, excess, flips, lists, findings)
    return lists


@step
def _add_branch(
    problem: Problem,
    branch: int,
    excess: NDArray[np.int64],
    flips: NDArray[np.int64],
    lists: Lists,
    findings: Findings,
) -> None:
    """Walk the branch's weights in Gray-code order, tracking field − threshold."""
    _, P, n = problem.inputs.shape
    for mu in range((P + 7) & ~7):
        excess[mu] = -problem.thresholds[branch, mu] if mu < P else 1
        for i in range(n):
            value = problem.inputs[branch, mu, i] if mu < P else 0
            excess[mu] += value
            flips[0, i, mu], flips[1, i, mu] = -2 * value, 2 * value
    lists.ends[branch] = branch << n
    for visit in range(1, (1 << n) + 1):
        if visit % 4096 == 0 and is_over(findings):
            return
        code, i = (visit - 1) ^ (visit - 1) >> 1, min(lowest_one(visit), n - 1)
        row = lists.ends[branch]
        for word in range(words_for(P)):
            wrong = zero = 0
            for mu in range(64 * word, min(64 * word + 64, P), 8):
                values = load(excess, mu, 8)
                wrong |= (to_bits(values > 0) ^ 255) << (mu & 63)
                if problem.decoder.zero_fails:
                    zero |= to_bits(values == 0) << (mu & 63)
                store(excess, mu, values + load(flips, (code >> i & 1, i, mu), 8))
            lists.masks[row, word] = wrong
            if problem.decoder.zero_fails:
                lists.masks[row, words_for(P) + word] = zero
        _keep_if_new(lists, branch, code)


@step
def _keep_if_new(lists: Lists, branch: int, code: int) -> None:
    """File the code under the mask just past the end of the branch's list."""
    row = lists.ends[branch]
    slot = slot_of(lists, branch, row)
    if lists.slots[branch, slot] == NONE:
        lists.slots[branch, slot] = row
        lists.leading_words[row] = lists.masks[row, 0]
        lists.first_code[row] = NONE
        lists.ends[branch] += 1
    row = lists.slots[branch, slot]
    lists.next_code[branch, code] = lists.first_code[row]
    lists.first_code[row] = code


@step
def slot_of(lists: Lists, branch: int, row: int) -> int:
    """The slot of the listed mask that equals this row, or else an empty slot."""
    last = lists.slots.shape[1] - 1
    slot = hash_of(lists.masks, row) & last
    while lists.slots[branch, slot] != NONE:
        if are_equal(lists.masks, lists.slots[branch, slot], row):
            break
        slot = (slot + 1) & last
    return slot
