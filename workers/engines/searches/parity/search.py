"""The search for parity machines: meet in the middle.

Weights without a zero field store the patterns exactly when the XOR of their masks is zero. So the
branches are split into two equal halves, and for odd K one spare branch, and a solution is

    signature of the first half = signature of the second half XOR signature of the spare.

Both halves are sorted into buckets by the highest bits of the signature, the *key*. One bucket of
the first half at a time is indexed, in tables that stay in the cache. For each choice of the
spare's weights, only one bucket of the second half has the key that can match it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import highest_one, is_raised, lowest_one
from ....compiling.jit import allocating, kernel, routine, step
from ....model.samples import field_of
from ...findings import Findings, is_over, report
from ..problem import Problem, share_of
from .signatures import Listing, list_branches

_NONE = -1
# The lowest bits of a signature are its tag, which addresses the index.
_TAG_BITS = 15
# Sorting is quickest into few buckets. But a spare branch makes look-ups the main work, and those
# are quickest if nearly all tags are free.
_BUCKET_BITS, _BUCKET_BITS_WITH_SPARE = 12, 6
_ROWS_A_TEST = 8


class _Buckets(NamedTuple):
    signatures: NDArray[np.int64]
    codes: NDArray[np.int32]
    starts: NDArray[np.int64]  # the rows of a key are starts[key] to starts[key + 1]


class _Index(NamedTuple):
    """Of one bucket, whose rows are counted from its start."""

    is_taken: NDArray[np.uint8]  # by tag
    first: NDArray[np.int32]  # by tag, if it is taken: a row
    next_other: NDArray[np.int32]  # by row: one with the same tag and another signature, or _NONE
    next_copy: NDArray[np.int32]  # by row: one with the same signature, or _NONE


class _Match(NamedTuple):
    inputs: NDArray[np.int64]
    P: int
    sign_copies: int
    findings: Findings
    codes: NDArray[np.int64]  # (K,): scratch


@kernel
def search(problem: Problem, findings: Findings) -> None:
    """It takes no thresholds but zero: a parity machine has no margin."""
    K, P, n = problem.inputs.shape
    half, stop = K // 2, findings.stop
    half_bits = half * (n - 1)
    key_bits = max(0, half_bits - (_BUCKET_BITS_WITH_SPARE if K % 2 else _BUCKET_BITS))
    first = _sort(list_branches(problem, range(half), stop), key_bits, stop)
    if not first.codes.size:
        return
    second = _sort(list_branches(problem, range(half, 2 * half), stop), key_bits, stop)
    spare = _sort(list_branches(problem, range(2 * half, K), stop), key_bits, stop)
    # Reversing an even number of branches gives 2^(K−1) copies of each solution.
    sign_copies = 1 if problem.leeway.skips_copies else 1 << (K - 1)
    match = _Match(problem.inputs, P, sign_copies, findings, np.empty(K, np.int64))
    index = _new_index(first, min(half_bits + 6, _TAG_BITS))
    _meet(match, first, second, spare, index, share_of(problem, 1 << key_bits))


@step
def _key_of(signature: int, key_bits: int) -> int:
    return signature >> 32 >> (32 - key_bits) & ((1 << key_bits) - 1)


@allocating
def _sort(listing: Listing, key_bits: int, stop: NDArray[np.uint8]) -> _Buckets:
    """A counting sort. It is left unfinished if `stop` is raised."""
    size = listing.codes.size
    starts = np.zeros((1 << key_bits) + 2, np.int64)
    for signature in listing.signatures:
        starts[_key_of(signature, key_bits) + 2] += 1
    for key in range(2, starts.size):
        starts[key] += starts[key - 1]
    # The padding lets a test read past the last row.
    signatures, codes = np.empty(size + _ROWS_A_TEST, np.int64), np.empty(size, np.int32)
    for row in range(size):
        if row % 4096 == 0 and is_raised(stop):
            break
        cursor = np.uint64(_key_of(listing.signatures[row], key_bits) + 1)
        place = np.uint64(starts[cursor])
        signatures[place], codes[place] = listing.signatures[row], listing.codes[row]
        starts[cursor] += 1
    return _Buckets(signatures, codes, starts[:-1])


@allocating
def _new_index(buckets: _Buckets, tag_bits: int) -> _Index:
    rows = 0
    for key in range(buckets.starts.size - 1):
        rows = max(rows, buckets.starts[key + 1] - buckets.starts[key])
    is_taken, first = np.zeros(1 << tag_bits, np.uint8), np.empty(1 << tag_bits, np.int32)
    return _Index(is_taken, first, np.empty(rows, np.int32), np.empty(rows, np.int32))


@routine
def _meet(
    match: _Match,
    first: _Buckets,
    second: _Buckets,
    spare: _Buckets,
    index: _Index,
    keys: tuple[int, int],
) -> None:
    key_bits = highest_one(first.starts.size - 1)
    for key in range(keys[0], keys[1]):
        if is_over(match.findings):
            return
        rows = slice(first.starts[key], first.starts[key + 1])
        bucket = Listing(first.signatures[rows], first.codes[rows])
        if not bucket.codes.size:
            continue
        _fill(index, bucket.signatures)
        for row in range(spare.codes.size):
            if is_over(match.findings):
                return
            signature = spare.signatures[row]
            other_key = key ^ _key_of(signature, key_bits)
            _look_up(match, bucket, index, second, other_key, signature, spare.codes[row])
        for signature in bucket.signatures:
            index.is_taken[_tag_of(index, signature)] = 0


@step
def _tag_of(index: _Index, signature: int) -> np.uint64:
    return np.uint64(signature & (index.is_taken.size - 1))


@step
def _fill(index: _Index, signatures: NDArray[np.int64]) -> None:
    """Copies hang from one row, so that a look-up that fails never walks through them."""
    for row in range(signatures.size):
        tag, original = _tag_of(index, signatures[row]), _find(index, signatures, signatures[row])
        if original == _NONE:
            index.next_other[row] = index.first[tag] if index.is_taken[tag] else _NONE
            index.next_copy[row] = _NONE
            index.is_taken[tag], index.first[tag] = 1, row
        else:
            index.next_copy[row] = index.next_copy[original]
            index.next_copy[original] = row


@step
def _find(index: _Index, signatures: NDArray[np.int64], wanted: int) -> int:
    tag = _tag_of(index, wanted)
    row = index.first[tag] if index.is_taken[tag] else _NONE
    while row != _NONE and signatures[row] != wanted:
        row = index.next_other[row]
    return row


@step
def _look_up(
    match: _Match,
    bucket: Listing,
    index: _Index,
    second: _Buckets,
    key: int,
    spare_signature: int,
    spare_code: int,
) -> None:
    """Report all that the second half's rows of this key match, with these spare weights."""
    start, end = second.starts[key], second.starts[key + 1]
    while start < end:
        start = _skip_free_tags(index, second.signatures, start, end, spare_signature)
        for row in range(start, min(start + _ROWS_A_TEST, end)):
            copy = _find(index, bucket.signatures, second.signatures[row] ^ spare_signature)
            while copy != _NONE and not is_over(match.findings):
                _report(match, bucket.codes[copy], second.codes[row], spare_code)
                copy = index.next_copy[copy]
        start += _ROWS_A_TEST


