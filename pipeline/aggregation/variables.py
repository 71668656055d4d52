"""The variables and coordinates of the root. These names are part of the store format."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ...common.experiment import SETTINGS
from ...common.variables import Variable
from .defined_means import defined_means
from .statistic import CELL, RootVariable
from .statistics import STATISTICS

_SETTING_TYPES = {int: "int64", float: "float64", str: "object"}


def _by_name(variables: Iterable[RootVariable]) -> dict[str, RootVariable]:
    return {variable.name: variable for variable in variables}


ROOT_COORDS = _by_name(
    [
        RootVariable("N", "number of weights", ("N",), "int64"),
        RootVariable("alpha", "requested patterns per weight", ("alpha",)),
        RootVariable("P", "number of patterns", CELL, "int64"),
        RootVariable("alpha_eff", "patterns per weight, P/N"),
        RootVariable("estimator", "estimator of the capacity", ("estimator",), "object"),
        *(
            RootVariable(name, setting.long_name, (), _SETTING_TYPES[type(setting.default)])
            for name, setting in SETTINGS.items()
        ),
        *(coordinate for statistic in STATISTICS for coordinate in statistic.coordinates),
    ]
)

_ESTIMATES = ("N", "estimator")
ROOT = _by_name(
    [
        RootVariable("alpha_N", "capacity at size N", _ESTIMATES, is_estimate=True),
        RootVariable(
            "alpha_N_stderr",
            "standard error of the capacity at size N",
            _ESTIMATES,
            is_estimate=True,
        ),
        RootVariable("cpu_seconds", "CPU time spent on samples, in seconds", ("N",)),
        RootVariable("kappa_eff", "effective margin, which moves in steps for ±1 patterns", ("N",)),
        *(variable for statistic in STATISTICS for variable in statistic.variables),
    ]
)

# The long names by which a store of format 1 or 2 knows the arrays that have changed since.
FORMER_ROOT = {
    "method": "method of estimating the capacity",
    "estimator": "the method, by a name that sel accepts",
}


def setting_coordinate(name: str, values: Iterable) -> RootVariable:
    """Of a setting, or of a parameter of the user's that has these values."""
    if name in SETTINGS:
        return ROOT_COORDS[name]
    dtype = "int64" if all(isinstance(value, int) for value in values) else "float64"
    return RootVariable(name, name, (), dtype)


def own_root(variables: Iterable[Variable], parameters: Iterable[str]) -> dict[str, str]:
    """The long name of each root array that these variables and parameters of the user's bring."""
    statistic = defined_means("", list(variables))
    coordinates = (setting_coordinate(name, ()) for name in parameters)
    declared = *statistic.variables, *statistic.coordinates, *coordinates
    return {each.name: each.long_name for each in declared}


def described(declared: RootVariable, values: ArrayLike, axes: Iterable[str] = ()) -> xr.Variable:
    """The values with their declared type, long name and dimensions, which follow the `axes`."""
    array = np.asarray(values, declared.dtype)
    return xr.Variable((*axes, *declared.dims), array, {"long_name": declared.long_name})
