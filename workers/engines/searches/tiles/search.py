"""The search for a perceptron that may make errors: skip whole tiles that cannot hold a solution.

A tile's weight vectors differ in a few weights only. A pattern that even the most favourable
choice of those gets wrong is wrong for the whole tile, and most tiles have such patterns.
"""

import numpy as np

from ....compiling.intrinsics import count_ones
from ....compiling.jit import kernel, step
from ....compiling.vectors import Vector, filled, load, minus_saturating, smallest, store, to_bits
from ...findings import Findings, is_over, report
from ..byte_tables import NO_ERRORS, Tables, build_tables, errors_on, mask_word
from ..problem import Problem
from ..sizes import TILE, words_for


@kernel
def search(problem: Problem, findings: Findings) -> None:
    P = problem.inputs.shape[1]
    tables = build_tables(problem, findings.stop)
    most_favourable = np.full(64 * words_for(P), -128, np.int8)
    counts = np.empty(TILE, np.int8)
    codes = np.empty(1, np.int64)
    allowed = min(NO_ERRORS + problem.errors, 127)

    for tile in range(tables.tiles.shape[1]):
        if is_over(findings):
            return
        for mu in range(P):
            most_favourable[mu] = smallest(load(tables.tiles, (0, tile, mu, 0), TILE))
        for left_code in range(tables.left.shape[1]):
            certain_errors = 0
            for mu in range(0, P, 64):
                left = load(tables.left, (0, left_code, mu), 64)
                certain_errors += count_ones(to_bits(load(most_favourable, mu, 64) > left))
            if certain_errors > problem.errors:
                continue
            tile_counts = _count_errors(tables, tile, left_code)
            if smallest(tile_counts) > allowed:
                continue
            store(counts, 0, tile_counts)
            for lane in range(TILE):
                if counts[lane] <= allowed:
                    codes[0] = left_code << tables.right_bits | tile * TILE + lane
                    errors = 0
                    for word in range(words_for(P)):
                        errors += count_ones(mask_word(problem, tables, 0, codes[0], word))
                    if errors <= problem.errors:
                        report(findings, codes)
            if is_over(findings):
                return


@step
def _count_errors(tables: Tables, tile: int, left_code: int) -> Vector:
    """NO_ERRORS plus at most each weight vector's errors: a byte sticks at the top of its range."""
    counts = filled(NO_ERRORS, 8, TILE)
    for mu in range(tables.tiles.shape[2]):
        counts = minus_saturating(counts, errors_on(tables, np.int64(0), tile, left_code, mu))
    return counts
