"""One writer at a time: a file lock beside a local store, a lease beside a remote one."""

import json
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import filelock
from zarr.storage import FsspecStore

from .location import Location

# A holder renews its lease this often, and loses it after this long without renewing.
RENEW_SECONDS = 3.0
LEASE_SECONDS = 30.0
# Clocks of different machines are trusted to agree within this much, and no better.
CLOCK_SKEW_SECONDS = 300.0
# Long enough to sit out `is_being_written`, or `plot` saving its theory curves.
PATIENCE_SECONDS = 1.0

_held_objects: set[int] = set()


class StoreBusy(ValueError):
    def __init__(self, location: Location, holder: str = "another run") -> None:
        super().__init__(
            f"{location} is being written by {holder}: wait for it, stop it, or use another store"
        )


@contextmanager
def write_lock(location: Location, *, wait: bool = True) -> Iterator[None]:
    """Make the location writable. With `wait`, sit out the lease of a writer that died."""
    if location.read_only:
        raise ValueError(f"{location} was opened read-only: open it for writing")
    lock: AbstractContextManager[Callable[[], None]]
    if location.path:
        lock = _file_lock(location, location.path)
    elif isinstance(location.objects, FsspecStore):
        lock = _Lease(location, location.objects).held(wait)
    else:
        lock = _object_lock(location)
    with lock as check:
        location.allow_writing(check)
        yield


def is_being_written(location: Location) -> bool:
    if isinstance(location.objects, FsspecStore):
        record = _Lease(location, location.objects).latest()[1]
        return time.time() < record.get("renewed", 0) + LEASE_SECONDS
    if not location.path:
        return id(location.objects) in _held_objects
    try:
        if _lock_file(location.path).exists():
            with filelock.FileLock(_lock_file(location.path), timeout=0.1):
                pass
    except filelock.Timeout:
        return True
    except OSError:
        pass  # Someone else's store: there is no telling.
    return False


def _lock_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


@contextmanager
def _file_lock(location: Location, path: Path) -> Iterator[Callable[[], None]]:
    lock = filelock.FileLock(_lock_file(path), timeout=PATIENCE_SECONDS)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise StoreBusy(location) from None
    except (OSError, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot write beside {location} ({cause}): use another path") from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _object_lock(location: Location) -> Iterator[Callable[[], None]]:
    """Other Zarr stores have no lock to offer, so only this process is kept in order."""
    if id(location.objects) in _held_objects:
        raise StoreBusy(location)
    _held_objects.add(id(location.objects))
    try:
        yield lambda: None
    finally:
        _held_objects.remove(id(location.objects))


class _Lease:
    """Numbered objects in `<store>.lock/`; the highest number is the lease.

    Taking over means creating the next number, which only one contender can do.
    """

    def __init__(self, location: Location, objects: FsspecStore) -> None:
        if "/" not in objects.path.rstrip("/"):
            raise ValueError(f"{location} is a whole bucket: add a name, such as /results.zarr")
        self._location, self._fs = location, objects.fs
        self._folder = f"{objects.path.rstrip('/')}.lock"
        self._number = 0
        self._renewed = -float("inf")
        self._renewing = threading.Lock()
        self._released = threading.Event()

    @contextmanager
    def held(self, wait: bool) -> Iterator[Callable[[], None]]:
        self._number = self._await_vacancy(wait) + 1
        try:
            self._write(time.time(), mode="create")
        except OSError:
            if self.latest()[0] >= self._number:
                raise StoreBusy(self._location) from None
            raise
        heartbeat = threading.Thread(target=self._keep_renewing, daemon=True)
        heartbeat.start()
        try:
            yield self._check
        finally:
            self._released.set()
            # The object stays, so that numbers never repeat.
            with self._renewing, suppress(OSError):
                self._write(0)

    def latest(self) -> tuple[int, dict]:
        self._fs.invalidate_cache()
        (names,) = self._location.wait("lock", self._fs._find(self._folder))
        numbers = [int(end) for name in names if (end := name.rpartition("/")[2]).isdigit()]
        if not numbers:
            return 0, {}
        (text,) = self._location.wait("lock", self._fs._cat_file(f"{self._folder}/{max(numbers)}"))
        try:
            return max(numbers), json.loads(text)
        except ValueError:
            return max(numbers), {}

    def _await_vacancy(self, wait: bool) -> int:
        """Watch the lease: one that changes has a live holder, one that does not runs out."""
        number, record = self.latest()
        if time.time() > record.get("renewed", 0) + LEASE_SECONDS + CLOCK_SKEW_SECONDS:
            return number
        started, announced = time.monotonic(), False
        while wait and (waited := time.monotonic() - started) < LEASE_SECONDS:
            if waited > 2 * RENEW_SECONDS and not announced:
                announced = True
                warnings.warn(
                    f"the last writer of {self._location} ({record['holder']}) seems dead: "
                    f"waiting {LEASE_SECONDS - waited:.0f} s for its lease to expire",
                    stacklevel=1,
                )
            time.sleep(RENEW_SECONDS / 6)
            newest, now = self.latest()
            if not now.get("renewed"):
                return newest
            if (newest, now) != (number, record):
                raise StoreBusy(self._location, now["holder"])
        if not wait:
            raise StoreBusy(self._location, record["holder"])
        return number

    def _write(self, renewed: float, mode: str = "overwrite") -> None:
        began = time.monotonic()
        holder = f"process {os.getpid()} on {socket.gethostname()}"
        text = json.dumps({"holder": holder, "renewed": renewed}).encode()
        key = f"{self._folder}/{self._number}"
        self._location.wait("lock", self._fs._pipe_file(key, text, mode=mode))
        self._renewed = began

    def _renew(self) -> None:
        with self._renewing:
            if self._released.is_set():
                return
            number, record = self.latest()
            if number > self._number:
                self._renewed = -float("inf")
                holder = record.get("holder", "another run")
                raise OSError(f"the lease on {self._location} expired and went to {holder}")
            self._write(time.time())

    def _keep_renewing(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(OSError):  # `_check` raises it, should it last.
                self._renew()

    def _check(self) -> None:
        if time.monotonic() - self._renewed > LEASE_SECONDS / 2:
            self._renew()
