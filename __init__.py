"""Storage capacity of neural networks with ±1 weights, by exact enumeration."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .pipeline.analysis.scaling import scaling
    from .pipeline.reading import open, open_samples
    from .pipeline.running import run
    from .workers.gauge import effective_couplings
    from .workers.single import check, draw, solve

__all__ = [
    "check",
    "draw",
    "effective_couplings",
    "open",
    "open_samples",
    "run",
    "scaling",
    "solve",
]

# Each name loads on first use, so that `capsweep --help` need not import Numba or xarray.
_HOMES = {
    "check": ".workers.single",
    "draw": ".workers.single",
    "effective_couplings": ".workers.gauge",
    "open": ".pipeline.reading",
    "open_samples": ".pipeline.reading",
    "run": ".pipeline.running",
    "scaling": ".pipeline.analysis.scaling",
    "solve": ".workers.single",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(_import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
