"""The tables of docs/study.md, each as rows of text under a header."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from growth import BOUND_FROM, Slope, bound_in_patterns, lower_end, slope_in, slope_of, upper_end

from capsweep.theory import replica

KINDS = {"gaussian": "Gaussian", "binary": "±1"}
# The experiments that have a bound, by the names of their files.
SERIES = {
    "committee-gaussian": "`committee:3`, Gaussian",
    "committee-binary": "`committee:3`, ±1",
    "perceptron-gaussian": "`perceptron`, Gaussian",
    "perceptron-binary": "`perceptron`, ±1",
    "five-gaussian": "`committee:5`, Gaussian",
}
PASSING = 0.05
# The variance of p_max is a straight line from here on.
VARIANCE_FROM = 21
BEYOND_THE_SEARCH = 105

Rows = Iterator[list[str]]
# By the names of their files.
Datasets = dict[str, xr.Dataset]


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


def sizes(network: str, roots: Datasets) -> Rows:
    yield [
        "N",
        *(
            f"{name}, {kind}"
            for kind in KINDS.values()
            for name in ("α_N", "bound", "N (bound − α_S)")
        ),
    ]
    every = roots[f"{network}-gaussian-bound"].N
    # The figure has all of the small sizes.
    for N in sorted({*every.values[::2], *every.values[-5:]}):
        row = [str(N)]
        for kind in KINDS:
            exact, bound = (
                roots[f"{network}-{kind}{end}"].reindex(N=every).sel(N=N) for end in ("", "-bound")
            )
            row += [field(exact.sel(estimator="refined"), "alpha_N"), field(bound, "alpha_N_upper")]
            row += [measured(*bound_in_patterns(bound))]
        yield row


def five(root: xr.Dataset) -> Rows:
    columns = [root.sel(N=N) for N in root.N.values]
    yield ["N", *map(str, root.N.values)]
    yield ["bound", *(field(size, "alpha_N_upper") for size in columns)]
    yield ["N (bound − α_S)", *(measured(*bound_in_patterns(size)) for size in columns)]


def intervals(roots: Datasets, fits: Datasets) -> Rows:
    """`fits` has the shift and the gap of each series that has exact samples."""

    def line(slope: Slope, unit: float) -> str:
        return (
            f"{growth(slope, unit)}, N = {slope.sizes[0]}–{slope.sizes[1]}, p = {slope.p_value:.2f}"
        )

    def column(name: str) -> list[str]:
        root = roots[f"{name}-bound"]
        alpha_S = replica.capacity(network=root.attrs["network"])
        slope = slope_of(*bound_in_patterns(root), BOUND_FROM)
        # Rounded outwards.
        high = f"{np.ceil(upper_end(root) * 1e4) / 1e4:.4f}"
        lower, ends = ["", ""], f"**at most {high}**"
        if name in fits:
            lower = [line(slope_in(fits[name], part), 1000) for part in ("shift", "gap")]
            ends = f"**{np.floor(lower_end(fits[name]) * 1e4) / 1e4:.4f} to {high}**"
        limit = measured(alpha_S + slope.value, slope.stderr)
        return [SERIES[name], f"{alpha_S:.5f}", ends, limit, line(slope, 1000), *lower]

    titles = ["", "replica α_S", "**interval**", "limit of the bound"]
    titles += [f"growth of {name}" for name in ("N (bound − α_S)", "the shift", "the gap")]
    yield from map(list, zip(titles, *map(column, SERIES), strict=True))


def extrapolations(joint: Datasets) -> Rows:
    yield ["network", "fits that pass", "their limits", "excluded by the bound"]
    for network, fits in joint.items():
        fits = fits.stack(fit=("series", "form", "N_min"))
        passing = fits.isel(fit=(fits.p_value >= PASSING).values).sortby("limit")
        extremes = (field(passing.isel(fit=index), "limit") for index in (0, -1))
        yield [
            network,
            f"{passing.sizes['fit']} of {int(fits.limit.count())}",
            " to ".join(extremes),
            str(int((passing.excluded_by != "").sum())),
        ]


def counts(table: pd.DataFrame) -> Rows:
    def cell(row: pd.Series) -> str:
        ratio = row.planted / row.exact
        stderr = ratio * np.hypot(row.planted_stderr / row.planted, row.exact_stderr / row.exact)
        return measured(ratio, stderr)

    yield ["planted / exact E Z", *(f"N = {N}" for N in table.N.unique())]
    for (kind, kappa), rows in table.groupby(["patterns", "kappa"], sort=False):
        yield [f"{KINDS[kind]}, κ = {kappa:g}", *(cell(row) for _, row in rows.iterrows())]


def coverage(table: pd.DataFrame) -> Rows:
    yield [
        "network",
        "N",
        "`walker_factor`",
        "families",
        "sweeps",
        "with a bound",
        "within one error",
        "within two",
    ]
    for row in table.itertuples():
        yield [
            *(f"`{row.network}`", str(row.N), f"{row.factor:g}", f"{row.families:.0f}"),
            *(str(row.sweeps), str(row.given), f"{row.within_1:.0%}", f"{row.within_2:.0%}"),
        ]


def populations(roots: Datasets) -> Rows:
    yield ["network", "N", "E Z", "four times the walkers", "bound", "four times the walkers"]
    for network in "committee", "perceptron":
        larger = roots[f"{network}-larger"].isel(N=0)
        both = roots[f"{network}-gaussian-bound"].sel(N=larger.N), larger
        yield [
            *(f"`{larger.attrs['network']}`", str(larger.N.item())),
            *(measured(size.first_moment_Z_mean, size.first_moment_Z_stderr) for size in both),
            *(field(size, "alpha_N_upper") for size in both),
        ]


def variances(table: pd.DataFrame, roots: Datasets) -> Rows:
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
