"""The width of the transition, and the exponent ν with which it narrows: width ∝ N^(−1/ν).

The fall of f_N(α) is the distribution of p_max/N, so its width is the standard deviation of that.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from ..aggregation.statistics.storable import never_unstorable
from .capacity import with_error
from .extrapolation import FEWEST_SIZES, PASSING
from .pooling import Point

_LONG_NAMES = {
    "nu": "exponent of the width of the transition, which falls like N^(-1/nu)",
    "nu_stderr": "standard error of that exponent if the width is a pure power",
    "nu_N_min": "smallest size in that fit",
    "nu_p_value": "probability of a larger chi2 if the width is a pure power",
}


class Exponent(NamedTuple):
    nu: float
    stderr: float
    N_min: int
    p_value: float
    amplitude: float

    def __str__(self) -> str:
        fit = f"ν = {with_error(self.nu, self.stderr)} for N ≥ {self.N_min}"
        return fit + f" (a poor fit: p = {self.p_value:.1g})" * (self.p_value < PASSING)


def moments(point: Point) -> tuple[float, float, float]:
    """The mean of p_max, its variance, and the standard error of that variance."""
    hist, P = point.p_max_hist, np.arange(len(point.p_max_hist))
    Q, mean = hist.sum(), np.average(P, weights=hist)
    variance = hist @ (P - mean) ** 2 / (Q - 1)
    fourth = hist @ (P - mean) ** 4 / Q
    return mean, variance, math.sqrt(max(fourth - variance**2 * (Q - 3) / (Q - 1), 0) / Q)


def width_of(point: Point) -> tuple[float, float]:
    """With its standard error."""
    _, variance, stderr = moments(point)
    return math.sqrt(variance) / point.N, stderr / (2 * math.sqrt(variance) * point.N)


def with_widths(points: Sequence[Point]) -> list[Point]:
    """Those whose samples have all become unstorable, and not at the same P."""
    return [
        point
        for point in points
        if np.count_nonzero(point.p_max_hist) > 1 and not never_unstorable(point.p_max_hist)
    ]


def exponent_of(points: Sequence[Point]) -> Exponent | None:
    """Of one kind of pattern, from the most sizes that a power fits, or else the last three."""
    points, fit = with_widths(points), None
    for first in range(len(points) - FEWEST_SIZES + 1):
        fit = _fit(points[first:])
        if fit.p_value >= PASSING:
            break
    return fit


def _fit(points: Sequence[Point]) -> Exponent:
    width, stderr = np.transpose([width_of(point) for point in points])
    x, y, weights = np.log([point.N for point in points]), np.log(width), width / stderr
    (slope, intercept), covariance = np.polyfit(x, y, 1, w=weights, cov="unscaled")
    p_value = chdtrc(len(x) - 2, np.sum((weights * (y - slope * x - intercept)) ** 2))
    error = math.sqrt(covariance[0, 0]) / slope**2
    return Exponent(-1 / slope, error, points[0].N, float(p_value), math.exp(intercept))


def exponent_variables(fits: Mapping[str, Exponent | None]) -> xr.Dataset:
    """By kind of pattern, and NaN where there are too few sizes."""
    variables = {
        name: (
            "patterns",
            [fit[k] if fit else math.nan for fit in fits.values()],
            {"long_name": text},
        )
        for k, (name, text) in enumerate(_LONG_NAMES.items())
    }
    return xr.Dataset(variables, {"patterns": list(fits)})
