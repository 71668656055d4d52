"""The search in three stages, for pieces that share their memory.

Pieces that stand alone must each weigh every tile, and meet the whole of a second or a third
branch. Here they share all three jobs, and hand on what they found in between.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import call, kernel, step
from ...findings import Findings
from ..problem import Problem, share_of
from ..sizes import words_for
from . import tiles_shape
from .branch_masses import new_branches, note_lightest
from .mask_lists import MaskList
from .search import Unions, complete_unions, find_unions, new_state
from .sieves import Hand, all_tiles

_WEIGH, _UNITE, _COMPLETE = range(3)


def in_stages(problem: Problem, threads: int, run: Callable[..., Iterable]) -> Iterator[Findings]:
    """`run(pieces, function, *arguments)` yields the findings and the result of each piece."""
    # Two threads take a branch each, and then half of the third each.
    pieces = 4 if threads == 2 else threads
    _, P, n = problem.inputs.shape
    lightest = np.empty(tiles_shape(n, problem.digits.width, problem.digits.size), np.int8)
    shapes = ((0, words_for(P)), np.int64), ((0, 2), np.int64), ((0, 3), np.int16), (1, np.int64)
    nothing = (MaskList._make(np.zeros(*shape) for shape in shapes),) * 3
    list(run(8 * threads, _piece, _WEIGH, lightest, nothing, False))
    handed, has_dropped_copies = [nothing], False
    for findings, (unions, has_dropped) in run(pieces, _piece, _UNITE, lightest, nothing, False):
        handed.append(unions)
        has_dropped_copies |= has_dropped
        yield findings
    joined = tuple(map(_joined, zip(*handed, strict=True)))
    del handed
    yield from (
        found for found, _ in run(pieces, _piece, _COMPLETE, lightest, joined, has_dropped_copies)
    )


def _joined(lists: Iterable[MaskList]) -> MaskList:
    columns = zip(*([array[: part.size[0]] for array in part[:3]] for part in lists), strict=True)
    masks, codes, masses = map(np.concatenate, columns)
    return MaskList(masks, codes, masses, np.array([len(masks)]))


def _piece(
    problem: Problem,
    findings: Findings,
    stage: int,
    lightest: NDArray,
    unions: Unions,
    dropped: bool,
) -> Any:
    own = tuple(part._replace(size=part.size.copy()) for part in unions)
    return call(_stage, problem, findings, stage, lightest, own, dropped)


@kernel
def _stage(
    problem: Problem,
    findings: Findings,
    stage: int,
    lightest: NDArray[np.int8],
    handed: Unions,
    has_dropped_copies: bool,
) -> tuple[Unions, bool]:
    branches = new_branches(problem, lightest, findings.stop)
    if stage == _WEIGH:
        first, end = share_of(problem, 3 * lightest.shape[1])
        note_lightest(branches, first, end, findings.stop)
        return handed, False
    own = _hand_of(problem.leeway.piece, problem.leeway.pieces)
    state = new_state(branches, findings, own, own if stage == _COMPLETE else all_tiles())
    state.feed.has_dropped_copies[0] = has_dropped_copies
    if stage == _UNITE:
        find_unions(state)
        longest = max(state.lacking[0].size[0], state.lacking[1].size[0], state.lacking[2].size[0])
        # All pieces' unions must fit in one list. And a solution must be told of dropped copies.
        if longest * 2 * own.hands > len(state.lacking[0].masks) or findings.counts[0]:
            handed = state.lacking
    complete_unions(state, handed)
    return state.lacking, state.feed.has_dropped_copies[0]


@step
def _hand_of(piece: int, pieces: int) -> Hand:
    """A meeting loses by being cut, so there are as many whole branches as can be."""
    branch = 0
    while piece >= (pieces + branch) // 3:
        piece -= (pieces + branch) // 3
        branch += 1
    return Hand(np.int64(branch), piece, (pieces + branch) // 3)
