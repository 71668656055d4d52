"""ln Z − S_B: by how much a sample's exact entropy exceeds its Bethe entropy."""

from functools import partial

import numpy as np

from ....common.variables import Values
from ..means import Mean
from ..statistic import RootVariable, Statistic, counter
from ..sums import Record, by_cell


class Excess(Mean):
    """Over the samples that have a solution and whose messages converged."""

    def add(self, values: Values) -> None:
        used = (values["solutions"] > 0) & (values["bethe_converged"] > 0)
        self.moments.add(np.log(values["solutions"][used]) - values["bethe_entropy"][used])

    def aggregates(self) -> Record:
        return super().aggregates() | {"used": self.moments.count}


STATISTIC = Statistic(
    ("solutions", "bethe_entropy"),
    by_cell(partial(Excess, "bethe_excess")),
    (
        RootVariable("bethe_excess_mean", "mean ln Z - S_B"),
        RootVariable("bethe_excess_stderr", "standard error of the mean ln Z - S_B"),
        RootVariable("bethe_excess_var", "variance between samples of ln Z - S_B"),
        counter("bethe_excess_samples", "samples finished for both Z and S_B"),
        counter("bethe_excess_used", "samples with Z > 0 that converged, which enter ln Z - S_B"),
    ),
)
