"""A run's ensembles and measures that are the user's own, called sample by sample."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import Experiment
from ...common.forms import SOLE
from ...common.variables import Row
from ..engines.fast.engine import Fast
from ..engines.interface import Work
from ..engines.questions import NOTHING
from ..measures import OWN, OWN_LISTING
from .answers import ways_to_ask
from .calls import Function, Probe
from .ensembles import Drawn
from .measures import called, question_of
from .results import Result

PROBED_SAMPLES = range(3)
# Single precision holds the values whose binary exponent is within this.
_SINGLE_EXPONENT = 100


class Functions(tuple[Function, ...]):
    def named(self, name: str) -> Function:
        return next(function for function in self if function.name == name)

    def anonymous(self, rows: Iterable[Row]) -> tuple[Row, ...]:
        """With the names under which the limits and costs of a user's measure are reckoned."""
        names = {each.name: OWN if question_of(each) is NOTHING else OWN_LISTING for each in self}
        return tuple(Row(names.get(name, name), P) for name, P in rows)

    def sample(self, experiment: Experiment, N: int, index: int) -> Drawn:
        """Of any ensemble."""
        own = self.named(experiment.patterns) if experiment.ensemble.is_own else None
        return Drawn(experiment, experiment.inputs(N), index, own)

    def drawing(self, work: Work) -> Work:
        """The work, with its samples as arrays. The one in hand is drawn only once."""
        return work._replace(draw=lru_cache(1)(partial(self.sample, work.experiment, work.N)))

    def results(self, name: str, probe: Probe, index: int, P: int, make: Callable = dict) -> Any:
        """What is made of a measure's results in one cell, or of an ensemble's sample."""
        experiment, N = probe.experiment, probe.N
        if name == experiment.patterns:
            return make({SOLE: Result(np.column_stack(self.sample(experiment, N, index).first(P)))})
        work = Work(experiment, N, range(index, index + 1), Fast(), np.zeros(1, np.uint8))
        (ask,), function = ways_to_ask(self.drawing(work)), self.named(name)
        (answer,) = ask(question_of(function), [P])
        return called(function, answer, make)

    def probed(self, name: str, probe: Probe, make: Callable = dict) -> Iterator[Any]:
        """The same on the probe's samples, each at the next of the probe's P."""
        for index, P in zip(PROBED_SAMPLES, cycle(probe.Ps)):
            yield self.results(name, probe, index, P, make)

    def digest(self, name: str, probe: Probe) -> str:
        digest = hashlib.sha256()
        for results in self.probed(name, probe):
            for result in results.values():
                digest.update(_roughly(result.values))
        return digest.hexdigest()[:16]


NO_FUNCTIONS = Functions()


def _roughly(values: NDArray[np.float64]) -> bytes:
    """In single precision, because the last bits may depend on the CPU and its libraries."""
    exponent, scale = np.frexp(np.abs(values[np.isfinite(values)]).max(initial=0))[1], b""
    if abs(exponent) > _SINGLE_EXPONENT:
        values, scale = np.ldexp(values, -exponent), str(exponent).encode()
    return scale + np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4").tobytes()
