"""The ways in which kernels and their parts are compiled.

Fast-math stays off everywhere: results must be the same to the last bit on every CPU.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.core import event
from numba.extending import register_jitable

from .cache import attach_cache
from .parts import PartCompiler

_PART = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": PartCompiler,
}
_ENTRIES: dict[tuple, Callable[..., Any]] = {}


def kernel(function: Callable[..., Any]) -> Any:
    """An entry point for Python. It releases the GIL and is kept compiled on disk."""
    return attach_cache(njit(nogil=True, error_model="numpy", _nrt=True)(function))


def allocating(function: Callable[..., Any]) -> Any:
    """A part that creates or returns arrays."""
    return njit(_nrt=True, **_PART)(function)


def routine(function: Callable[..., Any]) -> Any:
    """A part that only uses the arrays it is given, and so need not count references to them."""
    return njit(_nrt=False, **_PART)(function)


def step(function: Callable[..., Any]) -> Any:
    """A routine that is always inlined, so that a small named step in a hot loop costs nothing."""
    return njit(_nrt=False, forceinline=True, **_PART)(function)


def share(*functions: Callable[..., Any]) -> None:
    """Let kernels call these plain functions, whose own module need not import Numba."""
    for function in functions:
        register_jitable(forceinline=True)(function)


class Pointer:
    """A kernel that returns nothing, compiled for arguments like these, to be handed to another.

    So each of the two is compiled once, and only if it is needed, not once for every combination.
    """

    def __init__(self, function: Any, *arguments: Any) -> None:
        signature = types.none(*map(typeof, arguments))
        function.compile(signature.args)
        self.function, self.type = function, types.FunctionType(signature)
        # Numba asks for this at every call, and takes longer to find it than a small search takes.
        compiled = function.overloads[signature.args]
        function.get_compile_result = lambda signature: compiled


def call(caller: Any, *arguments: Any) -> Any:
    """Call a kernel that has pointers among its arguments."""
    if (key := (caller, _kind_of(arguments))) not in _ENTRIES:
        kinds = (arg.type if isinstance(arg, Pointer) else typeof(arg) for arg in arguments)
        _ENTRIES[key] = caller.compile(tuple(kinds))
    return _ENTRIES[key](*(arg.function if isinstance(arg, Pointer) else arg for arg in arguments))


def _kind_of(value: Any) -> Any:
    """All that fixes its type for Numba, whose own `typeof` is slow on nested tuples."""
    if isinstance(value, tuple):
        return type(value), *map(_kind_of, value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return value if isinstance(value, Pointer) else type(value)


def before_compiling(action: Callable[[], None]) -> AbstractContextManager:
    """Call this whenever the present thread has to compile, and cannot load from the cache."""
    thread = threading.current_thread()

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if threading.current_thread() is thread:
                action()

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
