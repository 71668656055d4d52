"""`capsweep plot`."""

from pathlib import Path

import click

from .output import folder_option, format_option, numbers_option


@click.command()
@click.argument("stores", metavar="STORE...", nargs=-1, required=True)
@folder_option("The folder for the figures.", "figures")
@format_option
@numbers_option
def command(stores: tuple[str, ...], output: Path, suffix: str, numbers: bool) -> None:
    """Draw the figures of one or several stores, with the theory curves overlaid.

    Prints the path of each. Several experiments get a folder each, and figures of α_N against κ and
    against K.
    """
    from ..figures.gallery import save_all, store_figures

    for path in save_all(store_figures(stores), output, suffix, numbers=numbers):
        click.echo(path)
