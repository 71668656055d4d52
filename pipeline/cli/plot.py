"""`capsweep plot`."""

from pathlib import Path

import click

from .output import folder_option, format_option


@click.command()
@click.argument("store")
@folder_option("The folder for the figures.", "figures")
@format_option
def command(store: str, output: Path, suffix: str) -> None:
    """Draw a store's figures, with the theory curves overlaid.

    Prints the path of each. The curves are solved on first use and kept in the store.
    """
    from ..figures.gallery import save_all, store_figures

    for path in save_all(store_figures(store), output, suffix):
        click.echo(path)
