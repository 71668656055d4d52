"""A lock that needs nothing but objects: it is held for as long as its holder renews it."""

import json
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from .location import Location

# A holder loses its lease after this long without renewing, and renews it ten times as often.
LEASE_SECONDS = 30.0
# Clocks of different machines are trusted to agree within this much, and no better.
_CLOCK_SKEW_SECONDS = 300.0


class StoreBusy(ValueError):
    def __init__(self, store: Location, lock: object, holder: str | None) -> None:
        super().__init__(
            f"{store} is being written by {holder or 'another run'}, which holds {lock}: "
            "wait for it, stop it, or use another store"
        )


class LockLost(OSError):
    def __init__(self, store: Location, lock: object, holder: str | None) -> None:
        fate = f"went to {holder}" if holder else "was removed or replaced"
        super().__init__(
            f"the lock {lock} {fate} while in use: nothing more was written to {store}; "
            "repeat the command to go on"
        )


def this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


class Lease:
    """Numbered objects in a folder; the highest number is the lease.

    Taking over means creating the next number, which only one contender can do.
    """

    def __init__(self, store: Location, folder: Location, seconds: float = LEASE_SECONDS) -> None:
        self._store, self._folder, self._seconds = store, folder, seconds
        # Numbers start again if the folder is removed, so they do not tell holders apart.
        self._number, self._token = 0, uuid4().hex
        self._renewed = -float("inf")
        self._renewing = threading.Lock()
        self._released = threading.Event()

    def is_held(self) -> bool:
        return time.time() < self._latest()[1].get("renewed", 0) + self._seconds

    @contextmanager
    def held(self, wait: bool) -> Iterator[Callable[[], None]]:
        self._number = self._await_vacancy(wait) + 1
        self._renewed = time.monotonic()
        try:
            self._folder.create(str(self._number), self._record(time.time()))
        except OSError:
            number, record = self._latest()
            if number < self._number or not record:
                raise
            # If the reply to the write is lost, the client tries again and finds its own object.
            if record.get("token") != self._token:
                raise self._busy(record) from None
        threading.Thread(target=self._keep_renewing, daemon=True).start()
        try:
            yield self._check
        finally:
            self._released.set()
            with self._renewing, suppress(OSError):
                self._release()

    def _numbers(self) -> list[int]:
        return sorted(int(name) for name in self._folder.children() if name.isdigit())

    def _read(self, number: int) -> dict:
        """The record in the object of this number, which is empty while that is being created."""
        try:
            return json.loads(self._folder.get([str(number)]).get(str(number), b""))
        except ValueError:
            return {}

    def _latest(self) -> tuple[int, dict]:
        numbers = self._numbers()
        return (numbers[-1], self._read(numbers[-1])) if numbers else (0, {"renewed": 0})

    def _record(self, renewed: float) -> bytes:
        record = {"holder": this_process(), "token": self._token, "renewed": renewed}
        return json.dumps(record).encode()

    def _busy(self, record: dict) -> StoreBusy:
        return StoreBusy(self._store, self._folder, record.get("holder"))

    def _await_vacancy(self, wait: bool) -> int:
        """The number of the latest lease, once it has run out. One that changes has a holder."""
        number, record = self._latest()
        if time.time() - record.get("renewed", time.time()) > self._seconds + _CLOCK_SKEW_SECONDS:
            return number
        if not wait:
            raise self._busy(record)
        started, announced = time.monotonic(), False
        while (waited := time.monotonic() - started) < self._seconds:
            if waited > self._seconds / 5 and not announced:
                announced = True
                warnings.warn(
                    f"the last writer of {self._store} ({record.get('holder', 'unknown')}) seems "
                    f"dead: waiting {self._seconds - waited:.0f} s for its lease to expire",
                    stacklevel=1,
                )
            time.sleep(self._seconds / 60)
            newest, now = self._latest()
            if now.get("renewed") == 0:
                return newest
            if (newest, now) != (number, record):
                raise self._busy(now)
        return number

    def _require_mine(self, record: dict) -> None:
        if record.get("token") != self._token:
            self._renewed = -float("inf")
            raise LockLost(self._store, self._folder, record.get("holder"))

    def _write(self, renewed: float) -> None:
        began = time.monotonic()
        self._require_mine(self._latest()[1])
        self._folder.put({str(self._number): self._record(renewed)})
        self._renewed = began

    def _renew(self) -> None:
        with self._renewing:
            if not self._released.is_set():
                self._write(time.time())

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._seconds / 10):
            with suppress(OSError):  # `_check` raises it, should it last.
                self._renew()

    def _check(self) -> None:
        if time.monotonic() - self._renewed > self._seconds / 2:
            self._renew()
        else:
            self._require_mine(self._read(self._number))

    def _release(self) -> None:
        self._write(0)
        if path := self._folder.path:  # Make way for a lock file, where that works.
            self._folder.delete(str(number) for number in self._numbers() if number <= self._number)
            path.rmdir()
