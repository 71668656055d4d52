"""`capsweep capacity`."""

import click

from .output import choose_format, print_csv, print_json, print_notes, print_table


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a list of JSON records.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, one estimate a row.")
def command(stores: tuple[str, ...], as_json: bool, as_csv: bool) -> None:
    """Print α_N with errors, beside the replica prediction.

    The methods are `half` (where half the samples are storable), `mean` (from the mean p_max),
    `k_opt` (the zero of a quadratic fit to mean K_opt) and `refined` (the same number as `mean`,
    from less work). Errors are one standard error.
    """
    from ..analysis.capacity import (
        CSV_COLUMNS,
        capacity_records,
        capacity_table,
        csv_rows,
        notes_on,
    )
    from ..analysis.results import as_results, describe
    from ..results.reading import unfinished_sizes

    style = choose_format(as_json, as_csv)
    results = as_results(stores)
    unfinished = [unfinished_sizes(store) for store in stores]
    if style == "json":
        print_json([it for each in map(capacity_records, results, unfinished) for it in each])
    elif style == "csv":
        print_csv(CSV_COLUMNS, [row for result in results for row in csv_rows(result)])
    else:
        for result in results:
            columns, rows = capacity_table(result)
            if rows:
                print_table(columns, rows, title=f"Capacity α_N of {describe(result.attrs)}")
    for store, notes in zip(stores, map(notes_on, results, unfinished), strict=True):
        prefix = f"{store}: " if len(stores) > 1 else ""
        print_notes(prefix + note for note in notes)
