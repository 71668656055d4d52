"""`capsweep merge`."""

import click

from .main import FAILED, report


@click.command()
@click.argument("sources", metavar="STORE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--store",
    metavar="PATH",
    default="results.zarr",
    show_default=True,
    help="The store to merge into, new or existing.",
)
def command(sources: tuple[str, ...], store: str) -> int | None:
    """Take the union of stores of the same experiments, such as the parts of a job array.

    If samples are missing, the rest is merged, the parts to rerun are named, and the exit
    status is 1.
    """
    from ..results.merging import merge

    if holes := merge(sources, store):
        return report(f"merged into {store}, but {'; '.join(holes)}", FAILED)
    return report(f"merged into {store}, which is complete", 0)
