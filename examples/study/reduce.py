"""Reduce the stores of run.sh to the few files that ship with the study.

python examples/study/reduce.py FOLDER_OF_STORES
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

import capsweep

DATA = Path(__file__).parents[2] / "docs" / "study" / "data"
KINDS = "gaussian", "binary"
# A cell is near the end of its solutions if its S_B converged, and is this near to zero.
NEAR_ZERO = 1.0
RESAMPLES = 400


def trimmed(root: xr.Dataset) -> xr.Dataset:
    """Without the histograms that the study does not use, which are most of its bytes."""
    root = root.drop_dims(["k_opt_bin", "k_opt_edge"])
    return root if root.f_samples.any() else root.isel(p_max_bin=[0])


def variances(store: Path) -> Iterator[dict[str, float]]:
    """Of p_max and of P_B. As in `refined`, the many cheap samples take out most of the noise."""
    for N in capsweep.open(store).bethe_gap.dropna("N").N.values:
        samples = capsweep.open_samples(store, N)
        control = squares(samples.refined_control.values)
        of_control = mean_and_error(control)
        excess = {}
        for name, values in ("p_max", samples.refined_p_max), ("p_bethe", samples.p_bethe):
            own = squares(values.dropna("sample").values[: len(control)])
            excess[name] = mean_and_error(own - control[: len(own)])
        yield {
            "N": N,
            **combined("p_max", excess["p_max"], +1, of_control),
            **combined("p_bethe", excess["p_bethe"], +1, of_control),
            **combined("rest", excess["p_max"], -1, excess["p_bethe"]),
        }


def squares(values: NDArray) -> NDArray:
    """Each sample's squared distance from the mean, averaged over its continuations."""
    values = values.astype(float)
    return ((values - values.mean()) ** 2).reshape(len(values), -1).mean(axis=1)


def mean_and_error(values: NDArray) -> tuple[float, float]:
    return values.mean(), values.std(ddof=1) / len(values) ** 0.5


def combined(name: str, one: tuple, sign: int, other: tuple) -> dict[str, float]:
    return {name: one[0] + sign * other[0], f"{name}_stderr": np.hypot(one[1], other[1])}


def clusters(store: Path) -> Iterator[dict[str, float]]:
    """The last solutions of each sample. Its cells are correlated, so whole samples are redrawn."""
    rng = np.random.default_rng(0)
    for N in capsweep.open(store).N.values:
        cells = capsweep.open_samples(store, N).dropna("P", how="all").dropna("sample")
        is_near = ((abs(cells.bethe_entropy) <= NEAR_ZERO) & (cells.bethe_converged == 1)).values
        Q = cells.sizes["sample"]
        sample = np.nonzero(is_near)[1]
        near = [cells[name].values[is_near] for name in ("bethe_entropy", "solutions", "clusters")]
        found = last_solutions(*near, np.ones(len(sample)))
        redrawn = pd.DataFrame(
            last_solutions(*near, np.bincount(rng.integers(Q, size=Q), minlength=Q)[sample])
            for _ in range(RESAMPLES)
        )
        yield {"N": N, "cells": len(sample), **found, **redrawn.std().add_suffix("_stderr")}


def last_solutions(entropy: NDArray, Z: NDArray, groups: NDArray, weights: NDArray) -> dict:
    """For solutions and for clusters: their number over exp(S_B), and how far from Poisson."""
    found = {"empty": np.average(Z == 0, weights=weights), "size": weights @ Z / (weights @ groups)}
    for name, counts in ("solutions", Z), ("clusters", groups):
        found[name] = weights @ counts / (weights @ np.exp(entropy))
        expected = found[name] * np.exp(entropy)
        found[f"{name}_empty"] = np.average(np.exp(-expected), weights=weights)
        found[f"{name}_dispersion"] = weights @ (counts - expected) ** 2 / (weights @ expected)
    return found


def main(folder: Path) -> None:
    DATA.mkdir(exist_ok=True)
    for store in sorted(folder.glob("*.zarr")):
        trimmed(capsweep.open(store)).to_netcdf(DATA / f"{store.stem}.nc", engine="scipy")
    for rows, suffix in (variances, ""), (clusters, "-counts"):
        table = pd.DataFrame(
            {"patterns": kind, **row}
            for kind in KINDS
            for row in rows(folder / f"committee-{kind}{suffix}.zarr")
        )
        table.to_csv(DATA / f"{rows.__name__}.csv", index=False, float_format="%.5g")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
