"""One writer at a time: `STORE.lock` is a file to `flock` or, where that cannot be, a lease."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from zarr.storage import FsspecStore

from .lease import LEASE_SECONDS, Lease, LockLost, StoreBusy, this_process
from .location import Location

if sys.platform != "win32":
    import fcntl

# Long enough to sit out `is_being_written`, or `plot` saving its theory curves.
PATIENCE_SECONDS = 1.0
# What file systems without locks answer, such as some mounts of Lustre and NFS. The last two
# differ on macOS.
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)

_held_objects: set[int] = set()

Check = Callable[[], None]


def require_writable(location: Location) -> None:
    if location.read_only:
        raise ValueError(f"{location} was opened read-only: open it for writing")
    if not location.objects.supports_deletes:
        raise ValueError(f"{location} cannot replace what it holds: write to a folder, and pack it")


@contextmanager
def write_lock(
    location: Location, *, wait: bool = True, lease_seconds: float = LEASE_SECONDS
) -> Iterator[None]:
    """Make the location writable. With `wait`, sit out the lease of a writer that died."""
    require_writable(location)
    with ExitStack() as stack:
        check = None
        if location.path:
            check = _lock_file(location, stack)
        elif not isinstance(location.objects, FsspecStore):
            check = stack.enter_context(_object_lock(location))
        if check is None:
            lease = Lease(location, _lease_folder(location), lease_seconds)
            check = stack.enter_context(lease.held(wait))
        location.allow_writing(check)
        yield


def is_being_written(location: Location) -> bool:
    """Whether a writer holds the lock, as far as one can tell with the right to read."""
    if not location.path and not isinstance(location.objects, FsspecStore):
        return id(location.objects) in _held_objects
    with suppress(OSError, ValueError):
        if not location.path or _lock_path(location).is_dir():
            return Lease(location, _lease_folder(location)).is_held()
        with _lock_path(location).open("rb") as file:
            return not _flock(file.fileno(), shared=True)
    return False


def _lock_path(location: Location) -> Path:
    return Path(f"{location.path}.lock")


def _lease_folder(location: Location) -> Location:
    objects = location.objects
    if not isinstance(objects, FsspecStore):
        return Location(_lock_path(location))
    if "/" not in (path := objects.path.rstrip("/")):
        raise ValueError(f"{location} is a whole bucket: add a name, such as /results.zarr")
    folder = Location(FsspecStore(objects.fs, path=f"{path}.lock"))
    folder.name = f"{location.name.rstrip('/')}.lock"
    return folder


def _flock(descriptor: int, *, shared: bool = False) -> bool:
    """Lock a file until it is closed, and return whether the lock was free."""
    if sys.platform == "win32":
        raise OSError(errno.ENOSYS, "no flock")
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _holder(path: Path) -> str:
    with suppress(OSError):
        return " ".join(path.read_text(errors="replace")[:200].split())
    return ""


def _lock_file(location: Location, stack: ExitStack) -> Check | None:
    """Hold the lock file until the stack closes. None if a lease has to take its place."""
    path, deadline = _lock_path(location), time.monotonic() + PATIENCE_SECONDS
    while not path.is_dir():
        try:
            if check := _try_lock_file(location, path, stack):
                return check
        except OSError as error:
            if error.errno in _NO_FLOCK:
                _make_way_for_lease(location, path)
            elif not path.is_dir():
                held = f", last held by {holder}" if (holder := _holder(path)) else ""
                raise ValueError(
                    f"cannot write beside {location} ({error.strerror}) to lock {path}{held}: "
                    "use another path"
                ) from None
        if not path.is_dir():
            if time.monotonic() >= deadline:
                raise StoreBusy(location, path, _holder(path))
            time.sleep(0.05)
    return None


def _try_lock_file(location: Location, path: Path, stack: ExitStack) -> Check | None:
    with ExitStack() as attempt:
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        attempt.callback(os.close, descriptor)
        if not _flock(descriptor):
            return None
        mine = os.fstat(descriptor)
        _sign(descriptor, this_process())
        attempt.callback(_sign, descriptor, "")
        stack.push(attempt.pop_all())

    def check() -> None:
        with suppress(FileNotFoundError):
            if os.path.samestat(path.stat(), mine):
                return
        raise LockLost(location, path, _holder(path))

    return check


def _sign(descriptor: int, holder: str) -> None:
    with suppress(OSError):  # On a full disk the lock holds without a name.
        os.ftruncate(descriptor, 0)
        os.pwrite(descriptor, holder.encode(), 0)


def _make_way_for_lease(location: Location, path: Path) -> None:
    """Replace the lock file with a folder, which keeps out writers that know only the file."""
    if holder := _holder(path):
        raise ValueError(
            f"{location} is locked by {path}, which names its holder as '{holder}', and this file "
            "system cannot tell whether that still runs: if it does not, remove that file"
        )
    with suppress(OSError):  # Another writer is doing the same.
        path.unlink()
    with suppress(FileExistsError):
        path.mkdir()


@contextmanager
def _object_lock(location: Location) -> Iterator[Check]:
    """Lock a Zarr store that is neither a path nor a URL, which holds only in this process."""
    if id(location.objects) in _held_objects:
        raise StoreBusy(location, "that store object", this_process())
    _held_objects.add(id(location.objects))
    try:
        yield lambda: None
    finally:
        _held_objects.remove(id(location.objects))
