"""Which workers of a cluster may take a run's shards.

Each worker is checked as it joins, and then granted the two Dask resources that shards ask for:
memory, and one that only this run knows. A worker plugin cannot do that: it would outlive a driver
that is killed, and end every later worker that has no capsweep.
"""

import asyncio
import platform
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Client, system

from ..messages import format_bytes, say
from . import memory, task
from .backend import Backend

_MEMORY = "capsweep-memory"


class Roster:
    """It is kept on the client's event loop. The driver only reads it."""

    def __init__(self, client: Client, backend: Backend) -> None:
        self._client, self._backend = client, backend
        self._permit = f"capsweep-{backend.request.token}"
        self.present: dict[str, Any] = client.sync(self._identities)
        # What each worker that has been checked can spare: nothing, if it is refused.
        self._budgets: dict[str, float] = {}
        self._checks: dict[str, asyncio.Task] = {}
        self.last_refusal = ""

    @property
    def threads(self) -> int:
        return sum(it["nthreads"] for at, it in self.present.items() if self._budgets.get(at, 1))

    def resources(self, N: int) -> dict[str, float]:
        return {self._permit: 1, _MEMORY: self._backend.needs[N]}

    def fit_for(self, N: int) -> set[str]:
        return {at for at in self.present if self._budgets.get(at, 0) >= self._backend.needs[N]}

    def all_refuse(self, N: int) -> bool:
        present = self.present.keys()
        return bool(present) and present <= self._budgets.keys() and not self.fit_for(N)

    async def keep(self, fingerprints: Future) -> None:
        while self._client.status == "running":
            with suppress(OSError):  # A scheduler that is gone shows in the client's status.
                self.present = await self._identities()
            for address in self.present.keys() - self._checks.keys() if fingerprints.done() else ():
                check = self._check(address, self.present[address], fingerprints.result())
                self._checks[address] = asyncio.create_task(check)
            await asyncio.sleep(0.5 + len(self.present) / 200 if fingerprints.done() else 0.02)

    async def _identities(self) -> dict[str, Any]:
        return (await self._client.scheduler.identity(n_workers=-1))["workers"]

    async def _check(self, address: str, worker: dict[str, Any], expected: list[str]) -> None:
        async def ask(*call: Any) -> Any:
            return (await self._client.run(*call, workers=[address]))[address]

        backend, budget, ours = self._backend, 0.0, platform.python_version()
        try:
            theirs = await ask(platform.python_version)
            reason = f"it runs Python {theirs}, and the driver {ours}; use the same on both"
            if theirs.split(".")[:2] == ours.split(".")[:2]:
                budget = memory.worker_budget(
                    worker["memory_limit"] or await ask(system.memory_limit)
                )
                grant = {self._permit: worker["nthreads"], _MEMORY: int(budget)}
                reason = await ask(task.admit, backend.request, backend.rows, expected, grant)
        except OSError:
            del self._checks[address]  # It has left, or else it is asked again.
            return
        except Exception as error:
            reason = f"it has no capsweep that fits the driver's ({error})"
        need, N = memory.largest(backend.needs)
        if reason or need > budget:
            short = (
                f"N = {N} needs {format_bytes(need)} of memory, and it has {format_bytes(budget)}"
            )
            name = address if worker["name"] == address else f"{worker['name']} ({address})"
            self.last_refusal = f"worker {name} is refused: {reason or f'{short} to spare'}"
            say(self.last_refusal)
        self._budgets[address] = 0 if reason else budget
