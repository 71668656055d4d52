"""`capsweep capacity`."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from .output import choose_format, print_csv, print_json, print_notes, print_table

if TYPE_CHECKING:
    import xarray as xr

_CSV_COLUMNS = ("network", "patterns", "N", "samples", "method", "alpha_N", "stderr")
_EXPERIMENT = ("network", "patterns", "kappa", "seed")


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a list of JSON records.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, one estimate a row.")
def command(stores: tuple[str, ...], as_json: bool, as_csv: bool) -> None:
    """Print α_N with errors, beside the replica prediction.

    The methods are `half` (where half the samples are storable), `mean` (from the mean p_max) and
    `k_opt` (the zero of a quadratic fit to mean K_opt). Errors are one standard error.
    """
    from ..analysis.capacity import notes_on
    from ..analysis.results import as_results

    style = choose_format(as_json, as_csv)
    results = as_results(stores)
    if style == "json":
        print_json([record for result in results for record in _records(result)])
    elif style == "csv":
        print_csv(_CSV_COLUMNS, [row for result in results for row in _csv_rows(result)])
    else:
        for result in results:
            _print_table(result)
    for store, result in zip(stores, results, strict=True):
        prefix = f"{store}: " if len(stores) > 1 else ""
        print_notes(prefix + note for note in notes_on(result))


def _records(result: "xr.Dataset") -> list[dict[str, Any]]:
    from ..analysis.capacity import estimates_in
    from ..analysis.results import predicted_capacity

    experiment = {key: result.attrs[key] for key in _EXPERIMENT}
    return [
        experiment | asdict(it) | {"alpha_S": predicted_capacity(result.attrs, it.method)}
        for it in estimates_in(result)
    ]


def _csv_rows(result: "xr.Dataset") -> list[tuple]:
    from ..analysis.capacity import estimates_in

    experiment = result.attrs["network"], result.attrs["patterns"]
    return [
        (*experiment, it.N, it.samples, it.method, it.alpha_N, it.alpha_N_stderr)
        for it in estimates_in(result)
        if not math.isnan(it.alpha_N)
    ]


def _print_table(result: "xr.Dataset") -> None:
    from ..analysis.capacity import capacity_table
    from ..analysis.results import describe

    columns, rows = capacity_table(result)
    if rows:
        print_table(columns, rows, title=f"Capacity α_N of {describe(result.attrs)}")
