"""Last words for a driver in which a user's function crashes: on its threads, or in a trial."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import NoReturn

from ...workers.own import Functions, calls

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


def guarded(functions: Functions) -> AbstractContextManager:
    """Round all that may call these functions in this process."""
    return _CrashGuard() if functions else nullcontext()


class _CrashGuard:
    """Keeps a small process that says which calls were running if this one dies."""

    def __enter__(self) -> None:
        self._running: dict[int, list[str]] = {}
        self._lock, self._pid = threading.Lock(), os.getpid()
        command = [sys.executable, "-I", "-S", "-c", _WITNESS]
        self._witness = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        self._real_exit, os._exit = os._exit, self._exit  # type: ignore[assignment]
        self._outer, calls.watch = calls.watch, self._watch

    def __exit__(self, *_: object) -> None:
        os._exit, calls.watch = self._real_exit, self._outer
        self._witness.kill()
        with self._lock, self._witness:
            pass

    @contextmanager
    def _watch(self, call: str) -> Iterator[None]:
        with self._lock:
            calls_here = self._running.setdefault(threading.get_ident(), [])
            calls_here.append(call)
            self._brief_witness()
        try:
            yield
        finally:
            with self._lock:
                calls_here.pop()
                self._brief_witness()

    def _exit(self, status: int) -> NoReturn:
        """In a call, `os._exit` is an error: it would end the run, perhaps with status 0."""
        if os.getpid() == self._pid and self._running.get(threading.get_ident()):
            raise RuntimeError(f"it called os._exit({status})")
        self._real_exit(status)

    def _brief_witness(self) -> None:
        work = "; ".join(call for stack in self._running.values() for call in stack)
        words = work and (
            f"capsweep: the run died while it called {work}. Mend the function that crashed, or "
            "use --scheduler processes, with which a crash after the trials costs one sample"
        )
        assert self._witness.stdin
        with suppress(OSError, ValueError):  # It has been ended.
            self._witness.stdin.write(f"{words}\n".encode())
