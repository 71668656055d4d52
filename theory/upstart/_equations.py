"""Saddle-point equations of a perceptron with real weights and a threshold, above saturation.

A *unit* is an array (..., 3) of ln(minority load), ln(majority load) and κ. The minority class has
the target 1, so the threshold θ is never negative. A *state* is (..., 2) of ln d and θ under
replica symmetry, and (..., 4) of ln d, ln w, logit q and θ with one step of breaking. Each ansatz
maps the two to its residuals, the threshold's last, and the error loads of both classes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, roots_legendre

from .._numbers import Floats

_SIGNS = np.array([1.0, -1.0])
_NODES, _WEIGHTS = roots_legendre(40)


class Ansatz(NamedTuple):
    equations: Callable[[Floats, Floats], tuple[Floats, Floats]]
    # A rough state at α = 4 without bias or margin, from which all others are reached.
    first_guess: tuple[float, ...]


def density(x: Floats) -> Floats:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def saturation(log_ratio: Floats, kappa: Floats) -> tuple[Floats, Floats]:
    """The majority load and threshold at which errors begin, given ln(minority/majority)."""

    def moments(theta: Floats) -> tuple[Floats, Floats]:
        k = np.stack([kappa + theta, kappa - theta])
        return ndtr(k), k * ndtr(k) + density(k)

    # Newton on ln I₁(κ + θ) − ln I₁(κ − θ), whose slope is positive and changes slowly.
    theta = np.zeros(np.broadcast(log_ratio, kappa).shape)
    for _ in range(50):
        I0, I1 = moments(theta)
        step = (log_ratio + np.log(I1[0] / I1[1])) / (I0 / I1).sum(0)
        theta = theta - step
        if np.all(np.abs(step) < 1e-11):
            I0, I1 = moments(theta)
            I2 = I0 + np.stack([kappa + theta, kappa - theta]) * I1
            return 1 / (np.exp(log_ratio) * I2[0] + I2[1]), theta
    raise ValueError("the saturation limit was not found: use a smaller bias")


def _classes(state: Floats, unit: Floats) -> tuple[Floats, Floats]:
    """The loads a_s and margins k_s = κ + sθ, with the class on the last axis."""
    return np.exp(unit[..., :2]), unit[..., 2:] + _SIGNS * state[..., -1:]


def _symmetric(state: Floats, unit: Floats) -> tuple[Floats, Floats]:
    loads, margins = _classes(state, unit)
    d = np.exp(state[..., :1])
    # Quadrature over the shortfall 0 < u < d, as the closed forms cancel badly for a small d.
    u = d[..., None] * (_NODES + 1) / 2
    pulled = u * density(margins[..., None] - u) * _WEIGHTS
    I1, I2 = (loads * d / 2 * term.sum(-1) for term in (pulled, u * pulled))
    residuals = np.stack([I2.sum(-1), I1[..., 0] / I1[..., 1]], axis=-1)
    return np.log(residuals), loads * ndtr(margins - d)


def _one_step(state: Floats, unit: Floats) -> tuple[Floats, Floats]:
    loads, margins = _classes(state, unit)
    ln_d, ln_w, logit_q = (state[..., i, None, None] for i in range(3))
    d, w, q, D = np.exp(ln_d), np.exp(ln_w), expit(logit_q), expit(-logit_q)
    c = w / d**2
    y = 2 * c * D
    t, weights = _outer_rule(np.minimum(0.5 * np.sqrt(D / q), 0.3 * d * np.sqrt((1 + y) / q) / w))

    # A pattern's shortfall u is Normal(A, D), reweighted by exp(−w f(u)): it is met (u < 0),
    # pulled onto the margin (u < d) or given up.
    A = margins[..., None] - np.sqrt(q) * t
    n, r = A / (1 + y), np.sqrt(D / (1 + y))
    low, high = -n / r, (d - n) / r
    side = np.where(low > 0, -1.0, 1.0)
    B = side * (ndtr(side * high) - ndtr(side * low))
    C = np.exp(-c * A * n) / np.sqrt(1 + y)
    given_up = np.exp(-w) * ndtr((A - d) / np.sqrt(D))
    Z = ndtr(-A / np.sqrt(D)) + C * B + given_up
    at_low, at_high = density(low), density(high)
    M1 = C * (n * B + r * (at_low - at_high)) / Z
    M2 = C * ((n * n + r * r) * B + r * (n * at_low - (n + d) * at_high)) / Z

    def by_class(values: Floats) -> Floats:
        return loads * (values @ weights)

    errors, pull = by_class(given_up / Z), by_class(M1)
    w, q, D, c, y = (value[..., 0, 0] for value in (w, q, D, c, y))
    ratios = [
        by_class(M1 * M1).sum(-1) * (1 + y) ** 2 / q,
        by_class(M2 - M1 * M1).sum(-1) * (1 + y) / D,
        -(by_class(np.log(Z)).sum(-1) + w * errors.sum(-1)) / (c * q / (1 + y) + np.log1p(y) / 2),
        pull[..., 0] / pull[..., 1],
    ]
    return np.log(np.stack(ratios, axis=-1)), errors


def _outer_rule(widths: Floats) -> tuple[Floats, Floats]:
    """One trapezoid rule for a whole batch, fine enough for its sharpest integrand."""
    count = 10 * math.ceil(1 / min(max(0.01, widths.min()), 0.3))
    t = np.linspace(-10, 10, 2 * count + 1)
    return t, density(t) * (10 / count)


ANSAETZE = {
    "rs": Ansatz(_symmetric, (0.5, 0.0)),
    "1rsb": Ansatz(_one_step, (-0.5, 1.5, 1.2, 0.0)),
}
