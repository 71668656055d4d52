"""The two simulations of Kocher & Monasson (1992), and their results beside ours."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ..analysis.capacity import estimates_in, with_error
from ..analysis.results import pattern_name, predicted_capacity
from ..curves.published import PublishedValue

SIZES = (9, 15, 21)
# A simulated number agrees if it is within this many combined standard errors.
TOLERANCE = 2


@dataclass(frozen=True)
class Simulation:
    patterns: str
    samples: tuple[int, ...]
    method: str
    capacities: tuple[float, ...]
    errors: tuple[float, ...]
    decimals: int  # as printed


SIMULATIONS = (
    Simulation(
        "binary", (10_000, 1_000, 100), "half", (0.93, 0.90, 0.87), (0.004, 0.006, 0.015), 2
    ),
    Simulation(
        "gaussian",
        (100_000, 10_000, 1_500),
        "k_opt",
        (0.902, 0.896, 0.898),
        (0.001, 0.002, 0.003),
        3,
    ),
)


@dataclass(frozen=True)
class Comparison:
    quantity: str
    published: str
    ours: str
    agrees: bool
    note: str

    @property
    def verdict(self) -> str:
        return "agrees" if self.agrees else "differs"


def compare_capacities(simulation: Simulation, result: xr.Dataset) -> list[Comparison]:
    estimates = estimates_in(result)
    ours = {estimate.N: estimate for estimate in estimates if estimate.method == simulation.method}
    rows = []
    for N, value, error in zip(SIZES, simulation.capacities, simulation.errors, strict=True):
        rounding = 0.5 * 10**-simulation.decimals
        gap = max(abs(ours[N].alpha_N - value) - rounding, 0)
        apart = gap / math.hypot(error, ours[N].alpha_N_stderr)
        rows.append(
            Comparison(
                quantity=f"α_N at N = {N}, {pattern_name(simulation.patterns)} patterns",
                published=f"{value:.{simulation.decimals}f} ± {error:g}",
                ours=str(ours[N]),
                agrees=apart <= TOLERANCE,
                note=f"Q = {ours[N].samples:,}; {apart:.1f} standard errors beyond the rounding",
            )
        )
    return rows


def compare_variance(result: xr.Dataset) -> Comparison:
    """The power of N with which the variance of K_opt falls; they give 1/N."""
    sizes = result.sel(N=list(SIZES))
    distance = abs(sizes.alpha_eff - predicted_capacity(result.attrs))
    cells = sizes.isel(alpha=distance.where(sizes.k_opt_samples > 1).argmin("alpha"))
    # K_opt is nearly Gaussian, so the logarithm of its variance has the error √(2/Q).
    weights = np.sqrt(cells.k_opt_samples.values / 2)
    slope_weights = np.linalg.pinv(np.vander(np.log(SIZES), 2))[0]
    power = float(slope_weights @ np.log(cells.k_opt_var.values))
    error = float(np.linalg.norm(slope_weights / weights))
    return Comparison(
        quantity="power of N in the variance of K_opt",
        published="−1",
        ours=with_error(power, error).replace("-", "−"),
        agrees=abs(power + 1) <= TOLERANCE * error,
        note="a straight line through ln variance against ln N, in the cells nearest α_S",
    )


def compare_theory(row: PublishedValue) -> Comparison:
    # The tolerance may be only the paper's rounding, so it is not shown as the paper's error.
    gap = f"gap {_digits(abs(row.ours - row.published), 2)}, allowed {row.published_error:g}"
    return Comparison(
        quantity=row.quantity,
        published=_digits(row.published, 4),
        ours=_digits(row.ours, 4),
        agrees=row.agrees,
        note=f"{gap}; {row.note}" if row.note else gap,
    )


def _digits(value: float, significant: int) -> str:
    rounded = float(f"{value:.{significant}g}")
    return f"{rounded:,g}".replace("-", "−")
