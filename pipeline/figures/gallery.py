"""The sets of figures that the commands write."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...common.experiment import Experiment, parameters_in
from ...common.networks import parse_network
from ...storage.sweep_store.names import experiment_name
from ...storage.sweep_store.schema import axes_in
from .. import figures
from ..aggregation.statistics.density_of_states import QUANTITIES
from ..analysis.results import describe, experiments_in, has_theory, own_variables_in
from ..curves import tables
from ..curves.stage import saved_theory, theory_for
from ..errors import InputError
from . import distances, learning
from .cells import cells_by_size
from .measures import against_setting, is_vector
from .numbers import write_numbers
from .style import NothingToDraw, join_panels, offscreen_axes, save_figure
from .upstart_curves import draw_slope

# A file's name without its suffix, and a matplotlib figure.
Named = tuple[str, Any]

_OF_RESULT = (
    figures.storable_fraction,
    figures.capacity_by_size,
    figures.k_opt_mean,
    figures.optimal_margin,
    figures.entropy,
    figures.ground_state_error,
    figures.overlap_mean,
    figures.overlap_distribution,
)


_IN_PANELS: dict[Callable, Collection[str]] = {
    figures.thermodynamics: QUANTITIES,
    figures.generalisation: learning.QUANTITIES,
    figures.geometry: distances.SHARES,
}


def store_figures(stores: Sequence[str], *, upstart: bool = True) -> Iterator[Named]:
    """Every figure that the stores have data for. Of several experiments, each gets a folder."""
    found = [(store, result) for store in stores for result in experiments_in(store)]
    counts = (
        result[name] for _, result in found for name in result if str(name).endswith("_samples")
    )
    if not any(count.any() for count in counts):
        raise NothingToDraw(
            f"there is nothing to draw: {', '.join(stores)} has no finished samples yet"
        )
    if len(found) == 1:
        return _figures_of_one(*found[0], upstart)
    return _figures_of_several([result for _, result in found])


def _figures_of_one(store: str, result: xr.Dataset, upstart: bool) -> Iterator[Named]:
    """The store's own figures come before the upstart curves, which are slow to solve."""
    yield from result_figures(result, saved_theory(store) if has_theory(result.attrs) else None)
    network = parse_network(result.attrs["network"])
    is_tree = not network.shares_inputs and not network.is_two_sided
    if upstart and is_tree and has_theory(result.attrs):
        theory = None if axes_in(result.attrs) else theory_for(store)
        yield from _drawn(partial(figures.capacity_per_weight, result, theory=theory))


def _figures_of_several(results: Sequence[xr.Dataset]) -> Iterator[Named]:
    method = "half" if any(result.f_samples.any() for result in results) else "refined"
    comparisons = figures.capacity_by_margin, figures.capacity_by_branches, figures.capacity_by_bits
    yield from _drawn(*(partial(draw, results, method=method) for draw in comparisons))
    for name, x in product(own_variables_in(results[0]), parameters_in(results[0].attrs)):
        alike = [result for result in results if x in result.attrs]
        with suppress(InputError):  # Unless the results differ in this parameter alone.
            yield from _drawn(**{f"{name}_mean_by_{x}": partial(against_setting, alike, name, x)})
    names = [experiment_name(Experiment.of(result.attrs).axes) for result in results]
    for index, (name, result) in enumerate(zip(names, results, strict=True)):
        folder = f"{name}_{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        yield from ((f"{folder}/{file}", figure) for file, figure in result_figures(result, None))


def result_figures(result: xr.Dataset, theory: xr.Dataset | None) -> Iterator[Named]:
    yield from _drawn(*(partial(draw, result, theory=theory) for draw in _OF_RESULT))
    method = "refined" if np.any(result.get("refined_samples", 0)) else "mean"
    yield from _drawn(partial(figures.capacity_and_bound, result, method=method))
    for name in own_variables_in(result):
        mean = partial(figures.measure_mean, result, name)
        yield from _drawn(**{f"{name}_mean": mean})
        if is_vector(result, name) and result[f"{name}_samples"].any():
            smaller = list(cells_by_size(result, name))[:-1]
            yield from _drawn(**{f"{name}_mean_N{N}": partial(mean, N=N) for N in smaller})
    yield from _drawn(partial(figures.local_entropy, result))
    for draw, quantities in _IN_PANELS.items():
        with suppress(NothingToDraw):
            panels = offscreen_axes(len(quantities))
            for quantity, ax in zip(quantities, panels, strict=True):
                draw(result, quantity=quantity, ax=ax).set_title("")
            yield draw.__name__, join_panels(panels, describe(result.attrs))
    if result.k_opt_samples.any():
        sizes = cells_by_size(result, "k_opt")
        panels = offscreen_axes(len(sizes))
        for N, ax in zip(sizes, panels, strict=True):
            figures.k_opt_histogram(result, N=N, theory=theory, ax=ax)
        yield "k_opt_histogram", join_panels(panels, describe(result.attrs))


def paper_figures(result: xr.Dataset, theory: xr.Dataset) -> Iterator[Named]:
    """The theory figures of both papers, and the one that joins them with a result."""
    slopes = tables.upstart_slope(tables.Request(progress=True))
    return _drawn(
        partial(figures.overlap_and_entropy, theory=theory),
        partial(figures.phase_diagram, theory=theory),
        partial(figures.upstart_capacity, theory=theory),
        partial(figures.capacity_per_weight, result, theory=theory),
        upstart_slope=partial(draw_slope, slopes),
    )


def scaling_figures(results: Sequence[xr.Dataset], fits: xr.Dataset) -> Iterator[Named]:
    return _drawn(
        partial(figures.extrapolations, results, fits),
        partial(figures.scaled_shift, results, method=fits.attrs["method"]),
        partial(figures.capacity_and_bound, results, method=fits.attrs["method"]),
        partial(figures.transition_width, results),
        partial(figures.collapse, results),
        partial(figures.p_max_distribution, results),
        partial(figures.p_max_variance, results),
        partial(figures.shift_and_gap, results),
        partial(figures.entropy_excess, results),
    )


def save_all(
    named: Iterable[Named], directory: Path, suffix: str, *, numbers: bool = False
) -> Iterator[Path]:
    """Write the figures one by one, each with its numbers if asked, and yield the paths."""
    make_directory(directory)
    for name, figure in named:
        path = directory / f"{name}.{suffix}"
        make_directory(path.parent)
        save_figure(figure, path)
        yield path
        if numbers:
            write_numbers(figure, path.with_suffix(".csv"))
            yield path.with_suffix(".csv")


def make_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {directory} ({error.strerror}): choose another"
        ) from None


def _drawn(*drawings: partial, **named: partial) -> Iterator[Named]:
    """Those that have something to draw. The `drawings` take the names of their functions."""
    for name, draw in ({draw.func.__name__: draw for draw in drawings} | named).items():
        try:
            ax = draw(ax=offscreen_axes()[0])
        except NothingToDraw:
            continue
        yield name, ax.figure
