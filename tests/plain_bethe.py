"""Relaxed belief propagation in plain NumPy and double precision, sharing no code with the package.

It passes the fields u, where the package passes tanh u, and sums Ψ over all votes.
"""

import numpy as np
from brute_force import all_signs, branches_of, nested_median
from scipy.special import ndtr


def bethe_entropy(xi, labels, network="committee:3", threshold=0.0):
    """S_B, where a branch's field must exceed the threshold."""
    (P, N), K = xi.shape, branches_of(network)
    x = (xi * labels[:, None]).reshape(P, K, N // K)
    votes = all_signs(K)
    storing = votes[nested_median(votes, network) > 0]

    def psi(right):
        chances = np.where(storing > 0, right[..., None, :], 1 - right[..., None, :])
        return chances.prod(axis=-1).sum(axis=-1)

    u = np.zeros(x.shape)
    for _ in range(2000):
        m = np.tanh(u.sum(axis=0) - u)
        M = (m * x).sum(axis=-1, keepdims=True) - threshold
        V = ((1 - m**2) * x**2).sum(axis=-1, keepdims=True)
        right = ndtr(M / np.sqrt(V))[..., 0]
        own = np.eye(K)[:, None, :] > 0
        plus, minus = (
            psi(np.where(own, shifted[..., None], right[:, None, None, :]))
            for shifted in (
                ndtr((M + (J - m) * x) / np.sqrt(V - (1 - m**2) * x**2)) for J in (1, -1)
            )
        )
        move = np.log(plus / minus) / 2 - u
        if np.abs(move).max() < 1e-7:
            sites = np.log(2 * np.cosh(u.sum(axis=0))).sum()
            return np.log(psi(right)).sum() + sites - np.log(np.cosh(u) + m * np.sinh(u)).sum()
        u += 0.7 * move
    raise AssertionError("no convergence")
