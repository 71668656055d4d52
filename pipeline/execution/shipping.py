"""A user's functions as bytes, for workers that cannot import them."""

import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import cloudpickle

from ...workers.own import Functions
from ..errors import InputError

_INSTALLED = {"site-packages", "dist-packages"}


def pickled(functions: Functions) -> bytes:
    """With the code of the user's own modules. Installed packages go by name."""
    modules = {module for it in functions for module in _modules_beside(it.call)}
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(functions)
        except Exception as error:
            raise InputError(
                f"{' and '.join(it.name for it in functions)} cannot be sent to the workers "
                f"({error}): make such objects inside the function, or run on threads"
            ) from error


def _modules_beside(function: Callable) -> list[ModuleType]:
    """Its own module, and those loaded from the same folder. A notebook's is the working one."""
    file = getattr(inspect.getmodule(function), "__file__", None)
    folder = Path(file).resolve().parent if file else Path.cwd()
    return [
        module
        for name, module in list(sys.modules.items())
        if (path := getattr(module, "__dict__", {}).get("__file__")) and name == module.__name__
        if (place := Path(path).resolve()).is_relative_to(folder)
        if _INSTALLED.isdisjoint(place.parts)
        if name.partition(".")[0] not in ("capsweep", *sys.stdlib_module_names)
    ]
