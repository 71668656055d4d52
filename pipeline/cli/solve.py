"""`capsweep solve`: the exact answer for a sample of the user's own."""

from typing import Any

import click

from ..execution.stopping import WORK_LEFT
from ..own_samples.files import MEASURE_HELP, solve_file
from .output import print_json, print_notes
from .sample_options import sample_options, take_reading


@click.command()
@sample_options
@click.option("--measure", multiple=True, metavar="NAMES", help=MEASURE_HELP)
@click.option(
    "--engine", type=click.Choice(["auto", "masks", "gray"]), default="auto", show_default=True
)
@click.option(
    "--scheduler",
    metavar="WHERE",
    help="threads, processes, or a Dask scheduler's address or file.  [default: threads]",
)
@click.option("--workers", metavar="COUNT", help="Threads or processes.  [default: all cores]")
@click.option("--time-limit", metavar="TIME", help="Stop after 90 (seconds), 30m, 12h or 1:30:00.")
@click.option("--progress/--no-progress", default=True, help="Show progress.  [default: on]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(file: str, measure: tuple[str, ...], as_json: bool, **options: Any) -> int | None:
    """Decide exactly whether the sample in FILE can be stored.

    FILE holds one pattern a row, as .npy, .npz, .mat, text or CSV, gzipped or not; - is standard
    input. Labels may have any two values. The exit status is 0 whatever the verdict, and 3 at
    the time limit, when what is not yet proved is given as bounds.

    \b
      capsweep solve patterns.csv --labels last
      capsweep solve xi.npy --labels-file y.npy --network perceptron --json
    """
    names = [name.strip() for listed in measure for name in listed.split(",")]
    result = solve_file(file, take_reading(options), print_notes, measure=names, **options)
    if as_json:
        print_json(result)
    else:
        _print_lines(result)
    return WORK_LEFT if "bounds" in result else None


def _print_lines(result: dict[str, Any]) -> None:
    lines = {name: _as_text(name, value) for name, value in result.items() if name != "bounds"}
    if "bounds" in result:
        lines.setdefault("storable", "not known")
        for name, ends in result["bounds"].items():
            lines[name] = "from {} to {}".format(*(_as_text(name, end) for end in ends))
    width = max(map(len, lines))
    for name, text in lines.items():
        click.echo(f"{name:<{width}}  {text}")


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if getattr(value, "ndim", 0):
        return " ".join(_as_text(name, item) for item in value.tolist())
    if name.endswith("weights"):
        return f"{value:+d}"
    return f"{value:.7g}" if isinstance(value, float) else str(value)
