"""The estimates of α_N in a result, with what the reader must know to trust them."""

import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any

import xarray as xr

from ...workers.model.experiment import MAX_PATTERNS, Experiment
from ..aggregation.estimates import (
    FIT_TERMS,
    METHODS,
    is_too_coarse,
    k_opt_objection,
    never_unstorable,
    positive_rows,
)
from ..aggregation.labels import SETTINGS
from .results import capacity_origin, finished_cells, predicted_capacity

CSV_COLUMNS = (
    "network",
    "patterns",
    "N",
    "samples",
    "method",
    "alpha_N",
    "stderr",
    "kappa",
    "seed",
)

_NO_ESTIMATE = (
    "α_N needs finished samples of storable, k_opt or refined, and there are none; for other "
    "measures use capsweep plot, or capsweep.open"
)
_UNFINISHED = (
    "samples are missing, and only those before the first gap count: finish the run, or merge "
    "the remaining parts"
)


@dataclass(frozen=True)
class Estimate:
    N: int
    samples: int
    method: str
    alpha_N: float
    alpha_N_stderr: float
    # The range of P/N in the quadratic fit, for the method k_opt.
    window: tuple[float, float] | None = None
    note: str | None = None


def estimates_in(result: xr.Dataset, unfinished: Set[int] = frozenset()) -> list[Estimate]:
    """One estimate for each N and each method whose measure has samples; α_N may be NaN.

    The `unfinished` sizes lack samples that were asked for, so a larger Q would not help them.
    """
    sizes = [result.sel(N=N) for N in result.N.values]
    found = [
        _estimate(size, method, int(size.N) in unfinished)
        for size in sizes
        for method in METHODS
        if method in result.method
    ]
    return [estimate for estimate in found if estimate.samples]


def notes_on(result: xr.Dataset, unfinished: Set[int] = frozenset()) -> list[str]:
    """Why estimates are missing or doubtful, each reason once with the sizes it concerns."""
    if "part" in result.attrs:
        return [f"part {result.attrs['part']} of a sweep gives no estimates: merge the parts"]
    estimates = estimates_in(result, unfinished)
    idle = set(result.N.values.tolist()) - {estimate.N for estimate in estimates}
    notes = _by_reason(estimates, **{_UNFINISHED: unfinished, _NO_ESTIMATE: idle})
    if steps := Experiment.of(result.attrs).margin_steps(result.N.values.tolist()):
        notes.append(steps)
    return notes


def why_missing(results: Sequence[xr.Dataset], method: str) -> str:
    """The reasons why sizes that have samples for this method have no α_N with an error."""
    estimates = (estimate for result in results for estimate in estimates_in(result))
    return "; ".join(_by_reason(estimate for estimate in estimates if estimate.method == method))


def _by_reason(estimates: Iterable[Estimate], **others: Set[int]) -> list[str]:
    sizes = {note: set(Ns) for note, Ns in others.items() if Ns}
    for estimate in estimates:
        if estimate.note:
            sizes.setdefault(estimate.note, set()).add(estimate.N)
    return [f"N = {', '.join(map(str, sorted(Ns)))}: {note}" for note, Ns in sizes.items()]


def capacity_table(result: xr.Dataset) -> tuple[list[str], list[list[str]]]:
    """Columns and rows of text: one row for each N, then the replica prediction."""
    estimates = {(it.N, it.method): it for it in estimates_in(result)}
    methods = [method for method in METHODS if any(key[1] == method for key in estimates)]
    rows = []
    for N in sorted({N for N, _ in estimates}):
        found = [estimates.get((N, method)) for method in methods]
        counts = " / ".join(dict.fromkeys(str(it.samples) for it in found if it))
        values = [with_error(it.alpha_N, it.alpha_N_stderr) if it else "-" for it in found]
        window = next((it.window for it in found if it and it.window), None)
        rows.append([str(N), counts, *values, "{:.2f}–{:.2f}".format(*window) if window else "-"])
    if rows:
        limit = predicted_capacity(result.attrs)
        limits = ["-" if math.isnan(limit) else f"{limit:.4f}"] * len(methods)
        rows.append(["∞", f"{capacity_origin(result.attrs)} α_S", *limits, ""])
    columns = ["N", "samples", *methods, *(["fit window"] if "k_opt" in methods else [])]
    return columns, [row[: len(columns)] for row in rows]


