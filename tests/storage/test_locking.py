import errno
import fcntl
import importlib.util
import json
import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

import fsspec
import pytest
import xarray as xr
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.memory import MemoryFileSystem
from sweeps import files
from users import add_variable, groups_of, run, samples_of
from zarr.storage import FsspecStore, MemoryStore

from capsweep.storage.sweep_store.lease import StoreBusy
from capsweep.storage.sweep_store.location import Location
from capsweep.storage.sweep_store.locking import is_being_written, write_lock

LEASE = 1.0
# The least sweep, for the tests that are not about what is in the store.
TINY = {"N": 9, "measure": "storable"}


def locked(store, **options):
    location = store if isinstance(store, Location) else Location(store)
    return write_lock(location, **{"lease_seconds": LEASE} | options)


@pytest.fixture
def place(request, tmp_path, monkeypatch):
    """A store for each kind of lock. An error's name is what flock answers at that path."""

    def no_flock(*_):
        raise OSError(getattr(errno, request.param), "no locks here")

    if request.param.startswith("E"):
        monkeypatch.setattr(fcntl, "flock", no_flock)
    others = {"url": f"memory://bucket/{uuid.uuid4().hex}.zarr", "object": MemoryStore()}
    return others.get(request.param, tmp_path / "a.zarr")


def places(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)


def plant_lease(store, number, renewed):
    with fsspec.open(f"{store}.lock/{number}", "w") as file:
        json.dump({"holder": "someone else", "renewed": renewed}, file)


def remove(path):
    system, name = fsspec.url_to_fs(str(path))
    system.rm(name, recursive=True)


@places("path", "url", "object", "ENOSYS", "ENOLCK")
def test_a_second_writer_is_refused_while_the_first_lives(place):
    with locked(place):
        assert is_being_written(Location(place))
        with pytest.raises(StoreBusy, match=f"being written by process {os.getpid()}") as refusal:
            locked(place).__enter__()
        assert isinstance(place, MemoryStore) or f"{place}.lock" in str(refusal.value)
    assert not is_being_written(Location(place))
    with locked(place, wait=False):
        pass


def test_the_answer_of_macos_where_there_is_no_flock(tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOTSUP, "no locks here")

    monkeypatch.setattr(errno, "ENOTSUP", 45)  # On Linux it equals EOPNOTSUPP.
    monkeypatch.setattr(fcntl, "flock", no_flock)
    spec = importlib.util.find_spec(write_lock.__module__)
    spec.loader.exec_module(on_macos := importlib.util.module_from_spec(spec))
    with on_macos.write_lock(Location(tmp_path / "a.zarr")):
        assert (tmp_path / "a.zarr.lock").is_dir()


def test_a_lease_is_taken_though_the_reply_to_its_write_is_lost():
    class Repeating(MemoryFileSystem):
        """Like an S3 client, it sends a request again if it gets no reply."""

        def pipe_file(self, path, value, mode="overwrite", **options):
            writes.append(mode)
            super().pipe_file(path, value, mode=mode, **options)
            super().pipe_file(path, value, mode=mode, **options)

    writes, system = [], AsyncFileSystemWrapper(Repeating(), asynchronous=True)
    location = Location(FsspecStore(system, path=f"/bucket/{uuid.uuid4().hex}.zarr"))
    with locked(location):
        location.put({"key": b"value"})
        assert is_being_written(location)
    assert (writes[0], location.get(["key"])) == ("create", {"key": b"value"})


def test_two_names_of_one_path_share_a_lock(tmp_path):
    (tmp_path / "alias").symlink_to(tmp_path / "a.zarr")
    with locked(tmp_path / "a.zarr"):
        assert is_being_written(Location(f"file://{tmp_path}/alias/"))


def test_a_run_is_seen_by_a_user_who_may_only_read(tmp_path, monkeypatch):
    def read_only(path, flags, *rest, real=os.open):
        if flags & (os.O_RDWR | os.O_WRONLY):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, flags, *rest)

    with locked(tmp_path / "a.zarr"):
        monkeypatch.setattr(os, "open", read_only)
        assert is_being_written(Location(tmp_path / "a.zarr"))
        with pytest.raises(ValueError, match=r"a\.zarr\.lock, last held by process"):
            run(tmp_path / "a.zarr")


