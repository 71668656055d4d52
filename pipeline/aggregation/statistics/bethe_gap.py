"""E p_max + 1/2 − E P_B: for how many patterns the solutions outlast the Bethe entropy.

With Y the mean p_max of a sample's continuations and C its control, this is E[Y − C] − E[P_B − C]
+ 1/2. E C drops out, and with it most of the noise.
"""

import numpy as np
from numpy.typing import NDArray

from ....common.experiment import Experiment
from ....common.variables import Row
from ..covariance import JointMeans
from ..statistic import RootVariable, Statistic
from ..sums import Record, Rows, Sums

_CONTROL = Row("refined_control")
# The row and the variable of Y, and of P_B.
_TERMS = (Row("refined"), "refined_p_max"), (Row("p_bethe"), "p_bethe")


class GapSums(Sums):
    def __init__(self, experiment: Experiment, N: int) -> None:
        super().__init__(experiment, N)
        self._means = JointMeans()

    def catch_up(self, rows: Rows) -> None:
        lengths = [min(rows.lengths[row], rows.lengths[_CONTROL]) for row, _ in _TERMS]
        for needed, start, stop in self._means.missing(dict(enumerate(lengths))):
            control = rows.read(_CONTROL, start, stop)["refined_control"].astype(np.float64)
            differences = []
            for row, name in (_TERMS[term] for term in needed):
                values = rows.read(row, start, stop)[name]
                differences.append(values.reshape(len(values), -1).mean(axis=1) - control)
            self._means.add(needed, start, differences)

    def root_values(self, P: NDArray) -> Record:
        difference, stderr = self._means.combination({0: 1, 1: -1})
        return {"bethe_gap": difference + 0.5, "bethe_gap_stderr": stderr}


STATISTIC = Statistic(
    (*(row.measure for row, _ in _TERMS), _CONTROL.measure),
    GapSums,
    (
        RootVariable("bethe_gap", "mean p_max + 1/2 - mean P_B", ("N",)),
        RootVariable("bethe_gap_stderr", "standard error of mean p_max + 1/2 - mean P_B", ("N",)),
    ),
)
