"""The free energy with one step of replica symmetry breaking, off the saddle point too."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, logsumexp, ndtr, roots_hermitenorm, roots_legendre

from .._numbers import Floats, Values, checked, elementwise
from .._parameters import documented
from ._decoder import TINY, tree_probability
from ._machine import MAX_BRANCHES, PERCEPTRON, Machine, machine_for
from ._quadrature import line, sobol
from ._symmetric import MAX_LOAD, MAX_TEMPERATURE
from ._terms import boltzmann_factor, committee_overlap, towards_infinite_committee

MAX_OUTER_OVERLAP = 0.9
MAX_CONJUGATE = 1e4


@documented
def one_step_phi(
    alpha: ArrayLike,
    *,
    q0: ArrayLike,
    q1: ArrayLike,
    qhat0: ArrayLike,
    qhat1: ArrayLike,
    m: ArrayLike,
    T: ArrayLike = 0.0,
    network: str = "committee:3",
    kappa: ArrayLike = 0.0,
) -> Values:
    """φ₁ = −f/T as a function of the overlaps q0 ≤ q1, their conjugates and the block size m.

        φ₁ = m q₀q̂₀/2 − q̂₁[1 + (m − 1)q₁]/2 + ⟨ln⟨(2cosh Y)^m⟩⟩/m + α⟨ln⟨W^m⟩⟩/m

    Accurate to about 1e-6 for up to three branches, and to a few 1e-3 for more.

    Parameters
    ----------
    q0, q1, qhat0, qhat1 : float or array
        The overlaps, and their conjugates.
    m : float or array
        The block size.

    Returns
    -------
    float or array
        φ₁, per weight.

    Examples
    --------
    >>> round(one_step_phi(0.5, q0=0.2174, q1=0.6, qhat0=0.3464, qhat1=2.0, m=1), 4)
    0.3316
    """

    def phi(
        alpha: float, q0: float, q1: float, qhat0: float, qhat1: float, m: float, T: float, k: float
    ) -> float:
        if q1 < q0 or qhat1 < qhat0:
            raise ValueError(
                "the inner block must be the closer one: use q0 ≤ q1 and qhat0 ≤ qhat1"
            )
        coupling = m * q0 * qhat0 / 2 - qhat1 * (1 + (m - 1) * q1) / 2
        patterns = _pattern_term(machine_for(network, k), q0, q1, m, T)
        return coupling + (_weight_term(qhat0, qhat1, m) + alpha * patterns) / m

    return elementwise(
        phi,
        checked("alpha", alpha, 0, MAX_LOAD),
        checked("q0", q0, 0, MAX_OUTER_OVERLAP),
        checked("q1", q1, 0, 1),
        checked("qhat0", qhat0, 0, MAX_CONJUGATE),
        checked("qhat1", qhat1, 0, MAX_CONJUGATE),
        checked("m", m, 1e-3, 1),
        checked("T", T, 0, MAX_TEMPERATURE),
        checked("kappa", kappa),
    )


def _weight_term(qhat0: float, qhat1: float, m: float) -> float:
    outer, inner = math.sqrt(qhat0), math.sqrt(qhat1 - qhat0)
    z, z_weights = line(0.4 / max(1, outer))
    # The factor (2cosh Y)^m moves the peak in y out to ±m·inner, where its weight would underflow.
    y, _ = line(0.4 / max(1, inner), 9 + m * inner)
    log_weights = -y * y / 2 - logsumexp(-y * y / 2)
    fields = (h + inner * y for h in outer * z)
    return float(z_weights @ [logsumexp(log_weights + m * np.logaddexp(Y, -Y)) for Y in fields])


def _pattern_term(machine: Machine, q0: float, q1: float, m: float, T: float) -> float:
    """⟨ln⟨W^m⟩_y⟩_x."""
    if machine.is_two_sided:
        raise ValueError(f"{machine.name} is solved only at q = 0: use equilibrium")
    if machine.is_wide:
        limit = _on_grid(PERCEPTRON, committee_overlap(q0), committee_overlap(q1), m, T)
        return float(
            towards_infinite_committee(machine, limit, lambda M: _sampled(M, q0, q1, m, T))
        )
    if machine.branches > MAX_BRANCHES:
        raise ValueError(
            f"{machine.name} is too large to integrate: use at most {MAX_BRANCHES} branches"
        )
    return (_on_grid if machine.branches <= 3 else _sampled)(machine, q0, q1, m, T)


def _on_grid(machine: Machine, q0: float, q1: float, m: float, T: float) -> float:
    """Tabulate W^m over the branches' total fields, and average over y one axis at a time."""
    K = machine.branches
    x, weights = line(0.4 * min(1, math.sqrt((1 - q0) / max(q0, 0.5))), 6.5)
    fields, kernel = _smoothing_kernel(math.sqrt(q0) * x, q1 - q0, 1 - q1, machine.kappa)
    u = _scaled(fields, machine.kappa, q1)
    log_votes = np.array([log_ndtr(-u), log_ndtr(u)])

    def summed(table: Floats, votes: Floats) -> Floats:
        """Sum over the vote on the table's first axis; the fields become its last axis."""
        return np.logaddexp(np.add.outer(table[0], votes[0]), np.add.outer(table[1], votes[1]))

    table = np.where(machine.decoder.reshape((2,) * K), 0, -1 / T if T else -np.inf)
    for _ in range(K - 1):
        table = summed(table, log_votes)
    # One value of the last field at a time, so that the full grid is never in memory.
    slabs = []
    for votes in log_votes.T:
        slab = np.exp(m * summed(table, votes))
        for _ in range(K - 1):
            slab = np.tensordot(slab, kernel, axes=(0, 1))
        slabs.append(slab)
    result = np.log(np.maximum(np.tensordot(kernel, np.array(slabs), axes=1), TINY))
    for _ in range(K):
        result = result @ weights
    return float(result)


