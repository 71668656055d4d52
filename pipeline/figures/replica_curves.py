"""Figures of the replica theory alone, for a result's network and κ or else for committee:3."""

from typing import Any

from matplotlib.axes import Axes

from ..analysis.results import describe
from .cells import Theory, theory_with
from .docstrings import documented
from .numbers import unlisted
from .style import GUIDE, LOAD_LABEL, SERIES, THEORY, finish, new_axes


@documented("")
def overlap_and_entropy(
    result: Any = None, *, theory: Theory = None, ax: Axes | None = None
) -> Axes:
    """The replica-symmetric q(α) and S(α); dotted where the entropy is negative."""
    theory = theory_with(result, theory, "entropy")
    ax = new_axes(ax)
    curves = theory.sortby("rs_load")
    if "temperature" not in curves.dims:
        curves = curves[["overlap", "entropy"]].expand_dims(temperature=[0.0])
    for index, T in enumerate(curves.temperature.values):
        at_T = curves.sel(temperature=T)
        physical = at_T.entropy >= -1e-9
        for shift, (name, symbol) in enumerate({"overlap": "q", "entropy": "S"}.items()):
            colour = SERIES[(2 * index + shift) % len(SERIES)]
            label = f"{name} ${symbol}$, $T = {T:g}$"
            ax.plot(
                at_T.rs_load, at_T[name], ":", color=colour, label=unlisted(f"{label}, continued")
            )
            ax.plot(at_T.rs_load, at_T[name].where(physical), ".-", ms=3, color=colour, label=label)
    ax.axhline(0, **GUIDE)
    if (curves.entropy < -1e-9).any():
        ax.plot([], [], ":", color="0.3", label="does not hold, as $S < 0$")
    alpha_S = theory.alpha_S.item()
    ax.axvline(alpha_S, label=rf"$\alpha_S = {alpha_S:.4f}$", **THEORY)
    title = f"Replica-symmetric solution: {describe(theory.attrs)}"
    return finish(ax, LOAD_LABEL, "$q$, and $S$ in nats per weight", title)


@documented("")
def phase_diagram(result: Any = None, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """The freezing line T_c(α), with the zero-temperature thresholds on the axis."""
    theory = theory_with(result, theory, "T_c")
    ax = new_axes(ax)
    T_c = theory.T_c.sortby("frozen_load")
    loads = T_c.frozen_load.values
    ax.plot(loads, T_c, color=SERIES[0], label="$T_c$: the entropy vanishes")
    ax.fill_between(loads, T_c, color=SERIES[0], alpha=0.15, lw=0, label="frozen phase")
    ax.plot([], [], " ", label="above $T_c$: replica symmetry")
    for name, marker, colour in zip(("S", "AT", "E"), "o^s", SERIES[1:], strict=False):
        load = theory[f"alpha_{name}"].item()
        if load <= loads[-1]:
            label = rf"$\alpha_{{{name}}} = {load:.3f}$"
            ax.plot(load, 0, marker, color=colour, clip_on=False, zorder=3, label=label)
    ax.set(xlim=(0, None), ylim=(0, 1.25 * float(T_c.max()) or 1))
    return finish(ax, LOAD_LABEL, "temperature $T$", f"Phase diagram: {describe(theory.attrs)}")


@documented("")
def margin_curve(result: Any = None, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """κ(α); dotted where replica symmetry is unstable."""
    theory = theory_with(result, theory, "optimal_margin")
    ax = new_axes(ax)
    curve = theory.sortby("margin_load")
    stable = curve.optimal_margin.where(curve.margin_is_stable == 1)
    if stable.isnull().any():
        label = "replica symmetry unstable"
        ax.plot(curve.margin_load, curve.optimal_margin, ":", color=SERIES[0], label=label)
    ax.plot(curve.margin_load, stable, ".-", color=SERIES[0], label=unlisted("stable"))
    ax.axhline(0, **GUIDE)
    return finish(ax, LOAD_LABEL, r"$\kappa$", f"Optimal margin: {theory.attrs['network']}")
