"""Results on stdout, as a table, CSV or JSON."""

import codecs
import csv
import io
import json
import math
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ...common.experiment import SETTINGS
from ...common.settings import Setting

_IN_ASCII = {"−": "-", "–": "-", "±": "+-", "≥": ">=", "≤": "<=", "≈": "~", "√": "sqrt", "∞": "inf"}

format_option = click.option(
    "--format",
    "suffix",
    type=click.Choice(["png", "pdf", "svg"]),
    default="png",
    show_default=True,
    help="The figures' file format.",
)


numbers_option = click.option(
    "--csv", "numbers", is_flag=True, help="Also write the numbers behind each figure."
)


def set_option(purpose: str) -> Callable:
    return click.option("--set", "parameters", metavar="NAME=VALUES", multiple=True, help=purpose)


def folder_option(purpose: str, default: str | None = None) -> Callable:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "-o",
        "--output",
        metavar="DIR",
        type=folder,
        default=default,
        show_default=True,
        help=purpose,
    )


def spell_out_missing_characters() -> None:
    """Where the encoding of stdout or stderr has no α, let them write alpha, and so on."""
    codecs.register_error("capsweep.spell_out", _spelt_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="capsweep.spell_out")


def _spelt_out(error: Any) -> tuple[str, int]:
    character = error.object[error.start]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower(), error.start + 1
    return _IN_ASCII.get(character, ascii(character)[1:-1]), error.start + 1


def setting_options(names: Iterable[str], about: Callable[[Setting], dict[str, Any]]) -> Callable:
    """A flag for each of these settings of the experiment, with the keywords that `about` gives."""

    def decorate(command: Callable) -> Callable:
        for name in reversed(list(names)):
            command = click.option(f"--{name.replace('_', '-')}", **about(SETTINGS[name]))(command)
        return command

    return decorate


def choose_format(as_json: bool, as_csv: bool) -> str:
    """The format that the two flags ask for: json, csv or table."""
    if as_json and as_csv:
        raise click.UsageError("--json and --csv exclude each other: give one.")
    return "json" if as_json else "csv" if as_csv else "table"


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], *, title: str | None = None
) -> None:
    """Print cells as plain text, never cut or wrapped: a cut number is a wrong number."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(Text(column), justify="right")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=10_000)
    if title:
        console.print(Text(title, style="bold"))
    console.print(table)


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print UTF-8 at full precision; a missing value (None or NaN) is an empty field."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([None if _is_missing(value) else value for value in row] for row in rows)
    click.echo(text.getvalue(), nl=False)


def print_json(value: Any) -> None:
    """Print strict JSON: arrays become lists, and NaN and infinities null."""
    click.echo(json.dumps(_plain(value), indent=2, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"note: {note}", err=True)


def _is_missing(value: Any) -> bool:
    return value is None or value != value


def _cell(value: Any) -> str:
    if _is_missing(value):
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
