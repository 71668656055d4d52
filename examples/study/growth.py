"""From what grows with N to an interval for the capacity, alike for every network.

A capacity other than α_S would make the shift, the gap or ln Z − S_B grow in proportion to N.
Each is given a straight line through the larger half of its sizes.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from capsweep.theory import replica

# Each end of an interval allows this many standard errors.
SIGMAS = 2


class Slope(NamedTuple):
    value: float
    stderr: float
    p_value: float  # of the straight line
    sizes: tuple[int, int]


class Interval(NamedTuple):
    shift: Slope
    gap: Slope
    excess: Slope
    load: float  # at which the entropy is tested
    tangent: float  # the upper bound if ln Z − S_B does not grow
    low: float
    high: float


def slope_of(values: xr.DataArray, stderr: xr.DataArray, N_min: int | None = None) -> Slope:
    values = values.dropna("N")
    values = values.sel(N=slice(N_min or values.N.values[values.size // 2], None))
    N, weights = values.N.values, 1 / stderr.sel(N=values.N).values
    line, covariance = np.polyfit(N, values, 1, w=weights, cov="unscaled")
    chi2 = (((values.values - np.polyval(line, N)) * weights) ** 2).sum()
    return Slope(line[0], covariance[0, 0] ** 0.5, chdtrc(N.size - 2, chi2), (N[0], N[-1]))


def interval(fits: xr.Dataset, load: float) -> Interval:
    """`fits` is what `capsweep.scaling` gives for one pattern kind.

    Both ends start from the measured limit of P_B/N, which is α_S plus the slope of the shift. A
    falling gap lowers the lower end, and a rising ln Z − S_B lifts the entropy's tangent.
    """
    series = fits.sel(patterns=fits.patterns.item())
    shift, gap = (slope_of(series[name], series[f"{name}_stderr"]) for name in ("shift", "gap"))
    excess = slope_of(series.excess.sel(alpha=load), series.excess_stderr.sel(alpha=load))
    before, entropy, after = replica.symmetric_solution(
        load + np.array([-1e-3, 0, 1e-3]), network=fits.attrs["network"]
    ).entropy
    steepness = (before - after) / 2e-3
    tangent = load + entropy / steepness
    low = fits.attrs["alpha_S"] + shift.value - SIGMAS * shift.stderr
    low += min(0, gap.value - SIGMAS * gap.stderr)
    high = tangent + shift.value + SIGMAS * shift.stderr
    high += max(0, excess.value + SIGMAS * excess.stderr) / steepness
    return Interval(shift, gap, excess, load, tangent, low, high)