def capacity_records(result: xr.Dataset, unfinished: Set[int]) -> list[dict[str, Any]]:
    """Each estimate with its experiment and its replica prediction."""
    experiment = asdict(Experiment.of(result.attrs))
    return [
        experiment | asdict(it) | {"alpha_S": predicted_capacity(result.attrs)}
        for it in estimates_in(result, unfinished)
    ]


def csv_rows(result: xr.Dataset) -> list[tuple]:
    """The estimates that exist, under `CSV_COLUMNS`."""
    network, patterns, kappa, seed = (result.attrs[key] for key in SETTINGS)
    return [
        (network, patterns, it.N, it.samples, it.method, it.alpha_N, it.alpha_N_stderr, kappa, seed)
        for it in estimates_in(result)
        if not math.isnan(it.alpha_N)
    ]


def _estimate(size: xr.Dataset, method: str, unfinished: bool) -> Estimate:
    alpha_N = float(size.alpha_N.loc[method])
    stderr = float(size.alpha_N_stderr.loc[method])
    samples, window, note = int(size.f_samples.max()), None, None
    if (
        method in ("half", "mean")
        and math.isnan(alpha_N)
        and never_unstorable(size.p_max_hist.fillna(0).values)
    ):
        note = f"samples never became unstorable within {MAX_PATTERNS} patterns, so there is no α_N"
    if method == "refined":
        samples = int(size.refined_samples.max())
    if method == "k_opt":
        cells = finished_cells(size, "k_opt")
        if size.k_opt_fit_from.notnull():
            window = float(size.k_opt_fit_from), float(size.k_opt_fit_to)
            inside = (cells.alpha_eff >= window[0]) & (cells.alpha_eff <= window[1])
            cells = cells.isel(alpha=inside.values) if inside.any() else cells
        samples = min(cells.k_opt_samples.values.tolist(), default=0)
        note = _k_opt_note(cells, alpha_N, window) if samples else None
    if not note and math.isnan(stderr) and not math.isnan(alpha_N):
        note = "too few samples for an error: raise Q"
    if unfinished and note and note.endswith("raise Q"):
        note = _UNFINISHED
    return Estimate(int(size.N), samples, method, alpha_N, stderr, window, note)


def _k_opt_note(
    cells: xr.Dataset, alpha_N: float, window: tuple[float, float] | None
) -> str | None:
    if not math.isnan(alpha_N):
        return None
    ties = float(cells.k_opt_ties.max())
    if objection := k_opt_objection(Experiment.of(cells.attrs), ties):
        return f"k_opt gives no α_N, as {objection}: use half or mean"
    if math.isnan(ties):
        return "this root is too old to show whether K_opt has ties: open its whole store"
    if window and is_too_coarse(window, int(cells.N)):
        return "the grid is so coarse that the fit to mean K_opt would be biased: add α near α_N"
    if window:
        return "the fit to mean K_opt has no zero within its window: widen the grid, or raise Q"
    positive = positive_rows(cells.k_opt_mean.values, cells.k_opt_samples.values)
    if positive in (0, cells.sizes["alpha"]):
        way = "larger" if positive else "smaller"
        return f"the grid does not bracket the zero of mean K_opt: add {way} α"
    return f"the fit to mean K_opt needs {FIT_TERMS} distinct P: add more α"


def with_error(value: float, stderr: float) -> str:
    """A value rounded to two digits of its error.

    >>> with_error(0.93071, 0.00052), with_error(0.9, math.nan), with_error(math.nan, math.nan)
    ('0.93071 ± 0.00052', '0.900 ± ?', '-')
    """
    if math.isnan(value):
        return "-"
    if not 0 < stderr < math.inf:
        return f"{value:.3f} ± ?"
    decimals = max(1 - math.floor(math.log10(stderr)), 0)
    return f"{value:.{decimals}f} ± {stderr:.{decimals}f}"
