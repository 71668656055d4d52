"""`capsweep status`."""

from typing import Any

import click

from ...common.cases import in_words
from ...common.experiment import DEFAULTS, is_unsaid
from ..messages import format_duration, format_time_left
from .output import print_json, print_notes, print_table


@click.command()
@click.argument("store", default="results.zarr")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(store: str, as_json: bool) -> None:
    """Show what is done, what is left, and the time that will take."""
    from ..results.status import status

    report = status(store)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    print_notes(f"{line}; repeat the run to compute them again" for line in report["damage"])


def _print_report(report: dict[str, Any]) -> None:
    parameters = report.get("parameters", {})
    values = {key: report[key] for key in DEFAULTS} | parameters
    axes = [key for key in values if isinstance(values[key], list)]
    shared = {
        key: values[key] for key in values if key not in axes and not is_unsaid(key, values[key])
    }
    title = f"{report['store']}: {in_words(shared)}"
    rows = [
        [
            *((size | size.get("parameters", {}))[key] for key in axes),
            size["N"],
            ",".join(size["measure"]),
            size["samples"],
            size["done"],
            size["left"],
            format_duration(size["cpu_seconds"]),
            "≥ " * size["is_lower_bound"] + format_duration(size["core_seconds_left"])
            if size["left"]
            else None,
        ]
        for size in report["sizes"]
    ]
    print_table(
        [*axes, "N", "measure", "samples", "done", "left", "CPU used", "CPU left"],
        rows,
        title=f"{title}, part {report['part']}" if report["part"] else title,
    )
    if report["complete"]:
        click.echo("Complete.")
        return
    state = "Running" if report["running"] else "Unfinished (repeat the run to resume)"
    cores = "1 core" if report["workers"] == 1 else f"{report['workers']} cores"
    left = format_time_left(report["seconds_left"], report["is_lower_bound"])
    click.echo(f"{state}: {left} on {cores}.")
