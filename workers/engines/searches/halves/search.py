"""The search for a perceptron that is two-sided or makes many errors: two half-lists meet.

The right halves of the weights are the bits of a set. A left half fixes, for each pattern, the set
of those that get it wrong. The patterns on which the left half does worst are wrong for nearly all
of them, so a few such sets rule out every right half, hundreds with each instruction.

If no error is allowed, the left halves are grouped by their worst pattern. The right halves are
sorted for it, and a left half meets only the first few, which can still get it right.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import lowest_one
from ....compiling.jit import allocating, kernel, routine, share, step
from ....compiling.vectors import Vector, filled, load, smaller, smallest, store
from ....model.digits import is_spelt
from ...findings import Findings, is_over, report
from ..problem import Problem, share_of
from . import is_grouped, right_bits
from .keys import (
    LANES,
    MOST_TABULATED,
    NEVER_WRONG,
    Keys,
    code_of,
    is_solution,
    left_keys,
    new_keys,
    set_base,
)
from .tally import ROUND, Tally, add_round, new_tally
from .wrong_sets import Rights, level_of, new_rights, sort_for, starts_of, tabulate

share(is_grouped, right_bits)

# Later rounds take the patterns as they come, since finding the worst would cost more.
_CHOSEN_ROUNDS = 3
_BATCH = 64
_LEFT = (1 << MOST_TABULATED) - 1
# The left weights of a chunk, if they need not be grouped. A piece is some chunks.
_CHUNK_BITS = 12


class _Groups(NamedTuple):
    """The left halves of a chunk, by their worst pattern."""

    members: NDArray[np.int32]  # the level of that pattern, and then the LEFT code
    starts: NDArray[np.int64]
    mildest: NDArray[np.int64]  # by group: the highest of those levels
    worst: NDArray[np.int32]  # scratch: by left half, its least key


class _State(NamedTuple):
    keys: Keys
    rights: Rights
    tally: Tally
    # A batch of left halves, whose first rounds are chosen before any is loaded.
    worst: NDArray[np.int32]  # (left half, LANES): the least key of each lane
    starts: NDArray[np.int32]  # (left half, ROUND): of its sets
    # Scratch.
    all_keys: NDArray[np.int32]
    code: NDArray[np.int64]


@kernel
def search(problem: Problem, findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    has_groups, bits = is_grouped(n, P, problem.errors), right_bits(n, P, problem.errors)
    left_bits = min(max(n - bits, 0), MOST_TABULATED if has_groups else _CHUNK_BITS)
    state = _new_state(problem, new_keys(problem, bits, left_bits))
    keys, rights = state.keys, state.rights
    groups = _new_groups(P if has_groups else 1, 1 << left_bits)
    if not has_groups:
        tabulate(rights, keys, rights.words[0])
    first, end = share_of(problem, 1 << max(n - bits - left_bits, 0))
    for chunk in range(first, end):
        set_base(keys, chunk)
        if has_groups:
            _sort_into_groups(keys, groups)
        for group in range(groups.mildest.size):
            members = groups.members[groups.starts[group] : groups.starts[group + 1]]
            if is_over(findings):
                return
            if has_groups and members.size:
                sort_for(rights, keys, group)
                tabulate(rights, keys, rights.words[groups.mildest[group]])
            _meet(problem, state, members, chunk, findings)


@allocating
def _new_groups(count: int, lefts: int) -> _Groups:
    """At first all left halves are in the first."""
    members, starts = np.empty(lefts, np.int32), np.full(count + 2, lefts, np.int64)
    starts[0] = 0
    for left in range(lefts):
        members[left] = left
    return _Groups(members, starts, np.empty(count, np.int64), np.empty(lefts, np.int32))


@allocating
def _new_state(problem: Problem, keys: Keys) -> _State:
    rights, tally = new_rights(keys), new_tally(problem.errors, 1 << keys.right_bits - 6)
    worst, starts = np.empty((_BATCH, LANES), np.int32), np.empty((_BATCH, ROUND), np.int32)
    all_keys, code = np.empty(keys.base.size, np.int32), np.empty(1, np.int64)
    return _State(keys, rights, tally, worst, starts, all_keys, code)


@step
def _worst_of(keys: Keys, left: int) -> Vector:
    worst = left_keys(keys, left, np.int64(0))
    for start in range(LANES, keys.base.size, LANES):
        worst = smaller(worst, left_keys(keys, left, start))
    return worst


@routine
def _sort_into_groups(keys: Keys, groups: _Groups) -> None:
    """A counting sort."""
    for group in range(groups.mildest.size):
        groups.mildest[group] = groups.starts[group + 2] = 0
    groups.starts[1] = 0
    for left in range(groups.members.size):
        groups.worst[left] = smallest(_worst_of(keys, left))
    for key in groups.worst:
        pattern = np.uint16(key)
        groups.mildest[pattern] = max(groups.mildest[pattern], level_of(key))
        groups.starts[pattern + np.uint64(2)] += 1
    for group in range(groups.mildest.size):
        groups.starts[group + 2] += groups.starts[group + 1]
    for left, key in enumerate(groups.worst):
        cursor = np.uint16(key) + np.uint64(1)
        groups.members[np.uint64(groups.starts[cursor])] = level_of(key) << MOST_TABULATED | left
        groups.starts[cursor] += 1


@routine
def _meet(
    problem: Problem, state: _State, members: NDArray[np.int32], chunk: int, findings: Findings
) -> None:
    for start in range(0, members.size, _BATCH):
        if is_over(findings):
            return
        batch = members[start : start + _BATCH]
        for index, member in enumerate(batch):
            store(state.worst, index * LANES, _worst_of(state.keys, member & _LEFT))
        for index in range(batch.size):
            store(state.starts, index * ROUND, starts_of(state.rights, _first_keys(state, index)))
        for index, member in enumerate(batch):
            left, words = member & _LEFT, state.rights.words[np.uint32(member >> MOST_TABULATED)]
            if _has_partners(state, index, left, words):
                _report_partners(problem, state, chunk, left, words, findings)


@step
def _first_keys(state: _State, index: int) -> Vector:
    start = index * LANES
    return smaller(load(state.worst, start, ROUND), load(state.worst, start + ROUND, ROUND))


@step
def _has_partners(state: _State, index: int, left: int, words: int) -> bool:
    """Count the errors of the right halves, a round of patterns at a time, until none is left in.

    The patterns lie in as many lanes as a round has. The first rounds take the worst left in each.
    """
    sets, starts = state.rights.sets, state.starts[index]
    if not add_round(sets, starts, words, state.tally, np.bool_(True)):
        return False
    taken, width = _first_keys(state, index), state.all_keys.size
    for start in range(0, width, LANES):
        store(state.all_keys, start, left_keys(state.keys, left, start))
    for round_ in range(1, _CHOSEN_ROUNDS + width // ROUND):
        if round_ < _CHOSEN_ROUNDS:
            keys = filled(NEVER_WRONG, 32, ROUND)
            for start in range(0, width, ROUND):
                keys = smaller(keys, _keys_above(state, start, taken))
            taken = keys
        else:
            keys = _keys_above(state, ROUND * (round_ - _CHOSEN_ROUNDS), taken)
        store(starts, 0, starts_of(state.rights, keys))
        if not add_round(sets, starts, words, state.tally, np.bool_(False)):
            return False
    return True


@step
def _keys_above(state: _State, start: int, taken: Vector) -> Vector:
    """The others become keys of an empty set."""
    keys = load(state.all_keys, start, ROUND)
    are_new = keys > taken
    return keys & are_new | (are_new ^ -1) & NEVER_WRONG


@step
def _report_partners(
    problem: Problem, state: _State, chunk: int, left: int, words: int, findings: Findings
) -> None:
    keys = state.keys
    for word in range(words):
        partners = ~state.tally.out[word]
        while partners and not is_over(findings):
            right = np.int64(state.rights.codes[64 * word + lowest_one(partners)])
            partners &= partners - 1
            by_rank = (chunk << keys.left_bits | left) << keys.right_bits | right
            code = state.code[0] = code_of(keys, by_rank)
            n = problem.inputs.shape[2]
            is_real = not right >> n and is_spelt(problem.digits, code, n)
            if is_real and is_solution(problem, keys, left, right, code):
                report(findings, state.code)
