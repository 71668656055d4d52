"""The measures of one given sample: the work that they take, and what is known if it is stopped."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, make_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.experiment import Experiment
from ..common.margins import without_noise
from ..common.networks import parse_network
from ..common.variables import Row, Values
from .engines.interface import Answer, Question, Work
from .limits import ENGINES, check_given, check_size
from .measures import ALL_MEASURES, OF_ONE_SAMPLE, default_measures, with_verdict
from .measures.asking import measure_rows
from .model.given import is_binary, read_given

# A field for each value of each measure. Its text leaves out histograms, which are long.
_IS_SHOWN = {
    name: np.ndim(value) == 0 or name.endswith("weights")
    for measure in ALL_MEASURES.values()
    for name, value in measure.without_patterns(parse_network("perceptron"), 1).items()
}
Solution = make_dataclass(
    "Solution",
    [
        (name, Any, field(default=None, repr=is_shown))
        for name, is_shown in (_IS_SHOWN | {"bounds": True}).items()
    ],
    frozen=True,
    eq=False,
    kw_only=True,
)
Solution.__module__ = __name__
Solution.__doc__ = """What `solve` found. A field is None unless it was asked for and is proved.

After a time limit, `bounds` has the least and the most that some of the others can be, by name.
"""


def given_experiment(network: str, kappa: float, alphabet: str) -> Experiment:
    """The limits for a given sample are those of Gaussian patterns."""
    kappa = without_noise(Experiment(network, kappa=kappa).kappa)
    return Experiment(network, "gaussian", kappa, alphabet=alphabet)


def measure_names(
    measure: str | Iterable[str] | None, experiment: Experiment, xi: NDArray[np.float64]
) -> list[str]:
    if measure is None:
        measure = default_measures(experiment, is_binary=is_binary(xi))
    names = with_verdict([measure] if isinstance(measure, str) else list(measure))
    for name in names:
        if name in ALL_MEASURES and name not in OF_ONE_SAMPLE:
            raise ValueError(
                f"{name} needs more than given patterns: measure it in a sweep, with run"
            )
    return names


def work_on(
    xi: NDArray[np.float64],
    labels: ArrayLike | None,
    experiment: Experiment,
    names: list[str],
    engine: str = "auto",
    counts: bool = True,
) -> Work:
    """It refuses a sample past a limit, and if it `counts` them one with too many solutions."""
    network = experiment.parsed_network
    P, N = len(xi), xi.shape[1] * network.weights_per_input

    def spare_memory(size: int, distinct: int = P) -> float:
        return check_given(experiment, size, P, names, engine, distinct if counts else 0)

    check_size(experiment, N, names, engine, check_further=spare_memory)
    given = read_given(xi, labels, experiment)
    spare = spare_memory(N, given.distinct_patterns)
    return Work(experiment, N, range(1), ENGINES[engine](), np.zeros(1, np.uint8), spare, given)


def load_kernels(work: Work, names: list[str], P: int) -> None:
    idle = work._replace(samples=range(0))
    measure_rows(ALL_MEASURES, {Row(name): P for name in names}, [idle.ask])


def find(work: Work, names: list[str], P: int) -> Any:
    """The Solution, which has `bounds` just if the work was stopped before all was known."""
    if not P:
        each = (ALL_MEASURES[name].without_patterns(work.network, work.N) for name in names)
        return Solution(**ChainMap(*each))
    unfinished: dict[Question, Answer] = {}

    def ask(question: Question, Ps: Sequence[int]) -> Iterator[Answer]:
        for answer in () if work.stop[0] else work.ask(question, Ps):
            if answer.bounds:
                unfinished.update(dict.fromkeys((question, *question.serves), answer.bounds))
            if len(answer.value):
                yield answer

    found = measure_rows(ALL_MEASURES, {Row(name): P for name in names}, [ask])
    fields: dict[str, Any] = {}
    bounds: dict[str, tuple] | None = None
    for name in names:
        measure, values = ALL_MEASURES[name], found.get(Row(name), {})
        if values and all(map(len, values.values())):
            fields |= {key: _plain(array[0]) for key, array in values.items()}
            continue
        bounds = bounds or {}
        if measure.has_bounds and measure.question in unfinished:
            _note_bounds(measure.values(unfinished[measure.question]), fields, bounds)
    return Solution(**fields, bounds=bounds)


def _note_bounds(ends: Values, fields: dict[str, Any], bounds: dict[str, tuple]) -> None:
    """A value that is the same at both ends is known. So are the best weights so far."""
    for key, array in ends.items():
        if (array[0] == array[1]).all() if array.ndim > 1 else array[0] == array[1]:
            fields[key] = _plain(np.asarray(array[0]))
        elif array.dtype != bool:
            bounds[key] = tuple(sorted(array.tolist()))


def _plain(value: NDArray) -> Any:
    # As int8, weights would overflow in a user's dot products.
    widened = value.astype(np.int64) if value.dtype.kind == "i" else value
    return widened if value.ndim else value.item()
