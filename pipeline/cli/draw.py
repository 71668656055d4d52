"""`capsweep draw`: samples of a sweep as files, for other people's solvers."""

from typing import Any

import click
from click.core import ParameterSource

from .output import print_notes

_OF_A_SET = ("storable_only", "kappa")


@click.command()
@click.option(
    "-N",
    "N",
    type=click.IntRange(min=1),
    required=True,
    help="Inputs a pattern. With -Q it counts weights, of which a full-committee has more.",
)
@click.option("-P", "P", type=int, help="The number of patterns.")
@click.option("--alpha", type=float, help="Instead of -P: the load, rounded as a sweep rounds it.")
@click.option("--sample", default=0, show_default=True, help="Its index; for a set, the first.")
@click.option("--seed", default=0, show_default=True, help="The sweep's seed.")
@click.option("--patterns", default="binary", show_default=True, help="binary or gaussian.")
@click.option("--labels", default="random", show_default=True, help="random or teacher.")
@click.option("--noise", default=0.0, help="The chance that a teacher's label is flipped.")
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help=".npz, .npy, or .csv, .tsv, .txt or .dat with or without .gz.  [default: CSV on stdout]",
)
@click.option("--labels-file", metavar="FILE", help="Write the labels to a file of their own.")
@click.option("--force", "overwrite", is_flag=True, help="Replace files that exist.")
@click.option(
    "-Q",
    "--samples",
    type=click.IntRange(min=1),
    help="Write a set: this many samples with their exact answers, as one .npz.",
)
@click.option("--storable-only", is_flag=True, help="For a set: leave out the other samples.")
@click.option(
    "--network", default="committee:3", show_default=True, help="For a teacher, or a set."
)
@click.option("--alphabet", default="-1/1", show_default=True, help="For a teacher, or a set.")
@click.option("--kappa", default=0.0, show_default=True, help="For a set's answers.")
def command(
    output: str, labels_file: str | None, sample: int, samples: int | None, **options: Any
) -> None:
    """Write one sample of a sweep, or a benchmark set with exact answers.

    \b
      capsweep draw -N 21 -P 19 --sample 7 -o sample.csv
      capsweep draw -N 33 --alpha 0.85 -Q 100 --storable-only -o set.npz
    """
    from ..own_samples.files import draw_file, draw_set, pattern_count

    options["P"] = pattern_count(options["N"], options["P"], options.pop("alpha"))
    if samples is None:
        _refuse(
            "applies to a set: add -Q.",
            *_OF_A_SET,
            *["network", "alphabet"] * (options["labels"] == "random"),
        )
        options = {name: value for name, value in options.items() if name not in _OF_A_SET}
        draw_file(output, labels_file, sample=sample, **options)
        return
    _refuse("applies to one sample: a set holds its own labels.", "labels_file")
    kept = draw_set(output, samples=range(sample, sample + samples), **options)
    print_notes([f"wrote {kept} of {samples} samples to {output}"])


def _refuse(reason: str, *names: str) -> None:
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")
