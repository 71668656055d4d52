"""Free energy, energy and entropy against the temperature."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...theory import replica
from ..aggregation.statistics.density_of_states import QUANTITIES
from ..analysis.results import as_result, has_theory
from ..errors import InputError
from .cells import SizesPlot, Theory, cells_by_size, check_quantity, nearest_cell
from .docstrings import documented


@documented("ds, quantity='energy'", measure="density_of_states")
def thermodynamics(
    result: Any,
    *,
    quantity: str = "entropy",
    alpha: float | None = None,
    theory: Theory = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean "free_energy", "energy" or "entropy" per weight against T, across T_c.

    Each size shows its cell nearest to alpha, which is by default the largest load. The replica
    curve is for the load of the largest size.
    """
    check_quantity(quantity, QUANTITIES)
    result = as_result(result)
    by_size = cells_by_size(result, "density_of_states")
    if "temperature" not in result.dims:
        raise InputError("this dataset has a single temperature: pass it before selecting one")
    load = float(by_size[max(by_size)].alpha_eff.max()) if alpha is None else alpha
    cells = {N: nearest_cell(by_size[N], load).sel(temperature=slice(0, 1)) for N in by_size}
    plot = SizesPlot(result, cells, theory, ax)
    for N, cell in cells.items():
        T = cell.temperature.values
        mean, stderr = cell[f"{quantity}_mean"].values, cell[f"{quantity}_stderr"].values
        plot.band(N, T, mean - stderr, mean + stderr)
        label = f"$N = {N}$, $P/N$ = {float(cell.alpha_eff):.2f}"
        plot.ax.plot(T, mean, color=plot.colours[N], linewidth=1, label=label)
    if theory is not False and has_theory(result.attrs):
        with suppress(ValueError):  # No theory for this network, or beyond the solver's range.
            _draw_equilibrium(plot, quantity, float(cells[max(cells)].alpha_eff))
    plot.ax.set_xlim(0, 1)
    return plot.finish(f"{QUANTITIES[quantity]} / $N$", xlabel="temperature $T$")


def _draw_equilibrium(plot: SizesPlot, quantity: str, load: float) -> None:
    machine = {key: plot.result.attrs[key] for key in ("network", "kappa")}
    T_c = replica.freezing_temperature(load, **machine)
    T = np.append(0, np.linspace(T_c, max(T_c, 1), 21))
    values = getattr(replica.equilibrium(load, T=T, **machine), quantity)
    plot.prediction(T, values, rf"replica, $\alpha$ = {load:.2f}", zorder=3)
    if T_c:
        plot.ax.axvline(T_c, color="0.5", linewidth=0.7, label=f"replica $T_c$ = {T_c:.3f}")
