"""Messages and progress, on stderr."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from ..request.values import format_duration

# Without a terminal, lines come at doubling intervals between these.
_LOG_SECONDS = (5.0, 600.0)


def say(message: str) -> None:
    print(f"capsweep: {message}", file=sys.stderr, flush=True)


class Standing(NamedTuple):
    """How far one N has got. `rate` is in samples a second, over this run."""

    N: int
    done: int
    asked: int
    rate: float


class Display:
    """Shows nothing."""

    def update(self, standings: Sequence[Standing], seconds_left: float | None) -> None:
        pass


class _Log(Display):
    def __init__(self) -> None:
        self._interval = _LOG_SECONDS[0]
        self._due = 0.0

    def update(self, standings: Sequence[Standing], seconds_left: float | None) -> None:
        rate = sum(standing.rate for standing in standings)
        if rate and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval
            self._interval = min(2 * self._interval, _LOG_SECONDS[1])
            sizes = ", ".join(f"N = {it.N}: {it.done}/{it.asked}" for it in standings)
            say(f"{sizes}; {_speed(rate)}; {_time_left(seconds_left)}")


class _Bars(Display):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._bars: dict[str, TaskID] = {}

    def update(self, standings: Sequence[Standing], seconds_left: float | None) -> None:
        for N, done, asked, rate in standings:
            self._draw(f"N = {N}", done, asked, _speed(rate) if rate and done < asked else "")
        done, asked = sum(it.done for it in standings), sum(it.asked for it in standings)
        self._draw("all", done, asked, _time_left(seconds_left) if done < asked else "")
        self._progress.refresh()

    def _draw(self, label: str, done: int, asked: int, remark: str) -> None:
        if label not in self._bars:
            self._bars[label] = self._progress.add_task(label, remark="")
        self._progress.update(self._bars[label], completed=done, total=asked, remark=remark)


@contextmanager
def progress_display(shown: bool) -> Iterator[Display]:
    console = Console(stderr=True)
    can_redraw = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal
    if not (shown and can_redraw):
        yield _Log() if shown else Display()
        return
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.completed:,}/{task.total:,}", justify="right"),
        TextColumn("{task.fields[remark]}"),
    )
    with Progress(*columns, console=console, auto_refresh=False, redirect_stdout=False) as progress:
        yield _Bars(progress)


def _speed(rate: float) -> str:
    return f"{rate:,.0f} samples/s" if rate >= 100 else f"{rate:.2g} samples/s"


def _time_left(seconds: float | None) -> str:
    return "time left unknown" if seconds is None else f"{format_duration(seconds)} left"
