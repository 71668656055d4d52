"""Redraw every figure and table of docs/study.md from the data that ship with it.

python examples/study/redraw.py [DOCS_FOLDER]
"""

import re
import sys
from pathlib import Path

import pandas as pd
import tables
import xarray as xr
from growth import interval
from matplotlib.axes import Axes
from tables import KINDS, NETWORKS

import capsweep
from capsweep.pipeline import figures

# The loads at which the entropy is tested: about a pattern in eight short of the capacity.
LOADS = {"committee": 0.8, "perceptron": 0.72}


def main(docs: Path) -> None:
    data = docs / "study" / "data"
    roots = {path.stem: xr.load_dataset(path, engine="scipy") for path in data.glob("*.nc")}

    def results(network: str, *kinds: str) -> list[xr.Dataset]:
        found = [roots[f"{network}-{kind}"] for kind in kinds]
        counts = (roots[f"{network}-{kind}-counts"] for kind in kinds)
        return found + [root.sel(alpha=[LOADS[network]]) for root in counts]

    both = {network: results(network, *KINDS) for network in NETWORKS}
    joint = {
        network: capsweep.scaling(stores, method="refined") for network, stores in both.items()
    }
    fits = {
        (network, kind): joint[network].sel(patterns=[kind]) for network in both for kind in KINDS
    }
    intervals = {key: interval(fit, LOADS[key[0]]) for key, fit in fits.items()}
    tangents = {network: found.tangent for (network, _), found in intervals.items()}

    for network, stores in both.items():
        save(figures.shift_and_gap(stores), docs, f"{network}_shift_and_gap")
        save(figures.entropy_excess(stores), docs, f"{network}_excess")
    save(figures.extrapolations(both["committee"], joint["committee"]), docs, "extrapolations")
    overlaps = figures.overlap_distribution(roots["solution-space"], alpha=0.76)
    save(overlaps, docs, "overlap_distribution")
    write_tables(
        docs / "study.md",
        committee=tables.sizes("committee", roots, fits),
        perceptron=tables.sizes("perceptron", roots, fits),
        intervals=tables.intervals(intervals, fits),
        extrapolations=tables.extrapolations(joint, tangents),
        clusters=tables.clusters(pd.read_csv(data / "clusters.csv"), fits["committee", "gaussian"]),
        variances=tables.variances(pd.read_csv(data / "variances.csv"), roots),
        predictions=tables.predictions(roots["solution-space"]),
    )


def save(ax: Axes, docs: Path, name: str) -> None:
    ax.figure.savefig(docs / "study" / f"{name}.png", dpi=110)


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
