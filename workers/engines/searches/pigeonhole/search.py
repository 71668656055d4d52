"""The search for a majority of voters: choose their masks one after another, the lightest first.

If the masks of m open voters may weigh B together (levels.py), one of them weighs at most B/m, and
such masks are rare. So a node tries the lightest masks in turn, and strikes each off its list
afterwards. That raises the least weights of the lists, until together they exceed the budget.
Each solution is found once: under the first of its masks that is tried.
"""

import numpy as np

from ....compiling.jit import allocating, kernel, step
from ...findings import Findings, is_over
from ..distinct_masks import list_masks, report_all_codes
from ..problem import Problem, share_of
from .levels import END, FLOOR, NEXT, VOTER, Levels, add_vote, filter_masks, new_levels, sort_masks

_NO_PLACE = -1


@kernel
def search(problem: Problem, findings: Findings) -> None:
    voters, n = problem.decoder.voters, problem.inputs.shape[2]
    lists = list_masks(problem, voters, findings)
    levels, rows = new_levels(problem, lists), np.empty(voters, np.int64)
    level, place, row, tries_left = 0, voters, 0, 2**62
    while not is_over(findings):
        count, spare = voters - level, add_vote(levels, level + 1, row, problem.errors)
        if filter_masks(levels, level + 1, place, count, spare):
            if count == 1:
                last = levels.open[level + 1, 0]
                first, end = share_of(problem, last[END]) if voters == 1 else (0, last[END])
                for index in range(first, end):
                    rows[last[VOTER]] = levels.origins[level, levels.kept[index]]
                    report_all_codes(lists, rows, n, findings)
            elif sort_masks(levels, level + 1, count, spare):
                level += 1
                if level == 1 and problem.leeway.pieces > 1:
                    tries_left = _skip_to_piece(problem, levels)

        while level:
            place = _next_place(levels, level)
            if place != _NO_PLACE:
                break
            level -= 1
        tries_left -= level == 1
        if not level or tries_left < 0:
            return
        own = levels.open[level, place]
        row, own[NEXT] = own[NEXT], own[NEXT] + 1
        rows[own[VOTER]] = levels.origins[level, row]


@step
def _next_place(levels: Levels, level: int) -> int:
    """Whose first mask to try next. The lists are cut to what is light enough beside it."""
    count, room = len(levels.open) - level, levels.budgets[level]
    for place in range(count):
        own = levels.open[level, place]
        if own[NEXT] >= own[END]:
            return _NO_PLACE
        while levels.ends[level, place, own[FLOOR]] <= own[NEXT]:
            own[FLOOR] += 1
        room -= own[FLOOR]
    if room < 0:
        return _NO_PLACE

    # The node ends with its shortest list, or once all the light masks are tried.
    shortest = rarest = 2**62
    light, fair_share = 0, np.int64(np.uint32(room) // np.uint32(count))
    for place in range(count):
        own, ends = levels.open[level, place], levels.ends[level, place]
        own[END] = ends[own[FLOOR] + room]
        light += ends[own[FLOOR] + fair_share] - own[NEXT]
        shortest = min(shortest, own[END] - own[NEXT] << 4 | place)
        rarest = min(rarest, ends[own[FLOOR]] - own[NEXT] << 4 | place)
    return (shortest if shortest >> 4 <= light else rarest) & 15


@allocating
def _skip_to_piece(problem: Problem, levels: Levels) -> int:
    """Strike off the first masks that earlier pieces try. Returns how many this one tries."""
    saved = levels.open[1].copy()
    first, end = share_of(problem, _strike_off(levels, np.int64(2**62)))
    for place in range(len(saved)):
        for field in range(saved.shape[1]):
            levels.open[1, place, field] = saved[place, field]
    _strike_off(levels, first)
    return end - first


@step
def _strike_off(levels: Levels, most: int) -> int:
    for struck in range(most):
        place = _next_place(levels, np.int64(1))
        if place == _NO_PLACE:
            return struck
        levels.open[1, place, NEXT] += 1
    return most
