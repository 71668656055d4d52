"""The sets of figures that the commands write."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from ..analysis.results import as_result, describe
from ..analysis.scaling import has_bethe
from ..curves import tables
from ..curves.stage import theory_for
from ..errors import InputError
from . import (
    bethe,
    finite_size,
    replica_curves,
    solution_space,
    stability,
    storability,
    upstart_curves,
)
from .cells import cells_by_size
from .style import NothingToDraw, offscreen_axes, save_figure

# A file's name without its suffix, and a matplotlib figure.
Named = tuple[str, Any]

_OF_RESULT = (
    storability.storable_fraction,
    storability.capacity_by_size,
    stability.k_opt_mean,
    stability.optimal_margin,
    solution_space.entropy,
    solution_space.ground_state_error,
    solution_space.overlap_mean,
    solution_space.overlap_distribution,
)


def store_figures(store: str) -> Iterator[Named]:
    """Every figure that a store has data for, with its `theory` group overlaid."""
    result = as_result(store)
    if not any(it.any() for name, it in result.items() if str(name).endswith("_samples")):
        raise NothingToDraw(f"there is nothing to draw: {store} has no finished samples yet")
    return _store_figures(store, result)


def _store_figures(store: str, result: xr.Dataset) -> Iterator[Named]:
    theory = theory_for(store)
    yield from result_figures(result, theory)
    both = partial(upstart_curves.capacity_per_weight, result, theory=theory)
    yield from _drawn({"capacity_per_weight": both})


def result_figures(result: xr.Dataset, theory: xr.Dataset | None) -> Iterator[Named]:
    yield from _drawn({it.__name__: partial(it, result, theory=theory) for it in _OF_RESULT})
    if result.k_opt_samples.any():
        sizes = cells_by_size(result, "k_opt")
        panels = offscreen_axes(len(sizes))
        for N, ax in zip(sizes, panels, strict=True):
            stability.k_opt_histogram(result, N=N, theory=theory, ax=ax)
        for ax in panels[1:]:
            if legend := ax.get_legend():
                legend.remove()
        panels[0].figure.suptitle(describe(result.attrs), fontsize="medium", parse_math=False)
        yield "k_opt_histogram", panels[0].figure


def paper_figures(result: xr.Dataset, theory: xr.Dataset) -> Iterator[Named]:
    """The theory figures of both papers, and the one that joins them with a result."""
    slopes = tables.upstart_slope(tables.Request(progress=True))
    return _drawn(
        {
            "overlap_and_entropy": partial(replica_curves.overlap_and_entropy, theory=theory),
            "phase_diagram": partial(replica_curves.phase_diagram, theory=theory),
            "upstart_capacity": partial(upstart_curves.upstart_capacity, theory=theory),
            "upstart_slope": partial(upstart_curves.draw_slope, slopes),
            "capacity_per_weight": partial(
                upstart_curves.capacity_per_weight, result, theory=theory
            ),
        }
    )


def scaling_figures(results: Sequence[xr.Dataset], fits: xr.Dataset) -> Iterator[Named]:
    drawings = (
        partial(finite_size.extrapolations, results, fits),
        partial(finite_size.scaled_shift, results, method=fits.attrs["method"]),
        partial(finite_size.p_max_distribution, results),
        partial(finite_size.p_max_variance, results),
        partial(bethe.shift_and_gap, results),
        partial(bethe.entropy_excess, results),
    )
    for name, figure in _drawn({drawing.func.__name__: drawing for drawing in drawings}):
        if name == "extrapolations" and has_bethe(fits):
            figure.set_figwidth(1.35 * figure.get_figwidth())  # The bounds make a wide legend.
        yield name, figure


def save_all(figures: Iterable[Named], directory: Path, suffix: str) -> Iterator[Path]:
    """Write the figures one by one, and yield their paths."""
    make_directory(directory)
    for name, figure in figures:
        path = directory / f"{name}.{suffix}"
        save_figure(figure, path)
        yield path


def make_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {directory} ({error.strerror}): choose another"
        ) from None


def _drawn(drawings: Mapping[str, Callable[..., Any]]) -> Iterator[Named]:
    for name, draw in drawings.items():
        try:
            ax = draw(ax=offscreen_axes()[0])
        except NothingToDraw:
            continue
        yield name, ax.figure
