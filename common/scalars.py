"""Settings that were read off a result, where they are coordinates."""

from typing import Any


def scalar(value: Any) -> Any:
    """The plain value of an array without dimensions, such as `ds.kappa`. Else it is kept."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
