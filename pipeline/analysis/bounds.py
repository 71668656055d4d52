"""Upper bounds on the capacity at infinite N, each with the assumption that it needs.

Given weights store a fresh pattern with some probability p, so each further pattern multiplies
the expected number of solutions by p. Where the entropy is S at the load α, none are left beyond
α + S/(−ln p). At α = 0 that is the annealed bound. If the entropy is also concave in α, it stays
below its tangent, which falls faster. The bound of `first_moment` holds at each N, and so needs
only that it does not rise again beyond the largest.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from ...theory import replica
from .results import has_capacity_theory, model_in

# The entropy counts as tested at a load where ln Z − S_B is known for this many sizes, and at the
# largest of them for this share of the samples.
_TESTED_SIZES, _TESTED_SHARE = 3, 0.9
_STEP = 1e-3


def upper_bounds(attrs: Mapping[str, Any], bethe: xr.Dataset) -> xr.Dataset:
    """`upper_bound` and `assumption` along `bound`, from the least assumed to the most."""
    found: list[tuple[str, float, str]] = []
    with suppress(ValueError):  # Beyond the solver's range.
        if has_capacity_theory(attrs):
            found.extend(_bounds(attrs, _tested_load(bethe, attrs["alpha_S"])))
    found[1:1] = _first_moment_bound(bethe)
    names, values, assumptions = np.array(found, object).reshape(-1, 3).T
    return xr.Dataset(
        {
            "upper_bound": ("bound", values.astype(float), {"long_name": "bound on the capacity"}),
            "assumption": ("bound", assumptions, {"long_name": "what the bound needs"}),
        },
        {"bound": names},
    )


def _bounds(attrs: Mapping[str, Any], alpha: float | None) -> Iterator[tuple[str, float, str]]:
    model = model_in(attrs)
    annealed = float(replica.annealed_bound(**model))
    yield "annealed", annealed, "nothing"
    if alpha is None:
        return
    loads = [alpha - _STEP, alpha, alpha + _STEP]
    before, entropy, after = np.asarray(replica.symmetric_solution(loads, **model).entropy)
    yield (
        "entropy",
        alpha + entropy * annealed / math.log(2),
        f"that the entropy at α = {alpha:g} is at most the replica one",
    )
    yield (
        "tangent",
        alpha + entropy * 2 * _STEP / (before - after),
        f"that the entropy is the replica one up to α = {alpha:g}, and concave",
    )


def _first_moment_bound(bethe: xr.Dataset) -> Iterator[tuple[str, float, str]]:
    """At the largest N, and two standard errors higher. Both kinds of pattern have one limit."""
    if "alpha_N_upper" in bethe:
        safe = (bethe.alpha_N_upper + 2 * bethe.alpha_N_upper_stderr).dropna("N", how="all")
        assumption = f"that the bound on α_N does not rise again beyond N = {int(safe.N[-1])}"
        yield "first_moment", float(safe.isel(N=-1).min()), assumption


def _tested_load(bethe: xr.Dataset, alpha_S: float) -> float | None:
    """The largest below α_S. Nearer to that, the samples without a solution bias ln Z − S_B."""
    if "excess" not in bethe:
        return None
    tested = [
        float(alpha)
        for kind in bethe.patterns
        for alpha in bethe.alpha
        if len(used := bethe.excess_used.sel(patterns=kind, alpha=alpha).dropna("N"))
        >= _TESTED_SIZES
        if _STEP < alpha < alpha_S and used[-1] >= _TESTED_SHARE
    ]
    return max(tested, default=None)


def excluding_bound(limits: xr.DataArray, bounds: xr.Dataset) -> xr.DataArray:
    """For each limit the bound below it that assumes least, or an empty text."""
    names = np.full(limits.shape, "", object)
    for name, value, _ in reversed(list(bounds_in(bounds))):
        names[limits.values > value] = name
    return xr.DataArray(names, limits.coords, attrs={"long_name": "bound that the limit exceeds"})


def bounds_in(fits: xr.Dataset) -> Iterator[tuple[str, float, str]]:
    """The name, the value and the assumption of each bound."""
    return zip(fits.bound.values, fits.upper_bound.values, fits.assumption.values, strict=True)


def bounds_table(fits: xr.Dataset) -> tuple[str, list[str], list[list[str]]]:
    rows = [[name, f"{bound:.4f}", assumption] for name, bound, assumption in bounds_in(fits)]
    return "Upper bounds on the capacity", ["bound", "α_c ≤", "assumes"], rows
