"""The estimates of α_N in a result, with what the reader must know to trust them."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any

import xarray as xr

from ...common.experiment import OPTIONAL, SETTINGS, Experiment, is_unsaid
from ..aggregation.statistics import BOUNDS, ESTIMATORS, ESTIMATORS_OF
from .results import capacity_origin, predicted_capacity

_COLUMNS = ("network", "patterns", "N", "samples", "method", "alpha_N", "stderr", "kappa", "seed")

_METHODS = ESTIMATORS | BOUNDS
_NO_ESTIMATE = (
    f"α_N needs finished samples of {' or '.join(ESTIMATORS_OF)}, and there are none; for other "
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
    # The range of P/N, if the estimate comes from a fit.
    window: tuple[float, float] | None = None
    note: str | None = None

    def __str__(self) -> str:
        return with_error(self.alpha_N, self.alpha_N_stderr)


def estimates_in(result: xr.Dataset, unfinished: Set[int] = frozenset()) -> list[Estimate]:
    """One estimate for each N and each method or bound whose measure has samples; α_N may be NaN.

    The `unfinished` sizes lack samples that were asked for, so a larger Q would not help them.
    """
    sizes = [result.sel(N=N) for N in result.N.values]
    bounds = [name for name in BOUNDS if f"alpha_N_{name}" in result]
    found = [
        _estimate(size, method, int(size.N) in unfinished)
        for size in sizes
        for method in result.estimator.values.tolist() + bounds
    ]
    return [estimate for estimate in found if estimate.samples]


def notes_on(result: xr.Dataset, unfinished: Set[int] = frozenset()) -> list[str]:
    """Why estimates or their errors are missing, each reason once with the sizes it concerns."""
    if "part" in result.attrs:
        return [f"part {result.attrs['part']} of a sweep gives no estimates: merge the parts"]
    estimates = estimates_in(result, unfinished)
    idle = set(result.N.values.tolist()) - {estimate.N for estimate in estimates}
    notes = _by_reason(estimates, {_UNFINISHED: unfinished, _NO_ESTIMATE: idle})
    if steps := Experiment.of(result.attrs).margin_steps(result.N.values.tolist()):
        notes.append(steps)
    return notes


def why_missing(results: Sequence[xr.Dataset], method: str) -> str:
    """The reasons why sizes that have samples for this method have no α_N with an error."""
    estimates = (estimate for result in results for estimate in estimates_in(result))
    chosen = (estimate for estimate in estimates if estimate.method == method)
    return "; ".join(_by_reason(chosen, {}))


def _by_reason(estimates: Iterable[Estimate], others: Mapping[str, Set[int]]) -> list[str]:
    """A line for each note of the estimates, and for each of the `others`, with its sizes."""
    sizes = {note: set(Ns) for note, Ns in others.items() if Ns}
    for estimate in estimates:
        if estimate.note:
            sizes.setdefault(estimate.note, set()).add(estimate.N)
    return [f"N = {', '.join(map(str, sorted(Ns)))}: {note}" for note, Ns in sizes.items()]


def capacity_table(result: xr.Dataset) -> tuple[list[str], list[list[str]]]:
    """Columns and rows of text: one row for each N, then the replica prediction."""
    estimates = {(estimate.N, estimate.method): estimate for estimate in estimates_in(result)}
    methods = [method for method in _METHODS if any(key[1] == method for key in estimates)]
    windows = {estimate.N: estimate.window for estimate in estimates.values() if estimate.window}
    rows = []
    for N in sorted({N for N, _ in estimates}):
        found = {method: estimates[N, method] for method in methods if (N, method) in estimates}
        counts = " / ".join(dict.fromkeys(str(estimate.samples) for estimate in found.values()))
        values = [str(found.get(method, "-")) for method in methods]
        window = "{:.2f}–{:.2f}".format(*windows[N]) if N in windows else "-"
        rows.append([str(N), counts, *values, window])
    if rows:
        limit = predicted_capacity(result.attrs)
        limits = ["-" if math.isnan(limit) else f"{limit:.4f}"] * len(methods)
        rows.append(["∞", f"{capacity_origin(result.attrs)} α_S", *limits, ""])
    columns = ["N", "samples", *methods, *(["fit window"] if windows else [])]
    return columns, [row[: len(columns)] for row in rows]


def capacity_records(result: xr.Dataset, unfinished: Set[int]) -> list[dict[str, Any]]:
    """Each estimate with its experiment and its replica prediction."""
    experiment = Experiment.of(result.attrs)
    settings = {name: value for name, value in experiment.values.items() if name in SETTINGS}
    settings |= {"parameters": dict(experiment.parameters)} if experiment.parameters else {}
    limit = {"alpha_S": predicted_capacity(result.attrs)}
    return [settings | asdict(estimate) | limit for estimate in estimates_in(result, unfinished)]


def csv_table(records: Sequence[dict[str, Any]]) -> tuple[list[str], list[list]]:
    """Of `capacity_records`, the estimates that exist. A further setting in use gets a column."""
    used = (name for name in OPTIONAL if not all(is_unsaid(name, row[name]) for row in records))
    parameters = sorted({name for row in records for name in row.get("parameters", ())})
    columns = [*_COLUMNS, *used]
    keys = ["alpha_N_stderr" if column == "stderr" else column for column in columns]
    rows = (row for row in records if not math.isnan(row["alpha_N"]))
    return columns + parameters, [
        [*(row[key] for key in keys), *map(row.get("parameters", {}).get, parameters)]
        for row in rows
    ]


def _estimate(size: xr.Dataset, method: str, is_unfinished: bool) -> Estimate:
    if method in BOUNDS:
        alpha_N, stderr = float(size[f"alpha_N_{method}"]), float(size[f"alpha_N_{method}_stderr"])
    else:
        alpha_N, stderr = float(size.alpha_N.loc[method]), float(size.alpha_N_stderr.loc[method])
    samples, note, window = _METHODS[method].basis(size)
    if not math.isnan(alpha_N):
        note = "too few samples for an error: raise Q" if math.isnan(stderr) else None
    if is_unfinished and note and note.endswith("raise Q"):
        note = _UNFINISHED
    return Estimate(int(size.N), samples, method, alpha_N, stderr, window, note)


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
