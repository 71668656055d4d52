"""Where a store is (a path, a URL or a Zarr store), and the objects there as plain bytes."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from zarr.abc.store import Store as ZarrStore
from zarr.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore

StoreLike = str | os.PathLike | ZarrStore


class Location:
    """Every failure to reach the objects is an OSError that names the store."""

    def __init__(self, store: StoreLike) -> None:
        self.path: Path | None = None
        if isinstance(store, LocalStore):
            self.name, self.read_only = str(store.root), store.read_only
        elif isinstance(store, ZarrStore):
            self.name, self.read_only, self.objects = str(store), store.read_only, store
            return
        elif isinstance(store, str | os.PathLike) and os.fspath(store).strip():
            self.name, self.read_only = os.fspath(store), False
        else:
            raise ValueError(f"store must be a path, a URL or a Zarr store, not {store!r}")
        name = self.name.removeprefix("file://")
        if "://" in name:
            self.objects = _open_url(name)
        else:
            self.path = Path(os.path.realpath(os.path.expanduser(name)))
            # A writable LocalStore makes its directory even when it is only read.
            self.objects = LocalStore(self.path, read_only=True)

    def __str__(self) -> str:
        return self.name

    def allow_writing(self, check_lock: Callable[[], None]) -> None:
        """Called by the holder of the lock; `check_lock` raises once that has been lost."""
        self._check_lock = check_lock
        if self.path:
            self.objects = LocalStore(self.path)

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The objects that exist among these."""
        keys = list(keys)
        if self.path and not self.path.exists():
            return {}
        prototype = default_buffer_prototype()
        found = self.wait("read", *(self.objects.get(key, prototype) for key in keys))
        return {key: it.to_bytes() for key, it in zip(keys, found, strict=True) if it is not None}

    def put(self, objects: Mapping[str, bytes]) -> None:
        """Write in any order. Each object is replaced whole or not at all."""
        self._check_lock()
        wrap = default_buffer_prototype().buffer.from_bytes
        self.wait("write", *(self.objects.set(key, wrap(data)) for key, data in objects.items()))

    def delete(self, keys: Iterable[str]) -> None:
        self._check_lock()
        self.wait("write", *(self.objects.delete(key) for key in keys))

    def keys(self, folder: str) -> list[str]:
        """All keys below a folder, at any depth."""
        return self._list(self.objects.list_prefix(f"{folder}/"))

    def children(self) -> list[str]:
        return self._list(self.objects.list_dir(""))

    def _list(self, names: AsyncIterator[str]) -> list[str]:
        if isinstance(self.objects, FsspecStore):
            self.objects.fs.invalidate_cache()  # Another process may be writing.
        return self.wait("list", _collect(names))[0]

    def wait(self, verb: str, *requests: Awaitable) -> list[Any]:
        """Run requests together. None of them is still running when an error is raised."""
        results = sync(_gather(requests))
        for result in results:
            if isinstance(result, Exception):
                cause = getattr(result, "strerror", None) or result
                raise OSError(f"cannot {verb} {self.name}: {cause}") from result
        return results


def _open_url(url: str) -> FsspecStore:
    try:
        return FsspecStore.from_url(url.rstrip("/"))
    except ImportError as error:
        remedy = "install capsweep[s3]" if url.startswith("s3") else error
        raise ValueError(f"{url} needs a package that is not installed: {remedy}") from None
    except ValueError as error:
        raise ValueError(f"cannot open {url} ({error}): use a path or s3://bucket/name") from None


async def _gather(requests: Iterable[Awaitable]) -> list[Any]:
    return await asyncio.gather(*requests, return_exceptions=True)


async def _collect(names: AsyncIterator[str]) -> list[str]:
    return [name async for name in names]
