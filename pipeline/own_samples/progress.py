"""How far a long search has come: a bar on a terminal, and else a line now and then."""

import sys
import time
from typing import Any, Self

from ..messages import Expendable, format_duration, say

_QUIET_SECONDS = 1.0


class Progress:
    def __init__(self, is_shown: bool) -> None:
        self._start, self._due = time.monotonic(), _QUIET_SECONDS if is_shown else float("inf")
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, label: str, share: float | None) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed < self._due:
            return
        self._bar = self._bar or _new_bar()
        if self._bar:
            (task,) = self._bar.task_ids
            text = {"description": label, "time": format_duration(elapsed)}
            self._bar.update(task, total=None if share is None else 1, completed=share, **text)
            self._bar.refresh()
        else:
            done = "" if share is None else f", {share:.0%} of this search"
            say(f"{label}{done}, after {format_duration(elapsed)}")
            self._due = 2 * elapsed + 5


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return None
    console.file = Expendable(sys.stderr)  # type: ignore[assignment]
    columns = "{task.description}", progress.BarColumn(), progress.TaskProgressColumn()
    bar = progress.Progress(
        *columns, "{task.fields[time]}", console=console, transient=True, auto_refresh=False
    )
    bar.add_task("", total=None, time="")
    bar.start()
    return bar