@places("url", "ENOSYS")
@pytest.mark.parametrize("clock_error", [0, -100, 1000])
def test_a_dead_writers_lease_expires_whatever_its_clock_said(place, clock_error):
    plant_lease(place, 4, time.time() + clock_error)
    with pytest.raises(StoreBusy, match="someone else"), locked(place, wait=False):
        pass
    location = Location(place)
    with pytest.warns(UserWarning, match="seems dead"), locked(location, lease_seconds=0.3):
        location.put({"key": b"value"})
    assert location.get(["key"]) == {"key": b"value"}


@places("ENOSYS", "ENOLCK")
def test_a_requeued_job_resumes_without_flock_and_leaves_no_lease(place):
    run(place, **TINY, samples=2)
    plant_lease(place, 1, time.time() - 3600)
    assert run(place, **TINY, samples=3).f_samples.min() == 3
    assert not Path(f"{place}.lock").exists()


@places("ENOSYS")
def test_the_marker_of_another_version_is_named_and_can_be_removed(place):
    Path(f"{place}.lock").write_text("123\nnode7\n")
    with pytest.raises(ValueError, match=r"a\.zarr\.lock.*123 node7.*remove that file"):
        run(place)
    remove(f"{place}.lock")
    run(place, **TINY, samples=2)


@places("url", "ENOSYS")
def test_a_writer_that_lost_its_lease_writes_nothing_more(place):
    location = Location(place)
    with locked(location):
        plant_lease(place, 2, time.time())
        time.sleep(LEASE / 2 + 0.1)
        with pytest.raises(OSError, match="went to someone else"):
            location.put({"key": b"value"})
    assert location.get(["key"]) == {}


@places("path", "url", "ENOSYS")
def test_a_writer_whose_lock_was_removed_yields_to_the_next(place):
    first, second = Location(place), Location(place)
    with locked(first):
        remove(f"{place}.lock")
        with pytest.raises(OSError, match="was removed"):
            first.put({"key": b"first"})
        with locked(second):
            second.put({"key": b"second"})
            with pytest.raises(OSError, match="went to process"):
                first.put({"key": b"first"})
    assert first.get(["key"]) == {"key": b"second"}


@pytest.mark.parametrize("lock", ["removed", "kept"])
def test_a_run_writes_nothing_to_a_store_that_took_the_place_of_its_own(lock, tmp_path, intercept):
    store, other = tmp_path / "a.zarr", tmp_path / "other.zarr"
    run(other, **TINY, kappa=0.3)
    expected = {path.relative_to(other): data for path, data in files(other).items()}

    def replace(*_):
        if other.exists():
            store.rename(tmp_path / "old.zarr")
            other.rename(store)
            if lock == "removed":
                remove(f"{store}.lock")

    intercept(replace)
    with pytest.raises(OSError, match="nothing more was written"):
        run(store, **TINY)
    assert {path.relative_to(store): data for path, data in files(store).items()} == expected


def test_nor_does_one_that_is_suspended_in_the_middle_of_a_write(store, monkeypatch):
    location, mkdir, expected = Location(store), Path.mkdir, files(store)

    def mkdir_after_a_replacement(path, **options):
        with suppress(FileNotFoundError):
            Path(f"{store}.lock").unlink()
        mkdir(path, **options)

    with locked(location):
        monkeypatch.setattr(Path, "mkdir", mkdir_after_a_replacement)
        with pytest.raises(OSError, match="was removed"):
            location.put({"N9/p_max/c/0": b"late"})
    assert files(store) == expected


def test_a_removed_store_is_not_brought_back_in_part(store, intercept):
    intercept(lambda *_: shutil.rmtree(store, ignore_errors=True))
    with pytest.raises(OSError, match="was removed, replaced or changed"):
        run(store, N=9, samples=41)
    assert not store.exists()


def test_a_variable_that_is_added_during_a_run_is_kept(store, truth, intercept):
    intercept(lambda *_: add_variable(store, "", xr.DataArray(7)))
    with pytest.raises(OSError, match="changed by someone else"):
        run(store, N=9, samples=41)
    intercept(lambda *_: None)
    assert run(store, N=9, samples=41).f_samples.max() == 41
    assert groups_of(store)[""].mine == 7
    assert samples_of(store).items() < samples_of(truth).items()
