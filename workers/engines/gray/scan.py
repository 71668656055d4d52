"""The scan of all weight vectors, kept plain.

In Gray-code order each vector differs from the last in one digit, so a visit updates the
fields of one branch and nothing else.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.intrinsics import lowest_one
from ...compiling.jit import kernel, step
from ...model.decoders import Decoder, stability_of
from ...model.digits import is_spelt
from ...model.samples import Sample, draw_sample, field_of
from ..findings import (
    CENSUS,
    EVERY_SOLUTION,
    SUBSET_ROOM,
    Findings,
    cutoff_for,
    is_over,
    key_of,
    report,
)
from ..interface import Work
from ..shard import shard_of


class Scan(NamedTuple):
    p_max: int
    p_max_codes: NDArray[np.int64]
    k_opt: float
    k_opt_codes: NDArray[np.int64]
    min_errors_codes: NDArray[np.int64]
    density: NDArray[np.int64]  # how many weight vectors make 0, 1, ... P errors


def first_patterns(work: Work, index: int, P: int) -> tuple[Sample, Decoder]:
    shard = shard_of(work)
    inputs, margins, norms, digits = draw_sample(shard.stream, index, P)
    return Sample(
        inputs[:, :P].copy(), margins[:, :P].copy(), norms[:, :P].copy(), digits
    ), shard.decoder


def scan_sample(
    work: Work, index: int, P: int, room: int = SUBSET_ROOM, thinned_from: int = 0
) -> tuple[Scan, Findings]:
    """It keeps the first solutions, or a subset if it is told how many they are `thinned_from`."""
    sample, decoder = first_patterns(work, index, P)
    kept = np.empty((room, work.network.branches), np.int64)
    key, cutoff = key_of(sample.inputs), cutoff_for(thinned_from)
    findings = Findings(kept, np.zeros(CENSUS, np.int64), EVERY_SOLUTION, key, cutoff, work.stop)
    return scan(sample, decoder, 0, findings), findings


@kernel
def scan(sample: Sample, decoder: Decoder, allowed_errors: int, findings: Findings) -> Scan:
    """Measure everything at once, and report to `findings` the weights with so few errors."""
    K, P, n = sample.inputs.shape
    codes = np.zeros(K, np.int64)
    fields = np.empty((P, K), np.int64)
    for mu in range(P):
        for branch in range(K):
            fields[mu, branch] = field_of(sample.inputs, branch, mu, 0)
    cosines = np.empty(K)
    p_max, p_max_codes = 0, codes.copy()
    k_opt, k_opt_codes = -np.inf, codes.copy()
    min_errors, min_errors_codes = P, codes.copy()
    density = np.zeros(P + 1, np.int64)

    for visit in range(1 << (K * n)):
        if is_over(findings):
            break
        if visit:
            branch, i = divmod(lowest_one(visit), n)
            codes[branch] ^= 1 << i
            change = -2 if codes[branch] >> i & 1 else 2
            for mu in range(P):
                fields[mu, branch] += change * sample.inputs[branch, mu, i]
        spelt = 0
        for code in codes:
            spelt += is_spelt(sample.digits, code, n)
        if spelt < K:
            continue

        prefix, errors = _prefix_and_errors(sample, decoder, fields)
        density[errors] += 1
        if errors <= allowed_errors:
            report(findings, codes)
        if prefix > p_max:
            p_max, p_max_codes = prefix, codes.copy()
        if errors < min_errors:
            min_errors, min_errors_codes = errors, codes.copy()
        stability = _least_stability(sample, decoder, fields, cosines, k_opt)
        if stability > k_opt:
            k_opt, k_opt_codes = stability, codes.copy()
    return Scan(p_max, p_max_codes, k_opt, k_opt_codes, min_errors_codes, density)


@step
def _prefix_and_errors(
    sample: Sample, decoder: Decoder, fields: NDArray[np.int64]
) -> tuple[int, int]:
    P, K = fields.shape
    prefix = errors = 0
    for mu in range(P):
        right = zeros = 0
        for branch in range(K):
            right |= (fields[mu, branch] > sample.margins[branch, mu]) << branch
            zeros += fields[mu, branch] == 0
        errors += (not decoder.stores[right]) | (decoder.zero_fails & (zeros > 0))
        prefix += errors == 0
    return prefix, errors


@step
def _least_stability(
    sample: Sample,
    decoder: Decoder,
    fields: NDArray[np.int64],
    cosines: NDArray[np.float64],
    to_beat: float,
) -> float:
    """The minimum over patterns, cut short once it is known not to exceed `to_beat`."""
    least = np.inf
    for mu in range(len(fields)):
        for branch in range(cosines.size):
            cosines[branch] = fields[mu, branch] / sample.norms[branch, mu]
        least = min(least, stability_of(decoder, cosines))
        if least <= to_beat:
            break
    return least
