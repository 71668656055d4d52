"""Figures of the networks with real weights: one perceptron, and those that upstart II grows."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ...common.networks import parse_network
from ..analysis.capacity import estimates_in
from ..analysis.results import as_result
from ..curves import tables
from .cells import Theory, theory_with
from .docstrings import documented
from .style import LOAD_LABEL, POINTS, SERIES, THEORY, finish, log_y_axis, new_axes

_PER_WEIGHT = r"capacity per weight $\alpha_c$"
_ANSATZ_LABELS = {"rs": "RS", "1rsb": "1RSB"}


@documented("kappa=0.1")
def perceptron_errors(*, kappa: float = 0.0, ax: Axes | None = None) -> Axes:
    """The least error rate of one real-weight perceptron against the load."""
    curves = tables.perceptron_errors(tables.Request(kappa=[kappa]))
    return draw_errors(curves.assign_attrs(kappa=kappa), ax=ax)


def draw_errors(theory: xr.Dataset, *, ax: Axes | None) -> Axes:
    ax = new_axes(ax)
    for index, bias in enumerate(theory.bias.values):
        curves = theory.sel(bias=bias).sortby("perceptron_load")
        for (ansatz, name), line in zip(_ANSATZ_LABELS.items(), (".--", ".-"), strict=True):
            style: dict = {"color": SERIES[index % len(SERIES)], "label": f"{name}, bias {bias:g}"}
            ax.plot(curves.perceptron_load, curves[f"error_{ansatz}"], line, **style)
    title = f"Perceptron with real weights and a threshold, κ = {theory.attrs['kappa']:g}"
    return finish(ax, LOAD_LABEL, "least error rate", title)


@documented("")
def upstart_capacity(result: Any = None, *, theory: Theory = None, ax: Axes | None = None) -> Axes:
    """α_c against ln K for both ansätze, with the bound and the simulated networks."""
    theory = theory_with(result, theory, "upstart_1rsb", upstart=True)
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


@documented("")
def upstart_slope(*, ax: Axes | None = None) -> Axes:
    """γ against κ, with the exponential fitted at small margins."""
    return draw_slope(tables.upstart_slope(tables.Request()), ax=ax)


def draw_slope(theory: xr.Dataset, *, ax: Axes | None) -> Axes:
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


@documented()
def capacity_per_weight(
    result: Any = None, *, theory: Theory = None, ax: Axes | None = None
) -> Axes:
    """Upstart networks and tree machines against their hidden units, with a result's α_N."""
    result = None if result is None else as_result(result)
    theory = theory_with(result, theory, "upstart_1rsb", upstart=True)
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
    ax.set_xscale("log")
    log_y_axis(ax)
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
    estimates = (estimate for estimate in estimates_in(result) if not np.isnan(estimate.alpha_N))
    if found := [estimate for estimate in estimates if estimate.method in ("half", "k_opt")]:
        last = max(found, key=lambda estimate: (estimate.method == "half", estimate.N))
        value, error = last.alpha_N, last.alpha_N_stderr
        label = rf"{network.name}, measured $\alpha_N = {value:.3f}$ at N = {last.N}"
        style: dict = POINTS | {"markersize": 7, "markerfacecolor": "none", "color": SERIES[3]}
        ax.errorbar(network.branches, value, error, fmt="o", label=label, **style)


def _simulated_points(theory: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    K = theory.simulated_units
    return K.values.ravel(), (1 / K * theory.simulated_load).values.ravel()


def _upstart_setting(theory: xr.Dataset) -> str:
    free = ", first unit free" if theory.attrs["upstart_first_unit"] == "free" else ""
    return f"κ = {theory.attrs['upstart_kappa']:g}, {theory.attrs['upstart_rule']} rule{free}"
