"""Which workers of a cluster may take a run's shards.

Each worker is checked as it joins, and then granted the two Dask resources that shards ask for:
memory, and one that only this run knows. A worker plugin cannot do that: it would outlive a driver
that is killed, and end every later worker that has no capsweep.
"""

import asyncio
import platform
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Client, system

from ..messages import format_bytes, say
from ..request.sweep import Demand
from . import memory, task
from .backend import Backend
from .knobs import knobs
from .pulses import Pulses, name_of

_MEMORY = "capsweep-memory"
_TRIES = 3


class Roster:
    """It is kept on the client's event loop. The driver only reads it."""

    def __init__(self, client: Client, backend: Backend, pickled_functions: bytes) -> None:
        self._client, self._backend, self._functions = client, backend, pickled_functions
        self._permit = f"capsweep-{backend.request.token}"
        self.present: dict[str, Any] = client.sync(self._identities)
        # What each worker that has been checked can spare: nothing, if it is refused.
        self._budgets: dict[str, float] = {}
        self._checks: dict[str, asyncio.Task] = {}
        self._errors: Counter[str] = Counter()
        self.last_refusal = ""
        # For each worker that has fallen silent, the keys that it held; for the driver to take.
        self.stuck: list[list[str]] = []
        self._pulses = Pulses(self.present, backend.needs)
        self.note_progress = self._pulses.note_progress

    @property
    def threads(self) -> int:
        return sum(it["nthreads"] for at, it in self.present.items() if self._budgets.get(at, 1))

    def resources(self, demand: Demand) -> dict[str, float]:
        return {self._permit: 1, _MEMORY: self._backend.needs[demand]}

    def fit_for(self, demand: Demand) -> set[str]:
        need = self._backend.needs[demand]
        return {at for at in self.present if self._budgets.get(at, 0) >= need}

    def hopeful_for(self, demand: Demand) -> set[str]:
        """Those that are fit, or have yet to be judged."""
        return self.fit_for(demand) | (self.present.keys() - self._budgets.keys())

    def willing(self, demand: Demand) -> set[str]:
        return self.hopeful_for(demand) - self._pulses.silent()

    def all_refuse(self, demand: Demand) -> bool:
        return bool(self.present) and not self.hopeful_for(demand)

    def waiting_for(self, demands: set[Demand]) -> str | None:
        if self._pulses.age() > knobs().silence_seconds:
            return f"the scheduler at {self._client.scheduler.address} to answer"
        if not self.present:
            return f"workers to join {self._client.scheduler.address}"
        stranded = (it for it in demands if not self.fit_for(it))
        if demand := min(stranded, key=lambda it: it.N, default=None):
            if self.all_refuse(demand):
                return f"a worker that can compute {demand}"
            return "workers to be ready"
        return None

    async def keep(self, fingerprints: Future) -> None:
        """Until it is cancelled."""
        pause = 0.02
        try:
            while True:
                # Often at first, so that a short run starts soon. A long list takes long to send.
                pause = min(1.05 * pause, 0.5 + len(self.present) / 200)
                if self._client.status == "running":
                    await self._count(pause)
                new = self.present.keys() - self._checks.keys() - self._pulses.silent()
                for address in new if fingerprints.done() else ():
                    check = self._check(address, self.present[address], fingerprints.result())
                    self._checks[address] = asyncio.create_task(check)
                await asyncio.sleep(pause)
        finally:
            for running in self._checks.values():
                running.cancel()

    async def _count(self, seconds: float) -> None:
        # A scheduler that is gone shows in the client's status, and a worker in the next count.
        with suppress(OSError):
            self.present = await self._identities()
            self._forget_departed()
            fallen = self._pulses.take(self.present, seconds)
            await asyncio.gather(*map(self._shun, fallen), return_exceptions=True)

    def _forget_departed(self) -> None:
        """A worker that is restarted may have its old address, but not its permit."""
        for address, budget in list(self._budgets.items()):
            worker = self.present.get(address)
            if not worker or (budget and self._permit not in worker["resources"]):
                del self._budgets[address]
                self._checks.pop(address, None)

    async def _shun(self, address: str) -> None:
        """Dask itself would wait five minutes for it. Should it wake, it is checked again."""
        self._budgets.pop(address, None)
        if check := self._checks.pop(address, None):
            check.cancel()
        await self._client.scheduler.set_resources(worker=address, resources={self._permit: 0})
        self.stuck.append((await self._client.processing([address]))[address])

    async def _identities(self) -> dict[str, Any]:
        return (await self._client.scheduler.identity(n_workers=-1))["workers"]

    async def _check(self, address: str, worker: dict[str, Any], expected: list[str]) -> None:
        async def ask(*call: Any) -> Any:
            return (await self._client.run(*call, workers=[address]))[address]

        backend, budget, ours = self._backend, 0.0, platform.python_version()
        need, demand = memory.largest(backend.needs)
        try:
            theirs = await ask(platform.python_version)
            reason = f"it runs Python {theirs}, and the driver {ours}; use the same on both"
            if theirs.split(".")[:2] == ours.split(".")[:2]:
                limit = worker["memory_limit"] or await ask(system.memory_limit)
                budget = memory.worker_budget(limit)
                grant = {self._permit: worker["nthreads"], _MEMORY: int(budget)}
                extra = memory.spare_each(need, budget, worker["nthreads"])
                reason = await ask(
                    task.admit,
                    backend.request,
                    backend.work,
                    self._functions,
                    expected,
                    grant,
                    extra,
                )
        except Exception as error:
            self._errors[address] += 1
            if isinstance(error, OSError) and self._errors[address] < _TRIES:
                del self._checks[address]  # It has left, or else it is asked again.
                return
            reason = f"it has no capsweep that fits the driver's ({task.describe(error)})"
        del self._errors[address]
        self._budgets[address] = 0 if reason else budget
        if need > budget and not reason:
            needed, spare = format_bytes(need), format_bytes(budget)
            reason = f"{demand} needs {needed} of memory, and it has {spare} to spare"
        if reason:
            self.last_refusal = f"{name_of(address, worker)} is refused: {reason}"
            say(self.last_refusal)
