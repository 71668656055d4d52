"""`capsweep export`: a sample as a problem for other solvers."""

from typing import Any

import click

from .output import print_notes
from .sample_options import sample_options, take_reading


@click.command()
@sample_options
@click.option("-o", "--output", required=True, metavar="FILE", help="An .opb, .cnf or .lp file.")
@click.option("--force", "overwrite", is_flag=True, help="Replace a file that exists.")
def command(file: str, **options: Any) -> None:
    """Write the sample in FILE for a pseudo-Boolean, SAT or MILP solver.

    FILE is read as by solve. The models of the result, projected on the weights, are exactly the
    solutions, and its header says how to read the weights back.

    \b
      capsweep draw -N 21 -P 22 | capsweep export - -o sample.cnf
    """
    from ..own_samples.files import export_file

    print_notes(export_file(file, take_reading(options), **options))
