import json
import time
import uuid

import fsspec
import pytest
from zarr.storage import MemoryStore

from capsweep.storage.sweep_store import locking
from capsweep.storage.sweep_store.location import Location
from capsweep.storage.sweep_store.locking import StoreBusy, is_being_written, write_lock


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setattr(locking, "RENEW_SECONDS", 0.05)
    monkeypatch.setattr(locking, "LEASE_SECONDS", 1.0)
    return f"memory://bucket/{uuid.uuid4().hex}.zarr"


def plant_lease(url, number, renewed):
    record = {"holder": "someone else", "renewed": renewed}
    fsspec.filesystem("memory").pipe_file(f"{url}.lock/{number}", json.dumps(record).encode())


@pytest.mark.parametrize("kind", ["path", "url", "object"])
def test_a_second_writer_is_refused_while_the_first_lives(kind, url, tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "PATIENCE_SECONDS", 0)
    store = {"path": tmp_path / "a.zarr", "url": url, "object": MemoryStore()}[kind]
    with write_lock(Location(store)):
        assert is_being_written(Location(store))
        with pytest.raises(StoreBusy, match="being written"), write_lock(Location(store)):
            pass
    assert not is_being_written(Location(store))
    with write_lock(Location(store), wait=False):
        pass


def test_two_names_of_one_path_share_a_lock(tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "PATIENCE_SECONDS", 0)
    (tmp_path / "alias").symlink_to(tmp_path / "a.zarr")
    with write_lock(Location(tmp_path / "a.zarr")):
        assert is_being_written(Location(f"file://{tmp_path}/alias/"))


@pytest.mark.parametrize("clock_error", [0, -100, 1000])
def test_a_dead_writers_lease_expires_whatever_its_clock_said(url, clock_error):
    plant_lease(url, 4, time.time() + clock_error)
    with pytest.raises(StoreBusy, match="someone else"), write_lock(Location(url), wait=False):
        pass
    location = Location(url)
    with pytest.warns(UserWarning, match="seems dead"), write_lock(location):
        location.put({"key": b"value"})
    assert location.get(["key"]) == {"key": b"value"}


def test_a_writer_that_lost_its_lease_writes_nothing_more(url):
    location = Location(url)
    with write_lock(location):
        plant_lease(url, 2, time.time())
        time.sleep(locking.LEASE_SECONDS / 2 + 0.1)
        with pytest.raises(OSError, match="went to someone else"):
            location.put({"key": b"value"})
    assert location.get(["key"]) == {}
