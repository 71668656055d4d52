"""The one question that every search answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, share, step
from ...model.decoders import Decoder
from ...model.digits import Digits
from . import sizes

share(sizes.words_for, sizes.right_bits, sizes.information)

_ODD_CONSTANT = 0x2545F4914F6CDD1D


class Leeway(NamedTuple):
    """What a search may take and leave out."""

    # Bytes beyond its least memory, for longer lists.
    spare_memory: int
    # It may skip solutions that have wrong votes on more than this share of the patterns, roughly.
    # 1 skips none.
    wrong_share: float
    # It may skip weights that have the same mask as others. If it did, and has found a solution, it
    # counts `enough` of them. It may also skip a parity machine's sign copies of a solution, and
    # report a solution with errors twice.
    skips_copies: np.bool_
    # It finds only the solutions of this piece. Each solution is in exactly one of so many.
    piece: int
    pieces: int


class Problem(NamedTuple):
    """Which weights fail at most `errors` of these patterns?

    To a search each digit is a weight of ±1 (model/digits.py).
    The error mask of a branch's weights has bit μ set where its field does not exceed the
    threshold. A mask is a row of 64-bit words.
    """

    inputs: NDArray[np.int64]  # (K, P, n)
    thresholds: NDArray[np.int64]  # (K, P)
    decoder: Decoder
    digits: Digits  # a code that does not spell weights is no solution
    errors: int
    leeway: Leeway


@allocating
def with_patterns(
    problem: Problem, inputs: NDArray[np.int64], thresholds: NDArray[np.int64]
) -> Problem:
    return Problem(
        inputs, thresholds, problem.decoder, problem.digits, problem.errors, problem.leeway
    )


@step
def share_of(problem: Problem, count: int) -> tuple[int, int]:
    """Where this piece starts and ends, among so many things to try."""
    piece, pieces = problem.leeway.piece, problem.leeway.pieces
    return count * piece // pieces, count * (piece + 1) // pieces


@step
def fields_around(row: NDArray[np.int64], threshold: int) -> tuple[int, int]:
    """No field on this pattern lies between these two. The first is wrong, and the second right.

    Fields move in steps of twice any number that divides all the inputs. It is their common size if
    they have one, as ±1 inputs do in any units, and else a power of two.
    """
    reach = bits = largest = nonzero = 0
    for value in row:
        reach, bits, largest = reach + abs(value), bits | value, max(largest, abs(value))
        nonzero += value != 0
    spacing = max(2 * (largest if reach == largest * nonzero else bits & -bits), 1)
    threshold = min(max(threshold, -reach - 1), reach)
    wrong = threshold - (threshold - reach) % spacing
    return wrong, wrong + spacing


# The helpers below treat word 0 apart from the rest: most masks have no other, and then they
# skip the loop's set-up. Unsigned rows spare Numba's test for a negative index.


@step
def are_equal(masks: NDArray[np.int64], row: int, other_row: int) -> bool:
    difference = masks[np.uint64(row), 0] ^ masks[np.uint64(other_row), 0]
    for word in range(1, masks.shape[1]):
        difference |= masks[row, word] ^ masks[other_row, word]
    return difference == 0


@step
def are_disjoint(
    masks: NDArray[np.int64], row: int, others: NDArray[np.int64], other_row: int
) -> bool:
    shared = masks[np.uint64(row), 0] & others[np.uint64(other_row), 0]
    for word in range(1, masks.shape[1]):
        shared |= masks[row, word] & others[other_row, word]
    return shared == 0


@step
def hash_of(masks: NDArray[np.int64], row: int) -> int:
    """32 bits that depend on the whole mask."""
    digest = masks[np.uint64(row), 0]
    for word in range(1, masks.shape[1]):
        digest = digest * _ODD_CONSTANT + masks[row, word]
    return (digest ^ digest >> 29) * _ODD_CONSTANT >> 32 & 0xFFFFFFFF
