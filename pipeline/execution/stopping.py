"""The reasons to stop a run early: Ctrl-C, SIGTERM and the time limit."""

import enum
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..messages import say

# The exit status of the command, and of a script that gets SIGTERM inside `run`.
WORK_LEFT = 3


class Stop(enum.Enum):
    """Why a run ended early, in the words of its message."""

    TIME_LIMIT = "stopped at the time limit"
    TERMINATED = "stopped by SIGTERM"
    INTERRUPTED = "interrupted"

    def as_exception(self) -> BaseException:
        """The exception by which such a signal ends a Python program."""
        return KeyboardInterrupt() if self is Stop.INTERRUPTED else SystemExit(WORK_LEFT)


def _leave_at_once(number: int, frame: object) -> None:
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    signal.signal(number, signal.SIG_IGN)  # It often comes twice: to the process and to its group.
    say(f"{Stop.TERMINATED.value}; nothing is lost, and the same command resumes")
    raise SystemExit(WORK_LEFT)


@contextmanager
def handling_signals(handler: Callable[[int, Any], None] = _leave_at_once) -> Iterator[None]:
    """Send SIGINT and SIGTERM to a handler, which by default ends the run, and ignore SIGHUP."""
    handlers: dict[int, Any] = {signal.SIGINT: handler, signal.SIGTERM: handler}
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        handlers[signal.SIGHUP] = signal.SIG_IGN
    in_main = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handlers[number]) for number in handlers if in_main}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, signal.SIG_DFL if old is None else old)


class Watch:
    """Tells the driver when to stop: at the time limit, or after a signal."""

    def __init__(self, time_limit: float | None, clock: Callable[[], float]) -> None:
        self._clock, self._deadline = clock, clock() + (time_limit or float("inf"))
        self._signalled: Stop | None = None

    @property
    def stop(self) -> Stop | None:
        return self._signalled or (Stop.TIME_LIMIT if self._clock() >= self._deadline else None)

    def note(self, number: int, frame: object) -> None:
        """Handle a signal by leaving it to the driver, which first saves what is finished."""
        if number == signal.SIGTERM:
            self._signalled = self._signalled or Stop.TERMINATED
        elif self._signalled is Stop.INTERRUPTED:
            raise KeyboardInterrupt  # A second Ctrl-C does not wait for the store.
        else:
            self._signalled = Stop.INTERRUPTED
