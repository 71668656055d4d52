"""Solutions from uniform guesses, which is the quickest way to a few of very many."""

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import kernel, step
from ...model.digits import Digits, is_used, uses_all_spellings
from ...model.samples import draw_sample, is_stored
from ..findings import SPLITMIX_STEP, Findings, is_over, report, scramble
from ..shard import Shard


@kernel
def guess(shard: Shard, P: int, errors: int, tries: int, findings: Findings) -> None:
    """Report those with so few errors on the shard's first sample, repeats included."""
    sample, state = draw_sample(shard.stream, shard.first, P), findings.key
    n, codes = sample.inputs.shape[2], np.empty(findings.codes.shape[1], np.int64)
    for _ in range(tries):
        if is_over(findings):
            return
        for word in range(codes.size):
            state += SPLITMIX_STEP
            bits = n - 64 * word if n > 64 else n
            codes[word] = scramble(state) & (-1 if bits >= 64 else (1 << bits) - 1)
        if not uses_all_spellings(sample.digits):
            state = _respell(sample.digits, codes, n, state)
        wrong = mu = 0
        while wrong <= errors and mu < P:
            wrong += not is_stored(sample, shard.decoder, codes, mu)
            mu += 1
        if wrong <= errors:
            report(findings, codes)


@step
def _respell(digits: Digits, codes: NDArray[np.int64], n: int, state: int) -> int:
    """Draw each weight anew, until its spelling is one that is used. Returns the new state."""
    for word in range(codes.size):
        codes[word] = 0
    for branch in range(1 if n > 64 else codes.size):
        for first in range(0, n, digits.width):
            state += SPLITMIX_STEP
            while not is_used(digits, scramble(state)):
                state += SPLITMIX_STEP
            for i in range(first, first + digits.width):
                codes[branch + (i >> 6)] |= (scramble(state) >> i - first & 1) << (i & 63)
    return state
