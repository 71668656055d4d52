"""The masks of a parity machine's branches, each boiled down to one word.

A mask's *signature* is linear: that of the XOR of two masks is the XOR of their signatures. Masks
of up to 64 patterns have equal signatures only if they are equal.

Reversing a branch's weights complements its mask, unless a field is zero. So of each such pair
only the one that gets the first pattern right is listed, and weights with a zero field, which
fail a pattern whatever the other branches do, are left out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import highest_one, is_raised, lowest_one
from ...compiling.jit import allocating, step
from ...compiling.vectors import load, to_bits
from ...model.samples import field_of
from .sizes import words_for

# The fields of this many weights are tabulated. The table stays in the fastest cache.
_TABLE_BITS = 7


class Listing(NamedTuple):
    """Weights of some adjacent branches, with the signature of the XOR of their masks."""

    signatures: NDArray[np.int64]
    codes: NDArray[np.int32]  # n bits a branch, the first branch lowest


class _Walk(NamedTuple):
    """The fields of some of a branch's weights, as those are flipped one at a time."""

    fields: NDArray[np.int64]  # (P,)
    changes: NDArray[np.int64]  # (n, P): what the next flip of each weight adds
    shifts: NDArray[np.int64]  # (P,): the low bits to drop, so that any field fits in 16 bits


@allocating
def list_branches(
    inputs: NDArray[np.int64], P: int, branches: range, stop: NDArray[np.uint8]
) -> Listing:
    """Every choice of weights for these branches. It is left unfinished if `stop` is raised."""
    listing = Listing(np.zeros(1, np.int64), np.zeros(1, np.int32))
    for branch in branches:
        own, shift = _list_branch(inputs, P, branch, stop), branch - branches.start
        listing = _product(listing, own, shift * inputs.shape[2], stop) if shift else own
    return listing


@allocating
def _product(first: Listing, second: Listing, shift: int, stop: NDArray[np.uint8]) -> Listing:
    size = first.codes.size * second.codes.size
    signatures, codes, row = np.empty(size, np.int64), np.empty(size, np.int32), 0
    for j in range(second.codes.size):
        if is_raised(stop):
            break
        for i in range(first.codes.size):
            signatures[row] = first.signatures[i] ^ second.signatures[j]
            codes[row] = first.codes[i] | second.codes[j] << shift
            row += 1
    return Listing(signatures[:row], codes[:row])


@allocating
def _list_branch(
    inputs: NDArray[np.int64], P: int, branch: int, stop: NDArray[np.uint8]
) -> Listing:
    """A field is H − L, from the high and the low bits of the code. The last weight stays +1."""
    n = inputs.shape[2]
    low_bits = min(n // 2, _TABLE_BITS)
    # The padding compares as patterns that are always right.
    lows = np.zeros((1 << low_bits, 64 * words_for(P)), np.int16)
    high = np.ones(lows.shape[1], np.int16)
    walk = _start_walk(inputs[branch], P, low_bits)
    for visit in range(len(lows)):
        _round_and_flip(walk, lows[visit ^ visit >> 1], lowest_one(visit + 1))

    for mu in range(P):
        walk.fields[mu] = 0
        for i in range(low_bits, n):
            walk.fields[mu] += inputs[branch, mu, i]
            walk.changes[i, mu] = -2 * inputs[branch, mu, i]
    listing = Listing(np.empty(1 << (n - 1), np.int64), np.empty(1 << (n - 1), np.int32))
    size = 0
    for visit in range(1 << (n - 1 - low_bits)):
        if is_raised(stop):
            break
        _round_and_flip(walk, high, low_bits + lowest_one(visit + 1))
        first_code = (visit ^ visit >> 1) << low_bits
        size = _add_rows(inputs, P, branch, high, lows, first_code, listing, size)
    return Listing(listing.signatures[:size], listing.codes[:size])


@allocating
def _start_walk(inputs: NDArray[np.int64], P: int, low_bits: int) -> _Walk:
    """At L, which is minus the field of the low weights."""
    n = inputs.shape[1]
    walk = _Walk(np.zeros(P, np.int64), np.zeros((n, P), np.int64), np.empty(P, np.int64))
    for mu in range(P):
        reach = 0
        for i in range(n):
            reach += abs(inputs[mu, i])
        walk.shifts[mu] = max(0, highest_one(reach) - 14)
        for i in range(low_bits):
            walk.fields[mu] -= inputs[mu, i]
            walk.changes[i, mu] = 2 * inputs[mu, i]
    return walk


@step
def _round_and_flip(walk: _Walk, rounded: NDArray[np.int16], weight: int) -> None:
    changes = walk.changes[weight]
    for mu in range(walk.fields.size):
        rounded[mu] = walk.fields[mu] >> walk.shifts[mu]
        walk.fields[mu] += changes[mu]
        changes[mu] = -changes[mu]


@step
def _add_rows(
    inputs: NDArray[np.int64],
    P: int,
    branch: int,
    high: NDArray[np.int16],
    lows: NDArray[np.int16],
    first_code: int,
    listing: Listing,
    size: int,
) -> int:
    """List the codes with these high bits, and return the new size of the listing."""
    all_weights = (1 << inputs.shape[2]) - 1
    last_patterns = (2 << ((P - 1) & 63)) - 1
    for low in range(len(lows)):
        code = first_code | low
        mask, has_zero = _mask_word(inputs, branch, high, lows, code, 0)
        reversal = -(mask & 1)
        signature, mask = 0, mask ^ reversal
        for word in range(1, words_for(P)):
            signature = _mixed(signature ^ mask)
            mask, is_zero = _mask_word(inputs, branch, high, lows, code, word)
            mask, has_zero = mask ^ reversal, has_zero | is_zero
        listing.signatures[np.uint64(size)] = _mixed(signature ^ mask & last_patterns)
        listing.codes[np.uint64(size)] = code ^ reversal & all_weights
        size += not has_zero
    return size


@step
def _mask_word(
    inputs: NDArray[np.int64],
    branch: int,
    high: NDArray[np.int16],
    lows: NDArray[np.int16],
    code: int,
    word: int,
) -> tuple[int, bool]:
    """64 bits of the exact mask, or else that one of their fields is zero.

    Rounding keeps order, so only a tie can hide the sign of H − L. The exact field settles it.
    """
    H, L = load(high, 64 * word, 64), load(lows, (code & (len(lows) - 1), 64 * word), 64)
    mask, ties = to_bits(L > H), to_bits(L == H)
    while ties:
        bit = lowest_one(ties)
        ties &= ties - 1
        field = field_of(inputs, branch, 64 * word + bit, code)
        if field == 0:
            return 0, True
        mask |= (field < 0) << bit
    return mask, False


@step
def _mixed(word: int) -> int:
    """One to one and linear. It makes the highest and the lowest bits depend on many patterns."""
    bits = np.uint64(word)
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    bits ^= bits << np.uint64(17)
    bits ^= bits >> np.uint64(29)
    bits ^= bits << np.uint64(37)
    return int(np.int64(bits))
