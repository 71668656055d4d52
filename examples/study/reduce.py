"""Reduce the stores of run.sh and bounds.sh to the few files that ship with the study.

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


def main(folder: Path) -> None:
    DATA.mkdir(exist_ok=True)
    for store in sorted(folder.glob("*.zarr")):
        trimmed(capsweep.open(store)).to_netcdf(DATA / f"{store.stem}.nc", engine="scipy")
    exact = {kind: folder / f"committee-{kind}.zarr" for kind in KINDS}
    if all(store.exists() for store in exact.values()):
        rows = ({"patterns": kind, **row} for kind in KINDS for row in variances(exact[kind]))
        pd.DataFrame(rows).to_csv(DATA / "variances.csv", index=False, float_format="%.5g")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
