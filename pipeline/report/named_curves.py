"""What `capsweep theory` shows: a curve by name, as rows and as a figure."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

from ...common.margins import margin_label
from ..curves import tables
from ..curves.published import comparison
from ..curves.stage import Curve, theory_for
from ..curves.variables import LONG_NAMES
from ..errors import InputError, checking_input
from ..request.values import numbers

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
_AXES = ("kappa", "alpha", "T", "K", "bias")


class _Kind(NamedTuple):
    curve: Curve
    options: tuple[str, ...]
    # The function in `figures`, by name as matplotlib loads slowly, and the other curves it shows.
    figure: str | None = None
    companions: tuple[Curve, ...] = ()
    # The dimensions of its variables in a store's `theory` group, if that holds it.
    stored: tuple[str, ...] | None = None


_KINDS = {
    "thresholds": _Kind(tables.thresholds, ("network", "kappa"), stored=()),
    "symmetric": _Kind(
        tables.symmetric,
        ("network", "kappa", "alpha", "T"),
        "overlap_and_entropy",
        (tables.thresholds,),
        ("rs_load",),
    ),
    "margin": _Kind(tables.margin, ("network", "alpha"), "margin_curve", stored=("margin_load",)),
    "frozen": _Kind(
        tables.frozen,
        ("network", "kappa", "alpha"),
        "phase_diagram",
        (tables.thresholds,),
        ("frozen_load",),
    ),
    "committees": _Kind(
        tables.committees,
        ("kappa", "K"),
        "capacity_per_weight",
        (tables.upstart_capacity, tables.simulated),
        ("branches",),
    ),
    "errors": _Kind(
        tables.perceptron_errors, ("kappa", "alpha", "bias"), "upstart_curves.draw_errors"
    ),
    "upstart": _Kind(
        tables.upstart_capacity,
        ("kappa", "K", "rule", "first_unit"),
        "upstart_capacity",
        (tables.simulated,),
        ("units",),
    ),
    "simulated": _Kind(
        tables.simulated,
        ("kappa", "alpha"),
        "upstart_capacity",
        (tables.upstart_capacity,),
        ("simulated_load", "simulated_seed"),
    ),
    "slope": _Kind(tables.upstart_slope, ("kappa", "rule"), "upstart_curves.draw_slope"),
}
# The group's axes need names of their own; a table has no such need.
_HEADINGS = {"temperature": "T", "branches": "K", "units": "K", "simulated_seed": "seed"}
_HEADINGS |= {name: "alpha" for name in LONG_NAMES if name.endswith("load")}
_HEADINGS |= {"slope_kappa": "kappa"}

# The title, the columns and the rows.
Table = tuple[str, list[str], list[list[Any]]]


def show_curve(
    name: str, store: str | None, options: Mapping[str, str | None], figure: Path | None
) -> Table:
    """A curve for these options or from a store's group, also drawn to `figure` if given."""
    given = {key: value for key, value in options.items() if value is not None}
    kind = _KINDS.get(name)
    _check(name, kind, store, given, figure)
    if kind is None:
        return _published()
    with checking_input():
        if store is None:
            table, theory = _computed(kind, given, with_companions=figure is not None)
        else:
            table, theory = _stored(kind, store)
    if figure and kind.figure:
        from .. import figures
        from ..figures import style

        ax = attrgetter(kind.figure)(figures)(theory=theory, ax=style.offscreen_axes()[0])
        style.save_figure(ax.figure, figure)
    return _as_rows(table, _title(name, kind, theory))


def check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: name a file in a folder that exists")


def _check(
    name: str, kind: _Kind | None, store: str | None, given: Mapping[str, str], figure: Path | None
) -> None:
    names = *_KINDS, "published"
    if name not in names:
        raise InputError(f"unknown curve {name!r}: use {', '.join(names)}")
    if store in names and not Path(store).exists():
        raise InputError(f"there is no store at {store}: for that curve, use --curve {store}")
    if store and (kind is None or kind.stored is None):
        raise InputError(f"a store does not hold the curve {name}: leave the store out")
    allowed = kind.options if kind and not store else ()
    for option in given:
        if option not in allowed:
            subject = "a store's curves, which are fixed" if store else f"--curve {name}"
            takes = f", or use {', '.join(map(_flag, allowed))}" if allowed else ""
            raise InputError(f"{_flag(option)} does not apply to {subject}: leave it out{takes}")
    if figure:
        if not (kind and kind.figure):
            raise InputError(f"--curve {name} has no figure: plot another, such as --curve frozen")
        if figure.suffix.lower() not in FIGURE_SUFFIXES:
            raise InputError(f"{figure} names no image format: use {', '.join(FIGURE_SUFFIXES)}")
        check_writable(figure)


def _flag(option: str) -> str:
    return f"-{option}" if len(option) == 1 else f"--{option.replace('_', '-')}"


def _computed(
    kind: _Kind, given: Mapping[str, str], *, with_companions: bool
) -> tuple[xr.Dataset, xr.Dataset]:
    """The curve, and all that its figure shows."""
    values: dict = {
        key: numbers(key, text) if key in _AXES else text for key, text in given.items()
    }
    values["kappa"] = list(map(margin_label, values.get("kappa", ())))
    request = tables.Request(**values, progress=True)
    table = kind.curve(request)
    defaults = replace(request, alpha=(), K=())
    companions = [curve(defaults) for curve in kind.companions if with_companions]
    theory = xr.merge([table, *companions], combine_attrs="no_conflicts")
    margin = request.kappa[0] if request.kappa else 0.0
    return table, theory.assign_attrs(network=request.network, kappa=margin)


def _stored(kind: _Kind, store: str) -> tuple[xr.Dataset, xr.Dataset]:
    theory = theory_for(store)
    if f"{kind.curve.__name__}: " in theory.attrs["omitted"]:
        raise InputError(f"the theory has no such curve for this store: {theory.attrs['omitted']}")
    names = [name for name in LONG_NAMES if name in theory.data_vars]
    return theory[[name for name in names if theory[name].dims == kind.stored]], theory


def _title(name: str, kind: _Kind, theory: xr.Dataset) -> str:
    words = [theory.attrs["network"]] if "network" in kind.options else []
    if "kappa" in kind.options and name != "slope" and theory.sizes.get("kappa", 1) == 1:
        of_upstart = name in ("upstart", "simulated") and "upstart_kappa" in theory.attrs
        words.append(f"κ = {theory.attrs['upstart_kappa' if of_upstart else 'kappa']:g}")
    if "rule" in kind.options:
        words.append(f"{theory.attrs['upstart_rule']} rule")
    if name == "slope":
        words.append("γ ≈ {gamma_amplitude:.4f} exp({gamma_exponent:.3f} κ)".format(**theory.attrs))
    return f"{name}: {', '.join(words)}"


def _as_rows(table: xr.Dataset, title: str) -> Table:
    dims = [str(dim) for dim in next(iter(table.values())).dims]
    points = itertools.product(*(table[dim].values.tolist() for dim in dims))
    values = zip(*(column.values.ravel().tolist() for column in table.values()), strict=True)
    rows = [[*point, *row] for point, row in zip(points, values, strict=True)]
    return title, [*(_HEADINGS.get(dim, dim) for dim in dims), *map(str, table)], rows


def _published() -> Table:
    columns = ["quantity", "published", "published_error", "ours", "agrees", "note"]
    rows = [[getattr(row, column) for column in columns] for row in comparison()]
    return "Published values beside ours", columns, rows