def _smoothing_kernel(
    means: Floats, variance: float, vote_variance: float, kappa: float
) -> tuple[Floats, Floats]:
    """Total fields, and the matrix that averages over those drawn round each of the means."""
    spread = math.sqrt(variance)
    if variance <= vote_variance / 4:
        # So narrow that the votes hardly bend across it: a few nodes round each mean.
        y, weights = roots_hermitenorm(7)
        fields, kernel = (
            np.add.outer(means, spread * y).ravel(),
            np.kron(np.eye(len(means)), weights),
        )
    else:
        # Gauss–Legendre panels that shrink towards κ, where the vote changes.
        widest, reach = 2 * spread, means[-1] + 6 * spread
        edges = [0.0, min(math.sqrt(vote_variance) or widest, widest)]
        while edges[-1] < reach + abs(kappa):
            edges.append(edges[-1] + min(edges[-1], widest))
        nodes, weights = roots_legendre(6)
        halves = np.diff(edges)[:, None] / 2
        offsets = (np.array(edges[:-1])[:, None] + halves * (nodes + 1)).ravel()
        fields = kappa + np.concatenate([-offsets, offsets])
        distances = np.subtract.outer(means, fields)
        kernel = np.tile((halves * weights).ravel(), 2) * np.exp(-(distances**2) / (2 * variance))
    return fields, kernel / kernel.sum(1, keepdims=True)


def _sampled(machine: Machine, q0: float, q1: float, m: float, T: float) -> float:
    """Both averages on Sobol points, for more branches than a grid can hold."""
    (x, x_weights), (y, y_weights) = (sobol(machine.branches, 2**10, seed) for seed in (1, 2))
    penalty = boltzmann_factor(T)
    rng = np.random.default_rng(0)
    # Parity needs a sign for each branch; a majority keeps the points' spread along their sum.
    signs = (machine.branches if machine.is_parity else 1, 1)
    averages = np.empty(len(x_weights))
    for i, means in enumerate(math.sqrt(q0) * x.T):
        # A fresh order and sign for each x, so that the errors of the inner average cancel.
        noise = rng.choice((-1, 1), signs) * math.sqrt(q1 - q0) * rng.permutation(y)
        u = _scaled(means[:, None] + noise, machine.kappa, q1)
        if machine.is_parity:
            stored = (1 + np.prod(2 * ndtr(u) - 1, axis=0)) / 2
        else:
            stored = tree_probability(machine.fan_ins, ndtr(u), ndtr(-u))[0]
        W = penalty + (1 - penalty) * stored
        if W.min() < TINY:
            raise ValueError(
                f"the averages for {machine.name} underflow at q1 = {q1:g}, T = {T:g}: "
                "use a smaller q1 or a higher temperature"
            )
        averages[i] = y_weights @ W**m
    return float(x_weights @ np.log(averages))


def _scaled(fields: Floats, kappa: float, q1: float) -> Floats:
    """The argument of Φ in a branch's vote; at q₁ = 1, large enough for the vote to be a step."""
    return (fields - kappa) / max(math.sqrt(1 - q1), 1e-100)
