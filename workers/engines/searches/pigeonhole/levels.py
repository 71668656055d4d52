"""The nodes of the search: the masks that each open voter can still take, in order of weight.

A pattern has a *capacity*: the wrong votes that it can still bear. Those with none left filter the
masks. Those with little left for so many open voters weigh them: a mask's weight counts its errors
there, and the weights of a solution's masks add up to no more than the node's *budget*.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, highest_one, lowest_one
from ....compiling.jit import allocating, step
from ....compiling.vectors import filled, load, ones, smallest, store, to_bits
from ..distinct_masks import Lists
from ..problem import Problem

_LANES, _WEIGHT_LANES = 64, 16
_LANE_NUMBERS = np.arange(_WEIGHT_LANES, dtype=np.int32)
# Weights are halved until the budget is below this.
_WEIGHTS = 256
# Of an open voter: its rows from NEXT to END can still be taken, and the first has weight FLOOR.
VOTER, NEXT, END, FLOOR = range(4)


class Levels(NamedTuple):
    """Level 0 has all masks, unsorted. At level l > 0, l − 1 voters have chosen theirs."""

    masks: NDArray[np.int64]  # (level, word, row)
    origins: NDArray[np.int32]  # (level, row): the rows of the `Lists`
    open: NDArray[np.int64]  # (level, place, 4)
    ends: NDArray[np.int32]  # (level, place, weight): the row after the last of this weight
    budgets: NDArray[np.int64]  # (level,)
    wrong: NDArray[np.int64]  # (level, votes, word): patterns with at least so many wrong votes
    # Scratch.
    kept: NDArray[np.int32]  # rows of the level before
    weights: NDArray[np.int32]
    classes: NDArray[np.int64]  # (3, word): the patterns of no capacity, and two kinds that weigh


@allocating
def new_levels(problem: Problem, lists: Lists) -> Levels:
    (voters, codes), words = lists.next_code.shape, lists.masks.shape[1]
    rows = voters * codes + _LANES
    levels = Levels(
        np.empty((voters + 1, words, rows), np.int64),
        np.empty((voters + 1, rows), np.int32),
        np.empty((voters + 1, voters, 4), np.int64),
        np.empty((voters + 1, voters, _WEIGHTS + _WEIGHT_LANES), np.int32),
        np.empty(voters + 1, np.int64),
        np.zeros((voters + 1, voters // 2 + 2, words), np.int64),
        np.empty(rows, np.int32),
        np.empty(rows, np.int32),
        np.empty((3, words), np.int64),
    )
    for voter in range(voters):
        own = levels.open[0, voter]
        own[VOTER], own[NEXT], own[END] = voter, voter * codes, lists.ends[voter]
        for row in range(own[NEXT], own[END]):
            levels.origins[0, row] = row
            for word in range(words):
                levels.masks[0, word, row] = lists.masks[row, word]
    for mu in range(problem.inputs.shape[1]):
        for level in range(voters + 1):
            levels.wrong[level, 0, mu >> 6] |= 1 << (mu & 63)
    return levels


@step
def add_vote(levels: Levels, level: int, row: int, errors: int) -> int:
    """Note the wrong votes with this mask of the level before. Returns the errors that are left."""
    most = levels.wrong.shape[1] - 1
    for word in range(levels.wrong.shape[2]):
        mask = levels.masks[level - 1, word, row] if level > 1 else 0
        for votes in range(1, most + 1):
            newly = levels.wrong[level - 1, votes - 1, word] & mask
            levels.wrong[level, votes, word] = levels.wrong[level - 1, votes, word] | newly
        lost = levels.wrong[level, most, word]
        levels.classes[0, word] = levels.wrong[level, most - 1, word] & ~lost
        errors -= count_ones(lost)
    return errors


@step
def filter_masks(levels: Levels, level: int, skipped: int, count: int, spare: int) -> bool:
    """Keep what each voter of the level before can take, but for that in the place `skipped`.

    Returns False as soon as one has nothing.
    """
    kept = np.uint64(0)
    for place in range(count):
        before, own = levels.open[level - 1, place + (place >= skipped)], levels.open[level, place]
        own[VOTER], own[NEXT] = before[VOTER], kept
        for start in range(before[NEXT], before[END], _LANES):
            fitting = _fitting(levels, level - 1, start, spare)
            fitting &= (2 << min(_LANES, before[END] - start) - 1) - 1
            while fitting:
                levels.kept[kept] = start + lowest_one(fitting)
                fitting &= fitting - 1
                kept += np.uint64(1)
        own[END] = kept
        if own[NEXT] == own[END]:
            return False
    return True


@step
def _fitting(levels: Levels, level: int, start: int, spare: int) -> int:
    """A bit for each mask that loses no more than `spare` further patterns."""
    losses = ones(load(levels.masks, (level, 0, start), _LANES) & levels.classes[0, 0])
    for word in range(1, levels.masks.shape[1]):
        if not to_bits(filled(spare + 1, 64, _LANES) > losses):
            break
        masks = load(levels.masks, (level, word, start), _LANES)
        losses = losses + ones(masks & levels.classes[0, word])
    return to_bits(filled(spare + 1, 64, _LANES) > losses)


@step
def sort_masks(levels: Levels, level: int, count: int, spare: int) -> bool:
    """Weigh those that were kept, and copy them in order. Returns False if they are too heavy."""
    first_factor, second_factor, budget = _choose_classes(levels, level, count, spare)
    halvings = max(highest_one(budget) - highest_one(_WEIGHTS - 1), 0)
    room = levels.budgets[level] = budget >> halvings
    for place in range(count):
        own = levels.open[level, place]
        own[FLOOR] = _weigh(levels, level, own, first_factor, second_factor, halvings)
        room -= own[FLOOR]
        if room < 0:
            return False
    for place in range(count):
        _copy_in_order(levels, level, place, levels.open[level, place, FLOOR] + room, halvings)
    return True


@step
def _weigh(
    levels: Levels, level: int, own: NDArray, first_factor: int, second_factor: int, halvings: int
) -> int:
    """Note the weights of one voter's masks, and return the least."""
    start, end, floor = np.uint64(own[NEXT]), np.uint64(own[END]), 2**31
    for word in range(levels.masks.shape[1]):
        masks = levels.masks[level - 1, word]
        first, second = levels.classes[1, word], levels.classes[2, word]
        for index in range(start, end):
            mask = masks[np.uint32(levels.kept[index])]
            weight = first_factor * count_ones(mask & first)
            weight += second_factor * count_ones(mask & second)
            levels.weights[index] = weight + (levels.weights[index] if word else 0)
    for index in range(start, end, np.uint64(_WEIGHT_LANES)):
        weights = load(levels.weights, index, _WEIGHT_LANES)
        is_past = load(_LANE_NUMBERS, 0, _WEIGHT_LANES) > np.int64(end - index) - 1
        floor = min(floor, smallest(weights & (is_past ^ -1) | is_past >> 1))
    return floor >> halvings


