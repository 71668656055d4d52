"""A run's progress on stderr: bars where they can be redrawn, and else an occasional line."""

import math
import sys
import time
from importlib.util import find_spec

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ..execution.driver import Driver
from ..execution.job import Job
from ..messages import Expendable, format_time_left, say

# Lines come at doubling intervals between these.
_LOG_SECONDS = (5.0, 600.0)
_PATIENCE_SECONDS = 4.0


class Display(Progress):
    """Shows how far a driver has got, and what it is waiting for."""

    def __init__(self, driver: Driver, shown: bool) -> None:
        console = Console(file=Expendable(sys.stderr))  # type: ignore[arg-type]
        has_bars = shown and (
            find_spec("ipywidgets") if console.is_jupyter else console.is_terminal
        )
        console.quiet = not has_bars
        super().__init__(
            TextColumn("{task.description}"),
            BarColumn(),
            TextColumn("{task.completed:,}/{task.total:,}", justify="right"),
            TextColumn("{task.fields[remark]}"),
            console=console,
            auto_refresh=False,
            redirect_stdout=False,
            disable=not has_bars,
        )
        self._driver, self._started = driver, time.monotonic()
        # One bar for each N, whatever the experiments.
        self._by_N: dict[int, list[Job]] = {}
        for job in sorted(driver.jobs.values(), key=lambda job: job.demand.N):
            self._by_N.setdefault(job.demand.N, []).append(job)
        labels = [*(f"N = {N}" for N in self._by_N), "all"]
        self._bars = [self.add_task(label, total=0, remark="") for label in labels]
        self._log_due, self._log_interval = (
            0 if shown and not has_bars else math.inf,
            _LOG_SECONDS[0],
        )
        self._waiting: tuple[str | None, float] = (None, 0.0)

    def show(self) -> None:
        backend, jobs, now = self._driver.backend, self._driver.jobs.values(), time.monotonic()
        if not any(job.running or job.computed for job in jobs):
            self._started = now
        core_seconds = sum(job.unfinished * (job.group.ledger.slowness or 0) for job in jobs)
        is_bound = any(job.group.ledger.is_unsure for job in jobs if not job.idle)
        left = format_time_left(core_seconds / backend.threads if backend.threads else 0, is_bound)
        counts = {N: _counts(jobs_of_N) for N, jobs_of_N in self._by_N.items()}
        rates = [new / (now - self._started) if new else 0 for _, _, new in counts.values()]
        lines = [*counts.values(), _counts(list(jobs))]
        remarks = [*map(_speed, rates), left]
        for bar, (done, asked, _), remark in zip(self._bars, lines, remarks, strict=True):
            self.update(bar, completed=done, total=asked, remark=remark * (done < asked))
        self.refresh()
        if (any(rates) or now > self._started + _LOG_SECONDS[0]) and now >= self._log_due:
            self._log_due = now + self._log_interval
            self._log_interval = min(2 * self._log_interval, _LOG_SECONDS[1])
            sizes = ", ".join(f"N = {N}: {done}/{asked}" for N, (done, asked, _) in counts.items())
            say("; ".join(filter(None, (sizes, _speed(sum(rates)), left))))
        self._explain_waiting(backend.waiting_for, now)

    def _explain_waiting(self, reason: str | None, now: float) -> None:
        """Say once what the run is waiting for, if the wait lasts."""
        if reason != self._waiting[0]:
            self._waiting = (reason, now + _PATIENCE_SECONDS)
        elif reason and now >= self._waiting[1]:
            self._waiting = (reason, math.inf)
            say(f"waiting for {reason}")


def _counts(jobs: list[Job]) -> tuple[int, int, int]:
    """How many samples of these jobs are done, expected, and computed by this run."""
    done, expected = sum(job.done for job in jobs), sum(job.expected for job in jobs)
    return done, expected, sum(job.computed for job in jobs)


def _speed(rate: float) -> str:
    return f"{rate:{',.0f' if rate >= 100 else '.2g'}} samples/s" if rate else ""
