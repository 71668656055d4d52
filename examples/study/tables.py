"""The tables of docs/study.md, each as rows of text under a header."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from growth import Interval, Slope, slope_of

from capsweep.theory import replica

KINDS = {"gaussian": "Gaussian", "binary": "±1"}
NETWORKS = {"committee": "committee:3", "perceptron": "perceptron"}
PASSING = 0.05
# The variance of p_max is a straight line from here on.
VARIANCE_FROM = 21
BEYOND_THE_SEARCH = 105

Rows = Iterator[list[str]]
# By network and pattern kind.
Fits = dict[tuple[str, str], xr.Dataset]


def measured(value: float, stderr: float, sign: str = "") -> str:
    """With the error of its last digits in brackets: two of them if the first is 1."""
    if np.isnan(value):
        return ""
    decimals = int(np.ceil(-np.log10(float(stderr) / 1.95)))
    text = f"{float(value):{sign}.{decimals}f}({float(stderr) * 10**decimals:.0f})"
    return text.replace("-", "−")


def field(record: xr.Dataset | pd.Series, name: str, sign: str = "") -> str:
    return measured(record[name], record[f"{name}_stderr"], sign)


def growth(slope: Slope, unit: float = 1) -> str:
    return measured(unit * slope.value, unit * slope.stderr, "+")


def ends(found: Interval) -> tuple[str, str]:
    """Rounded outwards."""
    return f"{np.floor(found.low * 1e3) / 1e3:.3f}", f"{np.ceil(found.high * 1e3) / 1e3:.3f}"


def sizes(network: str, roots: dict[str, xr.Dataset], fits: Fits) -> Rows:
    yield ["N", *(f"{name}, {kind}" for kind in KINDS.values() for name in ("α_N", "shift", "gap"))]
    for N in roots[f"{network}-gaussian"].N.values:
        row = [str(N)]
        for kind in KINDS:
            capacity = roots[f"{network}-{kind}"].sel(N=N, estimator="refined")
            parts = fits[network, kind].sel(N=N, patterns=kind)
            row += [field(capacity, "alpha_N"), field(parts, "shift", "+")]
            row += [field(parts, "gap", "+")]
        yield row


def intervals(found: dict[tuple[str, str], Interval], fits: Fits) -> Rows:
    columns = list(found.values())
    limits = [fits[key].attrs["alpha_S"] for key in found]
    yield ["", *(f"{network}, {KINDS[kind]}" for network, kind in found)]
    for name, title in ("shift", "the shift"), ("gap", "the gap"), ("excess", "ln Z − S_B"):
        slopes = [getattr(column, name) for column in columns]
        yield [
            f"growth of {title}, per 100 weights",
            *(f"{growth(slope, 100)}, N = {slope.sizes[0]}–{slope.sizes[1]}" for slope in slopes),
        ]
    yield [
        "p of those three lines",
        *(", ".join(f"{line.p_value:.2f}" for line in column[:3]) for column in columns),
    ]
    yield [
        "limit of P_B/N",
        *(
            measured(limit + column.shift.value, column.shift.stderr)
            for limit, column in zip(limits, columns, strict=True)
        ),
    ]
    yield [
        "tangent to the entropy",
        *(f"{column.tangent:.4f} from α = {column.load}" for column in columns),
    ]
    yield ["**interval**", *("**{} to {}**".format(*ends(column)) for column in columns)]
    yield ["replica α_S", *(f"{limit:.4f}" for limit in limits)]


def extrapolations(joint: dict[str, xr.Dataset], tangents: dict[str, float]) -> Rows:
    yield [
        "network",
        "fits that pass",
        "their limits",
        "above the tangent",
        "pass if pinned at α_S",
    ]
    for network, fits in joint.items():
        fits = fits.stack(fit=("series", "form", "N_min"))
        passing = fits.isel(fit=(fits.p_value >= PASSING).values).sortby("limit")
        extremes = (field(passing.isel(fit=index), "limit") for index in (0, -1))
        yield [
            network,
            f"{passing.sizes['fit']} of {int(fits.limit.count())}",
            " to ".join(extremes),
            str(int((passing.limit > tangents[network]).sum())),
            str(int((fits.pinned_p_value >= PASSING).sum())),
        ]


def independent_gap(number: float, stderr: float) -> str:
    """If things are Poisson with a mean of `number` exp(S_B), the last one outlives S_B = 0 so."""
    alpha_S, step = replica.capacity(), 1e-3
    loss = float(replica.symmetric_solution(alpha_S - step).entropy) / step
    return measured((np.euler_gamma + np.log(number)) / loss, stderr / number / loss, "+")


def clusters(table: pd.DataFrame, fits: xr.Dataset) -> Rows:
    yield [
        "N",
        "solutions a cluster",
        "variance / mean of the clusters",
        "cells without a solution",
        "predicted from solutions; clusters",
        "gap",
        "predicted from solutions; clusters",
    ]
    for _, row in table[table.patterns == "gaussian"].iterrows():
        units = "solutions", "clusters"
        yield [
            str(row.N),
            field(row, "size"),
            field(row, "clusters_dispersion"),
            field(row, "empty"),
            "; ".join(field(row, f"{unit}_empty") for unit in units),
            field(fits.sel(N=row.N, patterns="gaussian"), "gap", "+"),
            "; ".join(independent_gap(row[unit], row[f"{unit}_stderr"]) for unit in units),
        ]


def variances(table: pd.DataFrame, roots: dict[str, xr.Dataset]) -> Rows:
    names = {"p_max": "Var `p_max`", "p_bethe": "Var P_B", "rest": "their difference"}
    yield ["slope of", *(f"{kind} patterns" for kind in KINDS.values()), "replica theory"]
    by_kind = [table[table.patterns == kind].set_index("N").to_xarray() for kind in KINDS]
    for name, title in names.items():
        slopes = (
            slope_of(sizes[name], sizes[f"{name}_stderr"], VARIANCE_FROM) for sizes in by_kind
        )
        predicted = "0" if name == "rest" else f"{replica.p_max_variance_slope():.3f}"
        yield [title, *(f"{growth(slope)}, p = {slope.p_value:.2f}" for slope in slopes), predicted]
    far = []
    for kind in KINDS:
        root = roots[f"committee-{kind}"].isel(alpha=0)
        # P_B is close to Gaussian there.
        stderr = root.p_bethe_var * np.sqrt(2 / root.p_bethe_samples)
        far.append(slope_of(root.p_bethe_var, stderr, BEYOND_THE_SEARCH))
    yield [
        "Var P_B, N = {}–{}".format(*far[0].sizes),
        *(f"{growth(slope)}, p = {slope.p_value:.2f}" for slope in far),
        f"{replica.p_max_variance_slope():.3f}",
    ]


def predictions(root: xr.Dataset) -> Rows:
    yield [
        "N",
        "median ln Z/N, α ≈ 0.76",
        "mean q, α ≈ 0.76",
        "mean q, α ≈ 0.88",
        "√n mean K_opt, α ≈ 0.76",
        "√n mean K_opt, α = 1",
    ]
    for N in root.N.values:
        low, middle, high = (
            root.sel(N=N, alpha=load, quantile_level=0.5) for load in (0.76, 0.88, 1)
        )
        spread = (low.solutions_entropy_high - low.solutions_entropy_low) / 2
        row = [against(low.solutions_entropy, spread, theory_at(low).entropy)]
        row += [
            against(cell.overlap_mean, cell.overlap_stderr, theory_at(cell).q)
            for cell in (low, middle)
        ]
        for cell in low, high:
            scale, margin = (N / 3) ** 0.5, replica.optimal_margin(float(cell.alpha_eff))
            row.append(against(scale * cell.k_opt_mean, scale * cell.k_opt_stderr, margin))
        yield [str(N), *row]


def theory_at(cell: xr.Dataset):
    return replica.symmetric_solution(float(cell.alpha_eff))


def against(value: float, stderr: float, predicted: float) -> str:
    miss = float((value - predicted) / stderr)
    return f"{measured(value, stderr)} [{predicted:.3f}, {miss:+.0f}σ]".replace("-", "−")
