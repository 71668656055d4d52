"""Root datasets from per-sample values that a test makes up, so that it knows the truth."""

import numpy as np
from scipy.stats import norm

from capsweep.common.cases import Case
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.pipeline.aggregation.summary import summarise
from capsweep.pipeline.aggregation.tally import Tally
from capsweep.workers.measures import MEASURES

MEASURE_OF = {
    variable.name: name for name, measure in MEASURES.items() for variable in measure.variables
}


class ArraySource:
    """Per-sample values in memory: p_max an array, other variables {P: array}."""

    def __init__(self, p_max=(), **rows):
        self.values = {"p_max": {None: np.asarray(p_max, np.int16)}, **rows}
        self.values_read = 0

    def finished(self):
        return {
            Row(MEASURE_OF[name], P): len(values)
            for name, rows in self.values.items()
            for P, values in rows.items()
        }

    def read(self, variable, P, start, stop):
        assert stop <= len(self.values[variable.name][P])
        self.values_read += stop - start
        return np.asarray(self.values[variable.name][P][start:stop])


def tally_of(N, *, patterns="gaussian", **values):
    tally = Tally(Experiment(patterns=patterns), N)
    tally.catch_up(ArraySource(**values))
    return tally


def summarised(tallies, alpha, **options):
    by_case = {Case(tally.experiment, tally.N): tally for tally in tallies}
    return summarise(by_case, alpha, dict.fromkeys(by_case, 1.0), **options)


def result_of(values_by_size, alpha=(0.8, 0.9, 1.0), **experiment):
    """The root dataset of {N: values}, with values as for ArraySource."""
    experiment = Experiment(**{"patterns": "gaussian"} | experiment)
    tallies = [Tally(experiment, N) for N in values_by_size]
    for tally in tallies:
        tally.catch_up(ArraySource(**values_by_size[tally.N]))
    return summarised(tallies, alpha).assign_attrs(experiment.values)


def assert_honest(estimates, truth):
    """One and two errors must cover 68% and 95%, within three binomial deviations."""
    values, errors = np.transpose(estimates)
    for reach in (1, 2):
        claimed = 2 * norm.cdf(reach) - 1
        covered = np.mean(np.abs(values - truth) <= reach * errors)
        assert abs(covered - claimed) < 3 * np.sqrt(claimed * (1 - claimed) / len(values))
