"""The density of states: how many of all 2^N weight vectors make 0, 1, ... P errors.

Nothing can be skipped, so the vectors are taken a block at a time. Those of a block differ only in
a few weights of the first branch, and the blocks follow each other in Gray-code order. On many
patterns the other branches settle the matter for the whole block.
"""

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import is_raised, lowest_one
from ...compiling.jit import allocating, kernel, step
from ...model.decoders import Decoder
from ...model.samples import Sample, draw_sample, field_of
from ..shard import Shard

_BLOCK_BITS = 8


@kernel
def density_samples(shard: Shard, Ps: NDArray[np.int64], counts: NDArray[np.int64]) -> int:
    """Fill counts (sample, P, errors) at these rising P. Returns how many samples it finished."""
    for index in range(len(counts)):
        sample = draw_sample(shard.stream, shard.first + index, Ps[-1])
        _count(sample, shard, Ps, counts[index])
        if is_raised(shard.stop):
            return index
    return len(counts)


@allocating
def _count(sample: Sample, shard: Shard, Ps: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
    (K, _, n), P, decoder, stop = sample.inputs.shape, Ps[-1], shard.decoder, shard.stop
    bits = min(n, _BLOCK_BITS)
    codes, errors = np.zeros(K, np.int64), np.empty(1 << bits, np.int64)
    # The fields of the block's first vector, and what each other vector adds to that of branch 0.
    fields, changes = np.empty((P, K), np.int64), np.empty((P, 1 << bits), np.int64)
    for mu in range(P):
        for branch in range(K):
            fields[mu, branch] = field_of(sample.inputs, branch, mu, 0)
        changes[mu, 0] = 0
        for code in range(1, 1 << bits):
            flipped = sample.inputs[0, mu, lowest_one(code)]
            changes[mu, code] = changes[mu, code & code - 1] - 2 * flipped

    for block in range(1 << (K * n - bits)):
        if is_raised(stop):
            return
        if block:
            branch, i = divmod(bits + lowest_one(block), n)
            codes[branch] ^= 1 << i
            change = -2 if codes[branch] >> i & 1 else 2
            for mu in range(P):
                fields[mu, branch] += change * sample.inputs[branch, mu, i]
        for code in range(errors.size):
            errors[code] = 0
        shared = row = 0
        for mu in range(P):
            shared += _add_errors(sample, decoder, mu, fields[mu], changes[mu], errors)
            if mu + 1 == Ps[row]:
                for own in errors:
                    counts[row, np.uint64(shared + own)] += 1
                row += 1


@step
def _add_errors(
    sample: Sample,
    decoder: Decoder,
    mu: int,
    fields: NDArray[np.int64],
    changes: NDArray[np.int64],
    errors: NDArray[np.int64],
) -> int:
    """Add those on one pattern, or return 1 if the whole block fails it."""
    right = zeros = 0
    for branch in range(1, fields.size):
        right |= (fields[branch] > sample.margins[branch, mu]) << branch
        zeros += fields[branch] == 0
    if decoder.zero_fails and zeros:
        return 1
    needs_right = decoder.stores[right | 1]
    if needs_right == decoder.stores[right]:
        return 0 if needs_right else 1
    field, margin = fields[0], sample.margins[0, mu]
    for code in range(errors.size):
        h = field + changes[code]
        errors[code] += ((h > margin) != needs_right) | (decoder.zero_fails & (h == 0))
    return 0
