"""One sample at a time: draw it, solve it, check weights against it."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .given_measures import DENSITY, check_engine, measure_given, uses_gray
from .measures import MEASURES, check_measures, check_solution_count, method_for
from .model.experiment import Experiment, whole_number
from .model.given import Given, read_given, signs
from .model.streams import GAUSSIAN_SCALE, draw_patterns

MAX_GIVEN_PATTERNS = 2**15 - 1
MAX_DRAWN_INPUTS = 2**27


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """What `solve` found. The fields of measures that were not asked for are None."""

    storable: bool
    p_max: int  # the longest storable prefix of the patterns
    weights: NDArray[np.int64]  # (N,), storing that prefix
    k_opt: float | None = None
    k_opt_weights: NDArray[np.int64] | None = None
    solutions: int | None = None
    min_errors: int | None = None
    # (N + 1,): the fraction of pairs of solutions at Hamming distance d, so q = 1 − 2d/N
    overlap: NDArray[np.float32] | None = field(default=None, repr=False)
    # (P + 1,): the number of weight vectors that make E = 0 ... P errors
    density_of_states: NDArray[np.int64] | None = field(default=None, repr=False)


def draw(
    N: int, P: int, *, sample: int = 0, seed: int = 0, patterns: str = "binary"
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The first P patterns (P, N) and labels (P,) of a sample, just as `run` sees them.

    >>> xi, labels = draw(N=9, P=4, sample=7)
    >>> xi.shape, labels.shape
    ((4, 9), (4,))
    """
    experiment = Experiment(patterns=patterns, seed=seed)
    N = whole_number("N", N, 1, MAX_DRAWN_INPUTS)
    P = whole_number("P", P, 0, MAX_DRAWN_INPUTS // N)
    sample = whole_number("sample", sample, 0, 2**63 - 1)
    gaussian = experiment.patterns == "gaussian"
    inputs, labels = draw_patterns(experiment.seed, gaussian, N, sample, P)
    return inputs / (GAUSSIAN_SCALE if gaussian else 1), labels


def check(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
) -> NDArray[np.bool_]:
    """Which of the patterns (P, N) these weights (N,) of ±1 store. Labels default to +1.

    >>> check([[1, 1, -1], [1, -1, -1]], [1, 1], [1, 1, 1])
    array([ True, False])
    """
    given = read_given(xi, labels, network, kappa)
    K, _, n = given.inputs.shape
    if weights is None:
        raise ValueError("weights are missing: call check(xi, labels, weights)")
    fields = (given.inputs @ signs("weights", weights, K * n, "input").reshape(K, n, 1))[..., 0]
    right = fields / math.sqrt(n) > given.kappas
    stored = given.network.decoder()[(1 << np.arange(K)) @ right]
    return stored & fields.all(axis=0) if given.network.is_parity else stored


def solve(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    measure: str | Iterable[str] | None = None,
    network: str = "committee:3",
    kappa: float = 0.0,
    engine: str = "auto",
) -> Solution:
    """Solve one sample of real patterns (P, N) exactly. Labels (P,) are ±1 and default to +1.

    The verdict, `p_max` and its weights always come. `measure` adds any of "k_opt", "solutions",
    "min_errors", "overlap" and "density_of_states"; by default it adds "k_opt" where that is
    defined, unless all inputs are ±1. `engine` is "masks", the slow reference "gray", or "auto".

    >>> xi, labels = draw(N=21, P=12, sample=7)
    >>> solution = solve(xi, labels)
    >>> solution.storable, bool(check(xi, labels, solution.weights).all())
    (True, True)
    """
    given = read_given(xi, labels, network, kappa)
    K, P, n = given.inputs.shape
    if measure is None:
        is_binary = (np.abs(np.asarray(xi)) == 1).all() and P > 0
        measure = () if is_binary or given.network.is_parity else "k_opt"
    names = {"storable", *([measure] if isinstance(measure, str) else measure)}
    if unknown := names - {*MEASURES, DENSITY}:
        known = ", ".join([*MEASURES, DENSITY])
        raise ValueError(f"unknown measure {unknown.pop()!r}: use {known}")
    check_measures(given.network, K * n, names - {DENSITY})
    check_engine(engine, K * n, names)
    if P == 0:
        return _without_patterns(K * n, names)
    if P > MAX_GIVEN_PATTERNS:
        raise ValueError(f"{P} patterns are past the limit: give at most {MAX_GIVEN_PATTERNS}")
    if not uses_gray(engine, names):
        _check_size(given, kappa, names)

    values = _interruptibly(lambda stop: measure_given(given, names, engine, stop))
    return Solution(storable=values["p_max"] == P, **values)


def _check_size(given: Given, kappa: float, names: set[str]) -> None:
    network, (K, P, n) = given.network, given.inputs.shape
    distinct = len({given.inputs[:, mu].tobytes() for mu in range(P)})
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in names:
        check_solution_count(Experiment(network.name, "gaussian", kappa), K * n, name, distinct)
        if (needed := method_for(network, name).memory(K, n, P)) > memory:
            raise ValueError(
                f"N = {K * n} with {P} patterns needs up to {needed / 1e9:.1f} GB of memory, and "
                f"this machine has {memory / 1e9:.1f} GB: use fewer patterns or a smaller N"
            )


def _without_patterns(N: int, names: set[str]) -> Solution:
    """Every weight vector is a solution."""
    pairs = [0, *(math.comb(N, distance) / (2**N - 1) for distance in range(1, N + 1))]
    values: dict[str, dict[str, Any]] = {
        "storable": {"storable": True, "p_max": 0, "weights": np.ones(N, np.int64)},
        "k_opt": {"k_opt": math.inf, "k_opt_weights": np.ones(N, np.int64)},
        "solutions": {"solutions": 2**N},
        "min_errors": {"min_errors": 0},
        "overlap": {"overlap": np.array(pairs, np.float32)},
        DENSITY: {DENSITY: np.array([2**N])},
    }
    return Solution(**{key: value for name in names for key, value in values[name].items()})


def _interruptibly(work: Callable[[NDArray[np.uint8]], dict[str, Any]]) -> dict[str, Any]:
    """Python handles Ctrl-C only in its main thread, so the kernel runs in another."""
    stop = np.zeros(1, np.uint8)
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(work, stop).result()
    finally:
        stop[0] = 1
        thread.shutdown(wait=False)
