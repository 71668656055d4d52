"""One sample at a time: draw it, list its solutions, check weights against it."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.docstrings import describing
from ..common.ensembles import built_in
from ..common.experiment import SETTINGS, Experiment, whole_number
from ..common.networks import weights_of
from ..common.scalars import scalar
from ..common.settings import with_keywords
from .engines.interface import MAX_LISTED, Work
from .engines.questions import LIST
from .model.given import Given, read_given, read_patterns, signs
from .own.calls import Function, name_of
from .own.ensembles import Drawing, sample_of
from .solving import given_experiment, work_on

MAX_DRAWN_INPUTS = 2**27
_FIELDS_AT_ONCE = 2**20

documented = describing(
    {
        "xi": "array (P, N)\nThe patterns: any real numbers.",
        "labels": "array (P,)\nTheir labels, ±1; by default +1.",
        "network": f"str\n{SETTINGS['network'].help}",
        "kappa": "float\nThe margin κ.",
    }
)


@with_keywords({name: setting.default for name, setting in SETTINGS.items() if setting.alter})
def draw(
    N: int,
    P: int,
    *,
    sample: int = 0,
    seed: int = 0,
    patterns: str | Drawing = "binary",
    **settings: Any,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The first patterns of a sample, just as `run` sees them.

    Parameters
    ----------
    N, P : int
        The numbers of inputs and of patterns.
    sample : int
        Its index in a sweep.
    seed : int
        The sweep's seed.
    patterns : str or function
        "binary", "gaussian", or a function(rng, N) that yields (pattern, label).

    Returns
    -------
    xi : array (P, N)
    labels : array (P,)

    Examples
    --------
    >>> xi, labels = draw(N=9, P=4, sample=7)
    >>> xi.shape, labels.shape
    ((4, 9), (4,))
    """
    own = Function(name_of(patterns), patterns) if callable(patterns) else None
    name = own.name if own else built_in(scalar(patterns))
    experiment = Experiment(patterns=name, seed=seed, **settings)
    N = whole_number("N", N, 1, MAX_DRAWN_INPUTS)
    P = whole_number("P", P, 0, MAX_DRAWN_INPUTS // N)
    sample = whole_number("sample", sample, 0, 2**63 - 1)
    return sample_of(experiment, N, sample, own)(P)


@documented
def check(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
) -> NDArray[np.bool_]:
    """Which of the patterns these weights store.

    Parameters
    ----------
    weights : array (N,) or (Z, N)
        One or several vectors of ±1.

    Returns
    -------
    array of bool, (P,) or (Z, P)

    Examples
    --------
    >>> check([[1, 1, -1], [1, -1, -1]], [1, 1], [1, 1, 1])
    array([ True, False])
    """
    given = read_given(xi, labels, given_experiment(network, kappa))
    K, rows, n = given.inputs.shape
    if weights is None:
        raise ValueError("weights are missing: call check(xi, labels, weights)")
    J = signs("weights", weights, K * n, "input", may_stack=True)
    stack = J.reshape(-1, K, n)
    batches = np.array_split(stack, 1 + len(stack) * K * rows // _FIELDS_AT_ONCE)
    stored = np.concatenate([_stored(given, batch) for batch in batches])
    return stored if J.ndim == 2 else stored[0]


def _stored(given: Given, weights: NDArray[np.int64]) -> NDArray[np.bool_]:
    """(Z, P), of weights (Z, K, n)."""
    _, K, n = weights.shape
    fields = np.einsum("zki,kpi->zkp", weights, given.inputs)
    right = fields / math.sqrt(n) > given.kappas
    stored = given.network.decoder[(1 << np.arange(K)) @ right]
    if given.network.is_parity:
        stored &= fields.all(axis=1)
    sides = given.network.sides
    return stored.reshape(len(weights), stored.shape[1] // sides, sides).all(axis=2)


@documented
def solutions(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
    limit: int = 1_000_000,
) -> NDArray[np.int64]:
    """All weight vectors that store the patterns.

    Parameters
    ----------
    limit : int
        With more solutions than this it raises ValueError, and never gives just some of them.

    Returns
    -------
    array (Z, N)
        In lexicographic order, with −1 before +1.

    Examples
    --------
    >>> solutions([[1, 1, -1], [1, -1, -1]], network="perceptron")
    array([[ 1, -1, -1],
           [ 1,  1, -1]])
    """
    xi, limit = read_patterns(xi), whole_number("limit", limit, 1, MAX_LISTED)
    work = work_on(xi, labels, given_experiment(network, kappa), ["solutions"], counts=False)
    work, K = work._replace(most_listed=limit), work.network.branches
    if len(xi):
        (answer,) = _interruptibly(work, lambda: list(work.ask(LIST, [len(xi)])))
        count, codes = answer.value[0], answer.lists.codes
    else:
        count = 2**work.N
        codes = np.arange(min(count, limit))[:, None] >> work.N // K * np.arange(K)
    if count > limit:
        raise ValueError(
            f"this sample has more than limit = {limit:,} solutions: raise limit (up to "
            f"{MAX_LISTED:,}), give more patterns, or only count them with "
            "solve(..., measure='solutions')"
        )
    found = weights_of(codes[:count], work.network, work.N)
    return found[np.lexsort(np.packbits(found > 0, axis=1).T[::-1])].astype(np.int64)


def _interruptibly(work: Work, compute: Callable[[], Any]) -> Any:
    """Python handles Ctrl-C only in its main thread, so the kernel runs in another."""
    if threading.current_thread() is not threading.main_thread():
        return compute()
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(compute).result()
    finally:
        work.stop[0] = 1
        thread.shutdown(wait=False)
