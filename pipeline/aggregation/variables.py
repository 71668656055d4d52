"""Every variable of the root, declared once. These names are part of the store format."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ...common.variables import Variable
from .cells import SUMMED
from .thermal import QUANTITIES


class RootVariable(NamedTuple):
    name: str
    dims: tuple[str, ...]
    dtype: str
    long_name: str
    # What fills up a last axis that is shorter for some sizes.
    padding: float = 0


def _by_name(*variables: RootVariable) -> dict[str, RootVariable]:
    return {variable.name: variable for variable in variables}


_CELL = ("N", "alpha")

ROOT_COORDS = _by_name(
    RootVariable("N", ("N",), "int64", "number of weights"),
    RootVariable("alpha", ("alpha",), "float64", "requested patterns per weight"),
    RootVariable("P", _CELL, "int64", "number of patterns"),
    RootVariable("alpha_eff", _CELL, "float64", "patterns per weight, P/N"),
    RootVariable("method", ("method",), "object", "method of estimating the capacity"),
    RootVariable("p_max_bin", ("p_max_bin",), "int64", "value of p_max"),
    RootVariable("power", ("power",), "int64", "power of P/N"),
    RootVariable("quantile_level", ("quantile_level",), "float64", "level of the quantile"),
    RootVariable("min_errors_bin", ("min_errors_bin",), "int64", "number of errors"),
    RootVariable("overlap_bin", ("overlap_bin",), "int64", "Hamming distance d; q = 1 - 2d/N"),
    RootVariable("q", ("N", "overlap_bin"), "float64", "overlap q"),
    RootVariable("estimator", ("method",), "object", "the method, by a name that sel accepts"),
    # Not T, which an array takes for its transpose.
    RootVariable("temperature", ("temperature",), "float64", "temperature T"),
    # The experiment. Each of the first three is a dimension if the experiments differ in it.
    RootVariable("network", (), "object", "network"),
    RootVariable("patterns", (), "object", "kind of patterns"),
    RootVariable("kappa", (), "float64", "margin κ"),
    RootVariable("seed", (), "int64", "seed of the samples"),
)


def _real(name: str, dims: tuple[str, ...], long_name: str) -> RootVariable:
    return RootVariable(name, dims, "float64", long_name)


def _count(name: str, long_name: str) -> RootVariable:
    return RootVariable(name, _CELL, "int64", long_name)


def _moments(of: Variable) -> tuple[RootVariable, ...]:
    quantity = of.long_name.partition(":")[0]
    return (
        _real(f"{of.name}_mean", _CELL, f"mean {quantity}"),
        _real(f"{of.name}_stderr", _CELL, f"standard error of the mean {quantity}"),
        _real(f"{of.name}_var", _CELL, f"variance between samples of the {quantity}"),
        _count(f"{of.name}_samples", f"samples finished for the {quantity}"),
    )


_QUANTILES = (*_CELL, "quantile_level")
_DISTANCES = (*_CELL, "overlap_bin")

ROOT = _by_name(
    _real("f", _CELL, "fraction of storable samples"),
    _real("f_low", _CELL, "lower end of the 68% Wilson interval of f"),
    _real("f_high", _CELL, "upper end of the 68% Wilson interval of f"),
    _count("f_samples", "samples finished for f"),
    _real("p_max_hist", ("N", "p_max_bin"), "samples with this p_max"),
    _real("alpha_N", ("N", "method"), "capacity at size N"),
    _real("alpha_N_stderr", ("N", "method"), "standard error of the capacity at size N"),
    _real("cpu_seconds", ("N",), "CPU time spent on samples, in seconds"),
    _real("kappa_eff", ("N",), "effective margin, which moves in steps for ±1 patterns"),
    RootVariable("never_unstorable", ("N",), "int64", "samples that store 1024 patterns"),
    *(moment for it in SUMMED if it.name != "density_of_states" for moment in _moments(it)),
    _count("density_of_states_samples", "samples finished for the density of states"),
    *(
        _real(f"{name}_{moment}", (*_CELL, "temperature"), f"{prefix}mean {words} per weight")
        for name, words in QUANTITIES.items()
        for moment, prefix in {"mean": "", "stderr": "standard error of the "}.items()
    ),
    _real("k_opt_hist", (*_CELL, "k_opt_bin"), "samples with K_opt in this bin"),
    _real("k_opt_edges", ("N", "k_opt_edge"), "edges of the bins of K_opt"),
    _real("k_opt_ties", _CELL, "share of the first 1024 samples that repeat an earlier K_opt"),
    _real("k_opt_fit", ("N", "power"), "coefficient of the quadratic fit to mean K_opt"),
    _real("k_opt_fit_from", ("N",), "smallest P/N in the fit to mean K_opt"),
    _real("k_opt_fit_to", ("N",), "largest P/N in the fit to mean K_opt"),
    _real("solutions_entropy", _QUANTILES, "quantile of ln Z / N, which is -inf where Z = 0"),
    _real("solutions_entropy_low", _QUANTILES, "lower end of the quantile's 68% interval"),
    _real("solutions_entropy_high", _QUANTILES, "upper end of the quantile's 68% interval"),
    _real("min_errors_hist", (*_CELL, "min_errors_bin"), "samples with this least error count"),
    _count("overlap_used", "samples with at least two solutions, which enter the overlap"),
    _real("overlap_distribution", _DISTANCES, "mean fraction of solution pairs at this distance"),
    _real("overlap_distribution_stderr", _DISTANCES, "standard error of that mean fraction"),
    _count("bethe_entropy_used", "samples that converged, which enter mean S_B"),
    _count("bethe_entropy_unconverged", "samples left out of mean S_B, as they did not converge"),
    _count("p_bethe_unconverged", "samples in mean P_B that did not converge"),
    _real("bethe_excess_mean", _CELL, "mean ln Z - S_B"),
    _real("bethe_excess_stderr", _CELL, "standard error of the mean ln Z - S_B"),
    _real("bethe_excess_var", _CELL, "variance between samples of ln Z - S_B"),
    _count("bethe_excess_samples", "samples finished for both Z and S_B"),
    _count("bethe_excess_used", "samples with Z > 0 that converged, which enter ln Z - S_B"),
    _real("bethe_gap", ("N",), "mean p_max + 1/2 - mean P_B"),
    _real("bethe_gap_stderr", ("N",), "standard error of mean p_max + 1/2 - mean P_B"),
    _real("refined_f", _CELL, "fraction of storable samples, by the method refined"),
    _real("refined_f_stderr", _CELL, "standard error of that fraction"),
    _count("refined_samples", "exact samples finished for the method refined"),
    _count("refined_cheap_samples", "samples finished for its control"),
)


def own_root(variables: Iterable[Variable]) -> dict[str, RootVariable]:
    """What the root has of the user's measures."""
    declared = []
    for it in variables:
        *moments, samples = _moments(it)
        # Not the groups' own axis: in a tree, a name has one length, and theirs goes with N.
        dims = (*_CELL, f"{it.name}_index") if it.axis else _CELL
        declared += [moment._replace(dims=dims, padding=np.nan) for moment in moments]
        used = _count(f"{it.name}_used", f"samples for which {it.name} is defined")
        declared += [samples, used._replace(dims=dims)]
    return _by_name(*declared)


def coordinate(name: str, values: ArrayLike, dims: Sequence[str] | None = None) -> tuple:
    it = ROOT_COORDS[name]
    return (
        it.dims if dims is None else dims,
        np.asarray(values, it.dtype),
        {"long_name": it.long_name},
    )


def root_dataset(
    values: Mapping[str, ArrayLike], declared: Mapping[str, RootVariable], axes: Sequence[str]
) -> xr.Dataset:
    """Give the root's arrays, by name, their declared dimensions, types and descriptions.

    The variables have the experiments' axes before their own.
    """
    if undeclared := values.keys() - declared.keys() - ROOT_COORDS.keys():
        raise KeyError(f"not declared as root variables: {sorted(undeclared)}")
    variables = {
        name: ((*axes, *it.dims), np.asarray(values[name], it.dtype), {"long_name": it.long_name})
        for name, it in declared.items()
        if name in values
    }
    coords = {
        name: coordinate(name, values[name], [name] if name in axes else None)
        for name in ROOT_COORDS
        if name in values
    }
    return xr.Dataset(variables, coords)
