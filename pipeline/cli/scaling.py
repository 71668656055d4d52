"""`capsweep scaling`."""

import textwrap
from pathlib import Path

import click

from .output import folder_option, format_option, print_json, print_notes, print_table


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option("--method", default="half", show_default=True, help="half, mean or k_opt.")
@click.option(
    "--form",
    "forms",
    metavar="TERMS",
    multiple=True,
    help="One more correction to try, such as '1/N + N^-1.5'; each term gets an amplitude.",
)
@click.option("--N-min", "N_min", metavar="LIST", help="Smallest sizes to fit from, as in 9,21.")
@folder_option("Also draw the figures there.")
@format_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    stores: tuple[str, ...],
    method: str,
    forms: tuple[str, ...],
    N_min: str | None,
    output: Path | None,
    suffix: str,
    as_json: bool,
) -> None:
    """Extrapolate α_N to infinite N in several ways, and compare them.

    Each form is fitted with a free limit, and with the limit pinned at the replica value. "Held
    out" is by how many standard errors a fit without the largest N misses it.
    """
    from ..analysis.results import as_results
    from ..analysis.scaling import scaling, scaling_records, scaling_table

    results = as_results(stores)
    fits = scaling(results, method=method, forms=forms, N_min=N_min)
    if output:
        from ..figures.gallery import save_all, scaling_figures

        paths = save_all(scaling_figures(results, fits), output, suffix)
        print_notes(f"wrote {path}" for path in paths)
    if as_json:
        print_json(scaling_records(fits))
    else:
        for series in fits.series.values:
            title, columns, rows = scaling_table(fits, series)
            print_table(columns, rows, title=title)
            click.echo()
        click.echo(textwrap.fill(fits.attrs["summary"], 100))
