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

from ..analysis.results import describe
from ..curves.published import comparison
from ..curves.stage import theory_curves
from ..figures.gallery import Named, make_directory, paper_figures, result_figures
from ..figures.style import save_figure
from ..messages import say
from ..runs.running import run
from .published import (
    SIMULATIONS,
    SIZES,
    TOLERANCE,
    Comparison,
    compare_capacities,
    compare_theory,
    compare_variance,
)

_STEPS = len(SIMULATIONS) + 2


def reproduce(directory: Path) -> tuple[Path, list[Comparison]]:
    """The report's path and its comparisons. Samples already in the folder's stores are kept."""
    make_directory(directory)
    results, tables = {}, {}
    for step, simulation in enumerate(SIMULATIONS, 1):
        kind = simulation.patterns
        say(f"step {step} of {_STEPS}: the simulation with {kind} patterns")
        store = directory / f"{kind}.zarr"
        results[kind] = run(SIZES, samples=simulation.samples, patterns=kind, store=store)
        tables[kind] = compare_capacities(simulation, results[kind])
    tables["gaussian"].append(compare_variance(results["gaussian"]))

    say(f"step {_STEPS - 1} of {_STEPS}: replica and upstart theory")
    theory = theory_curves("committee:3", 0.0, progress=True)
    images = {"theory": _embedded(paper_figures(results["binary"], theory))}
    tables["theory"] = list(map(compare_theory, comparison()))

    say(f"step {_STEPS} of {_STEPS}: figures and report")
    images |= {kind: _embedded(result_figures(it, theory)) for kind, it in results.items()}

    path, partial = directory / "report.html", directory / "report.html.partial"
    partial.write_text(render(results, tables, images), encoding="utf-8")
    partial.replace(path)
    return path, [row for table in tables.values() for row in table]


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
