"""The names of ensembles and measures, among which may be functions of the user's own."""

import os
import re
import sys
from collections.abc import Callable, Collection
from pkgutil import resolve_name
from typing import Any

from ...workers.own.calls import name_of
from ..errors import InputError
from .values import is_sequence, items_of

_REFERENCE = re.compile(r"[\w.]+:[\w.]+")


def look_in(folder: str) -> None:
    """Let `module:function` find the modules there. Installed ones come first."""
    if (path := os.path.abspath(folder)) not in sys.path:
        sys.path.append(path)


def names_in(value: Any, functions: dict[str, Callable]) -> tuple[list[str], list[str]]:
    """The plain names, and those of functions, which are entered in `functions`."""
    plain, own = [], []
    for item in items_of(value):
        name, function = _resolved(item)
        if function is None:
            plain.append(name.lower())
            continue
        if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII):
            raise InputError(
                f"the function {name} has no name that a store can keep: define it with def, and "
                "name it with up to 64 ASCII letters, digits and underscores, a letter first"
            )
        if functions.setdefault(name, function) is not function:
            raise InputError(f"two functions are called {name}: rename one, or set its __name__")
        own.append(name)
    return list(dict.fromkeys(plain)), list(dict.fromkeys(own))


def recomputed_names(value: Any, functions: Collection[str]) -> frozenset[str]:
    """Of functions, their names or their `module:function`. Each must be among the run's own."""
    is_empty = value is None or (is_sequence(value) and not len(value))
    names = frozenset(_resolved(item)[0] for item in (() if is_empty else items_of(value)))
    if unknown := names.difference(functions):
        choice = f"choose from {', '.join(functions)}" if functions else "leave recompute out"
        raise InputError(
            f"recompute names {min(unknown)!r}, which is no function of yours in this run: {choice}"
        )
    return names


def _resolved(item: str | Callable) -> tuple[str, Callable | None]:
    """An item's name, and its function unless it is a plain name."""
    if not isinstance(item, str):
        return name_of(item), item
    if not _REFERENCE.fullmatch(item):
        return item, None
    function = _imported(item)
    # A partial or an object that is named in `module:function` goes by that name.
    name = name_of(function) if hasattr(function, "__name__") else re.split("[:.]", item)[-1]
    return name, function


def _imported(reference: str) -> Callable:
    look_in(os.curdir)
    try:
        function = resolve_name(reference)
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise InputError(
            f"cannot load {reference} ({type(error).__name__}: {error}): write module:function, "
            "without .py, for a module in the working directory or beside the sweep file"
        ) from error
    if not callable(function):
        raise InputError(f"{reference} is no function: name one")
    return function
