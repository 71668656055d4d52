"""`capsweep theory`."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import click

from .output import choose_format, print_csv, print_json, print_table

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("store", required=False)
@click.option("--curve", default="thresholds", metavar="CURVE", help="One of the curves above.")
@click.option("--network", help="As for run, or committee:inf.  [default: committee:3]")
@click.option(
    "--kappa", metavar="LIST", help="The margin; a list for thresholds and slope.  [default: 0]"
)
@click.option("--alpha", metavar="LIST", help="Loads, such as 0.5,1 or 0.1:0.9:0.1.")
@click.option("-T", "T", metavar="LIST", help="Temperatures, for symmetric.  [default: 0]")
@click.option(
    "-K", "K", metavar="LIST", help="Numbers of hidden units, for committees and upstart."
)
@click.option("--bias", metavar="LIST", help="Biases of the targets, for errors.  [default: 0]")
@click.option("--rule", help="How upstart counts false alarms: additive (default) or overlap.")
@click.option("--first-unit", help="Upstart's first threshold: pinned at 0 (default) or free.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of JSON records.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("-o", "--output", type=_FILE, help="Write to this file: .csv, .json or a table.")
@click.option("--plot", type=_FILE, help="Also draw the curve to this .png, .pdf or .svg file.")
def command(
    store: str | None,
    curve: str,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
    plot: Path | None,
    **options: str | None,
) -> None:
    """Print, write or draw the replica and upstart curves.

    With a STORE, the curves are those for its network and margin, and are saved in it.

    \b
    Tree machines with ±1 weights:
      thresholds  α_S, α_AT, α_E and the bounds (the default)
      symmetric   overlap q, energy and entropy S against α, at any T
      margin      the optimal margin κ(α)
      frozen      T_c(α) and the ground-state error: the phase diagram
      committees  α_S against K

    \b
    Networks with real weights:
      errors      least error rates of one perceptron
      upstart     α_c(K) for both ansätze, and the Mitchison–Durbin bound
      simulated   hidden units that the algorithm builds on random samples
      slope       γ = dα_c/d ln K against κ

    The curve `published` sets the papers' numbers beside ours.
    """
    from ..report.named_curves import check_writable, show_curve

    style = choose_format(as_json, as_csv)
    if output is None:
        _print(style, *show_curve(curve, store, options, plot))
        return
    check_writable(output)
    if style == "table" and output.suffix.lower() in (".csv", ".json"):
        style = output.suffix.lower()[1:]
    table = show_curve(curve, store, options, plot)
    with redirect_stdout(io.StringIO()) as text:
        _print(style, *table)
    output.write_text(text.getvalue(), encoding="utf-8")


def _print(style: str, title: str, columns: list[str], rows: list[list]) -> None:
    if style == "json":
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif style == "csv":
        print_csv(columns, rows)
    else:
        print_table(columns, rows, title=title)
