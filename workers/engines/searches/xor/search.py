"""The search for a parity machine that may make errors: try every choice of distinct masks.

Its errors are the XOR of the branches' masks, and the patterns on which a field is zero. Nothing is
lost before the last branch votes, so that branch's masks are tested side by side.
"""

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import count_ones, lowest_one
from ....compiling.jit import kernel, step
from ....compiling.vectors import filled, load, ones, to_bits
from ...findings import Findings, is_over
from ..distinct_masks import Lists, list_masks, report_all_codes
from ..problem import Problem, share_of

_LANES = 32


@kernel
def search(problem: Problem, findings: Findings) -> None:
    K, _, n = problem.inputs.shape
    lists = list_masks(problem, K, findings)
    last = np.zeros((lists.masks.shape[1], (1 << n) + _LANES), np.int64)
    for row in range(K - 1 << n, lists.ends[K - 1]):
        for word in range(len(last)):
            last[word, row - (K - 1 << n)] = lists.masks[row, word]
    # votes[branch] is made of the masks before that branch.
    votes, rows = np.zeros((K, len(last)), np.int64), np.empty(K, np.int64)
    rows[0], lists.ends[0] = share_of(problem, lists.ends[0])
    branch = 0
    while branch >= 0 and not is_over(findings):
        if branch == K - 1:
            _try_last(problem, lists, last, votes[branch], rows, findings)
        elif rows[branch] < lists.ends[branch]:
            if (
                _add_vote(votes[branch], lists.masks[rows[branch]], votes[branch + 1])
                > problem.errors
            ):
                rows[branch] += 1
                continue
            branch += 1
            rows[branch] = branch << n
            continue
        branch -= 1
        rows[branch] += 1


@step
def _add_vote(before: NDArray[np.int64], mask: NDArray[np.int64], after: NDArray[np.int64]) -> int:
    """Returns how many patterns a zero field has failed."""
    words, failed = mask.size // 2, 0
    for word in range(words):
        after[word] = before[word] ^ mask[word]
        after[words + word] = before[words + word] | mask[words + word]
        failed += count_ones(after[words + word])
    return failed


@step
def _try_last(
    problem: Problem,
    lists: Lists,
    last: NDArray[np.int64],
    votes: NDArray[np.int64],
    rows: NDArray[np.int64],
    findings: Findings,
) -> None:
    (K, _, n), words = problem.inputs.shape, votes.size // 2
    count = lists.ends[K - 1] - (K - 1 << n)
    for start in range(0, count, _LANES):
        errors = filled(-problem.errors - 1, 64, _LANES)
        for word in range(words):
            wrong = load(last, (word, start), _LANES) ^ votes[word]
            zeros = load(last, (words + word, start), _LANES) | votes[words + word]
            errors = errors + ones(wrong | zeros)
        fitting = to_bits(errors) & (1 << min(_LANES, count - start)) - 1
        while fitting:
            rows[K - 1] = (K - 1 << n) + start + lowest_one(fitting)
            fitting &= fitting - 1
            report_all_codes(lists, rows, n, findings)
