"""The mean P_B of all samples: leaving out the unconverged would favour the easy ones."""

from ....common.variables import Values
from ..means import Mean, mean_of
from ..statistic import counter
from ..sums import Record


class PBethe(Mean):
    _unconverged = 0

    def add(self, values: Values) -> None:
        super().add(values)
        self._unconverged += int((values["p_bethe_converged"] == 0).sum())

    def aggregates(self) -> Record:
        return super().aggregates() | {"unconverged": self._unconverged}


STATISTIC = mean_of(
    "p_bethe", PBethe, counter("p_bethe_unconverged", "samples in mean P_B that did not converge")
)
