"""`capsweep reproduce`."""

from pathlib import Path

import click

from .output import folder_option, format_option, numbers_option, print_table


@click.command()
@folder_option("The folder for the report, its figures and its stores.", "reproduction")
@format_option
@numbers_option
@click.option("--workers", type=int, help="The number of threads.  [default: all cores]")
def command(output: Path, suffix: str, numbers: bool, workers: int | None) -> None:
    """Reproduce both papers, in one HTML report.

    Runs the published simulations at their published Q and solves the theory, then puts every
    published number beside ours. Takes a few minutes; the same command resumes.
    """
    from ..report.reproduce import reproduce

    path, rows = reproduce(output, suffix, numbers, workers)
    print_table(
        ["quantity", "published", "ours", "verdict"],
        [[row.quantity, row.published, row.ours, row.verdict] for row in rows],
    )
    click.echo(f"\nReport: {path}")
