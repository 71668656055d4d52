"""The coordinates that follow from the rest of a dataset, and today's form of an older root."""

from collections.abc import Iterable

import xarray as xr

from ...common.ensembles import ENSEMBLES
from ...common.experiment import DEFAULTS, parameters_in
from ...storage.sweep_store.schema import axes_in
from .defined_means import own_corrections
from .statistic import Statistic
from .statistics import STATISTICS
from .variables import ROOT_COORDS, described, setting_coordinate


def labelled(dataset: xr.Dataset) -> xr.Dataset:
    """With a coordinate for each setting: attributes go stale under `concat`, and these cannot."""
    attrs = DEFAULTS | dataset.attrs
    settings = {
        name: described(setting_coordinate(name, [attrs[name]]), attrs[name])
        for name in (*DEFAULTS, *parameters_in(attrs))
        if name not in dataset.variables and name not in axes_in(attrs)
    }
    return with_coordinates(updated(dataset), STATISTICS).assign_coords(settings)


def with_coordinates(root: xr.Dataset, statistics: Iterable[Statistic]) -> xr.Dataset:
    """With the statistics' coordinates, for those of their dimensions that the root has."""
    for coordinate in (declared for statistic in statistics for declared in statistic.coordinates):
        if coordinate.name not in root.variables and set(coordinate.dims) <= set(root.dims):
            labels = coordinate.labels(root) if coordinate.labels else root[coordinate.name].values
            root = root.assign_coords({coordinate.name: described(coordinate, labels)})
    return root


def updated(root: xr.Dataset) -> xr.Dataset:
    """A root of version 0.1.0 as this version would derive it, as far as that needs no samples.

    Such a root is known by its coordinate `method`. Any other dataset passes unchanged.
    """
    if "method" not in root.coords:
        return root
    root = root.drop_vars("estimator", errors="ignore").rename(method="estimator")
    long_name = ROOT_COORDS["estimator"].long_name
    root = root.assign_coords(estimator=root.estimator.assign_attrs(long_name=long_name))
    for corrections in own_corrections, *(statistic.corrections for statistic in STATISTICS):
        root = root.assign(corrections(root))
    if "kappa_eff" in root:
        is_built_in = xr.DataArray(getattr(root, "patterns", "")).isin(list(ENSEMBLES))
        root["kappa_eff"] = root.kappa_eff.where(is_built_in)
    return root
