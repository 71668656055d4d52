"""Shrinking a problem by the Hebb rule, which most solutions follow where its vote is strong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, step
from ...model.samples import Sample
from .problem import Problem


class Hebb(NamedTuple):
    codes: NDArray[np.int64]  # (K,): the weights that the Hebb rule gives
    order: NDArray[np.int64]  # (K, n): inputs from its weakest vote to its strongest


@allocating
def hebb_rule(sample: Sample, P: int) -> Hebb:
    K, _, n = sample.inputs.shape
    hebb = Hebb(np.zeros(K, np.int64), np.empty((K, n), np.int64))
    votes = np.zeros((K, n))
    for branch in range(K):
        for mu in range(P):
            scale = 1 / sample.norms[branch, mu]
            for i in range(n):
                votes[branch, i] += sample.inputs[branch, mu, i] * scale
        for i in range(n):
            hebb.codes[branch] |= (votes[branch, i] < 0) << i
            rank = 0
            for j in range(n):
                rank += (abs(votes[branch, j]), j) < (abs(votes[branch, i]), i)
            hebb.order[branch, rank] = i
    return hebb


@allocating
def fix_strongest(problem: Problem, hebb: Hebb, free: int) -> Problem:
    """Which of each branch's `free` weakest weights to flip? The others go into the thresholds."""
    thresholds = problem.thresholds
    K, P = thresholds.shape
    inputs = np.empty((K, P, free), np.int64)
    for branch in range(K):
        for rank in range(hebb.order.shape[1]):
            i = hebb.order[branch, rank]
            sign = 1 - 2 * (hebb.codes[branch] >> i & 1)
            for mu in range(P):
                if rank < free:
                    inputs[branch, mu, rank] = sign * problem.inputs[branch, mu, i]
                else:
                    thresholds[branch, mu] -= sign * problem.inputs[branch, mu, i]
    return Problem(inputs, thresholds, problem.decoder, problem.errors, problem.wrong_votes)


@step
def restore(hebb: Hebb, flips: NDArray[np.int64], codes: NDArray[np.int64]) -> None:
    """Turn a solution of that problem into codes of the sample's own weights."""
    for branch in range(codes.size):
        codes[branch] = hebb.codes[branch]
        for rank in range(hebb.order.shape[1]):
            codes[branch] ^= (flips[branch] >> rank & 1) << hebb.order[branch, rank]
