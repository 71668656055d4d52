"""How a setting of the experiment is declared, and how it becomes a keyword of a function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, NamedTuple

from .docstrings import Function


class Setting(NamedTuple):
    # It describes the stores that lack the setting. Its type is that of all values.
    default: Any
    long_name: str
    # For its flag, where the long name does not say enough.
    help: str = ""
    # How a message gives a value, if not after the setting's name.
    words: str = ""
    # Whether it takes a sequence, and then is a dimension.
    is_axis: bool = True
    # (xi, labels, value) -> (xi, labels): what any value but the default makes of a drawn sample.
    alter: Callable | None = None


def setting(default: Any, long_name: str, **details: Any) -> Any:
    """A field of `Experiment`."""
    return field(default=default, metadata={"setting": Setting(default, long_name, **details)})


def with_keywords(defaults: Mapping[str, Any]) -> Callable[[Function], Function]:
    """Show a function's `**settings` as these keywords, in its help and to sweep files."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        named += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
        return function

    return decorate