@step
def _skip_free_tags(
    index: _Index, signatures: NDArray[np.int64], start: int, end: int, spare_signature: int
) -> int:
    """The first few rows of which one may have a match. For odd K, the time goes here."""
    while start < end:
        any_taken = 0
        for offset in range(_ROWS_A_TEST):
            wanted = signatures[np.uint64(start + offset)] ^ spare_signature
            any_taken |= index.is_taken[_tag_of(index, wanted)]
        if any_taken:
            break
        start += _ROWS_A_TEST
    return start


@routine
def _report(match: _Match, first: int, second: int, spare: int) -> None:
    K, _, n = match.inputs.shape
    half, codes, all_weights = K // 2, match.codes, (1 << n) - 1
    codes[K - 1] = spare
    for branch in range(half):
        codes[branch] = first >> branch * n & all_weights
        codes[half + branch] = second >> branch * n & all_weights
    if match.P > 64 and not _stores_all(match):  # Only then can unequal masks share a signature.
        return
    for copy in range(1, match.sign_copies + 1):
        report(match.findings, codes)
        # In Gray-code order over all branches but the last, which keeps the number even.
        codes[lowest_one(copy)] ^= all_weights
        codes[K - 1] ^= all_weights


@step
def _stores_all(match: _Match) -> bool:
    for mu in range(match.P):
        wrong_votes = 0
        for branch in range(match.codes.size):
            wrong_votes += field_of(match.inputs, branch, mu, match.codes[branch]) < 0
        if wrong_votes % 2:
            return False
    return True
