"""The options of the commands that read one sample from a file."""

from collections.abc import Callable
from typing import Any

import click

from ...common.experiment import SETTINGS

_OPTIONS = (
    click.argument("file"),
    click.option(
        "--labels",
        metavar="WHERE",
        help="last, first, the name or number of a column, the name of an array, first-line, "
        "last-line, or none if all are +1.  [default: the one named label, y or the like]",
    ),
    click.option("--labels-file", metavar="FILE", help="A second file with one label a pattern."),
    click.option(
        "--zeros",
        type=click.Choice(["minus", "keep"]),
        help="For 0/1 coding: whether inputs of 0 stand for -1 or stay 0.",
    ),
    click.option(
        "-N",
        "N",
        type=click.IntRange(min=1),
        help="Inputs a pattern, where patterns are wrapped over lines or a column is in doubt.",
    ),
    click.option("--index", type=int, help="Which sample of a set to take, counting from 0."),
    click.option(
        "--network", default="committee:3", show_default=True, help=SETTINGS["network"].help
    ),
    click.option(
        "--kappa", default=0.0, show_default=True, help="The margin a branch must exceed."
    ),
    click.option("--alphabet", default="-1/1", show_default=True, help=SETTINGS["alphabet"].help),
)


def sample_options(command: Callable) -> Callable:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Move out those that say how the file is to be read."""
    return {name: options.pop(name) for name in ("labels", "labels_file", "zeros", "N", "index")}