@step
def _choose_classes(levels: Levels, level: int, count: int, spare: int) -> tuple[int, int, int]:
    """The two lowest capacities that bear fewer wrong votes than half the voters would cast.

    Returns what an error weighs on either, which is the more the less they bear, and the budget.
    """
    most, words = levels.wrong.shape[1] - 1, levels.wrong.shape[2]
    first = second = budget = per_error = 0
    for word in range(words):
        levels.classes[1, word] = levels.classes[2, word] = 0
    for capacity in range(1, min(most, (count + 1) // 2)):
        factor, size, votes = count - 2 * capacity, 0, most - 1 - capacity
        for word in range(words):
            patterns = levels.wrong[level, votes, word] & ~levels.wrong[level, votes + 1, word]
            levels.classes[2 if first else 1, word], size = patterns, size + count_ones(patterns)
        if not size:
            continue
        if not first and factor <= 2:  # No other class follows, so any factor does as well.
            factor = 1
        first, second = (first, factor) if first else (factor, 0)
        budget += factor * capacity * size
        per_error = max(per_error, factor * (count - capacity))
        if second:
            break
    return first, second, budget + spare * per_error


@step
def _copy_in_order(levels: Levels, level: int, place: int, heaviest: int, halvings: int) -> None:
    """A counting sort, which leaves out the masks above `heaviest`."""
    own, ends, weights = levels.open[level, place], levels.ends[level, place], levels.weights
    first = end = np.uint64(own[NEXT])
    for index in range(first, np.uint64(own[END])):
        weight = weights[index] >> halvings
        weights[end], levels.kept[end] = weight, levels.kept[index]
        end += np.uint64(weight <= heaviest)
    for weight in range(own[FLOOR], heaviest + 1, _WEIGHT_LANES):
        store(ends, weight, filled(0, 32, _WEIGHT_LANES))
    for index in range(first, end):
        ends[np.uint32(weights[index])] += 1
    start = own[NEXT]
    for weight in range(np.uint64(own[FLOOR]), np.uint64(heaviest + 1)):
        ends[weight], start = start, start + ends[weight]
    for index in range(first, end):
        weight, source = np.uint32(weights[index]), np.uint32(levels.kept[index])
        row = np.uint32(ends[weight])
        ends[weight] += 1
        levels.origins[level, row] = levels.origins[level - 1, source]
        levels.masks[level, 0, row] = levels.masks[level - 1, 0, source]
        for word in range(1, levels.masks.shape[1]):
            levels.masks[level, word, row] = levels.masks[level - 1, word, source]
    own[END] = end
