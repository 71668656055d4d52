"""A run's ensembles and measures that are the user's own, called sample by sample."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.variables import UNDEFINED, Row, Values
from ..engines.interface import Work
from .calls import Function, Probe
from .ensembles import Patterns, sample_of

PROBED_SAMPLES = range(3)
_MAX_LENGTH = 1024
# Single precision holds the values whose binary exponent is within this.
_SINGLE_EXPONENT = 100


class Functions(tuple[Function, ...]):
    def named(self, name: str) -> Function:
        return next(function for function in self if function.name == name)

    def sample(self, experiment: Experiment, N: int, index: int) -> Callable[[int], Patterns]:
        """What gives the first P patterns and labels of a sample, of any ensemble."""
        own = self.named(experiment.patterns) if experiment.ensemble.is_own else None
        return sample_of(experiment, experiment.inputs(N), index, own)

    def value(
        self, name: str, experiment: Experiment, N: int, index: int, P: int, shape: tuple | None
    ) -> NDArray:
        """What a measure gives in one cell, or an ensemble's patterns beside their labels."""
        sample = self.sample(experiment, N, index)(P)
        if name == experiment.patterns:
            return np.column_stack(sample)
        return _measured(self.named(name), experiment, sample, index, shape)

    def probed(self, name: str, probe: Probe, shape: tuple | None = None) -> Iterator[NDArray]:
        """What a function gives on the probe's samples, each at the next of the probe's P."""
        for index, P in zip(PROBED_SAMPLES, cycle(probe.Ps)):
            yield self.value(name, probe.experiment, probe.N, index, P, shape)

    def digest(self, name: str, probe: Probe) -> str:
        """In single precision, because the last bits may depend on the CPU and its libraries."""
        digest = hashlib.sha256()
        for values in self.probed(name, probe):
            exponent = np.frexp(np.abs(values[np.isfinite(values)]).max(initial=0))[1]
            if abs(exponent) > _SINGLE_EXPONENT:
                values = np.ldexp(values, -exponent)
                digest.update(str(exponent).encode())
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4").data)
        return digest.hexdigest()[:16]


NO_FUNCTIONS = Functions()


def _measured(
    measure: Function, experiment: Experiment, sample: Patterns, index: int, shape: tuple | None
) -> NDArray:
    P, inputs = sample[0].shape
    with measure.working_on(f"sample {index} with {inputs} inputs and P = {P}"):
        given = measure.call(*sample, **{key: getattr(experiment, key) for key in measure.settings})
        found = np.ma.asarray(given)
        if found.dtype.kind not in "biuf" or found.ndim > 1 or not 0 < found.size <= _MAX_LENGTH:
            what = f"an array of shape {found.shape}" if found.ndim > 1 else f"{given!r:.60}"
            raise ValueError(
                f"it gave {what}: return a real number, or a vector of up to {_MAX_LENGTH}"
            )
        values = np.ma.filled(found.astype(np.float64), np.nan)
        if shape == () and values.ndim:
            raise ValueError(
                "it gave a vector, and on the first samples a single number or NaN: where it is "
                "undefined, return a vector of NaN"
            )
        if shape not in (None, values.shape) and (values.ndim or not np.isnan(values)):
            raise ValueError(
                f"it gave the shape {values.shape}, and on other samples of this N {shape}: let "
                "the length depend on N alone, not on P or the network, filling up with NaN"
            )
    return values


def measure_cells(
    functions: Functions, experiment: Experiment, work: Work, rows: Sequence[Row]
) -> dict[Row, Values]:
    """The rows of the user's measures."""
    found = {}
    for row in rows:
        length = functions.named(row.measure).lengths.get(work.N)
        found[row] = np.empty((len(work.samples), *([length] if length else [])))
    done = 0
    for index, first in each_sample(functions, experiment, work):
        for (name, P), values in found.items():
            measure, shape = functions.named(name), values.shape[1:]
            values[done] = _measured(measure, experiment, first(P or 0), index, shape)
        done += 1
    for values in found.values():
        values.view(np.uint64)[np.isnan(values)] = UNDEFINED
    return {row: {row.measure: values[:done]} for row, values in found.items()}


def each_sample(
    functions: Functions, experiment: Experiment, work: Work
) -> Iterator[tuple[int, Callable[[int], Patterns]]]:
    for index in work.samples:
        if work.stop[0]:
            return
        yield index, functions.sample(experiment, work.N, index)
