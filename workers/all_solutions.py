"""The solutions of one given sample, all of them or a uniform choice."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.experiment import Experiment, whole_number
from ..common.networks import sorted_weights, weights_of
from .engines.interface import MAX_LISTED, Work
from .engines.questions import MAX_LOG2_SOLUTIONS
from .model.annealed import solution_bits
from .model.given import read_patterns
from .own.ensembles import generator
from .single import documented
from .solving import given_experiment, work_on


@documented
def solutions(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
    alphabet: str = "-1/1",
    limit: int = 1_000_000,
    errors: int = 0,
    pick: int | None = None,
    seed: int = 0,
) -> NDArray[np.int64]:
    """All weight vectors that store the patterns, or a uniform choice of them.

    Parameters
    ----------
    limit : int
        With more solutions than this it raises ValueError, and never gives just some of them.
    errors : int
        Weights that fail on up to so many patterns count as solutions.
    pick : int
        Give so many distinct solutions, or all if there are fewer. `limit` does not apply then.
    seed : int
        Of that choice.

    Returns
    -------
    array (Z, N)
        In rising lexicographic order. Those that are picked come in random order.

    Examples
    --------
    >>> solutions([[1, 1, -1], [1, -1, -1]], network="perceptron")
    array([[ 1, -1, -1],
           [ 1,  1, -1]])
    >>> solutions(np.ones((1, 63)), pick=5).shape
    (5, 63)
    """
    from .engines.solution_space.visits import listed, picked

    xi, limit = read_patterns(xi), whole_number("limit", limit, 1, MAX_LISTED)
    errors = min(whole_number("errors", errors, 0, 2**63 - 1), len(xi))
    names = ["solutions", *["min_errors"] * bool(errors)]
    work, P = (
        work_on(xi, labels, given_experiment(network, kappa, alphabet), names, counts=False),
        len(xi),
    )
    if not P:  # As with one pattern that all weights store.
        is_majority = not work.network.is_parity and not work.network.is_two_sided
        lenient = given_experiment(network if is_majority else "perceptron", -1.0, alphabet)
        work, P = work_on(np.zeros((1, xi.shape[1])), None, lenient, names, counts=False), 1
    if pick is not None:
        pick, rng = whole_number("pick", pick, 1, MAX_LISTED), generator(Experiment(seed=seed).seed)
        distinct = work.given.distinct_patterns if work.given and len(xi) else 0
        bits = solution_bits(work.experiment, work.N, distinct, errors)
        _check_pick(work, pick, bits)
        codes = _interruptibly(work, lambda: picked(work, P, errors, pick, rng, bits))
        return weights_of(codes, work.network, work.N).astype(np.int64)
    if (codes := _interruptibly(work, lambda: listed(work, P, errors, limit))) is None:
        way_out = (
            "allow fewer errors"
            if errors
            else "only count them with solve(..., measure='solutions')"
        )
        raise ValueError(
            f"this sample has more than limit = {limit:,} solutions: raise limit (up to "
            f"{MAX_LISTED:,}), give more patterns, pick some of them, or {way_out}"
        )
    return sorted_weights(codes, work.network, work.N).astype(np.int64)


def _check_pick(work: Work, pick: int, bits: float) -> None:
    """The solutions must be few enough to visit, or dense enough to hit by guessing."""
    if min(bits, math.log2(pick * work.choices) - bits) > MAX_LOG2_SOLUTIONS:
        raise ValueError(
            f"a sample of this size has about 2^{bits:.0f} solutions, so that visiting them all "
            f"and guessing {pick:,} would both pass the limit of 2^{MAX_LOG2_SOLUTIONS} steps: "
            "give more patterns or fewer, or pick fewer"
        )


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
