"""The mean and the histogram of the least number of errors."""

import numpy as np

from ....common.experiment import Experiment
from ....common.variables import Values
from ..means import Mean, mean_of
from ..statistic import CELL, RootVariable, coordinate
from ..sums import Record


class MinErrors(Mean):
    def __init__(self, name: str, experiment: Experiment, N: int, P: int) -> None:
        super().__init__(name, experiment, N, P)
        self._hist = np.zeros(P + 1, np.int64)

    def add(self, values: Values) -> None:
        super().add(values)
        self._hist += np.bincount(values["min_errors"], minlength=len(self._hist))

    def aggregates(self) -> Record:
        return super().aggregates() | {"hist": self.unless_empty(self._hist)}


STATISTIC = mean_of(
    "min_errors",
    MinErrors,
    RootVariable(
        "min_errors_hist", "samples with this least error count", (*CELL, "min_errors_bin")
    ),
)._replace(coordinates=(coordinate("min_errors_bin", "number of errors"),))
