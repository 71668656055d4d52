"""Roots that an earlier version derived, in copies that have no samples to derive them anew."""

import numpy as np
import xarray as xr

from .sums import count_stderr

_OF_THE_FIT = "k_opt_fit", "k_opt_fit_from", "k_opt_fit_to"


def updated(root: xr.Dataset) -> xr.Dataset:
    """Without the numbers that version 0.1.0 gave and this one withholds. Others pass unchanged."""
    if "k_opt_ties" in root or not {"alpha_N", "k_opt_mean", *_OF_THE_FIT} <= set(root):
        return root
    root = root.copy()
    # Each of these settings is a coordinate or an attribute.
    is_gaussian = xr.DataArray(root.patterns == "gaussian")
    is_built_in = is_gaussian | (root.patterns == "binary")
    has_fit = is_gaussian & (root.kappa == 0)
    kept = dict.fromkeys(_OF_THE_FIT, has_fit) | {"kappa_eff": is_built_in}
    kept |= dict.fromkeys(("alpha_N", "alpha_N_stderr"), has_fit | (root.method != "k_opt"))
    for name in kept.keys() & set(root):
        root[name] = root[name].where(kept[name])
    root["k_opt_ties"] = xr.full_like(root.k_opt_mean, np.nan).assign_attrs(long_name="not counted")
    for name in {"solutions_stderr", "clusters_stderr"} & set(root):
        mean, samples = (root[name.replace("stderr", part)].values for part in ("mean", "samples"))
        root[name] = root[name].copy(data=count_stderr(mean, root[name].values, samples))
    if "bethe_entropy_unconverged" in root:
        root["bethe_entropy_used"] = root.bethe_entropy_samples - root.bethe_entropy_unconverged
    for name in (str(dim)[: -len("_index")] for dim in root.dims if str(dim).endswith("_index")):
        if f"{name}_used" in root:  # It counted whole vectors. An entry's count is in its error.
            used = (root[f"{name}_var"] / root[f"{name}_stderr"] ** 2).round()
            root[f"{name}_used"] = used.where(root[f"{name}_mean"].notnull(), 0)
    return root
