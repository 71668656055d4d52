"""Telling a user's own files from Python's, capsweep's and those of installed packages."""

import sys
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_OUR_PACKAGE = __name__.partition(".")[0]


@cache
def is_own_file(file: str) -> bool:
    """Code that has no file, such as a notebook's, is the user's too."""
    if file.startswith("<"):
        return not file.startswith("<frozen")
    path = Path(file).resolve()
    # An installer leaves its records beside the package, wherever it was told to put it.
    roots = {Path(entry).resolve() for entry in sys.path}
    root = next((folder for folder in path.parents if folder in roots), None)
    is_installed = root and root != path.parent and any(root.glob("*.dist-info"))
    in_library = {"site-packages", "dist-packages"} & set(path.parts)
    return not (is_installed or in_library or path.is_relative_to(_STANDARD_LIBRARY))


def is_own_module(name: str | None) -> bool:
    top = (name or "").partition(".")[0]
    if top == _OUR_PACKAGE or top in sys.builtin_module_names:
        return False
    if top == "__main__" or name not in sys.modules:
        return True
    return any(map(is_own_file, _places(sys.modules[name])))


def _places(module: Any) -> list[str]:
    """Its file, or for a package without `__init__.py` its folders."""
    members = getattr(module, "__dict__", {})
    return [members["__file__"]] if members.get("__file__") else list(members.get("__path__", ()))
