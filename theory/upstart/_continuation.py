"""Solving the saddle-point equations for a batch of units, by following a known root.

The equations also have trivial and metastable roots, into which Newton's method slides from a
cold start. So every solution is reached in small steps from one unit whose root is known.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from .._numbers import Floats
from ._equations import Ansatz, saturation

# The units of a batch as a function of a parameter that starts at 0 and grows.
Path = Callable[[float], Floats]

_PROBE = 1e-6
# A correction larger than this may be a jump to another root.
_TRUSTED_MOVE = 0.25


def follow(ansatz: Ansatz, path: Path, state: Floats, stops: Iterable[float]) -> Iterator[Floats]:
    """The states at the increasing `stops` of a path, given those at 0."""
    known = [(0.0, state)]
    step = 0.05
    for stop in stops:
        while (here := known[-1][0]) < stop:
            there = stop if stop - here < 1.2 * step else here + step
            solved = _newton(ansatz, _extrapolated(known, there), path(there))
            if solved is not None:
                known = [*known[-2:], (there, solved)]
                step = max(step, 1.5 * (there - here))
            elif (step := (there - here) / 3) < 1e-7:
                raise ValueError(
                    "the perceptron's saddle point could not be followed this far: "
                    "use a smaller load, bias or margin"
                )
        yield known[-1][1]


def solve(ansatz: Ansatz, units: Floats, *, pinned: bool = False) -> Floats:
    """The states of a batch (count, 3) of units; `pinned` keeps unbiased ones at θ = 0.

    Otherwise the path arrives from a strong bias, which leads to the true minimum also where
    θ = 0 is a root but unstable.
    """
    log_ratio, kappa = units[:, 0] - units[:, 1], units[:, 2]
    overshoot = np.log(np.exp(units[:, 1]) / saturation(log_ratio, kappa)[0] - 1)
    target = np.stack([overshoot, log_ratio, kappa])
    corners = [np.zeros_like(target), target]
    if not pinned and np.any((log_ratio > -1) & (kappa > 0)):
        corners.insert(1, np.stack([overshoot, np.minimum(log_ratio, -1), kappa]))

    guess = np.tile(ansatz.first_guess, (len(units), 1))
    state = _newton(ansatz, guess, _units_at(corners[0]))
    assert state is not None
    for start, end in pairwise(corners):
        [state] = follow(ansatz, _straight(start, end), state, [1.0])
    return state


def _straight(start: Floats, end: Floats) -> Path:
    return lambda position: _units_at(start + position * (end - start))


def _units_at(point: Floats) -> Floats:
    """Units from ln(α/α_c − 1), the log ratio of the class loads, and κ: all are saturated."""
    overshoot, log_ratio, kappa = point
    majority = np.log(saturation(log_ratio, kappa)[0]) + np.logaddexp(0, overshoot)
    return np.stack([majority + log_ratio, majority, kappa], axis=-1)


def _extrapolated(known: list[tuple[float, Floats]], position: float) -> Floats:
    """The polynomial through the last few states."""
    return np.sum(
        [
            state * math.prod((position - b) / (a - b) for b, _ in known if b != a)
            for a, state in known
        ],
        axis=0,
    )


def _newton(ansatz: Ansatz, guess: Floats, units: Floats) -> Floats | None:
    """The roots next to the guesses, or None if any is not close."""
    size = guess.shape[-1]
    probes = _PROBE * np.eye(size + 1, size, -1)[:, None]
    state, last_move = guess, _TRUSTED_MOVE
    for _ in range(40):
        # After a small move the last Jacobian still serves, which saves most of the work.
        fresh = last_move > 1e-3
        with np.errstate(all="ignore"):
            residuals, _ = ansatz.equations(state + probes[: None if fresh else 1], units)
        if not np.isfinite(residuals).all():
            return None
        if fresh:
            jacobian = np.moveaxis(residuals[1:] - residuals[0], 0, -1) / _PROBE
        step = np.linalg.solve(jacobian, residuals[0][..., None])[..., 0]
        state, move = state - step, np.abs(step).max()
        if move > last_move or np.abs(state - guess).max() > _TRUSTED_MOVE:
            return None
        # Convergence is fast, so the error left is far below the last move.
        if move < 1e-5:
            return state if state[:, -1].min() > -1e-4 else None
        last_move = move
    return None
