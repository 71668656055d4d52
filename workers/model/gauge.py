"""The gauge that removes the weights of every layer but the first."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .given import refuse_masked


def effective_couplings(first_layer: ArrayLike, *later_layers: ArrayLike) -> NDArray[np.int8]:
    """The first-layer weights with which the network gives the same outputs with all others +1.

    The sign function is odd, so the weight that leaves a hidden unit can be moved onto the weights
    that enter it. Each first-layer unit thus collects the signs on its path to the output (Kocher
    & Monasson 1992). All weights are -1, +1, or 0 for a missing link, and sgn 0 = 0.

    Parameters
    ----------
    first_layer : array (K, N) or (N,)
        A row for each hidden unit, connected in any way; or K branches on disjoint inputs, as
        `solve` and `check` lay them out.
    *later_layers : arrays (units above, units below)
        From the first hidden layer to the output, with at most one link out of each unit. The last
        may be a vector.

    Returns
    -------
    array
        Of the shape of `first_layer`.

    Examples
    --------
    >>> effective_couplings([1, 1, -1, 1, -1, 1, 1, 1, 1], [1, -1, 1]).tolist()
    [1, 1, -1, -1, 1, -1, 1, 1, 1]
    """
    first = _weights(first_layer, 1)
    if not later_layers:
        raise ValueError(
            "give the weights of each later layer too, as in (first_layer, [1, -1, 1])"
        )
    signs = np.ones(1, np.int8)
    for number, layer in reversed(list(enumerate(later_layers, start=2))):
        signs = _signs_below(signs, np.atleast_2d(_weights(layer, number)), number)
    K = len(signs)
    if (len(first) % K if first.ndim == 1 else len(first) - K) != 0:
        raise ValueError(
            f"layer 2 reads {K} hidden units but layer 1 has shape {first.shape}: "
            f"give it {K} rows, or one vector that splits into {K} equal branches"
        )
    return (signs[:, None] * first.reshape(K, -1)).reshape(first.shape)


def _weights(layer: ArrayLike, number: int) -> NDArray[np.int8]:
    refuse_masked(f"layer {number}", layer)
    weights = np.asarray(layer)
    if weights.ndim not in (1, 2) or weights.size == 0:
        raise ValueError(f"layer {number} has shape {weights.shape}: give a vector or a matrix")
    if weights.dtype.kind not in "iuf" or not np.isin(weights, (-1, 0, 1)).all():
        raise ValueError(f"layer {number} has other weights than -1, 0 and +1: use only those")
    return weights.astype(np.int8)


def _signs_below(signs: NDArray[np.int8], layer: NDArray[np.int8], number: int) -> NDArray[np.int8]:
    """From the signs of the paths above a layer, those of the paths that start below it."""
    if len(layer) != len(signs):
        raise ValueError(
            f"layer {number} has {len(layer)} units where {len(signs)} are read from it: give each "
            "layer the shape (units above, units below), and end with one output"
        )
    for unit in np.flatnonzero(np.count_nonzero(layer, axis=0) > 1)[:1]:
        raise ValueError(
            f"column {unit} of layer {number} links one hidden unit to several: "
            "the reduction needs a tree after the first hidden layer"
        )
    return signs @ layer
