"""A user's own ensembles and measures, called sample by sample. Imports Numba only to compute."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.variables import UNDEFINED, Row, Values
from .engines.interface import Answer, Answers, Asked, Engine, Question, Work
from .model.ensembles import ENSEMBLES
from .model.experiment import MAX_PATTERNS, Experiment
from .model.given import read_given
from .model.networks import parse_network
from .model.own_ensembles import OwnSample, Patterns, blaming

MAX_LENGTH = 1024
PROBED_SAMPLES = range(3)


class Probe(NamedTuple):
    """A few fixed samples, by which a function is recognised."""

    patterns: str
    seed: int
    inputs: int
    Ps: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Function:
    """An ensemble or a measure."""

    name: str
    call: Callable
    # The length by N of a measure that gives vectors.
    lengths: Mapping[int, int] = field(default_factory=dict)
    # Those on which a worker must agree with the driver.
    probes: tuple[Probe, ...] = ()


class Functions(tuple[Function, ...]):
    def named(self, name: str) -> Function:
        return next(it for it in self if it.name == name)

    def sample(
        self, patterns: str, seed: int, inputs: int, index: int
    ) -> Callable[[int], Patterns]:
        """What gives the first P patterns and labels of a sample, of any ensemble."""
        if patterns not in ENSEMBLES:
            return OwnSample(self.named(patterns).call, seed, inputs, index).first
        from .model.streams import draw_patterns

        def first(P: int) -> Patterns:
            xi, labels = draw_patterns(seed, ENSEMBLES[patterns].number, inputs, index, P)
            return xi / ENSEMBLES[patterns].scale, labels

        return first

    def probed(self, name: str, probe: Probe, shape: tuple | None = None) -> Iterator[NDArray]:
        """What a function gives on the probe's samples."""
        for index in PROBED_SAMPLES:
            first = self.sample(probe.patterns, probe.seed, probe.inputs, index)
            for P in probe.Ps:
                if name == probe.patterns:
                    yield np.column_stack(first(P))
                else:
                    yield _measured(self.named(name), first(P), index, shape)

    def digest(self, name: str, probe: Probe) -> str:
        """In single precision, because the last bits may depend on the CPU and its libraries."""
        digest = hashlib.sha256()
        for values in self.probed(name, probe):
            with np.errstate(over="ignore"):
                digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4").data)
        return digest.hexdigest()[:16]


NO_FUNCTIONS = Functions()


def _measured(
    measure: Function, sample: Patterns, index: int, shape: tuple | None = None
) -> NDArray:
    P, inputs = sample[0].shape
    with blaming(measure.call, f"sample {index} with {inputs} inputs and P = {P}"):
        found = np.asarray(given := measure.call(*sample))
        if found.dtype.kind not in "biuf" or found.ndim > 1 or not 0 < found.size <= MAX_LENGTH:
            what = f"an array of shape {found.shape}" if found.ndim else repr(given)
            raise ValueError(
                f"it gave {what}: return a real number, or a vector of up to {MAX_LENGTH}"
            )
        if shape not in (None, found.shape) and (found.ndim or not np.isnan(found)):
            raise ValueError(
                f"it gave the shape {found.shape}, and on the first samples {shape}: let the "
                "length depend on N alone, filling up with NaN"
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
    for index, first in _samples(functions, experiment, work):
        for (name, P), values in found.items():
            values[done] = _measured(functions.named(name), first(P or 0), index, values.shape[1:])
        done += 1
    for values in found.values():
        values.view(np.uint64)[np.isnan(values)] = UNDEFINED
    return {row: {row.measure: values[:done]} for row, values in found.items()}


def answer_each(
    functions: Functions, experiment: Experiment, engine: Engine, work: Work, asked: Asked
) -> Answers:
    """Hand each sample of the user's ensemble to the engine, as `solve` would."""

    def ask(sample: Patterns, questions: Asked) -> Answers:
        given = read_given(*sample, experiment.network, experiment.kappa)
        return engine.answer(work._replace(source=given, samples=range(1)), questions)

    def longest_prefix(first: Callable[[int], Patterns], P: int) -> Answer | None:
        """With ever more patterns until they are too many, or as many as a sweep takes."""
        P = min(P, MAX_PATTERNS)
        found = ask(first(P), {Question.LONGEST_PREFIX: [P]}).get((Question.LONGEST_PREFIX, P))
        if found and not work.stop[0] and found.value[0] == P < MAX_PATTERNS:
            return longest_prefix(first, 4 * P)
        return found

    at_P: Asked = {it: Ps for it, Ps in asked.items() if it is not Question.LONGEST_PREFIX}
    each: list[Answers] = []
    for _, first in _samples(functions, experiment, work):
        answers = ask(first(max(Ps[-1] for Ps in at_P.values())), at_P) if at_P else {}
        for guess in asked.get(Question.LONGEST_PREFIX, ()):
            if found := longest_prefix(first, guess):
                answers[Question.LONGEST_PREFIX, guess] = found
        if not work.stop[0]:
            each.append(answers)
    return {key: _joined([it[key] for it in each]) for key in (each[0] if each else ())}


def _joined(answers: Sequence[Answer]) -> Answer:
    return answers[0]._replace(
        value=np.concatenate([it.value for it in answers]),
        weights=np.concatenate([it.weights for it in answers]),
    )


def _samples(
    functions: Functions, experiment: Experiment, work: Work
) -> Iterator[tuple[int, Callable[[int], Patterns]]]:
    inputs = work.N // parse_network(experiment.network).readers
    for index in work.samples:
        if work.stop[0]:
            return
        yield index, functions.sample(experiment.patterns, experiment.seed, inputs, index)
