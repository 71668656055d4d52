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

from ....compiling.intrinsics import highest_one, is_raised
from ....compiling.jit import allocating, step
from ....compiling.vectors import load, narrowed, store
from ..half_fields import LANES, Half, exact_word, split_fields, visit_values
from ..problem import Problem
from ..sizes import words_for

# The fields of this many weights are tabulated. The table stays in the fastest cache.
_TABLE_BITS = 7


class Listing(NamedTuple):
    """Weights of some adjacent branches, with the signature of the XOR of their masks."""

    signatures: NDArray[np.int64]
    codes: NDArray[np.int32]  # n bits a branch, the first branch lowest


@allocating
def list_branches(problem: Problem, branches: range, stop: NDArray[np.uint8]) -> Listing:
    """Every choice of weights for these branches. It is left unfinished if `stop` is raised."""
    listing = Listing(np.zeros(1, np.int64), np.zeros(1, np.int32))
    for branch in branches:
        own, shift = _list_branch(problem, branch, stop), branch - branches.start
        listing = _product(listing, own, shift * problem.inputs.shape[2], stop) if shift else own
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
def _list_branch(problem: Problem, branch: int, stop: NDArray[np.uint8]) -> Listing:
    """Only the right half is tabulated, and the last weight stays +1."""
    _, P, n = problem.inputs.shape
    right_bits = min(n // 2, _TABLE_BITS)
    left_half, right_half = split_fields(problem.inputs[branch], P, right_bits)
    shifts = np.zeros(left_half.values.size, np.int64)
    for mu in range(P):  # So that twice any field fits in 16 bits.
        reach = 0
        for i in range(n):
            reach += abs(problem.inputs[branch, mu, i])
        shifts[mu] = max(0, highest_one(reach) - 13)
    rights = np.zeros((1 << right_bits, 64 * words_for(P)), np.int16)
    for visit in range(len(rights)):
        _round(right_half, visit, shifts, rights[visit ^ visit >> 1])

    listing = Listing(np.empty(1 << (n - 1), np.int64), np.empty(1 << (n - 1), np.int32))
    left, size = np.zeros(rights.shape[1], np.int16), np.int64(0)
    for visit in range(1 << (n - 1 - right_bits)):
        if is_raised(stop):
            break
        _round(left_half, visit, shifts, left)
        first_code = (visit ^ visit >> 1) << right_bits
        size = _add_rows(problem, branch, left, rights, first_code, listing, size)
    return Listing(listing.signatures[:size], listing.codes[:size])


@step
def _round(half: Half, visit: int, shifts: NDArray[np.int64], row: NDArray[np.int16]) -> None:
    for mu in range(0, shifts.size, LANES):
        store(row, mu, narrowed(visit_values(half, visit, mu), load(shifts, mu, LANES), 16))


@step
def _add_rows(
    problem: Problem,
    branch: int,
    left: NDArray[np.int16],
    rights: NDArray[np.int16],
    first_code: int,
    listing: Listing,
    size: int,
) -> int:
    """List the codes with this left half, and return the new size of the listing."""
    _, P, n = problem.inputs.shape
    all_weights, last_patterns = (1 << n) - 1, (2 << ((P - 1) & 63)) - 1
    for low in range(len(rights)):
        code, L, R = first_code | low, load(left, 0, 64), load(rights, (low, 0), 64)
        mask, has_zero = exact_word(problem, L, R, branch, code, 0, True)
        reversal = -(mask & 1)
        signature, mask = 0, mask ^ reversal
        for word in range(1, words_for(P)):
            signature = _mixed(signature ^ mask)
            L, R = load(left, 64 * word, 64), load(rights, (low, 64 * word), 64)
            mask, is_zero = exact_word(problem, L, R, branch, code, word, True)
            mask, has_zero = mask ^ reversal, has_zero | is_zero
        listing.signatures[np.uint64(size)] = _mixed(signature ^ mask & last_patterns)
        listing.codes[np.uint64(size)] = code ^ reversal & all_weights
        size += not has_zero
    return size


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
