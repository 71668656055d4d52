"""Where a store is (a path, a URL or a Zarr store), and the objects there as plain bytes."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from zarr.abc.store import Store as ZarrStore
from zarr.buffer import default_buffer_prototype

# Zarr has no public way to wait on its event loop, to which a remote store's connections are bound.
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore

StoreLike = str | os.PathLike | ZarrStore

# What a writer that is killed leaves of a file, be it capsweep or Zarr.
TEMPORARY = re.compile(r"(zarr|c|\d+)\.[0-9a-f]{32}\.partial")


class Location:
    """Every failure to reach the objects is an OSError that names the store."""

    def __init__(self, store: StoreLike) -> None:
        self.path: Path | None = None
        self._check_lock: Callable[[], None] | None = None
        self._watched: dict[str, bytes | None] = {}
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
            self.objects = LocalStore(self.path, read_only=True)

    def __str__(self) -> str:
        return self.name

    # Reading

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The objects that exist among these."""
        keys = list(keys)
        if self.path and not self.path.exists():
            return {}
        prototype = default_buffer_prototype()
        found = self.wait("read", *(self.objects.get(key, prototype) for key in keys))
        return {
            key: buffer.to_bytes()
            for key, buffer in zip(keys, found, strict=True)
            if buffer is not None
        }

    def keys(self, folder: str) -> list[str]:
        """The keys below a folder, at any depth. A listing can miss what `get` finds."""
        return self._list(self.objects.list_prefix, f"{folder}/")

    def children(self, folder: str = "") -> list[str]:
        names = (name.rstrip("/") for name in self._list(self.objects.list_dir, folder))
        return [name.rpartition("/")[2] for name in names if name]

    def _list(self, names: Callable[[str], AsyncIterator[str]], folder: str) -> list[str]:
        if not self.objects.supports_listing or (self.path and not self.path.exists()):
            return []
        if isinstance(self.objects, FsspecStore):
            if "http" in self.objects.fs.protocol:  # Its listings are guesses from index pages.
                return []
            self.objects.fs.invalidate_cache()  # Another process may be writing.
        return self.wait("list", _collect(names(folder)))[0]

    # Writing

    def allow_writing(self, check_lock: Callable[[], None]) -> None:
        """Called by the holder of the lock; `check_lock` raises once that has been lost."""
        self._check_lock = check_lock

    def watch(self, key: str, data: bytes | None) -> None:
        """Write only as long as this object is what was read here, or last written."""
        self._watched = {key: data}

    def check(self) -> None:
        """Raise if a writer's lock or store is no longer the one that it began with."""
        if self._check_lock:
            self._check_lock()
            if any(self._current(key) != data for key, data in self._watched.items()):
                raise OSError(
                    f"{self} was removed, replaced or changed by someone else while in use: "
                    "nothing more was written to it; repeat the command to go on"
                )

    def _current(self, key: str) -> bytes | None:
        if not self.path:
            return self.get([key]).get(key)
        # Every save comes here, and a trip through the event loop takes longer than the read.
        with self._trying_to("read"), suppress(FileNotFoundError, NotADirectoryError):
            return (self.path / key).read_bytes()
        return None

    def put(self, objects: Mapping[str, bytes]) -> None:
        """Write in any order. Each object is replaced whole or not at all."""
        if not objects:
            return
        self.check()
        if self.path:
            self._put_files({self.path / key: data for key, data in objects.items()})
        else:
            wrap = default_buffer_prototype().buffer.from_bytes
            self.wait(
                "write", *(self.objects.set(key, wrap(data)) for key, data in objects.items())
            )
        self._watched = {key: objects.get(key, data) for key, data in self._watched.items()}

    def _put_files(self, files: Mapping[Path, bytes]) -> None:
        """Check between writing and renaming, which Zarr's LocalStore cannot.

        Wherever the process is suspended, a store that takes this one's place gets no file: either
        the check fails, or the temporary files have gone with the old store.
        """
        suffix = f".{uuid4().hex}.partial"
        staged = {path: path.with_suffix(suffix) for path in files}
        try:
            self.wait(
                "write", *(asyncio.to_thread(_write, staged[path], files[path]) for path in files)
            )
            self.check()
            with self._trying_to("write"):
                for path in files:
                    staged[path].replace(path)
                    del staged[path]
        finally:
            for temporary in staged.values():
                with suppress(OSError):
                    temporary.unlink()

    def create(self, key: str, data: bytes) -> None:
        """Write an object that must not exist yet, at a path or a URL."""
        if isinstance(self.objects, FsspecStore):
            # The methods with an underscore are fsspec's documented asynchronous interface.
            name = f"{self.objects.path}/{key}"
            self.wait("write", self.objects.fs._pipe_file(name, data, mode="create"))
        else:
            assert self.path
            self.wait("write", asyncio.to_thread(_write, self.path / key, data))

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.check()
            if self.path:
                with self._trying_to("write"):
                    (self.path / key).unlink(missing_ok=True)
            else:
                self.wait("write", self.objects.delete(key))

    def delete_folder(self, folder: str) -> None:
        self.check()
        if not self.path:
            self.wait("write", self.objects.delete_dir(folder))
        elif (self.path / folder).exists():
            with self._trying_to("write"):
                shutil.rmtree(self.path / folder)

    def wait(self, verb: str, *requests: Awaitable) -> list[Any]:
        """Run requests together. None of them is still running when an error is raised."""
        with self._trying_to(verb):
            return sync(_gather(requests))

    @contextmanager
    def _trying_to(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = getattr(error, "strerror", None) or error
            where = f" at {file}" if (file := getattr(error, "filename", None)) else ""
            raise OSError(f"cannot {verb} {self.name}: {cause}{where}") from error

    def connect(self) -> None:
        """A ZipStore must be opened before its first use, for which Zarr has no public call."""
        if not self.path:
            self.wait("open", self.objects._ensure_open())


def _open_url(url: str) -> FsspecStore:
    try:
        return FsspecStore.from_url(url.rstrip("/"))
    except ImportError as error:
        remedy = "install capsweep[s3]" if url.startswith("s3") else error
        raise ValueError(f"{url} needs a package that is not installed: {remedy}") from None
    except ValueError as error:
        raise ValueError(f"cannot open {url} ({error}): use a path or s3://bucket/name") from None


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(data)


async def _gather(requests: Iterable[Awaitable]) -> list[Any]:
    results = await asyncio.gather(*requests, return_exceptions=True)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


async def _collect(names: AsyncIterator[str]) -> list[str]:
    return [name async for name in names]
