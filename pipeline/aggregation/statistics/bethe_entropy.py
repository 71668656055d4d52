"""The mean Bethe entropy of the samples that converged: in the others S_B can be anything."""

import xarray as xr

from ....common.variables import Values
from ..means import Mean, mean_of
from ..statistic import counter
from ..sums import Record


class BetheEntropy(Mean):
    def add(self, values: Values) -> None:
        self.moments.add(values["bethe_entropy"][values["bethe_converged"] > 0])

    def aggregates(self) -> Record:
        used = self.moments.count
        return super().aggregates() | {"used": used, "unconverged": self.samples - used}


def _corrections(root: xr.Dataset) -> dict[str, xr.DataArray]:
    if not {"bethe_entropy_samples", "bethe_entropy_unconverged"} <= set(root):
        return {}
    return {"bethe_entropy_used": root.bethe_entropy_samples - root.bethe_entropy_unconverged}


STATISTIC = mean_of(
    "bethe_entropy",
    BetheEntropy,
    counter("bethe_entropy_used", "samples that converged, which enter mean S_B"),
    counter("bethe_entropy_unconverged", "samples left out of mean S_B, as they did not converge"),
)._replace(corrections=_corrections)
