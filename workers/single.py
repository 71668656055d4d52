"""One sample at a time: draw it, solve it, list its solutions, check weights against it."""

import math
import threading
from collections import ChainMap
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field, make_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.margins import without_noise
from ..common.scalars import scalar
from .engines.interface import MAX_LISTED, Answers, Engine, Question, Work
from .limits import (
    MAX_GIVEN_PATTERNS,
    MAX_LOG2_SOLUTIONS,
    check_size,
    check_solution_count,
    engine_for,
)
from .measures import MEASURES, default_measures
from .memory import free_bytes
from .model.ensembles import built_in
from .model.experiment import Experiment, whole_number
from .model.given import Given, is_binary, read_given, read_patterns, signs
from .model.networks import Network, parse_network
from .model.samples import weights_of
from .own.ensembles import Drawing, OwnSample
from .own.functions import built_in_sample

MAX_DRAWN_INPUTS = 2**27
_FIELDS_AT_ONCE = 2**20

# A field for each value of each measure. Its text leaves out histograms, which are long.
Solution = make_dataclass(
    "Solution",
    [
        (name, Any, field(default=None, repr=np.ndim(value) == 0 or name.endswith("weights")))
        for measure in MEASURES.values()
        for name, value in measure.without_patterns(1).items()
    ],
    frozen=True,
    eq=False,
    kw_only=True,
)
Solution.__module__ = __name__
Solution.__doc__ = "What `solve` found. The fields of measures that were not asked for are None."


