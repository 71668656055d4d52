"""`capsweep plot`."""

from pathlib import Path

import click

from .output import folder_option, format_option, numbers_option


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@folder_option("The folder for the figures.", "figures")
@format_option
@numbers_option
@click.option(
    "--upstart/--no-upstart",
    default=True,
    help="Also draw capacity_per_weight, whose curves are slow to solve.  [default: on]",
)
def command(
    stores: tuple[str, ...], output: Path, suffix: str, numbers: bool, upstart: bool
) -> None:
    """Draw the figures of one or several stores, with the theory curves overlaid.

    Prints the path of each. Several experiments get a folder each, and figures that compare them,
    such as α_N against κ.
    """
    from ..figures.gallery import save_all, store_figures

    for path in save_all(store_figures(stores, upstart=upstart), output, suffix, numbers=numbers):
        click.echo(path)
