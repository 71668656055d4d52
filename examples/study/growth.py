"""From what grows with N to an interval for the capacity, alike for every network.

A capacity other than α_S would make the shift or the gap grow in proportion to N, and a larger one
would make N (bound − α_S) do so too. Each is given a straight line through its larger sizes.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from capsweep.theory import replica

# Each end of an interval allows this many standard errors.
SIGMAS = 2
# The line through the bound starts here, where the exact searches end.
BOUND_FROM = 85


class Slope(NamedTuple):
    value: float
    stderr: float
    p_value: float  # of the straight line
    sizes: tuple[int, int]


def slope_of(values: xr.DataArray, stderr: xr.DataArray, N_min: int | None = None) -> Slope:
    values = values.dropna("N")
    values = values.sel(N=slice(N_min or values.N.values[values.size // 2], None))
    N, weights = values.N.values, 1 / stderr.sel(N=values.N).values
    line, covariance = np.polyfit(N, values, 1, w=weights, cov="unscaled")
    chi2 = (((values.values - np.polyval(line, N)) * weights) ** 2).sum()
    return Slope(line[0], covariance[0, 0] ** 0.5, chdtrc(N.size - 2, chi2), (N[0], N[-1]))


def slope_in(series: xr.Dataset, name: str) -> Slope:
    return slope_of(series[name], series[f"{name}_stderr"])


def bound_in_patterns(root: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray]:
    """N (bound − α_S), and its error."""
    alpha_S = replica.capacity(network=root.attrs["network"])
    return root.N * (root.alpha_N_upper - alpha_S), root.N * root.alpha_N_upper_stderr


def lower_end(series: xr.Dataset) -> float:
    """The limit of P_B/N, which is α_S plus the slope of the shift. A falling gap lowers it.

    `series` is what `capsweep.scaling` gives for one pattern kind.
    """
    shift, gap = slope_in(series, "shift"), slope_in(series, "gap")
    low = series.attrs["alpha_S"] + shift.value - SIGMAS * shift.stderr
    return low + min(0, gap.value - SIGMAS * gap.stderr)


def upper_end(root: xr.Dataset) -> float:
    """The bound at the largest N."""
    return float((root.alpha_N_upper + SIGMAS * root.alpha_N_upper_stderr)[-1])