def draw(
    N: int, P: int, *, sample: int = 0, seed: int = 0, patterns: str | Drawing = "binary"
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
    seed = Experiment(seed=seed).seed
    N = whole_number("N", N, 1, MAX_DRAWN_INPUTS)
    P = whole_number("P", P, 0, MAX_DRAWN_INPUTS // N)
    sample = whole_number("sample", sample, 0, 2**63 - 1)
    if callable(patterns):
        return OwnSample(patterns, seed, N, sample).first(P)
    return built_in_sample(built_in(scalar(patterns)), seed, N, sample, P)


def _read(xi: ArrayLike, labels: ArrayLike | None, network: str, kappa: float) -> Given:
    return read_given(xi, labels, network, without_noise(Experiment(network, kappa=kappa).kappa))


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
    xi : array (P, N)
        The patterns: any real numbers.
    labels : array (P,)
        Their labels, ±1; by default +1.
    weights : array (N,) or (Z, N)
        One or several vectors of ±1.
    network : str
        Such as "perceptron", "committee:3", "tree:3x3", "parity:2", "full-committee:3" or
        "symmetric".
    kappa : float
        The margin κ.

    Returns
    -------
    array of bool, (P,) or (Z, P)

    Examples
    --------
    >>> check([[1, 1, -1], [1, -1, -1]], [1, 1], [1, 1, 1])
    array([ True, False])
    """
    given = _read(xi, labels, network, kappa)
    (K, _, n), P = given.inputs.shape, given.P
    if weights is None:
        raise ValueError("weights are missing: call check(xi, labels, weights)")
    J = signs("weights", weights, K * n, "input", may_stack=True)
    stack = J.reshape(-1, K, n)
    batches = np.array_split(stack, 1 + len(stack) * K * P // _FIELDS_AT_ONCE)
    return np.concatenate([_stored(given, it) for it in batches]).reshape(*J.shape[:-1], P)


def _stored(given: Given, weights: NDArray[np.int64]) -> NDArray[np.bool_]:
    """(Z, P), of weights (Z, K, n)."""
    _, K, n = weights.shape
    fields = np.einsum("zki,kpi->zkp", weights, given.inputs)
    right = fields / math.sqrt(n) > given.kappas
    stored = given.network.decoder[(1 << np.arange(K)) @ right]
    if given.network.is_parity:
        stored &= fields.all(axis=1)
    return stored.reshape(len(weights), given.P, given.network.sides).all(axis=2)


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
    xi : array (P, N)
        The patterns: any real numbers.
    labels : array (P,)
        Their labels, ±1; by default +1.
    network : str
        Such as "perceptron", "committee:3", "tree:3x3", "parity:2", "full-committee:3" or
        "symmetric".
    kappa : float
        The margin κ.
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
    xi, parsed = read_patterns(xi), parse_network(network)
    (P, inputs), limit = xi.shape, whole_number("limit", limit, 1, MAX_LISTED)
    N = inputs * parsed.weights_per_input

    def spare_memory(size: int) -> float:
        engine = engine_for(parsed, size, ["solutions"])
        return _spare_memory(parsed, size, P, [Question.LIST], engine)

    check_size(parsed, N, ["solutions"], check_further=spare_memory)
    given, engine = _read(xi, labels, network, kappa), engine_for(parsed, N, ["solutions"])
    K, _, n = given.inputs.shape
    if P == 0:
        codes = np.arange(min(2**N, limit + 1))[:, None] >> n * np.arange(K)
        found = weights_of(codes, N)
    else:
        spare = spare_memory(N)
        answers = _interruptibly(
            lambda stop: engine.answer(
                Work(given, given.network, N, range(1), stop, spare, limit), {Question.LIST: [P]}
            )
        )
        (found,) = answers[Question.LIST, P].value
    if len(found) > limit:
        raise ValueError(
            f"this sample has more than limit = {limit:,} solutions: raise limit (up to "
            f"{MAX_LISTED:,}), give more patterns, or only count them with "
            "solve(..., measure='solutions')"
        )
    return found[np.lexsort(np.packbits(found > 0, axis=1).T[::-1])].astype(np.int64)


def solve(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    measure: str | Iterable[str] | None = None,
    network: str = "committee:3",
    kappa: float = 0.0,
    engine: str = "auto",
) -> Any:
    """Solve one sample exactly.

    Parameters
    ----------
    xi : array (P, N)
        The patterns: any real numbers.
    labels : array (P,)
        Their labels, ±1; by default +1.
    measure : str or sequence
        Any of "k_opt", "solutions", "min_errors", "overlap", "clusters", "density_of_states" and
        "bethe_entropy". By default "k_opt" where that is defined, unless all inputs are ±1.
        "bethe_entropy" alone makes no search, and gives no verdict.
    network : str
        Such as "perceptron", "committee:3", "tree:3x3", "parity:2", "full-committee:3" or
        "symmetric".
    kappa : float
        The margin κ.
    engine : "auto", "masks" or "gray"
        "gray" is the slow reference.

    Returns
    -------
    record
        `storable`, `p_max` and `weights`, and a field for each measure.

    Examples
    --------
    >>> xi, labels = draw(N=21, P=12, sample=7)
    >>> solution = solve(xi, labels)
    >>> solution.storable, bool(check(xi, labels, solution.weights).all())
    (True, True)
    """
    xi, parsed = read_patterns(xi), parse_network(network)
    P, N = len(xi), xi.shape[1] * parsed.weights_per_input
    if measure is None:
        measure = default_measures(parsed, is_binary=is_binary(xi))
    names = _with_verdict([measure] if isinstance(measure, str) else list(measure))
    like_random = Experiment(network, "gaussian", kappa)

    def spare_memory(size: int, distinct: int = P) -> float:
        questions = [MEASURES[name].question for name in names]
        spare = _spare_memory(parsed, size, P, questions, engine_for(parsed, size, names, engine))
        most = MAX_GIVEN_PATTERNS // parsed.sides
        for name in names if P else ():
            check_solution_count(like_random, size, name, distinct, MAX_LOG2_SOLUTIONS, most)
        return spare

    check_size(parsed, N, names, engine, check_further=spare_memory)
    given, chosen = _read(xi, labels, network, kappa), engine_for(parsed, N, names, engine)
    measures = [MEASURES[name] for name in names]
    if P == 0:
        return Solution(**ChainMap(*(it.without_patterns(N) for it in measures)))

    asked, sides = {it.question: [P] for it in measures}, parsed.sides
    distinct = len({given.inputs[:, mu].tobytes() for mu in range(0, sides * P, sides)})
    spare = spare_memory(N, distinct)
    answers = _interruptibly(
        lambda stop: chosen.answer(Work(given, given.network, N, range(1), stop, spare), asked)
    )
    values = ChainMap(*(it.values(answers[it.question, P]) for it in measures))
    return Solution(**{name: _plain(array[0]) for name, array in values.items()})


def _with_verdict(names: list[str]) -> list[str]:
    for name in names:
        if name in MEASURES and MEASURES[name].question.needs_stream:
            raise ValueError(f"{name} draws patterns of its own: measure it in a sweep, with run")
    return names if set(names) == {"bethe_entropy"} else ["storable", *names]


def _plain(value: NDArray) -> Any:
    # As int8, weights would overflow in a user's dot products.
    widened = value.astype(np.int64) if value.dtype.kind == "i" else value
    return widened if value.ndim else value.item()


def _spare_memory(
    network: Network, N: int, P: int, questions: Iterable[Question], engine: Engine
) -> float:
    """What the search leaves of half the free memory. It refuses a sample that is too large."""
    if (most := MAX_GIVEN_PATTERNS // network.sides) < P:
        raise ValueError(f"{P} patterns are past the limit: give at most {most}")
    memory = free_bytes()
    needed = max(engine.memory(network, N, question, P) for question in questions)
    if needed > memory:
        raise ValueError(
            f"N = {N} with {P} patterns needs {needed / 1e9:.1f} GB of memory, and this "
            f"machine has {memory / 1e9:.1f} GB free: use fewer patterns or a smaller N"
        )
    return max(memory / 2 - needed, 0)


def _interruptibly(work: Callable[[NDArray[np.uint8]], Answers]) -> Answers:
    """Python handles Ctrl-C only in its main thread, so the kernel runs in another."""
    stop = np.zeros(1, np.uint8)
    if threading.current_thread() is not threading.main_thread():
        return work(stop)
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(work, stop).result()
    finally:
        stop[0] = 1
        thread.shutdown(wait=False)
