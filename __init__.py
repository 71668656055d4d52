"""Storage capacity of neural networks with discrete weights, by exact enumeration."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .pipeline.analysis.scaling import scaling
    from .pipeline.own_samples.exporting import export
    from .pipeline.own_samples.solving import solve
    from .pipeline.results.reading import open, open_samples
    from .pipeline.runs.running import run
    from .workers.all_solutions import solutions
    from .workers.model.gauge import effective_couplings
    from .workers.single import check, draw, teacher

__all__ = [
    "check",
    "draw",
    "effective_couplings",
    "export",
    "open",
    "open_samples",
    "run",
    "scaling",
    "solutions",
    "solve",
    "teacher",
]

# Each name loads on first use, so that `capsweep --help` need not import Numba or xarray.
_HOMES = {
    "check": ".workers.single",
    "draw": ".workers.single",
    "effective_couplings": ".workers.model.gauge",
    "export": ".pipeline.own_samples.exporting",
    "open": ".pipeline.results.reading",
    "open_samples": ".pipeline.results.reading",
    "run": ".pipeline.runs.running",
    "scaling": ".pipeline.analysis.scaling",
    "solutions": ".workers.all_solutions",
    "solve": ".pipeline.own_samples.solving",
    "teacher": ".workers.single",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(_import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
