"""A user's own ensembles and measures, called sample by sample. Imports Numba only to compute."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.variables import UNDEFINED, Row, Values
from ..engines.interface import Work
from ..model.ensembles import ENSEMBLES
from ..model.experiment import Experiment
from .ensembles import OwnSample, Patterns, blaming

_MAX_LENGTH = 1024
_PROBED_SAMPLES = range(3)


class Probe(NamedTuple):
    """A few fixed samples, by which a function is recognised."""

    experiment: Experiment
    N: int
    Ps: tuple[int, ...]

    @property
    def key(self) -> str:
        it = self.experiment
        return f"{it.network} {it.patterns} {it.kappa!r} {self.N} {','.join(map(str, self.Ps))}"

    @classmethod
    def of(cls, key: str, seed: int) -> "Probe":
        network, patterns, kappa, N, Ps = key.split()
        experiment = Experiment(network, patterns, float(kappa), seed)
        return cls(experiment, int(N), tuple(map(int, Ps.split(","))))


@dataclass(frozen=True, eq=False)
class Function:
    """An ensemble or a measure."""

    name: str
    call: Callable
    # The length by N of a measure that gives vectors.
    lengths: Mapping[int, int] = field(default_factory=dict)
    # Those on which a worker must agree with the driver.
    probes: tuple[Probe, ...] = ()

    @cached_property
    def settings(self) -> list[str]:
        """Those of the experiment that a measure asks for. A parameter with a default keeps it."""
        parameters = inspect.signature(self.call).parameters.values()
        required = {it.name for it in parameters if it.default is it.empty}
        return [name for name in ("network", "kappa") if name in required]


class Functions(tuple[Function, ...]):
    def named(self, name: str) -> Function:
        return next(it for it in self if it.name == name)

    def sample(self, experiment: Experiment, N: int, index: int) -> Callable[[int], Patterns]:
        """What gives the first P patterns and labels of a sample, of any ensemble."""
        which = experiment.seed, experiment.inputs(N), index
        if experiment.ensemble.is_own:
            return OwnSample(self.named(experiment.patterns).call, *which).first
        return partial(built_in_sample, experiment.patterns, *which)

    def probed(self, name: str, probe: Probe, shape: tuple | None = None) -> Iterator[NDArray]:
        """What a function gives on the probe's samples."""
        for index in _PROBED_SAMPLES:
            first = self.sample(probe.experiment, probe.N, index)
            for P in probe.Ps:
                if name == probe.experiment.patterns:
                    yield np.column_stack(first(P))
                else:
                    yield _measured(self.named(name), probe.experiment, first(P), index, shape)

    def digest(self, name: str, probe: Probe) -> str:
        """In single precision, because the last bits may depend on the CPU and its libraries."""
        digest = hashlib.sha256()
        for values in self.probed(name, probe):
            with np.errstate(over="ignore"):
                digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4").data)
        return digest.hexdigest()[:16]


NO_FUNCTIONS = Functions()


def built_in_sample(patterns: str, seed: int, inputs: int, index: int, P: int) -> Patterns:
    from ..model.streams import draw_patterns

    xi, labels = draw_patterns(seed, ENSEMBLES[patterns].number, inputs, index, P)
    return xi / ENSEMBLES[patterns].scale, labels


def _measured(
    measure: Function, experiment: Experiment, sample: Patterns, index: int, shape: tuple | None
) -> NDArray:
    P, inputs = sample[0].shape
    with blaming(measure.call, f"sample {index} with {inputs} inputs and P = {P}"):
        settings = {name: getattr(experiment, name) for name in measure.settings}
        found = np.asarray(given := measure.call(*sample, **settings))
        if found.dtype.kind not in "biuf" or found.ndim > 1 or not 0 < found.size <= _MAX_LENGTH:
            what = f"an array of shape {found.shape}" if found.ndim else repr(given)
            raise ValueError(
                f"it gave {what}: return a real number, or a vector of up to {_MAX_LENGTH}"
            )
        if shape == () and found.ndim:
            raise ValueError(
                "it gave a vector, and on the first samples a single number or NaN: where it is "
                "undefined, return a vector of NaN, and start a new store"
            )
        if shape not in (None, found.shape) and (found.ndim or not np.isnan(found)):
            raise ValueError(
                f"it gave the shape {found.shape}, and on other samples of this N {shape}: let the "
                "length depend on N alone, not on P or the network, filling up with NaN"
            )
    return found.astype(np.float64)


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
