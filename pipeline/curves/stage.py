"""The theory stage: the curves for one network and margin, kept in a store's `theory` group."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress

import xarray as xr

from ...common.experiment import is_unsaid
from ...storage.sweep_store.location import StoreLike
from ...storage.sweep_store.locking import write_lock
from ...storage.sweep_store.schema import THEORY
from ...storage.sweep_store.store import Store, find_destination
from ..errors import InputError
from ..results.stores import SCHEMA, load
from . import tables
from .variables import LONG_NAMES, undefined

# Raise this when the curves or their axes change, so that stored ones are computed again.
_THEORY_VERSION = 1

Curve = Callable[[tables.Request], xr.Dataset]

_REPLICA = (tables.thresholds, tables.symmetric, tables.margin, tables.frozen)
_UPSTART = (tables.upstart_capacity, tables.simulated)
# What figures may count on for every network, by its axis.
_ALWAYS_HELD = {
    None: ("alpha_S", "alpha_annealed", "replicon", "p_max_variance_slope"),
    "rs_load": ("entropy", "overlap"),
    "margin_load": ("optimal_margin",),
    "frozen_load": ("ground_state_error", "T_c"),
}

_computed: dict[tuple[Curve, str, float], xr.Dataset] = {}


def theory_for(store: StoreLike) -> xr.Dataset:
    """The store's `theory` group, which is computed and saved on first use."""
    found = load(store, root_will_do=True)
    if {"network", "kappa"} & set(found.axes):
        raise InputError(
            f"{found.location} holds several networks or margins, and no curves: leave the store "
            "out, and give --network and --kappa"
        )
    if not is_unsaid("alphabet", found.identity.get("alphabet")):
        raise InputError(
            f"{found.location} has other weights than ±1, for which these curves do not hold: use "
            "capsweep capacity, or replica.symmetric_solution in Python"
        )
    if not is_unsaid("labels", found.identity.get("labels")):
        raise InputError(
            f"{found.location} has a teacher, for which these curves do not hold: use capsweep "
            "plot, or replica.learning in Python"
        )
    if (saved := saved_theory(store)) is not None:
        return saved
    curves = theory_curves(found.attrs["network"], found.attrs["kappa"], progress=True)
    if not write_theory(store, curves):
        warnings.warn(
            "the theory curves were not saved, as the store is read-only, in use by a run, or "
            "holds another program's work in their way",
            stacklevel=2,
        )
    return curves


def saved_theory(store: StoreLike) -> xr.Dataset | None:
    found = load(store, root_will_do=True)
    saved = found.read_theory()
    wanted = _identity(found.attrs.get("network"), found.attrs.get("kappa"))
    return saved if saved is not None and wanted.items() <= saved.attrs.items() else None


def overlay(curve: Curve, network: str, kappa: float) -> xr.Dataset:
    """Just this curve; nothing if the theory does not give it."""
    try:
        return _solved(curve, network, kappa, progress=False).squeeze(drop=True)
    except ValueError:
        return xr.Dataset()


def write_theory(store: StoreLike, dataset: xr.Dataset) -> bool:
    """Replace the `theory` group. False if that cannot be done, or not without harm."""
    location = load(store, root_will_do=True).location
    with suppress(ValueError, OSError), write_lock(location, wait=False):
        found = find_destination(location, SCHEMA)
        if found and _holds_only_curves(found):
            found.write_theory(dataset)
            return True
    return False


def _holds_only_curves(store: Store) -> bool:
    group = store.catalog.nodes.get(THEORY)
    return group is None or (
        "theory_version" in group["attributes"]
        and store.catalog.arrays(THEORY).keys() <= LONG_NAMES.keys()
    )


def theory_curves(
    network: str, kappa: float, *, progress: bool = False, upstart: bool = True
) -> xr.Dataset:
    """What a store's `theory` group holds; without the slower `upstart` part, the overlays alone.

    A curve that the theory does not give is NaN, and the attribute `omitted` says why.
    """
    omitted: list[str] = []

    def solved(curves: Sequence[Curve], network: str, kappa: float) -> list[xr.Dataset]:
        found = []
        for curve in curves:
            try:
                found.append(_solved(curve, network, kappa, progress))
            except ValueError as error:
                omitted.append(f"{curve.__name__}: {error}")
        return found

    parts = solved(_REPLICA, network, kappa)
    if upstart:
        parts += solved([tables.committees], "", kappa)
        # The upstart theory covers margins from 0 to 1. Its figures name the one they show.
        parts += solved(_UPSTART, "", kappa if 0 <= kappa <= 1 else 0.0)
    group = xr.merge(parts, combine_attrs="no_conflicts").squeeze(drop=True)
    for axis, names in _ALWAYS_HELD.items():
        group.update({name: undefined(name, axis) for name in names if name not in group})
    return group.assign_attrs(_identity(network, kappa), omitted="; ".join(omitted))


def _solved(curve: Curve, network: str, kappa: float, progress: bool) -> xr.Dataset:
    """One curve on its default axes, computed once in a process."""
    kappa = 0.0 if curve is tables.margin else kappa  # That curve runs over all margins.
    key = curve, network, kappa
    if key not in _computed:
        # What these warnings say is in the curves: `replicon`, `margin_is_stable` and NaN.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            _computed[key] = curve(tables.Request(network, [kappa], progress=progress))
    return _computed[key].copy(deep=True)


def _identity(network: object, kappa: object) -> dict[str, object]:
    return {"network": network, "kappa": kappa, "theory_version": _THEORY_VERSION}
