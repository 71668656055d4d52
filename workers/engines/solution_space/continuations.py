"""How far the solutions of a sample's first patterns last, if the stream goes on in other ways.

Each continuation is a stream of fresh patterns, so the first P patterns and a continuation are
as good a random sample as the sample itself. Its p_max takes no search: the list is filtered.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, kernel, step
from ...compiling.vectors import filled, load, store
from ...model.decoders import Decoder
from ...model.samples import largest_field
from ...model.streams import draw_pattern, new_points
from ..interface import Lists
from ..shard import Shard

# Pattern j of continuation r is pattern (r + 1) 2^32 + j of the sample's stream.
_APART = 2**32
# By weight of a group, and by code: all ones where that weight is −1.
_FLIPS = -(np.arange(16) >> np.arange(4)[:, None] & 1)


@kernel
def continue_streams(shard: Shard, lists: Lists, continuations: int) -> NDArray[np.int16]:
    """How many further patterns can be stored (sample, continuation), where a list is whole."""
    lasting = np.zeros((lists.sizes.size, continuations), np.int16)
    for index in range(len(lasting)):
        start, size = lists.starts[index], lists.sizes[index]
        if 0 < size == lists.counts[index]:
            _continue(shard, shard.first + index, lists.codes[start : start + size], lasting[index])
    return lasting


@allocating
def _continue(
    shard: Shard, index: int, solutions: NDArray[np.int64], lasting: NDArray[np.int16]
) -> None:
    decoder, stream = shard.decoder, shard.stream
    K, n = stream.branches, stream.N // stream.branches
    row, points = np.empty(stream.N, np.int64), new_points(stream.N)
    shares = np.empty((K, (n + 3) // 4, 16), np.int64)
    margin = largest_field(stream.kappa, math.sqrt(n))
    order = np.arange(len(solutions))
    for continuation in range(lasting.size):
        alive, drawn = len(solutions), 0
        while alive:
            mu = (continuation + 1) * _APART + drawn
            label = draw_pattern(stream.seed, stream.kind, index, mu, row, points)
            _tabulate(row, label, shares)
            alive = _keep_storing(decoder, shares, margin, solutions, order[:alive])
            drawn += 1
        lasting[continuation] = drawn - 1


@step
def _tabulate(row: NDArray[np.int64], label: int, shares: NDArray[np.int64]) -> None:
    """Fill shares (K, group, code) with what each four weights of a branch add to its field."""
    K, groups, _ = shares.shape
    n = row.size // K
    for branch in range(K):
        for group in range(groups):
            fields = filled(0, 64, 16)
            for bit in range(min(4, n - 4 * group)):
                value = label * row[branch * n + 4 * group + bit]
                flips = load(_FLIPS, (bit, 0), 16)
                fields = fields + (flips & -2 * value) + value
            store(shares, (branch, group, 0), fields)


@step
def _keep_storing(
    decoder: Decoder,
    shares: NDArray[np.int64],
    margin: int,
    solutions: NDArray[np.int64],
    order: NDArray[np.int64],
) -> int:
    """Swap to the front of `order` the solutions that store this pattern, and count them."""
    kept = np.uint64(0)
    for place in range(order.size):
        solution, right = np.uint64(order[place]), 0
        for branch in range(len(shares)):
            field = _field_of_word(shares, branch, 0, solutions[solution, branch])
            if shares.shape[1] > 16:  # Only a perceptron has a second word.
                field += _field_of_word(shares, branch, 16, solutions[solution, 1])
            right |= (field > margin) << branch
        order[place], order[kept] = order[kept], solution
        kept += np.uint64(decoder.stores[np.uint64(right)])
    return int(np.int64(kept))


@step
def _field_of_word(shares: NDArray[np.int64], branch: int, first_group: int, code: int) -> int:
    """A loop of fixed length is unrolled, where one over the groups would become slow gathers."""
    field = 0
    for group in range(16):
        field += shares[branch, first_group + group, np.uint64(code >> 4 * group & 15)]
        if first_group + group + 1 == shares.shape[1]:
            break
    return field
