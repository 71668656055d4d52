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
        if isinstance(item, str) and not _REFERENCE.fullmatch(item):
            plain.append(item.lower())
            continue
        function = _imported(item) if isinstance(item, str) else item
        name = _name(item, function)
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
    names = set()
    for item in () if is_empty else items_of(value):
        if isinstance(item, str) and not _REFERENCE.fullmatch(item):
            names.add(item)
        else:
            names.add(_name(item, _imported(item) if isinstance(item, str) else item))
    if unknown := names.difference(functions):
        choice = f"choose from {', '.join(functions)}" if functions else "leave recompute out"
        raise InputError(
            f"recompute names {min(unknown)!r}, which is no function of yours in this run: {choice}"
        )
    return frozenset(names)


def _name(item: str | Callable, function: Callable) -> str:
    """A partial or an object that is named in `module:function` goes by that name."""
    if isinstance(item, str) and not hasattr(function, "__name__"):
        return re.split("[:.]", item)[-1]
    return name_of(function)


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
