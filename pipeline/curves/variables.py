"""The variables and axes of the theory curves, declared once."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

LONG_NAMES = {
    "kappa": "margin κ",
    "alpha_S": "replica capacity α_S, where the entropy vanishes",
    "overlap_at_alpha_S": "overlap q at α_S",
    "replicon": "Λ at α_S; above 1, α_S is unreliable",
    "alpha_AT": "load at which replica symmetry turns unstable at T = 0",
    "alpha_E": "load at which the replica-symmetric overlap reaches 1",
    "alpha_annealed": "annealed upper bound on the capacity",
    "alpha_constructive": "constructive lower bound on the capacity",
    "p_max_variance_slope": "predicted growth of the variance of p_max with N",
    "temperature": "temperature T",
    "rs_load": "load α",
    "overlap": "replica-symmetric overlap q",
    "qhat": "conjugate of the overlap",
    "free_energy": "free energy per weight",
    "energy": "errors per weight",
    "entropy": "replica-symmetric entropy per weight, in nats",
    "stability": "Λ; replica symmetry is stable below 1",
    "margin_load": "load α",
    "optimal_margin": "optimal margin κ(α); divide by √(N/K) to compare with K_opt",
    "margin_is_stable": "1 where replica symmetry is stable at the optimal margin, else 0",
    "frozen_load": "load α",
    "T_c": "freezing temperature",
    "ground_state_error": "fraction of patterns not stored at T = 0, from the frozen solution",
    "branches": "hidden units K of the tree committee",
    "committee_capacity": "replica capacity α_S of the tree committee with ±1 weights",
    "bias": "bias of the targets",
    "perceptron_load": "load α",
    "error_rs": "least error rate of a real-weight perceptron, replica-symmetric",
    "error_1rsb": "least error rate of a real-weight perceptron, one step of symmetry breaking",
    "units": "hidden units K of the upstart network",
    "upstart_rs": "upstart II capacity per weight, replica-symmetric",
    "upstart_1rsb": "upstart II capacity per weight, one step of symmetry breaking",
    "mitchison_durbin": "Mitchison–Durbin bound log₂ K, valid for large K",
    "simulated_load": "patterns per input",
    "simulated_seed": "seed of the random sample",
    "simulated_units": "hidden units that upstart II built",
    "slope_kappa": "margin κ",
    "gamma": "steepest slope of the 1RSB upstart capacity against ln K, for K from 11 to 91",
    "gamma_fit": "exponential fitted to γ at κ = 0, 0.05 and 0.1",
}


def labelled(name: str, dims: list[str], values: ArrayLike) -> xr.Variable:
    return xr.Variable(dims, np.asarray(values), {"long_name": LONG_NAMES[name]})


def undefined(name: str, axis: str | None) -> xr.DataArray:
    """NaN, in place of a number or curve that the theory does not give."""
    if axis is None:
        return xr.DataArray(labelled(name, [], np.nan))
    return xr.DataArray(
        labelled(name, [axis], [np.nan] * 2), {axis: labelled(axis, [axis], [0.0, 1.0])}
    )
