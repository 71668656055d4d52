"""Lines for the user, on stderr, and the figures in them."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")

# Without a terminal, only a loop that takes a while is mentioned.
_FIRST_LINE_SECONDS = 1.0


class Expendable:
    """A stream whose loss must not end a run: a terminal, a pipe, a log. It may even be None."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(OSError, AttributeError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError, AttributeError):
            self._stream.flush()


def say(message: str) -> None:
    print(f"capsweep: {' '.join(message.split())}", file=Expendable(sys.stderr), flush=True)


def tracked(items: Sequence[Item], label: str, shown: bool) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    if shown and (console.is_terminal or console.is_jupyter):
        yield from track(items, label, console=console, transient=True)
        return
    start, due = time.monotonic(), _FIRST_LINE_SECONDS
    for done, item in enumerate(items):
        if shown and (elapsed := time.monotonic() - start) > due:
            say(f"{label}, {done}/{len(items)}")
            due = 2 * elapsed + 5
        yield item


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def format_duration(seconds: float) -> str:
    """Two or three digits in the unit that suits them.

    >>> format_duration(5400)
    '90 min'
    """
    for unit, length in ("years", 31_557_600), ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def format_time_left(seconds: float, is_lower_bound: bool) -> str:
    if not seconds:
        return "time left unknown"
    return f"{'at least' if is_lower_bound else 'about'} {format_duration(seconds)} left"
