"""Run the published simulations and theory, and write one self-contained page about them."""

import base64
import io
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

import xarray as xr
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.axes import Axes

from ..aggregation.statistics import ESTIMATORS
from ..analysis.results import describe
from ..curves.published import comparison
from ..curves.stage import theory_curves
from ..figures.gallery import Named, make_directory, paper_figures, result_figures, save_all
from ..figures.style import POINTS, finish, save_figure
from ..messages import say
from ..request.sweep import parse_request
from ..runs.running import run
from .published import (
    SIMULATIONS,
    SIZES,
    TOLERANCE,
    Comparison,
    Simulation,
    compare_capacities,
    compare_theory,
    compare_variance,
)

_STEPS = len(SIMULATIONS) + 2


def reproduce(
    directory: Path, suffix: str = "png", numbers: bool = False, workers: int | None = None
) -> tuple[Path, list[Comparison]]:
    """The report's path and its comparisons. Samples already in the folder's stores are kept."""

    def kept(folder: str, figures: Iterable[Named]) -> dict[str, str]:
        drawn = list(figures)
        list(save_all(drawn, directory / "figures" / folder, suffix, numbers=numbers))
        return _embedded(drawn)

    parse_request(N=SIZES, workers=workers)  # Bad input leaves no folder behind.
    make_directory(directory)
    results, tables = {}, {}
    for step, simulation in enumerate(SIMULATIONS, 1):
        kind = simulation.patterns
        say(f"step {step} of {_STEPS}: the simulation with {kind} patterns")
        store = directory / f"{kind}.zarr"
        results[kind] = run(
            SIZES, samples=simulation.samples, patterns=kind, store=store, workers=workers
        )
        tables[kind] = compare_capacities(simulation, results[kind])
    tables["gaussian"].append(compare_variance(results["gaussian"]))

    say(f"step {_STEPS - 1} of {_STEPS}: replica and upstart theory")
    theory = theory_curves("committee:3", 0.0, progress=True)
    images = {"theory": kept("theory", paper_figures(results["binary"], theory))}
    tables["theory"] = list(map(compare_theory, comparison()))

    say(f"step {_STEPS} of {_STEPS}: figures and report")
    for simulation in SIMULATIONS:
        drawn = dict(result_figures(results[simulation.patterns], theory))
        _add_published(drawn["capacity_by_size"].axes[0], simulation)
        images[simulation.patterns] = kept(simulation.patterns, drawn.items())

    path, partial = directory / "report.html", directory / "report.html.partial"
    partial.write_text(render(results, tables, images), encoding="utf-8")
    partial.replace(path)
    return path, [row for table in tables.values() for row in table]


def _add_published(ax: Axes, simulation: Simulation) -> None:
    label = f"Kocher & Monasson: {ESTIMATORS[simulation.method].words}"
    style: dict = POINTS | {"color": "black", "markerfacecolor": "white", "markersize": 5}
    inverse = [1 / N for N in SIZES]
    ax.errorbar(inverse, simulation.capacities, simulation.errors, fmt="v", label=label, **style)
    finish(ax, ax.get_xlabel(), ax.get_ylabel(), ax.get_title())


def render(
    results: Mapping[str, xr.Dataset],
    tables: Mapping[str, list[Comparison]],
    images: Mapping[str, Mapping[str, str]],
) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["subscripts"] = _subscripts
    return environment.get_template("report.html").render(
        experiments={kind: describe(result.attrs) for kind, result in results.items()},
        tables=tables,
        rows=[row for table in tables.values() for row in table],
        images=images,
        tolerance=TOLERANCE,
        version=version("capsweep"),
    )


def _subscripts(text: str) -> Markup:
    return Markup(re.sub(r"_(\w+)", r"<sub>\1</sub>", str(escape(text))))


def _embedded(figures: Iterable[Named]) -> dict[str, str]:
    """Each figure as the text of a PNG, by name."""
    images = {}
    for name, figure in figures:
        png = io.BytesIO()
        save_figure(figure, png)
        images[name] = base64.b64encode(png.getvalue()).decode()
    return images
