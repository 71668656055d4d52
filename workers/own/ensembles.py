"""The samples of any ensemble as arrays, and the drawing of a user's. Imports no Numba."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ..model.given import read_given, real_array
from .calls import Function

Patterns = tuple[NDArray[np.float64], NDArray[np.int64]]
# Of a NumPy generator and the number of inputs: (pattern, label) without end.
Drawing = Callable[..., Iterable[tuple[Any, Any]]]


def generator(seed: int, *key: int) -> np.random.Generator:
    """By name, since NumPy's default may change and stored values depend on it."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


class Drawn:
    """One sample. `own` is a user's ensemble."""

    def __init__(
        self, experiment: Experiment, inputs: int, index: int, own: Function | None
    ) -> None:
        self._experiment, self._index = experiment, index
        which = experiment, inputs, index
        self._drawn = _OwnSample(own, *which).first if own else partial(_built_in, *which)

    def first(self, P: int) -> Patterns:
        xi, labels = self._untaught(P)
        if self._experiment.has_teacher:
            _teach(self._experiment, self._index, xi, labels)
        return xi, labels

    def inputs(self, P: int) -> NDArray[np.float64]:
        """The first patterns alone."""
        return self._untaught(P)[0]

    def _untaught(self, P: int) -> Patterns:
        sample = self._drawn(P)
        for alter, value in self._experiment.alterations:
            sample = alter(*sample, value)
        return sample


def _built_in(experiment: Experiment, inputs: int, index: int, P: int) -> Patterns:
    from ..model.streams import draw_patterns

    xi, labels = draw_patterns(experiment.seed, experiment.ensemble.number, inputs, index, P)
    return xi / experiment.ensemble.scale, labels


def _teach(experiment: Experiment, index: int, xi: NDArray, labels: NDArray[np.int64]) -> None:
    """From the whole numbers that the engines see, so that both get the same signs."""
    from ..model.teachers import new_teacher, teach

    network = experiment.parsed_network
    N = xi.shape[1] * network.weights_per_input
    rows = read_given(xi, None, experiment).inputs.swapaxes(0, 1).reshape(len(xi), N)
    teacher = new_teacher(network, N, experiment.seed, experiment.noise)
    teach(teacher, index, np.ascontiguousarray(rows), labels)


class _OwnSample:
    """Its patterns are drawn as they are needed, by a generator that only the sample seeds."""

    def __init__(self, ensemble: Function, experiment: Experiment, inputs: int, index: int) -> None:
        self._ensemble, self._experiment = ensemble, experiment
        self._inputs, self._index = inputs, index
        self._patterns: list[NDArray] = []
        self._labels: list[int] = []

    def first(self, P: int) -> Patterns:
        with self._ensemble.working_on(f"sample {self._index} with {self._inputs} inputs"):
            while len(self._labels) < P:
                self._add(next(self._stream, None))
            xi = np.array(self._patterns[:P]).reshape(P, self._inputs)
            if not np.isfinite(xi).all():
                raise ValueError("it gave an input that is not finite")
        return xi, np.array(self._labels[:P], np.int64)

    @cached_property
    def _stream(self) -> Iterator:
        rng = generator(self._experiment.seed, self._inputs, self._index)
        parameters = self._ensemble.parameters(self._experiment)
        return iter(self._ensemble.call(rng, self._inputs, **parameters))

    def _add(self, item: Any) -> None:
        if item is None:
            raise ValueError(f"it ended after {len(self._labels)} patterns: yield without end")
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise ValueError("it gave no pair: yield one pattern and its label at a time")
        # A copy, since the function may fill the same array again.
        pattern, label = real_array("its pattern", item[0]).copy(), item[1]
        if pattern.shape != (self._inputs,):
            raise ValueError(f"it gave a pattern of shape {pattern.shape}, not ({self._inputs},)")
        # True equals 1, but as a label it stands beside False.
        if np.asarray(label).dtype.kind not in "iuf" or np.size(label) != 1 or abs(label) != 1:
            raise ValueError(f"it gave the label {label}: give +1 or -1")
        self._patterns.append(pattern)
        self._labels.append(1 if label == 1 else -1)
