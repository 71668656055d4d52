"""A disk cache for compiled kernels that cannot serve stale or damaged code.

Numba's own cache notices changes to a kernel's file but not to its callees', trusts what it
reads, and numbers its files in a way that two processes can race for. Here a file's name is the
hash of everything its code depends on, its content carries a checksum, and it appears atomically.
Any trouble with the cache means compiling again, and nothing worse.
"""

import hashlib
import pickle
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


def attach_cache(dispatcher: Any) -> Any:
    """Keep this Numba function's machine code in Numba's usual cache folder, if it has one."""
    with suppress(RuntimeError):  # No folder is writable.
        function_cache = FunctionCache(dispatcher.py_func)
        function_cache._cache_file = _CheckedFiles(
            Path(function_cache.cache_path), function_cache._impl.filename_base
        )
        dispatcher._cache = function_cache
    return dispatcher


class _CheckedFiles:
    """Stands in for Numba's IndexDataCacheFile. A key holds the signature and the CPU."""

    def __init__(self, folder: Path, function: str) -> None:
        self._folder = folder
        self._function = function

    def load(self, key: tuple) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:32], content[32:]
        return pickle.loads(payload) if self._checksum(key, payload) == checksum else None

    def save(self, key: tuple, data: Any) -> None:
        payload = dumps(data)
        path = self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            try:
                partial.write_bytes(self._checksum(key, payload) + payload)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _path(self, key: tuple) -> Path:
        # The source is in the checksum and not in the name, so that new code replaces old.
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._function}.{name}.kernel"

    def _checksum(self, key: tuple, payload: bytes) -> bytes:
        return hashlib.sha256(_build_digest() + repr(key).encode() + payload).digest()


@cache
def source_digest() -> bytes:
    """A hash of all kernel sources, whatever their line ends."""
    folders = (Path(__file__).parents[1] / name for name in ("compiling", "model", "engines"))
    constants = Path(__file__).parents[2] / "common/ensembles.py"
    sources = [constants, *sorted(path for folder in folders for path in folder.rglob("*.py"))]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).digest()


@cache
def _build_digest() -> bytes:
    """A hash of the sources and of the compiler."""
    versions = (numba.__version__, llvmlite.__version__, np.__version__, numba.config.BOUNDSCHECK)
    return hashlib.sha256(repr(versions).encode() + source_digest()).digest()


# Read now: the files may be upgraded under a running process, whose code is still the old one.
_build_digest()
