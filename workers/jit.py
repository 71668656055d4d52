"""The three ways in which kernels are compiled.

Fast-math stays off everywhere: results must be the same to the last bit on every CPU.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

from .compile_cache import attach_cache

_CALLED_FROM_KERNELS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """An entry point for Python. It releases the GIL and is kept compiled on disk."""
    return attach_cache(njit(nogil=True, error_model="numpy", _nrt=True)(function))


def routine(function: Callable[..., Any]) -> Any:
    """A part of a kernel that creates or returns arrays."""
    return njit(error_model="numpy", _nrt=True, **_CALLED_FROM_KERNELS)(function)


def step(function: Callable[..., Any]) -> Any:
    """A part of a kernel that only uses the arrays it is given.

    It is inlined and counts no references, so that a small named step costs nothing.
    """
    return njit(error_model="numpy", _nrt=False, forceinline=True, **_CALLED_FROM_KERNELS)(function)
