"""The upstart II algorithm at finite N."""

import math
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._numbers import Floats, Values, checked, checked_whole, elementwise
from .._parameters import documented

Mask = NDArray[np.bool_]

MAX_SIMULATED_LOAD = 1000  # the time grows as its square
MAX_SAMPLE_SIZE = 10**8  # patterns × inputs: 800 MB of floats


class Classifier:
    """Grows one hidden layer of real-weight perceptrons until every training pattern is right.

    Each unit is trained by the thermal perceptron rule.

    Parameters
    ----------
    kappa : float
        A pattern counts as right only if the units that decide it meet this margin.
    sweeps : int
        The passes over the patterns for each unit.
    temperature : float
        The rule's temperature at the start, from which it cools.
    seed : int
        Equal seeds give equal networks.

    Attributes
    ----------
    n_units_ : int
        Like the others, it is there after `fit`.
    weights_ : array (units, N)
        With |W|² = N.
    thresholds_ : array (units,)
    output_weights_ : list of int
        Exactly ±2^generation.
    classes_ : array
        The labels.
    margin_ : float
        `kappa`, unless some patterns of opposite classes are too close for it. Then `fit` warns.

    Examples
    --------
    >>> X = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    >>> Classifier().fit(X, [0, 1, 1, 0]).predict(X)
    array([0, 1, 1, 0])
    """

    def __init__(
        self, *, kappa: float = 0.0, sweeps: int = 1000, temperature: float = 0.5, seed: int = 0
    ) -> None:
        if any(np.ndim(option) for option in (kappa, sweeps, temperature, seed)):
            raise ValueError("kappa, sweeps, temperature and seed are single numbers")
        self.kappa = float(checked("kappa", kappa, 0))
        self.sweeps = int(checked_whole("sweeps", sweeps, 1))
        self.temperature = float(checked("temperature", temperature, 1e-6))
        checked_whole("seed", seed, 0)
        self.seed = int(seed)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the (P, N) patterns X of ±1 with the labels y, which take two values at most."""
        inputs = _patterns(X)
        self.classes_, on = _targets(inputs, y)
        self.margin_ = self.kappa
        rng = np.random.default_rng(self.seed)

        everything = np.ones(len(on), dtype=bool)
        weights, threshold = self._train(inputs, on, everything, rng)
        units = [(weights, threshold, 1)]
        wrong = ~self._meets_margin(inputs, on, weights, threshold)
        strength = 1
        while wrong.any():
            strength *= 2
            wrongly_off, wrongly_on = (wrong & on).sum(), (wrong & ~on).sum()
            mended, spoilt = ~everything, ~everything
            for sign, side in ((1, on), (-1, ~on)):
                if sign * (wrongly_off - wrongly_on) >= 0:
                    fire, silent = wrong & side, ~side
                    weights, threshold, met = self._daughter(inputs, fire, silent, rng)
                    units.append((weights, threshold, sign * strength))
                    mended, spoilt = mended | (fire & met), spoilt | (silent & ~met)
            wrong = (wrong & ~mended) | spoilt

        self.n_units_ = len(units)
        rows, thresholds, output_weights = zip(*units, strict=True)
        self.weights_, self.thresholds_ = np.array(rows), np.array(thresholds)
        self.output_weights_ = list(output_weights)
        if self.margin_ < self.kappa:
            warnings.warn(
                f"patterns of opposite classes are too close for kappa = {self.kappa:g}: "
                f"all are classified, but some only with the margin {self.margin_:.3g}",
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """The labels of the (P, N) patterns X."""
        if not hasattr(self, "weights_"):
            raise ValueError("the classifier has no units yet: call fit first")
        inputs = _patterns(X)
        if inputs.shape[1] != (N := self.weights_.shape[1]):
            raise ValueError(f"X has {inputs.shape[1]} columns: use {N}, as in training")
        active = _fields(inputs, self.weights_.T, self.thresholds_) >= 0
        # Python integers, as the output weights outgrow any float's precision.
        on = active.astype(object) @ np.array(self.output_weights_, dtype=object) >= 1
        return self.classes_[np.where(on.astype(bool), -1, 0)]

    def _train(
        self, inputs: Floats, fire: Mask, used: Mask, rng: np.random.Generator
    ) -> tuple[Floats, float]:
        from ._thermal import train  # Numba is slow to import, and the curves do without it

        signs = np.where(fire[used], 1.0, -1.0)
        return train(inputs[used], signs, self.kappa, self.sweeps, self.temperature, rng)

    def _meets_margin(self, inputs: Floats, fire: Mask, weights: Floats, threshold: float) -> Mask:
        # The slack keeps rounding in another order of summation from changing a unit's output.
        return np.where(fire, 1, -1) * _fields(inputs, weights, threshold) >= self.kappa + 1e-9

    def _daughter(
        self, inputs: Floats, fire: Mask, silent: Mask, rng: np.random.Generator
    ) -> tuple[Floats, float, Mask]:
        """A unit that mends more errors than it makes, and the patterns that it gets right."""
        weights, threshold = self._train(inputs, fire, fire | silent, rng)
        met = self._meets_margin(inputs, fire, weights, threshold)
        if (fire & met).sum() > (silent & ~met).sum():
            return weights, threshold, met

        # A unit that copies one pattern can fire on it and on nothing of the other class. That
        # mends an error and makes none, which is why the algorithm always ends.
        N = inputs.shape[1]
        nearest = [(inputs[silent] @ pattern).max(initial=-N) for pattern in inputs[fire]]
        weights = inputs[fire][np.argmin(nearest)]
        margin = (N - min(nearest)) / (2 * math.sqrt(N))
        self.margin_ = min(self.margin_, margin)
        threshold = math.sqrt(N) - margin
        met = self._meets_margin(inputs, fire, weights, threshold)
        return weights, threshold, met | silent | (inputs @ weights == N)


@documented
def simulate(
    alpha: ArrayLike, *, N: int = 50, kappa: float = 0.0, sweeps: int = 1000, seed: ArrayLike = 0
) -> Values:
    """The hidden units K that `Classifier` needs for one random sample of αN patterns per seed.

    The point (K, α/K) compares with `capacity`. It lies lower, mostly because training misses
    the least error.

    Parameters
    ----------
    N : int
        The number of inputs.
    kappa : float
        The margin κ.
    sweeps : int
        The passes over the patterns for each unit.
    seed : int or array
        Selects the sample, and the order of training.

    Returns
    -------
    float or array
        K.

    Examples
    --------
    >>> simulate(1.0, N=31)
    1.0
    """
    size = int(checked_whole("N", N, 1, MAX_SAMPLE_SIZE**0.5))

    def units(alpha: float, seed: float) -> float:
        rng = np.random.default_rng(int(seed))
        inputs = rng.choice((-1.0, 1.0), (math.floor(alpha * size + 0.5), size))
        # A pattern that is drawn twice keeps its label.
        _, copy_of = np.unique(inputs, axis=0, return_inverse=True)
        labels = rng.integers(2, size=len(inputs))[copy_of.ravel()]
        return Classifier(kappa=kappa, sweeps=sweeps, seed=int(seed)).fit(inputs, labels).n_units_

    return elementwise(
        units,
        checked("alpha", alpha, 1 / size, min(MAX_SIMULATED_LOAD, MAX_SAMPLE_SIZE / size**2)),
        checked_whole("seed", seed, 0),
    )


def _fields(inputs: Floats, weights: Floats, threshold: float | Floats) -> Floats:
    return inputs @ weights / math.sqrt(inputs.shape[1]) - threshold


def _patterns(X: ArrayLike) -> Floats:
    inputs = checked("X", X)
    if inputs.ndim != 2 or not inputs.size:
        raise ValueError(f"X has the shape {inputs.shape}: use (P, N), one pattern a row")
    if np.any(np.abs(inputs) != 1):
        raise ValueError("X holds values other than ±1: use 2 * X - 1 for 0/1, or signs for reals")
    return inputs


def _targets(inputs: Floats, y: ArrayLike) -> tuple[NDArray, Mask]:
    """The sorted classes, and which patterns have the last of them."""
    labels = np.asarray(y)
    if labels.shape != inputs.shape[:1]:
        raise ValueError(f"y has the shape {labels.shape}: use {len(inputs)} labels, one a pattern")
    if np.any(labels != labels):
        raise ValueError("y holds NaN: give every pattern a label")
    classes = np.unique(labels)
    if len(classes) > 2:
        raise ValueError(f"y has {len(classes)} different labels: use two, such as 0 and 1")
    on = labels == classes[-1]
    _, first, copy_of = np.unique(inputs, axis=0, return_index=True, return_inverse=True)
    original = first[copy_of.ravel()]
    for row in np.flatnonzero(on != on[original])[:1]:
        raise ValueError(
            f"rows {original[row]} and {row} of X are equal but have different labels, "
            "which no network can learn: drop one of them"
        )
    return classes, on
