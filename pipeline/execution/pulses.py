"""Noticing workers that fall silent, or that come and go without finishing anything."""

import time
from typing import Any, NamedTuple

from ..messages import format_bytes, format_duration, say
from ..request.sweep import Demand
from . import memory
from .knobs import knobs

_FRUITLESS = 3


class _Pulse(NamedTuple):
    joined: float
    worker: dict[str, Any]
    # Counted over the scheduler's answers, so that a pause here or there blames no worker.
    silence: float


class Pulses:
    def __init__(self, workers: dict[str, Any], needs: dict[Demand, int]) -> None:
        self._taken = self._progress = time.monotonic()
        self._pulses = {at: _Pulse(self._taken, it, 0) for at, it in workers.items()}
        self._needs = needs
        # Of each worker that has come and gone since the last result: its stay and its memory.
        self._fruitless: list[tuple[float, float]] = []

    def note_progress(self) -> None:
        self._fruitless, self._progress = [], time.monotonic()

    def age(self) -> float:
        return time.monotonic() - self._taken

    def silent(self) -> set[str]:
        return {at for at, it in self._pulses.items() if it.silence > knobs().silence_seconds}

    def take(self, workers: dict[str, Any], seconds: float) -> set[str]:
        """Compare with that many seconds ago, and return the workers that have fallen silent."""
        self._taken, were_silent, before = time.monotonic(), self.silent(), self._pulses
        self._pulses = {}
        for address, worker in workers.items():
            joined, then, silence = before.pop(address, _Pulse(self._taken, worker, 0))
            is_mute = worker["last_seen"] == then["last_seen"]
            self._pulses[address] = _Pulse(joined, worker, is_mute * (silence + seconds))
        for pulse in before.values():
            if pulse.joined >= self._progress:
                self._note_departure(pulse)
        for address in (fallen := self.silent() - were_silent):
            say(
                f"{name_of(address, workers[address])} has been silent for "
                f"{format_duration(knobs().silence_seconds)}: its shards go to the other workers"
            )
        return fallen

    def _note_departure(self, pulse: _Pulse) -> None:
        self._fruitless.append((self._taken - pulse.joined, pulse.worker["memory_limit"]))
        if len(self._fruitless) == _FRUITLESS:
            stay, most = map(max, zip(*self._fruitless, strict=True))
            limit = f" with a memory limit of {format_bytes(most)}" if most else ""
            need, demand = memory.largest(self._needs)
            say(
                f"{_FRUITLESS} workers have left without finishing a shard, after at most "
                f"{format_duration(stay)}{limit}. A worker must live to prepare the kernels and "
                f"finish a whole sample (--dry-run times one), which at {demand} takes up to "
                f"{format_bytes(need)}: give them a longer lifetime or more memory"
            )


def name_of(address: str, worker: dict[str, Any]) -> str:
    return "worker " + (address if worker["name"] == address else f"{worker['name']} ({address})")
