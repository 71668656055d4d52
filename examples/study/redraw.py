"""Redraw every figure and table of docs/study.md from the data that ship with it.

python examples/study/redraw.py [DOCS_FOLDER]
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tables
import xarray as xr
from matplotlib.axes import Axes
from tables import KINDS

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import finish, new_axes, size_colours

NETWORKS = "committee", "perceptron"
FEW_FAMILIES = 10


def main(docs: Path) -> None:
    data = docs / "study" / "data"
    roots = {path.stem: xr.load_dataset(path, engine="scipy") for path in data.glob("*.nc")}
    checks = {path.stem: pd.read_csv(path) for path in data.glob("*.csv")}
    results = {
        network: [roots[f"{network}-{kind}{end}"] for kind in KINDS for end in ("", "-bound")]
        for network in NETWORKS
    }
    joint = {network: capsweep.scaling(results[network], method="refined") for network in NETWORKS}
    fits = {f"{name}-{kind}": joint[name].sel(patterns=kind) for name in NETWORKS for kind in KINDS}

    save(headline(results["committee"]), docs, "capacity_and_bound")
    save(figures.shift_and_gap(results["committee"]), docs, "shift_and_gap")
    save(pushes(checks["pushes"]), docs, "pushes")
    overlaps = figures.overlap_distribution(roots["solution-space"], alpha=0.76)
    save(overlaps, docs, "overlap_distribution")
    write_tables(
        docs / "study.md",
        committee=tables.sizes("committee", roots),
        perceptron=tables.sizes("perceptron", roots),
        five=tables.five(roots["five-gaussian-bound"]),
        intervals=tables.intervals(roots, fits),
        extrapolations=tables.extrapolations(joint),
        counts=tables.counts(checks["counts"]),
        coverage=tables.coverage(checks["coverage"]),
        populations=tables.populations(roots),
        variances=tables.variances(checks["variances"], roots),
        predictions=tables.predictions(roots["solution-space"]),
    )


def headline(results: list[xr.Dataset]) -> Axes:
    ax = figures.capacity_and_bound(results, method="refined")
    ax.set(xlim=(8, 1100), ylim=(0.89, 0.97))
    ax.set_title("How many patterns can a committee of three store?", fontsize="medium")
    ax.axvspan(8, 21.7, color="0.93", zorder=0)
    ax.text(13.2, 0.968, "reach\nin 1992", ha="center", va="top", fontsize="small", color="0.3")
    return ax


def pushes(table: pd.DataFrame) -> Axes:
    ax, colours = new_axes(None), size_colours(table.N)
    for (network, N), rows in table.groupby(["network", "N"]):
        style = "o-" if network == "committee:3" else "s:"
        label = f"$N = {N}$, {network}"
        ax.plot(rows.lean, np.log10(rows.part), style, c=colours[N], ms=3.5, lw=1, label=label)
        few = rows[rows.families < FEW_FAMILIES]
        ax.plot(few.lean, np.log10(few.part), style[0], c=colours[N], ms=3.5, mfc="white")
    ax.plot([], [], "o", c="0.4", ms=3.5, mfc="white", label=f"under {FEW_FAMILIES} families")
    xlabel = r"$(J \cdot m - m \cdot m)/N$ at the stop"
    return finish(ax, xlabel, r"$\log_{10}$ of the part of E$\,Z$", "Gaussian patterns")


def save(ax: Axes, docs: Path, name: str) -> None:
    ax.figure.savefig(docs / "study" / f"{name}.png", dpi=130)


def write_tables(page: Path, **named: tables.Rows) -> None:
    """Each table stands under a comment with its name."""
    text = page.read_text("utf-8")
    for name, (header, *rows) in named.items():
        lines = "".join(
            f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)
        )
        text, found = re.subn(rf"(<!-- {name} -->\n)(\|.*\n)*", rf"\g<1>{lines}", text)
        if found != 1:
            raise ValueError(f"{page} must have the line <!-- {name} --> once")
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "docs")
