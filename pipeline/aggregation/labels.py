"""The coordinates that follow from the rest of a dataset. Older stores lack them."""

import numpy as np
import xarray as xr

from ...common.cases import AXES
from .older_roots import updated
from .variables import coordinate

# Attributes can go stale under `concat`, and coordinates cannot.
SETTINGS = (*AXES, "seed")


def labelled(dataset: xr.Dataset) -> xr.Dataset:
    labels = {name: dataset.attrs[name] for name in SETTINGS if name in dataset.attrs}
    if "method" in dataset.coords:
        labels["estimator"] = dataset["method"].values
    if "overlap_bin" in dataset.coords:
        q = 1 - 2 * dataset.overlap_bin.values / dataset.N.values[:, None]
        labels["q"] = np.where(q >= -1, q, np.nan)
    return updated(dataset).assign_coords(
        {name: coordinate(name, it) for name, it in labels.items() if name not in dataset.variables}
    )
