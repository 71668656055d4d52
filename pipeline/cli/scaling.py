"""`capsweep scaling`."""

import textwrap
from pathlib import Path

import click

from .output import folder_option, format_option, print_json, print_notes, print_table


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@click.option("--method", default="half", show_default=True, help="half, mean, k_opt or refined.")
@click.option(
    "--form",
    "forms",
    metavar="TERMS",
    multiple=True,
    help="One more correction to try, such as '1/N + N^-1.5'; each term gets an amplitude.",
)
@click.option("--N-min", "N_min", metavar="LIST", help="Smallest sizes to fit from, as in 9,21.")
@click.option("--network", metavar="NAME", help="Take only this network from the stores.")
@click.option("--patterns", metavar="NAME", help="Take only this kind of pattern.")
@click.option("--kappa", metavar="NUMBER", help="Take only this margin.")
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
    **choice: str | None,
) -> None:
    """Extrapolate α_N to infinite N in several ways, and compare them.

    Each form is fitted with a free limit, and with the limit pinned at the replica value. "Held
    out" is by how many standard errors a fit without the largest N misses it. Stores with the
    measures p_bethe, or solutions and bethe_entropy, add the shift and the gap, or ln Z − S_B and
    upper bounds.
    """
    from ..analysis.bethe import bethe_tables
    from ..analysis.bounds import bounds_table
    from ..analysis.results import as_results, chosen
    from ..analysis.scaling import exclusions, has_bethe, scaling, scaling_records, scaling_table

    results = chosen(as_results(stores), **choice)
    fits = scaling(results, method=method, forms=forms, N_min=N_min)
    if output:
        from ..figures.gallery import save_all, scaling_figures

        paths = save_all(scaling_figures(results, fits), output, suffix)
        print_notes(f"wrote {path}" for path in paths)
    if as_json:
        print_json(scaling_records(fits))
    else:
        tables = [scaling_table(fits, series) for series in fits.series.values]
        if has_bethe(fits):
            tables += [*bethe_tables(fits), bounds_table(fits)]
        for title, columns, rows in tables:
            print_table(columns, rows, title=title)
            click.echo()
        click.echo(textwrap.fill(fits.attrs["summary"], 100))
        for sentence in exclusions(fits):
            # The output for plain results is fixed, so for them this is a note.
            click.echo(textwrap.fill(sentence, 100), err=not has_bethe(fits))
