"""One sample at a time: draw it and its teacher, and check weights against it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.docstrings import describing
from ..common.ensembles import built_in
from ..common.experiment import RANDOM, SETTINGS, Experiment, whole_number
from ..common.scalars import scalar
from ..common.settings import with_keywords
from .model.given import Given, among, read_given
from .own.calls import Function, name_of
from .own.ensembles import Drawing, Drawn
from .solving import given_experiment

_MAX_DRAWN_INPUTS = 2**27
_FIELDS_AT_ONCE = 2**20

documented = describing(
    {
        "xi": "array (P, N)\nThe patterns: any real numbers.",
        "labels": "array (P,)\nTheir labels, ±1; by default +1.",
        "network": f"str\n{SETTINGS['network'].help}",
        "kappa": "float\nThe margin κ.",
        "alphabet": f"str\n{SETTINGS['alphabet'].help}",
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
    labels: str = "random",
    noise: float = 0.0,
    network: str = "committee:3",
    alphabet: str = "-1/1",
    parameters: Mapping[str, float] | None = None,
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
    labels : str
        "random", or "teacher": the outputs of the weights that `teacher` gives.
    noise : float
        The chance that a teacher's label is flipped.
    network, alphabet : str
        Those of the teacher.
    parameters : dict
        Numbers for your function, by name.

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
    values = {name: scalar(value) for name, value in (parameters or {}).items()}
    reals = frozenset(name for name, value in values.items() if isinstance(value, float))
    own = Function(name_of(patterns), patterns, reals) if callable(patterns) else None
    for name in (name for name in values if not own or not own.signature.takes(name)):
        raise ValueError(f"these patterns take no parameter {name}: leave it out")
    settings |= {"patterns": own.name if own else built_in(scalar(patterns)), "seed": seed}
    settings |= {
        "labels": labels,
        "noise": noise,
        "alphabet": alphabet,
        "parameters": tuple(values.items()),
    }
    # Random labels are the same for all networks.
    experiment = (
        Experiment(**settings) if scalar(labels) == RANDOM else Experiment(network, **settings)
    )
    N = whole_number("N", N, 1, _MAX_DRAWN_INPUTS)
    P = whole_number("P", P, 0, _MAX_DRAWN_INPUTS // N)
    sample = whole_number("sample", sample, 0, 2**63 - 1)
    return Drawn(experiment, N, sample, own).first(P)


def teacher(N: int, *, sample: int = 0, seed: int = 0, alphabet: str = "-1/1") -> NDArray[np.int64]:
    """The hidden weights that label a sample with labels="teacher", whatever the network.

    Parameters
    ----------
    N : int
        The number of weights.
    sample : int
        Its index in a sweep.
    seed : int
        The sweep's seed.
    alphabet : str
        The values of a weight, which are equally likely.

    Returns
    -------
    array (N,)

    Examples
    --------
    >>> xi, labels = draw(N=9, P=30, labels="teacher")
    >>> bool(check(xi, labels, teacher(9)).all())
    True
    """
    from .model.teachers import draw_teachers

    N, sample = (
        whole_number("N", N, 1, _MAX_DRAWN_INPUTS),
        whole_number("sample", sample, 0, 2**63 - 1),
    )
    experiment = Experiment("perceptron", seed=seed, alphabet=alphabet)
    return draw_teachers(experiment.parsed_network, N, experiment.seed, range(sample, sample + 1))[
        0
    ]


@documented
def check(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
    alphabet: str = "-1/1",
) -> NDArray[np.bool_]:
    """Which of the patterns these weights store.

    Parameters
    ----------
    weights : array (N,) or (Z, N)
        One or several vectors.

    Returns
    -------
    array of bool, (P,) or (Z, P)

    Examples
    --------
    >>> check([[1, 1, -1], [1, -1, -1]], [1, 1], [1, 1, 1])
    array([ True, False])
    """
    given = read_given(xi, labels, given_experiment(network, kappa, alphabet))
    K, rows, n = given.inputs.shape
    if weights is None:
        raise ValueError("weights are missing: call check(xi, labels, weights)")
    J = among(given.network.alphabet, "weights", weights, K * n, "input", may_stack=True)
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
