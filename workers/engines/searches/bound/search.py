"""The search for a perceptron that makes no error: branch and bound on its weights.

With some weights fixed, a solution needs  excess_μ + Σ_i J_i x_μi >= 0  for every pattern μ, where
i runs over the free weights. Add these up with any multipliers λ_μ >= 0. With the pull
a_i = Σ_μ λ_μ x_μi on each free weight,

    0  <=  λ·excess + Σ_i J_i a_i  <=  λ·excess + Σ_i |a_i|  =:  slack.

So a negative slack ends the node, and a weight with 2|a_i| > slack must have the sign of a_i.
These sums are exact, in whole numbers. The choice of λ affects only the time. A good λ is large on
the patterns that even real weights in [−1, 1] find hard. Each node moves such weights and λ by one
gradient step, and its children go on from there.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.intrinsics import highest_one
from ....compiling.jit import allocating, kernel, step
from ....compiling.vectors import (
    Vector,
    dot,
    filled,
    larger,
    load,
    minus_saturating,
    shifted_down,
    smaller,
    store,
    upper_product,
)
from ...findings import Findings, is_over
from ..problem import Problem
from .coarse_fields import ANY_PARITY, LANES, UNIT, Coarse, coarsen, has_one_size
from .last_weights import LAST_WEIGHTS, new_halves, try_last_weights

# A real weight of 1.
_ONE = 2**14 - 1
# Keeps the sum of 64 products within 32 bits.
_LARGEST_MULTIPLIER = 1023
# By the number of free weights: the step of a real weight for a pull of 1024, and the margin.
# Both were tuned for the least time on random samples near the capacity.
_FREE = np.arange(64)
_RATES = 1460 // (_FREE + 1)
_MARGINS = _FREE * np.minimum(_FREE, 20) * UNIT // 320
# With ±1 inputs and this many weights, two searches with higher needs are quicker than one.
_FEWEST_FOR_PARITIES = 15


class _Stack(NamedTuple):
    """The nodes that wait, and on top the present one."""

    excess: NDArray[np.int16]  # (depth, width): the field of the fixed weights, less the need
    multipliers: NDArray[np.int16]  # (depth, width)
    inputs: NDArray[np.uint8]  # (depth, 64): those of the free weights
    reals: NDArray[np.int16]  # (depth, 64): real values of the free weights
    free: NDArray[np.int64]  # (depth,): how many are free
    codes: NDArray[np.int64]  # (depth,): the fixed weights


@kernel
def search(problem: Problem, findings: Findings) -> None:
    _, P, n = problem.inputs.shape
    binary = 0
    for mu in range(P):
        binary += has_one_size(problem.inputs[0, mu])
    if 2 * binary > P and n >= _FEWEST_FOR_PARITIES:
        for parity in range(2):
            _search(problem, coarsen(problem, parity), findings)
    else:
        _search(problem, coarsen(problem, np.int64(ANY_PARITY)), findings)


@allocating
def _search(problem: Problem, coarse: Coarse, findings: Findings) -> None:
    stack, halves = _new_stack(coarse), new_halves(coarse.needs.size)
    pulls = np.empty(64, np.int64)
    depth = 0
    while depth >= 0 and not is_over(findings):
        top = np.uint64(depth)
        free = np.uint64(stack.free[top])
        if free <= LAST_WEIGHTS:
            last, code = stack.inputs[top, :free], stack.codes[top]
            try_last_weights(problem, coarse, stack.excess[top], last, code, halves, findings)
            depth -= 1
            continue
        slack = _find_slack(coarse, stack, top, free, pulls)
        if slack < 0:
            depth -= 1
        elif not _fix_forced(coarse, stack, top, free, pulls, slack):
            _branch(coarse, stack, top, free, pulls)
            depth += 1


@allocating
def _new_stack(coarse: Coarse) -> _Stack:
    n, width = coarse.inputs.shape
    stack = _Stack(
        np.empty((n + 1, width), np.int16),
        np.zeros((n + 1, width), np.int16),
        np.empty((n + 1, 64), np.uint8),
        np.zeros((n + 1, 64), np.int16),
        np.full(n + 1, n, np.int64),
        np.zeros(n + 1, np.int64),
    )
    for mu in range(width):
        stack.excess[0, mu] = -coarse.needs[mu]
    for i in range(n):
        stack.inputs[0, i] = i
    return stack


@step
def _find_slack(
    coarse: Coarse, stack: _Stack, top: int, free: int, pulls: NDArray[np.int64]
) -> int:
    """Step the multipliers, and from them get the slack and the pull on each free weight."""
    slack = 0
    for mu in range(0, coarse.needs.size, LANES):
        multipliers = _step_multipliers(coarse, stack, top, free, mu)
        slack += dot(multipliers, load(stack.excess, (top, mu), LANES))
        for k in range(free):
            pull = dot(multipliers, load(coarse.inputs, (stack.inputs[top, k], mu), LANES))
            pulls[k] = pulls[k] + pull if mu else pull
    for k in range(free):
        slack += abs(pulls[k])
    return slack


@step
def _step_multipliers(coarse: Coarse, stack: _Stack, top: int, free: int, mu: int) -> Vector:
    """Move each an eighth of the way to its pattern's shortfall under the real weights.

    That is measured from a margin, since corners of the cube do worse than its inner points.
    """
    excess = load(stack.excess, (top, mu), LANES)
    for k in range(free):
        column = load(coarse.inputs, (stack.inputs[top, k], mu), LANES)
        # Four times the upper half of a product is the product over 2^14.
        excess = excess + upper_product(column << 2, filled(stack.reals[top, k], 16, LANES))
    old = load(stack.multipliers, (top, mu), LANES)
    new = old + shifted_down(minus_saturating(filled(_MARGINS[free], 16, LANES) - old, excess), 3)
    new = smaller(larger(new, filled(0, 16, LANES)), filled(_LARGEST_MULTIPLIER, 16, LANES))
    store(stack.multipliers, (top, mu), new)
    return new


@step
def _fix_forced(
    coarse: Coarse, stack: _Stack, top: int, free: int, pulls: NDArray[np.int64], slack: int
) -> bool:
    """Step the real weights along their pulls, and fix those that have no choice, if any."""
    rate, forced = _RATES[free], 0
    for k in range(free):
        stack.reals[top, k] = min(max(stack.reals[top, k] + (pulls[k] * rate >> 10), -_ONE), _ONE)
        forced |= (2 * abs(pulls[k]) > slack) << np.int64(k)
    while forced:
        k = highest_one(forced)
        forced ^= 1 << k
        _fix(coarse, stack, top, np.uint64(k), pulls[k] < 0)
    return stack.free[top] < np.int64(free)


@step
def _branch(coarse: Coarse, stack: _Stack, top: int, free: int, pulls: NDArray[np.int64]) -> None:
    """On the most urgent weight; its likelier sign goes on top."""
    best = 0
    for k in range(free):
        best = max(best, _urgency(coarse, stack, top, k) << 6 | int(np.int64(k)))
    chosen, child = np.uint64(best & 63), top + np.uint64(1)
    for mu in range(0, coarse.needs.size, LANES):
        store(stack.excess, (child, mu), load(stack.excess, (top, mu), LANES))
        store(stack.multipliers, (child, mu), load(stack.multipliers, (top, mu), LANES))
    store(stack.inputs, (child, 0), load(stack.inputs, (top, 0), 64))
    store(stack.reals, (child, 0), load(stack.reals, (top, 0), 64))
    stack.free[child], stack.codes[child] = stack.free[top], stack.codes[top]
    _fix(coarse, stack, child, chosen, pulls[chosen] < 0)
    _fix(coarse, stack, top, chosen, pulls[chosen] >= 0)


@step
def _urgency(coarse: Coarse, stack: _Stack, top: int, k: int) -> int:
    """Its sway over the hard patterns. ±1 inputs give all the same, so there it is its doubt."""
    if coarse.parity != ANY_PARITY:
        return _ONE - abs(stack.reals[top, k])
    sway = 0
    for mu in range(0, coarse.needs.size, LANES):
        squares = load(coarse.squares, (stack.inputs[top, k], mu), LANES)
        sway += dot(load(stack.multipliers, (top, mu), LANES), squares)
    return sway


@step
def _fix(coarse: Coarse, stack: _Stack, top: int, k: int, is_minus: bool) -> None:
    """Fix the k-th free weight. The last one takes its place."""
    i, last, minus = stack.inputs[top, k], np.uint64(stack.free[top] - 1), -np.int64(is_minus)
    for mu in range(0, coarse.needs.size, LANES):
        column = (load(coarse.inputs, (i, mu), LANES) ^ minus) - minus
        store(stack.excess, (top, mu), load(stack.excess, (top, mu), LANES) + column)
    stack.codes[top] |= np.int64(is_minus) << np.int64(i)
    stack.inputs[top, k], stack.reals[top, k] = stack.inputs[top, last], stack.reals[top, last]
    stack.free[top] -= 1
