"""`capsweep capacity`."""

import click

from .output import choose_format, print_csv, print_json, print_notes, print_table


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a list of JSON records.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, one estimate a row.")
def command(stores: tuple[str, ...], as_json: bool, as_csv: bool) -> None:
    """Print α_N with errors, beside the replica prediction.

    Each estimator that has samples gets a column, such as `half` (where half the samples are
    storable) and `mean` (from the mean p_max). `upper` is the bound of first_moment. Errors are one
    standard error. A note says why an estimate is missing.
    """
    from ..analysis.capacity import capacity_records, capacity_table, csv_table, notes_on
    from ..analysis.results import describe, experiments_in
    from ..results.reading import open_with_unfinished

    style = choose_format(as_json, as_csv)
    # Each experiment, with its unfinished sizes and what its notes start with.
    found = []
    for store in stores:
        root, unfinished = open_with_unfinished(store)
        results = experiments_in(root)
        for result in results:
            sizes = {
                case.N for case in unfinished if case.settings().items() <= result.attrs.items()
            }
            names = [store] * (len(stores) > 1) + [describe(result.attrs)] * (len(results) > 1)
            found.append((result, sizes, "".join(f"{name}: " for name in names)))
    records = [row for result, sizes, _ in found for row in capacity_records(result, sizes)]
    if style == "json":
        print_json(records)
    elif style == "csv":
        print_csv(*csv_table(records))
    else:
        for result, _, _ in found:
            columns, rows = capacity_table(result)
            if rows:
                print_table(columns, rows, title=f"Capacity α_N of {describe(result.attrs)}")
    for result, sizes, prefix in found:
        print_notes(prefix + note for note in notes_on(result, sizes))
