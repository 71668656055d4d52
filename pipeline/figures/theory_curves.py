"""Figures of the theory alone. Each takes a `theory` group, or just the curves that it shows."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ...workers.networks import parse_network
from ..analysis.results import describe
from .style import GUIDE, LOAD_LABEL, POINTS, SERIES, THEORY, NothingToDraw, finish, new_axes

_PER_WEIGHT = r"capacity per weight $\alpha_c$"
_ANSATZ_LABELS = {"rs": "RS", "1rsb": "1RSB"}


def overlap_and_entropy(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The replica-symmetric q(α) and S(α); dotted where the entropy is negative."""
    _require(theory, "entropy")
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
            ax.plot(at_T.rs_load, at_T[name], ":", color=colour)
            ax.plot(at_T.rs_load, at_T[name].where(physical), ".-", ms=3, color=colour, label=label)
    ax.axhline(0, **GUIDE)
    alpha_S = theory.alpha_S.item()
    ax.axvline(alpha_S, label=rf"$\alpha_S = {alpha_S:.4f}$", **THEORY)
    title = f"Replica-symmetric solution: {describe(theory.attrs)}"
    return finish(ax, LOAD_LABEL, "$q$, and $S$ in nats per weight", title)


def phase_diagram(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The freezing line T_c(α), with the zero-temperature thresholds on the axis."""
    _require(theory, "T_c")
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


def optimal_margin(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """κ(α); dotted where replica symmetry is unstable."""
    _require(theory, "optimal_margin")
    ax = new_axes(ax)
    curve = theory.sortby("margin_load")
    stable = curve.optimal_margin.where(curve.margin_is_stable == 1)
    if stable.isnull().any():
        label = "replica symmetry unstable"
        ax.plot(curve.margin_load, curve.optimal_margin, ":", color=SERIES[0], label=label)
    ax.plot(curve.margin_load, stable, ".-", color=SERIES[0])
    ax.axhline(0, **GUIDE)
    return finish(ax, LOAD_LABEL, r"$\kappa$", f"Optimal margin: {theory.attrs['network']}")


def perceptron_errors(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """The least error rate of one real-weight perceptron against the load."""
    ax = new_axes(ax)
    for index, bias in enumerate(theory.bias.values):
        curves = theory.sel(bias=bias).sortby("perceptron_load")
        for (ansatz, name), line in zip(_ANSATZ_LABELS.items(), (".--", ".-"), strict=True):
            style: dict = {"color": SERIES[index % len(SERIES)], "label": f"{name}, bias {bias:g}"}
            ax.plot(curves.perceptron_load, curves[f"error_{ansatz}"], line, **style)
    title = f"Perceptron with real weights and a threshold, κ = {theory.attrs['kappa']:g}"
    return finish(ax, LOAD_LABEL, "least error rate", title)


def upstart_capacity(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """α_c against ln K for both ansätze, with the bound and the simulated networks."""
    _require(theory, "upstart_1rsb")
    ax = new_axes(ax)
    curves = theory.sortby("units")
    log_K = np.log(curves.units.values)
    for (ansatz, name), colour in zip(_ANSATZ_LABELS.items(), SERIES, strict=False):
        ax.plot(log_K, curves[f"upstart_{ansatz}"], ".-", color=colour, label=name)
    bound = r"Mitchison–Durbin bound $\log_2 K$ (large $K$)"
    ax.plot(log_K, curves.mitchison_durbin, label=bound, **THEORY)
    K, per_weight = _simulated_points(theory)
    label = f"the algorithm at N = {theory.attrs['simulated_N']}"
    ax.plot(np.log(K), per_weight, "x", color=SERIES[2], label=label)
    return finish(ax, r"$\ln K$", _PER_WEIGHT, f"Upstart II: {_upstart_setting(theory)}")


def upstart_slope(theory: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """γ against κ, with the exponential fitted at small margins."""
    ax = new_axes(ax)
    amplitude, exponent = theory.attrs["gamma_amplitude"], theory.attrs["gamma_exponent"]
    ax.plot(theory.slope_kappa, theory.gamma, "o", color=SERIES[0], label="1RSB, K from 11 to 91")
    kappa = np.linspace(0, max(float(theory.slope_kappa.max()), 0.1))
    label = rf"${amplitude:.3f}\,e^{{{exponent:.2f}\kappa}}$, fitted at $\kappa \leq 0.1$"
    ax.plot(kappa, amplitude * np.exp(exponent * kappa), label=label, **THEORY)
    if theory.gamma.min() > 0:
        ax.set_yscale("log")
    ylabel = r"steepest slope $\gamma = d\alpha_c / d\ln K$"
    return finish(
        ax, r"margin $\kappa$", ylabel, f"Upstart II, {theory.attrs['upstart_rule']} rule"
    )


def capacity_per_weight(
    theory: xr.Dataset, result: xr.Dataset | None = None, *, ax: Axes | None = None
) -> Axes:
    """Upstart networks and tree machines against their hidden units, with a result's α_N."""
    _require(theory, "upstart_1rsb")
    ax = new_axes(ax)
    curves = theory.sortby("units")
    for (ansatz, name), colour in zip(_ANSATZ_LABELS.items(), SERIES, strict=False):
        ax.plot(curves.units, curves[f"upstart_{ansatz}"], color=colour, label=f"upstart, {name}")
    label = f"upstart, simulated at N = {theory.attrs['simulated_N']}"
    ax.plot(*_simulated_points(theory), "x", color=SERIES[2], label=label)
    if "committee_capacity" in theory:
        label = r"±1 committees, replica $\alpha_S(K)$"
        ax.plot(theory.branches, theory.committee_capacity, marker=".", label=label, **THEORY)
    if result is not None:
        _mark_measured(ax, theory, result)
    ax.set(xscale="log", yscale="log")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_formatter("{x:g}")
    title = (
        "Two different kinds of network\n"
        f"upstart II: real weights, overlapping fields ({_upstart_setting(theory)})\n"
        f"tree machines: ±1 weights, disjoint fields (κ = {theory.attrs['kappa']:g})"
    )
    return finish(ax, "hidden units $K$", _PER_WEIGHT, title)


def _mark_measured(ax: Axes, theory: xr.Dataset, result: xr.Dataset) -> None:
    """α_N at the largest N that has one, and the network's own α_S if it is no committee."""
    network = parse_network(result.attrs["network"])
    if network.is_parity or len(network.fan_ins) > 1:
        label = rf"{network.name}, replica $\alpha_S$"
        ax.plot(network.branches, theory.alpha_S, "_", color="black", ms=12, label=label)
    estimates = result[["alpha_N", "alpha_N_stderr"]].sel({"method": "half"})
    estimates = estimates.dropna("N", subset=["alpha_N"])
    if estimates.sizes["N"]:
        last = estimates.isel(N=-1)
        value, error = float(last.alpha_N), float(last.alpha_N_stderr)
        label = rf"{network.name}, measured $\alpha_N = {value:.3f}$ at N = {int(last.N)}"
        style: dict = POINTS | {"markersize": 7, "markerfacecolor": "none", "color": SERIES[3]}
        ax.errorbar(network.branches, value, error, fmt="o", label=label, **style)


def _simulated_points(theory: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    K = theory.simulated_units
    return K.values.ravel(), (1 / K * theory.simulated_load).values.ravel()


def _upstart_setting(theory: xr.Dataset) -> str:
    free = ", first unit free" if theory.attrs["upstart_first_unit"] == "free" else ""
    return f"κ = {theory.attrs['upstart_kappa']:g}, {theory.attrs['upstart_rule']} rule{free}"


def _require(theory: xr.Dataset, name: str) -> None:
    if name not in theory or theory[name].isnull().all():
        reason = theory.attrs.get("omitted") or "it was not computed"
        raise NothingToDraw(f"the theory has no curve {name}: {reason}")
