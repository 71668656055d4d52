"""The data files that a user's function opens while it is tried."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ...workers.own.origins import is_own_file

# Code, its caches and the kernel's reports are no data.
_SUFFIXES, _PREFIXES = (".py", ".pyc", ".kernel", ".nbi", ".nbc"), ("/proc/", "/sys/", "/dev/")
# By thread: for each path that it has opened, whether that was only ever for reading.
_opened: dict[int, dict[str, bool]] = {}


@contextmanager
def files_read() -> Iterator[list[str]]:
    """Gives a list, which afterwards has the files that this thread read and did not write."""
    _listen()
    paths: list[str] = []
    opened = _opened[threading.get_ident()] = {}
    try:
        yield paths
    finally:
        del _opened[threading.get_ident()]
    paths += (path for path, is_read in opened.items() if is_read and _is_data(path))


def _is_data(path: str) -> bool:
    is_other = path.endswith(_SUFFIXES) or path.startswith(_PREFIXES)
    return not is_other and os.path.isfile(path) and is_own_file(path)


@cache
def _listen() -> None:
    """Python cannot take an audit hook away again, so one serves all runs."""

    def hook(event: str, arguments: tuple) -> None:
        if event == "open" and (opened := _opened.get(threading.get_ident())) is not None:
            file, _, flags = arguments
            if not isinstance(file, int):
                path = os.path.abspath(os.fsdecode(file))
                opened[path] = opened.get(path, True) and not flags & (os.O_WRONLY | os.O_RDWR)

    sys.addaudithook(hook)
