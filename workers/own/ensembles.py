"""The samples of any ensemble as arrays, and the drawing of a user's. Imports no Numba."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ..model.given import real_array
from .calls import Function

Patterns = tuple[NDArray[np.float64], NDArray[np.int64]]
# Of a NumPy generator and the number of inputs: (pattern, label) without end.
Drawing = Callable[[np.random.Generator, int], Iterable[tuple[Any, Any]]]


def sample_of(
    experiment: Experiment, inputs: int, index: int, own: Function | None
) -> Callable[[int], Patterns]:
    """What gives the first P patterns and labels of a sample. `own` is a user's ensemble."""
    which = experiment.seed, inputs, index
    drawn = _OwnSample(own, *which).first if own else partial(_built_in, experiment, *which)

    def first(P: int) -> Patterns:
        sample = drawn(P)
        for alter, value in experiment.alterations:
            sample = alter(*sample, value)
        return sample

    return first


def _built_in(experiment: Experiment, seed: int, inputs: int, index: int, P: int) -> Patterns:
    from ..model.streams import draw_patterns

    xi, labels = draw_patterns(seed, experiment.ensemble.number, inputs, index, P)
    return xi / experiment.ensemble.scale, labels


class _OwnSample:
    """Its patterns are drawn as they are needed, by a generator that only the sample seeds."""

    def __init__(self, ensemble: Function, seed: int, inputs: int, index: int) -> None:
        self._ensemble, self._seed, self._inputs, self._index = ensemble, seed, inputs, index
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
        seeds = np.random.SeedSequence(self._seed, spawn_key=(self._inputs, self._index))
        return iter(self._ensemble.call(np.random.Generator(np.random.PCG64(seeds)), self._inputs))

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
