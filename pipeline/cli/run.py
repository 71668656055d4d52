"""`capsweep run`."""

import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import click

from ...common.experiment import SETTINGS
from ...common.settings import Setting
from ..execution.stopping import WORK_LEFT, Stop, handling_signals
from ..messages import Expendable, format_bytes
from ..request.parameters import assignments, given_parameters
from ..request.sweep import MEASURE_HELP, parse_request
from ..request.sweep_file import read_sweep_file
from . import capacity
from .main import FAILED, INTERRUPTED, report
from .output import print_notes, print_table, set_option, setting_options


def _about(setting: Setting) -> dict[str, str]:
    purpose = setting.help or f"The {setting.long_name}."
    metavar = "LIST" if setting.is_axis else "VALUE"
    return {"metavar": metavar, "help": f"{purpose}  [default: {setting.default}]"}


@click.command()
@click.argument("sweep_file", metavar="[SWEEP.toml]", required=False)
@click.option("-N", "--N", "N", metavar="LIST", help="Sizes, such as 9,15,21 or 9:45:6.")
@click.option("--alpha", metavar="LIST", help="Patterns per weight.  [default: 0.7:1.2:0.05]")
@click.option(
    "-Q",
    "--samples",
    metavar="LIST",
    help="Samples: one count, or one for each N.  [default: 1000]",
)
@click.option("--measure", metavar="LIST", help=f"{MEASURE_HELP} Write yours as module:function.")
@click.option(
    "--recompute",
    metavar="LIST",
    help="Drop the stored values of these functions of yours, after an edit.",
)
@setting_options(SETTINGS, _about)
@set_option("A parameter of your functions, as in bias=0,0.2. Repeat it for others.")
@click.option("--store", metavar="PATH", help="A path or URL.  [default: results.zarr]")
@click.option(
    "--scheduler",
    metavar="WHERE",
    help="threads, processes, or a Dask scheduler's address or file.  [default: threads]",
)
@click.option("--workers", metavar="COUNT", help="Threads or processes.  [default: all cores]")
@click.option("--time-limit", metavar="TIME", help="Stop after 90 (seconds), 30m, 12h or 1:30:00.")
@click.option(
    "--target-error",
    metavar="LIST",
    help="Draw samples until α_N has this standard error (one, or one for each N); Q is the cap.",
)
@click.option("--part", metavar="I/N", help="Take one share of the samples, to merge later.")
@click.option("--progress/--no-progress", default=None, help="Show progress.  [default: on]")
@click.option("--dry-run", is_flag=True, help="Print the cells, core-hours and memory, and stop.")
def command(sweep_file: str | None, dry_run: bool, **flags: Any) -> int | None:
    """Compute a sweep, or what its store still lacks.

    Each option is also a key of SWEEP.toml (as in time_limit = "12h"), and options win.
    Repeated lists add up: -N 9 -N 15 is -N 9,15.
    A list for a setting, such as --kappa 0,0.5, makes that a dimension of the store.
    Exit status: 0 done, 1 failed, 2 bad input, 3 stopped with work left, 130 interrupted.
    """
    with handling_signals(), redirect_stderr(Expendable(sys.stderr)):
        return _run(sweep_file, dry_run, flags)


def _run(sweep_file: str | None, dry_run: bool, flags: dict[str, Any]) -> int | None:
    from ..runs.running import execute

    arguments = {"store": "results.zarr"} | (read_sweep_file(sweep_file) if sweep_file else {})
    parameters = given_parameters(arguments.get("parameters")) | assignments(
        flags.pop("parameters")
    )
    arguments |= {"parameters": parameters} | {
        name: value for name, value in flags.items() if value is not None
    }
    if "N" not in arguments:
        raise click.UsageError("No sizes given: use -N 9,15,21, or a sweep file that has N.")
    sweep, options = parse_request(**arguments)
    if dry_run:
        _print_forecast(sweep, options)
        return None
    outcome = execute(sweep, options)
    if outcome.stop is Stop.INTERRUPTED:
        return report(outcome.shortfall or Stop.INTERRUPTED.value, INTERRUPTED)
    if outcome.shortfall:
        return report(outcome.shortfall, WORK_LEFT if outcome.stop else FAILED)
    if not sweep.part:
        with redirect_stdout(Expendable(sys.stdout)):
            click.get_current_context().invoke(capacity.command, stores=(options.store,))
    return None


def _print_forecast(sweep: Any, options: Any) -> None:
    from ..runs.forecast import forecast

    forecasts, axes = forecast(sweep, options), sweep.demands[0].axes
    columns = ["N", "cells", "P", "Q", "to compute", "s/sample", "timed", "core-hours", "memory"]
    rows = [
        [
            *case.demand.case.settings(axes).values(),
            f"{case.demand.N}, cheap" if case.is_cheap else case.demand.N,
            len(sweep.alpha),
            case.patterns,
            case.samples,
            case.missing,
            f"{'≥' * case.is_bound}{case.pace:.2g}",
            case.timed,
            f"{'≥' * case.is_bound}{case.core_hours:.3g}",
            format_bytes(case.memory),
        ]
        for case in forecasts
    ]
    print_table([*axes, *columns], rows)
    click.echo(
        f"In all: {len(sweep.demands) * len(sweep.alpha)} cells, "
        f"{'at least ' * any(case.is_bound and case.missing for case in forecasts)}"
        f"{sum(case.core_hours for case in forecasts):.3g} core-hours, "
        f"{format_bytes(max(case.memory for case in forecasts))} of memory for each core"
    )
    print_notes([*sweep.notes, *(case.note for case in forecasts if case.note)])
