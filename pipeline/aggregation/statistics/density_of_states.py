"""From each sample's density of states g(E) to its thermodynamics, with Z = Σ g(E) exp(−E/T)."""

import numpy as np
from numpy.typing import NDArray

from ....common.experiment import Experiment
from ....common.variables import Values
from ..means import Moments
from ..statistic import CELL, RootVariable, Statistic, coordinate, counter
from ..sums import Cell, Record, by_cell

# Closer together below 1, where the freezing temperatures lie.
TEMPERATURES = np.concatenate([np.arange(40) / 40, np.arange(10, 21) / 10])
QUANTITIES = {"free_energy": "free energy", "energy": "energy", "entropy": "entropy"}


def _quantities(density: NDArray) -> dict[str, NDArray]:
    """Each quantity (sample, T), of a density (sample, errors)."""
    ground, levels = density.astype(bool).argmax(axis=1)[:, None], np.arange(density.shape[1])
    # Counted from each sample's ground state, so that nothing underflows as T goes to 0.
    padded = np.pad(density, [(0, 0), (0, len(levels))])
    excited = np.take_along_axis(padded, ground + levels, axis=1).astype(np.float64)
    with np.errstate(divide="ignore"):
        boltzmann = np.exp(-1 / TEMPERATURES) ** levels[:, None]
    Z = excited @ boltzmann
    excitation = excited * levels @ boltzmann / Z
    return {
        "free_energy": ground - TEMPERATURES * np.log(Z),
        "energy": ground + excitation,
        "entropy": np.log(Z) + excitation / np.where(TEMPERATURES > 0, TEMPERATURES, np.inf),
    }


class Thermodynamics(Cell):
    def __init__(self, experiment: Experiment, N: int, P: int) -> None:
        super().__init__(experiment, N, P)
        self._levels = P + 1
        self._quantities = {name: Moments(TEMPERATURES.shape) for name in QUANTITIES}

    def add(self, values: Values) -> None:
        for name, total in _quantities(values["density_of_states"][:, : self._levels]).items():
            self._quantities[name].add(total / self.N)

    def root_values(self) -> Record:
        values: Record = {"density_of_states_samples": self.samples}
        for name, moments in self._quantities.items():
            values |= {f"{name}_mean": moments.mean, f"{name}_stderr": moments.stderr}
        return values


STATISTIC = Statistic(
    ("density_of_states",),
    by_cell(Thermodynamics),
    (
        counter("density_of_states_samples", "samples finished for the density of states"),
        *(
            RootVariable(
                f"{name}_{part}", f"{prefix}mean {words} per weight", (*CELL, "temperature")
            )
            for name, words in QUANTITIES.items()
            for part, prefix in {"mean": "", "stderr": "standard error of the "}.items()
        ),
    ),
    # Not T, which an array takes for its transpose.
    (coordinate("temperature", "temperature T", lambda root: TEMPERATURES),),
)
