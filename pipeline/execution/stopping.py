"""The reasons to stop a run early: Ctrl-C, SIGTERM and the time limit."""

import enum
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .knobs import knobs


class Stop(enum.Enum):
    TIME_LIMIT = "stopped at the time limit"
    TERMINATED = "stopped by SIGTERM"
    INTERRUPTED = "interrupted"


class Watch:
    def __init__(self, time_limit: float | None) -> None:
        self._clock = knobs().clock
        self._deadline = self._clock() + (time_limit or float("inf"))
        self._signalled: Stop | None = None

    @property
    def stop(self) -> Stop | None:
        return self._signalled or (Stop.TIME_LIMIT if self._clock() >= self._deadline else None)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Note signals for the driver, so that none of them lands in the middle of a write."""
        in_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
        previous = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _note(self, number: int, frame: object) -> None:
        if number == signal.SIGTERM:
            self._signalled = self._signalled or Stop.TERMINATED
        elif self._signalled is Stop.INTERRUPTED:
            raise KeyboardInterrupt  # A second Ctrl-C does not wait for the store.
        else:
            self._signalled = Stop.INTERRUPTED
