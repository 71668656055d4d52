"""Last words for a run on threads, which a crash in a user's function ends with the process."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from ...storage.sweep_store.spans import Spans
from .shard import Shard, describe

# It repeats the last line that it was sent, once the sender is gone.
_WITNESS = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
line = b""
for line in sys.stdin.buffer:
    pass
if line.strip():
    sys.stderr.buffer.write(line)
"""


class CrashGuard:
    """Keeps a small process that says which shards were running if this one dies."""

    def __init__(self) -> None:
        self._running: dict[int, Shard] = {}
        self._lock, self._pid = threading.Lock(), os.getpid()
        command = [sys.executable, "-I", "-S", "-c", _WITNESS]
        self._witness = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        self._real_exit, os._exit = os._exit, self._exit  # type: ignore[assignment]

    def close(self) -> None:
        os._exit = self._real_exit
        self._witness.kill()
        with self._lock, self._witness:
            pass

    @contextmanager
    def running(self, shard: Shard) -> Iterator[None]:
        """Hold this in the thread that computes the shard."""
        with self._lock:
            self._running[threading.get_ident()] = shard
            self._brief_witness()
        try:
            yield
        finally:
            with self._lock:
                del self._running[threading.get_ident()]
                self._brief_witness()

    def _exit(self, status: int) -> NoReturn:
        """In a shard, `os._exit` is an error: it would end the run, perhaps with status 0."""
        if os.getpid() == self._pid and threading.get_ident() in self._running:
            raise RuntimeError(f"it called os._exit({status})")
        self._real_exit(status)

    def _brief_witness(self) -> None:
        work = "; ".join(
            describe(shard.demand, str(Spans([shard.samples])), shard.measures)
            for shard in self._running.values()
        )
        words = work and (
            f"capsweep: the run died while it computed {work}. If a function crashed, repeat it "
            "with --scheduler processes, which finds the sample and finishes the rest"
        )
        assert self._witness.stdin
        with suppress(OSError, ValueError):  # It has been ended.
            self._witness.stdin.write(f"{words}\n".encode())
