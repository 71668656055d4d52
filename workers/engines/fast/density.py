"""The density of states: how many of all 2^N weight vectors make 0, 1, ... P errors.

Nothing can be skipped. The masks of all branches but the last leave each pattern in some state of
the decoder: lost, safe, or in need of one vote of the last branch. The errors with a mask of that
branch are then a count of bits, which is taken for many masks at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import highest_one, is_raised
from ...compiling.jit import allocating, kernel, step
from ...compiling.vectors import load, ones, store
from ...model.decoders import LOST, RIGHT, UNDECIDED, WRONG, Decoder
from ...model.samples import draw_sample
from ..interface import Score, Work
from ..searches.branch_masks import mask_words, write_masks
from ..searches.problem import Leeway, Problem, share_of
from ..searches.sizes import words_for
from ..shard import Shard, shard_of
from .goals import Goal, problem_of_storing

# The last branch's masks are listed in blocks that stay in the cache.
_BLOCK_BITS = 10
# Each lane has a histogram of its own, so that no count has to wait for the one before.
_LANES = 8
_LANE_NUMBERS = np.arange(_LANES)


class _Lists(NamedTuple):
    others: NDArray[np.int64]  # (branch, code, word)
    block: NDArray[np.int64]  # (word, code)
    states: NDArray[np.int64]  # (branch, state, word): the patterns in it before that branch votes
    places: NDArray[np.int64]  # by code of the block: scratch, for where it counts


def densities(work: Work, Ps: NDArray[np.int64]) -> NDArray[np.int64]:
    """(sample, P, errors) at these rising P, for the samples that are finished."""
    return densities_of(shard_of(work), len(work.samples), Ps, 0, 1)


@kernel
def densities_of(shard: Shard, Q: int, Ps: NDArray[np.int64], piece: int, pieces: int) -> NDArray:
    counts = np.zeros((Q, Ps.size, Ps[-1] + 1), np.int64)
    for index in range(Q):
        sample = draw_sample(shard.stream, shard.first + index, Ps[-1])
        goal = Goal(Score.PREFIX, Ps[-1], sample, shard.decoder, np.empty(0))
        leeway = Leeway(0, 1.0, np.bool_(False), piece, pieces)
        by_lane = _count(problem_of_storing(goal, goal.P, leeway), Ps, shard.stop)
        if is_raised(shard.stop):
            return counts[:index]
        for row in range(Ps.size):
            for place in range(by_lane.shape[1]):
                counts[index, row, place // _LANES] += by_lane[row, place]
    return counts


@allocating
def _count(problem: Problem, Ps: NDArray[np.int64], stop: NDArray[np.uint8]) -> NDArray[np.int64]:
    K, P, n = problem.inputs.shape
    bits, words = min(n, _BLOCK_BITS), mask_words(problem)
    lists = _Lists(
        np.empty((K - 1, 1 << n if K > 1 else 0, words), np.int64),
        np.zeros((words, max(1 << bits, _LANES)), np.int64),
        np.zeros((K, problem.decoder.moves.shape[1], words_for(P)), np.int64),
        np.empty(max(1 << bits, _LANES), np.int64),
    )
    masks, counts = (
        np.empty((1 << bits, words), np.int64),
        np.zeros((Ps.size, _LANES * (P + 1)), np.int64),
    )
    for branch in range(K - 1):
        write_masks(problem, branch, np.int64(0), lists.others[branch], stop)
    for word in range(words_for(P)):
        lists.states[0, UNDECIDED, word] = -1

    # A visit's digits are the block, and then the codes of the other branches.
    first, end = share_of(problem, 1 << K * n - bits)
    for visit in range(first, end):
        if is_raised(stop):
            break
        changed = K - 1 if visit == first else highest_one(visit ^ visit - 1) // n
        if changed >= K - 1:
            write_masks(problem, K - 1, visit >> (K - 1) * n << bits, masks, stop)
            for word in range(words):
                for code in range(len(masks)):
                    lists.block[word, code] = masks[code, word]
        for branch in range(max(K - 2 - changed, 0), K - 1):
            mask = lists.others[branch, visit >> (K - 2 - branch) * n & (1 << n) - 1]
            _vote(problem.decoder, mask, lists.states, branch)
        for row in range(Ps.size):
            _add_errors(problem.decoder, lists, Ps[row])
            for code in range(len(masks)):
                counts[row, np.uint64(lists.places[code])] += 1
    return counts


@step
def _vote(
    decoder: Decoder, mask: NDArray[np.int64], states: NDArray[np.int64], branch: int
) -> None:
    """Move every pattern to its next state, as this mask votes."""
    _, count, words = states.shape
    for word in range(words):
        failed = mask[words + word] if decoder.zero_fails else 0
        for state in range(count):
            states[branch + 1, state, word] = failed if state == LOST else 0
        for state in range(count):
            patterns = states[branch, state, word] & ~failed
            states[branch + 1, decoder.moves[branch, state, RIGHT], word] |= patterns & ~mask[word]
            states[branch + 1, decoder.moves[branch, state, WRONG], word] |= patterns & mask[word]


@step
def _add_errors(decoder: Decoder, lists: _Lists, P: int) -> None:
    """Note where each mask of the block counts, by its errors on the first P patterns."""
    last, (_, count, words) = len(lists.others), lists.states.shape
    for word in range(words_for(P)):
        lost_if_right = lost_if_wrong = 0
        for state in range(count):
            patterns = lists.states[last, state, word]
            lost_if_right |= patterns * (decoder.moves[last, state, RIGHT] == LOST)
            lost_if_wrong |= patterns * (decoder.moves[last, state, WRONG] == LOST)
        counted = -1 if 64 * word + 64 <= P else (1 << (P & 63)) - 1
        for code in range(0, lists.places.size, _LANES):
            lost = load(lists.block, (word, code), _LANES) & (lost_if_right ^ lost_if_wrong)
            lost = lost ^ lost_if_right
            if decoder.zero_fails:
                lost |= load(lists.block, (words + word, code), _LANES)
            places = load(lists.places, code, _LANES) if word else load(_LANE_NUMBERS, 0, _LANES)
            store(lists.places, code, places + (ones(lost & counted) << highest_one(_LANES)))
