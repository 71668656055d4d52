"""`capsweep scaling`."""

import textwrap
from pathlib import Path

import click

from ...common.experiment import AXES
from ...common.settings import Setting
from .output import (
    folder_option,
    format_option,
    print_json,
    print_notes,
    print_table,
    set_option,
    setting_options,
)


def _choosing(setting: Setting) -> dict[str, str]:
    return {"metavar": "VALUE", "help": f"Take only the experiments with this {setting.long_name}."}


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option(
    "--method", default="half", show_default=True, help="Which α_N to fit: a column of capacity."
)
@click.option(
    "--form",
    "forms",
    metavar="TERMS",
    multiple=True,
    help="One more correction to try, such as '1/N + N^-1.5'; each term gets an amplitude.",
)
@click.option("--N-min", "N_min", metavar="LIST", help="Smallest sizes to fit from, as in 9,21.")
@setting_options(AXES, _choosing)
@set_option("Take only the experiments with this value of a parameter of yours.")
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
    parameters: tuple[str, ...],
    **choice: str | None,
) -> None:
    """Extrapolate α_N to infinite N in several ways, and compare them.

    Each form is fitted with a free limit, and with the limit pinned at the replica value. "Held
    out" is by how many standard errors a fit without the largest N misses it. Stores with results
    of belief propagation add the shift and the gap, or ln Z − S_B. Those and first_moment add
    upper bounds, and a limit above one is marked as excluded.
    """
    from ..analysis.bethe import bethe_tables
    from ..analysis.bounds import bounds_table
    from ..analysis.pooling import pooled_points
    from ..analysis.results import as_results, chosen
    from ..analysis.scaling import exclusions, scaling, scaling_records, scaling_table
    from ..request.parameters import assignments

    results = chosen(as_results(stores), choice, assignments(parameters))
    fits = scaling(results, method=method, forms=forms, N_min=N_min)
    if output:
        from ..figures.gallery import save_all, scaling_figures

        paths = save_all(scaling_figures(results, fits), output, suffix)
        print_notes(f"wrote {path}" for path in paths)
    if as_json:
        print_json(scaling_records(fits))
    else:
        tables = [scaling_table(fits, series) for series in fits.series.values]
        tables += bethe_tables(fits, pooled_points(results, method))
        for title, columns, rows in *tables, bounds_table(fits):
            print_table(columns, rows, title=title)
            click.echo()
        for paragraph in fits.attrs["summary"], *exclusions(fits):
            click.echo(textwrap.fill(paragraph, 100))
