"""A search's kernel, compiled on demand, as a pointer for the loops over samples."""

import ctypes
import platform
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from ....common.alphabets import PLAIN
from ...compiling.jit import Pointer
from ...model.decoders import Decoder
from ...model.digits import digits_of
from ..findings import Findings
from .problem import Leeway, Problem


@cache
def pointer_to(folder: ModuleType) -> Pointer:
    _keep_freed_memory()
    return pointer_like_a_search(import_module(".search", folder.__name__).search)


def pointer_like_a_search(function: Any) -> Pointer:
    # Only the types of these arguments matter.
    cube, table, row = (np.empty((0,) * dimensions, np.int64) for dimensions in (3, 2, 1))
    decoder = Decoder(np.empty(0, np.bool_), cube, False, 1)
    leeway = Leeway(0, 1.0, np.False_, 0, 1)
    findings = Findings(table, row, 0, 0, 0, np.empty(0, np.uint8))
    return Pointer(function, Problem(cube, table, decoder, digits_of(PLAIN), 0, leeway), findings)


def _keep_freed_memory() -> None:
    """Spare the many short searches the page faults of getting their buffers anew from the system.

    These are the limits that glibc reaches by itself once a large block has been freed, except in
    Dask's workers, which start with that switched off.
    """
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 30 * 2**20)
        mallopt(trim_threshold, 60 * 2**20)
