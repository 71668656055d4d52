"""Noticing workers that stall, or that come and go without finishing anything."""

import time
from dataclasses import dataclass
from typing import Any

from ..messages import format_bytes, format_duration, say
from ..request.sweep import Demand
from . import memory
from .knobs import knobs

_FRUITLESS = 3
# A worker that itself reports a stall is believed after this share of the silence that is allowed.
_REPORTED_STALL = 1 / 6


@dataclass
class _Watched:
    """One worker. Seconds add up over the scheduler's answers, so a pause here blames nobody."""

    joined: float
    # The scheduler's last report on it.
    report: dict[str, Any]
    silent_seconds: float = 0
    paused_seconds: float = 0
    # For how long it has had threads in tasks that were cancelled.
    stuck_seconds: float = 0

    def update(self, report: dict[str, Any], seconds: float) -> None:
        is_silent, self.report = report["last_seen"] == self.report["last_seen"], report
        self.silent_seconds = is_silent * (self.silent_seconds + seconds)
        self.paused_seconds = (report["status"] == "paused") * (self.paused_seconds + seconds)
        self.stuck_seconds = bool(self.tasks("cancelled")) * (self.stuck_seconds + seconds)

    def tasks(self, state: str) -> int:
        return self.report["metrics"].get("task_counts", {}).get(state, 0)


class Health:
    """Which workers of a cluster get nothing done. Each is named once for each kind of trouble."""

    def __init__(self, reports: dict[str, Any], needs: dict[Demand, int]) -> None:
        self._updated = self._progress = time.monotonic()
        self._workers = {
            address: _Watched(self._updated, report) for address, report in reports.items()
        }
        self._needs = needs
        self._allowed_silence = knobs().silence_seconds
        self._named: set[tuple[str, str]] = set()
        # Of each worker that has come and gone since the last result: its stay and its memory.
        self._fruitless: list[tuple[float, float]] = []
        # The addresses of the workers that are silent, paused, or stuck in cancelled tasks.
        self.stalled: set[str] = set()
        # The names of the workers that were silent when they left.
        self.left_silent: set[str] = set()

    def note_progress(self, python_seconds: float) -> None:
        """A shard has returned, which may have held Python's lock so long. Others may too."""
        self._fruitless, self._progress = [], time.monotonic()
        self._allowed_silence = max(self._allowed_silence, 2 * python_seconds)

    def seconds_since_update(self) -> float:
        return time.monotonic() - self._updated

    def update(self, reports: dict[str, Any], seconds: float) -> None:
        """Take the scheduler's reports on its workers, that many seconds after the last."""
        self._updated = time.monotonic()
        for address in self._workers.keys() - reports.keys():
            self._note_departure(self._workers.pop(address))
        for address, report in reports.items():
            self._workers.setdefault(address, _Watched(self._updated, report)).update(
                report, seconds
            )
        self.stalled = {address for address in reports if self._is_stalled(address)}

    def _is_stalled(self, address: str) -> bool:
        worker, patience = self._workers[address], _REPORTED_STALL * knobs().silence_seconds
        if worker.silent_seconds > self._allowed_silence:
            trouble = (
                f"has been silent for {format_duration(self._allowed_silence)}: it hangs, or is in "
                "a call that holds Python's lock. Any other workers try its shards too"
            )
            self._name_once(address, "silent", trouble)
            return True
        if worker.paused_seconds > patience:
            used, limit = worker.report["metrics"]["memory"], worker.report["memory_limit"]
            trouble = (
                f"is paused by Dask, as it uses {format_bytes(used)} of its {format_bytes(limit)} "
                "of memory: restart it, or raise its limit. Any other workers take its shards"
            )
            self._name_once(address, "paused", trouble)
            return True
        if worker.stuck_seconds > patience:
            stuck, threads = worker.tasks("cancelled"), worker.report["nthreads"]
            trouble = (
                f"has {stuck} of its {threads} threads stuck in work that was cancelled, such as "
                "an earlier run's: restart it to free them"
            )
            self._name_once(address, "stuck", trouble)
            # Such work also keeps the memory that it was granted.
            lacks_memory = worker.tasks("constrained") > 0 and not worker.tasks("executing")
            return stuck >= threads or lacks_memory
        return False

    def _name_once(self, address: str, kind: str, trouble: str) -> None:
        if (address, kind) not in self._named:
            self._named.add((address, kind))
            say(f"{name_of(address, self._workers[address].report)} {trouble}")

    def _note_departure(self, worker: _Watched) -> None:
        if worker.silent_seconds > knobs().silence_seconds:
            self.left_silent.add(str(worker.report["name"]))
        if worker.joined < self._progress:
            return
        self._fruitless.append((self._updated - worker.joined, worker.report["memory_limit"]))
        if len(self._fruitless) == _FRUITLESS:
            stay, most = map(max, zip(*self._fruitless, strict=True))
            limit = f" with a memory limit of {format_bytes(most)}" if most else ""
            need, demand = memory.largest(self._needs)
            say(
                f"{_FRUITLESS} workers have left without finishing a shard, after at most "
                f"{format_duration(stay)}{limit}. A worker must live to prepare the kernels and "
                f"finish a whole sample (--dry-run times one), which at {demand} takes up to "
                f"{format_bytes(need)}: unless they crash, give them a longer lifetime or more "
                "memory"
            )


def name_of(address: str, report: dict[str, Any]) -> str:
    return "worker " + (address if report["name"] == address else f"{report['name']} ({address})")
