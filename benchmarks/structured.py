"""Samples with the means and correlations that real data have."""

import numpy as np
from numpy.typing import NDArray

KINDS = ["biased", "zero-one", "manifold", "manifold-teacher"]
_HIDDEN_DIMENSIONS = 8


def _signs(values: NDArray) -> NDArray[np.int64]:
    return 2 * (values > 0) - 1


def structured(kind: str, N: int, index: int) -> tuple[NDArray, NDArray]:
    """N patterns with random labels, or 3N with a teacher's.

    Biased inputs are +1 with a chance of 79%. On a manifold they are the signs of random
    projections of a few hidden numbers, and so is the teacher's label.
    """
    rng = np.random.default_rng([KINDS.index(kind), N, index])
    P = 3 * N if kind.endswith("teacher") else N
    hidden, labels = rng.normal(size=(P, _HIDDEN_DIMENSIONS)), rng.choice([-1, 1], P)
    if kind == "biased":
        return _signs(rng.normal(0.8, size=(P, N))), labels
    if kind == "zero-one":
        return rng.integers(2, size=(P, N)), labels
    projections = _signs(hidden @ rng.normal(size=(_HIDDEN_DIMENSIONS, N + 1)))
    return projections[:, :N], projections[:, N] if kind.endswith("teacher") else labels


def digits(first: str, second: str) -> tuple[NDArray, NDArray]:
    """The images of some digits against others, with all 64 pixels of 17 greys.

    They are scikit-learn's copy of the UCI optical digits (Alpaydin & Kaynak 1998).
    """
    from sklearn.datasets import load_digits

    images, values = load_digits(return_X_y=True)
    labels = np.isin(values, [*map(int, first)]) * 1 - np.isin(values, [*map(int, second)])
    return images[labels != 0], labels[labels != 0]
