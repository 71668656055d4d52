"""A user's functions as bytes, for workers that cannot import them.

They travel by value, with all that they read of the user's files: just what the store knows them
by. Sending the files instead would run each again on the workers, without its data, and without
the changes that the user's program has made since importing it.
"""

import io
import os
import pickle
import socket
import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, lru_cache
from types import ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle

from ...workers.own import Functions
from ...workers.own.origins import is_own_module
from ...workers.own.reads import Reads
from ..errors import InputError

_Cached: type = type(cache(int))


def pickled(functions: Functions) -> bytes:
    """What `pickle.loads` turns into these functions. Installed packages go by name."""
    members: dict[ModuleType, dict[str, Any]] = {}
    imported: dict[str, ModuleType] = {}
    homes: set[str] = set()
    for reads in (Reads(function.call, whole=True) for function in functions):
        for module, read in reads.members.items():
            if is_own_module(module.__name__):
                members.setdefault(module, {}).update(read)
        imported |= {name: module for name, module in reads.imported.items() if module in members}
        homes |= set(filter(is_own_module, reads.homes)) & sys.modules.keys()
    with ExitStack() as stack:
        for name in homes - cloudpickle.list_registry_pickle_by_value():
            if (module := sys.modules[name]).__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(file := io.BytesIO(), members).dump(_Parcel(functions, imported))
        except Exception as error:
            raise InputError(
                f"{' and '.join(function.name for function in functions)} cannot be sent to the "
                f"workers ({error}): make such objects inside the function, or run on threads"
            ) from error
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    """Also takes cached and jitted functions, and modules that refer to each other."""

    def __init__(self, file: io.BytesIO, members: dict[ModuleType, dict[str, Any]]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._members = members

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and is_own_module(value.__name__):
            if value in self._members or str(vars(value).get("__file__")).endswith(".py"):
                # As its state, the members come after the module and so may refer back to it.
                return _empty_module, (value.__name__,), self._members.get(value)
        elif isinstance(value, _Cached) and is_own_module(value.__module__):
            cached: Any = value
            return _cached, (cached.__wrapped__, cached.cache_parameters())
        elif hasattr(type(value), "_reduce_states"):
            # Numba would hand these states to a pickler of its own, which sends modules by name.
            states = value._reduce_states()
            # By its old id, a worker would find what it compiled for an earlier run.
            return _jitted, (
                value._reduce_class(),
                states | {"uuid": uuid4()} if "uuid" in states else states,
            )
        return super().reducer_override(value)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _cached(function: Callable, parameters: dict[str, Any]) -> Callable:
    return lru_cache(**parameters)(function)


def _jitted(kind: Any, states: dict[str, Any]) -> Callable:
    return kind._rebuild(**states)


class _Parcel:
    """Unpickles as the functions, having lent them the modules that they import as they run."""

    def __init__(self, functions: Functions, imported: dict[str, ModuleType]) -> None:
        self._contents = functions, imported, _this_process()

    def __reduce__(self) -> tuple:
        return _unpacked, self._contents


def _unpacked(functions: Functions, imported: dict[str, ModuleType], sender: str) -> Functions:
    if imported and sender != _this_process():
        displaced = {name: sys.modules.get(name) for name in imported}
        sys.modules.update(imported)
        weakref.finalize(functions[0], _put_back, imported, displaced)
    return functions


def _put_back(lent: dict[str, ModuleType], displaced: dict[str, ModuleType | None]) -> None:
    for name, module in displaced.items():
        if sys.modules.get(name) is lent[name]:
            del sys.modules[name]
            sys.modules.update({name: module} if module else {})


def _this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()}"
