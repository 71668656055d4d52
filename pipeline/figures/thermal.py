"""Free energy, energy and entropy against the temperature."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...theory import replica
from ..aggregation.statistics.density_of_states import QUANTITIES
from ..analysis.results import as_result, describe, has_theory
from ..errors import InputError
from .cells import Theory, cells_by_size, draw_prediction, nearest_cell
from .docstrings import documented
from .numbers import unlisted
from .style import finish, new_axes, size_colours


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
    if quantity not in QUANTITIES:
        raise InputError(f"unknown quantity {quantity!r}: use {', '.join(QUANTITIES)}")
    result = as_result(result)
    by_size = cells_by_size(result, "density_of_states")
    if "temperature" not in result.dims:
        raise InputError("this dataset has a single temperature: pass it before selecting one")
    load = float(by_size[max(by_size)].alpha_eff.max()) if alpha is None else alpha
    cells = {N: nearest_cell(by_size[N], load).sel(temperature=slice(0, 1)) for N in by_size}
    ax, colours = new_axes(ax), size_colours(cells)
    for N, cell in cells.items():
        T = cell.temperature.values
        mean, stderr = cell[f"{quantity}_mean"].values, cell[f"{quantity}_stderr"].values
        band: dict = {"color": colours[N], "alpha": 0.25, "label": unlisted(f"N = {N}, band")}
        ax.fill_between(T, mean - stderr, mean + stderr, linewidth=0, **band)
        label = f"$N = {N}$, $P/N$ = {float(cell.alpha_eff):.2f}"
        ax.plot(T, mean, color=colours[N], linewidth=1, label=label)
    if theory is not False and has_theory(result.attrs):
        with suppress(ValueError):  # No theory for this network, or beyond the solver's range.
            _draw_equilibrium(ax, result.attrs, quantity, float(cells[max(cells)].alpha_eff))
    ax.set_xlim(0, 1)
    ylabel = f"{QUANTITIES[quantity]} / $N$"
    return finish(ax, "temperature $T$", ylabel, describe(result.attrs))


def _draw_equilibrium(ax: Axes, attrs: dict[str, Any], quantity: str, load: float) -> None:
    machine = {key: attrs[key] for key in ("network", "kappa")}
    T_c = replica.freezing_temperature(load, **machine)
    T = np.append(0, np.linspace(T_c, max(T_c, 1), 21))
    values = getattr(replica.equilibrium(load, T=T, **machine), quantity)
    draw_prediction(ax, T, values, rf"replica, $\alpha$ = {load:.2f}", zorder=3)
    if T_c:
        ax.axvline(T_c, color="0.5", linewidth=0.7, label=f"replica $T_c$ = {T_c:.3f}")
