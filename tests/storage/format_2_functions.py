"""The functions whose values are in the store of format 2."""

import numpy as np


def shifted(rng, N):
    while True:
        yield rng.random(N) - 0.4, 1 if rng.random() < 0.5 else -1


def Hebb_field(xi, labels):
    """Undefined for every sample of the larger load."""
    return np.nan if len(xi) >= xi.shape[1] else (labels @ xi).sum()


def Hebb_vector(xi, labels):
    return labels @ xi if labels[0] > 0 else np.nan


def K_opt(xi, labels, kappa=0.0):
    """Its name differs from one of ours only in case, and it was always called with κ = 0."""
    return kappa + xi.max()
