"""Which workers of a cluster may take a run's shards.

Each worker is checked as it joins, and then granted the two Dask resources that shards ask for:
memory, and permits that only this run knows. A worker plugin cannot do that: it would outlive a
driver that is killed, and end every later worker that has no capsweep.
"""

import asyncio
import platform
from collections import Counter
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Client, system

from ..messages import format_bytes, say
from ..request.sweep import Demand
from . import memory, on_worker, task
from .backend import Backend
from .health import Health, name_of
from .knobs import knobs
from .shard import Shard

_MEMORY = "capsweep-memory"
# More than any worker has threads. A shard takes one, or all to have the worker to itself.
_PERMITS = 2**16
_TRIES = 3


class Admission:
    """The workers of a cluster, as the client's event loop finds them. The driver only reads it."""

    def __init__(self, client: Client, backend: Backend, pickled_functions: bytes) -> None:
        self._client, self._backend, self._functions = client, backend, pickled_functions
        self._permit = f"capsweep-{backend.request.token}"
        # The scheduler's report on each worker, by address.
        self.present: dict[str, Any] = client.sync(self._reports)
        self.health = Health(self.present, backend.needs)
        # The keys of the tasks that are on stalled workers.
        self.held_up: set[str] = set()
        # What each worker that has been checked can spare: nothing, if it is refused.
        self._budgets: dict[str, float] = {}
        self._checks: dict[str, asyncio.Task] = {}
        self._errors: Counter[str] = Counter()
        self.last_refusal = ""

    @property
    def threads(self) -> int:
        """How many threads the workers have that are not refused."""
        workers = self.present.items()
        return sum(
            report["nthreads"] for address, report in workers if self._budgets.get(address, 1)
        )

    def resources(self, shard: Shard) -> dict[str, float]:
        permits = _PERMITS if shard.runs_alone else 1
        return {self._permit: permits, _MEMORY: self._backend.needs[shard.demand]}

    def candidates(self, demand: Demand) -> set[str]:
        """The workers that can compute a case, or have yet to be checked."""
        need = self._backend.needs[demand]
        return {address for address in self.present if self._budgets.get(address, need) >= need}

    def all_refuse(self, demand: Demand) -> bool:
        return bool(self.present) and not self.candidates(demand)

    def addresses_of(self, names: Collection[str]) -> set[str]:
        return {address for address, report in self.present.items() if str(report["name"]) in names}

    def waiting_for(self, demands: set[Demand]) -> str | None:
        """What keeps shards of these cases from running, if anything."""
        if self.health.seconds_since_update() > knobs().silence_seconds:
            return f"the scheduler at {self._client.scheduler.address} to answer"
        if not self.present:
            return f"workers to join {self._client.scheduler.address}"
        for demand in sorted(demands, key=lambda demand: demand.N):
            if self.all_refuse(demand):
                return f"a worker that can compute {demand}"
            if not any(address in self._budgets for address in self.candidates(demand)):
                return "workers to be ready"
        return None

    async def follow(self, digests: Future) -> None:
        """Watch the workers until cancelled, and check each against the driver's digests."""
        pause = 0.02
        try:
            while True:
                # Often at first, so that a short run starts soon. A long list takes long to send.
                pause = min(1.05 * pause, 0.5 + len(self.present) / 200)
                if self._client.status == "running":
                    await self._update(pause)
                new = self.present.keys() - self._checks.keys() - self.health.stalled
                for address in new if digests.done() else ():
                    admitting = self._admit(address, self.present[address], digests.result())
                    self._checks[address] = asyncio.create_task(admitting)
                await asyncio.sleep(pause)
        finally:
            for check in self._checks.values():
                check.cancel()

    async def _update(self, seconds: float) -> None:
        # A scheduler that is gone shows in the client's status, and a worker in the next update.
        with suppress(OSError, KeyError):
            self.present = await self._reports()
            self._forget_departed()
            self.health.update(self.present, seconds)
            stalled = list(self.health.stalled)
            tasks = await self._client.processing(stalled) if stalled else {}
            self.held_up = set().union(*tasks.values())

    def _forget_departed(self) -> None:
        """Forget the checks of workers that left, or came back at their address without permits."""
        for address, budget in list(self._budgets.items()):
            report = self.present.get(address)
            if not report or (budget and self._permit not in report["resources"]):
                del self._budgets[address]
                self._checks.pop(address, None)

    async def _reports(self) -> dict[str, Any]:
        return (await self._client.scheduler.identity(n_workers=-1))["workers"]

    async def _admit(self, address: str, report: dict[str, Any], digests: list[str]) -> None:
        """Check a worker, for as long as that takes, and grant it its resources or refuse it."""

        async def ask(*call: Any) -> Any:
            return (await self._client.run(*call, workers=[address]))[address]

        backend, budget, ours = self._backend, 0.0, platform.python_version()
        need, demand = memory.largest(backend.needs)
        try:
            theirs = await ask(platform.python_version)
            reason = f"it runs Python {theirs}, and the driver {ours}; use the same on both"
            if theirs.split(".")[:2] == ours.split(".")[:2]:
                limit = report["memory_limit"] or await ask(system.memory_limit)
                budget = memory.worker_budget(limit)
                spare = memory.spare_each(need, budget, report["nthreads"])
                work = backend.request, backend.cases, self._functions
                reason = await ask(on_worker.check, *work, digests, spare)
            if not reason:
                await ask(on_worker.grant, {self._permit: _PERMITS, _MEMORY: int(budget)}, address)
        except Exception as error:
            self._errors[address] += 1
            if isinstance(error, OSError) and self._errors[address] < _TRIES:
                del self._checks[address]  # It has left, or else it is asked again.
                return
            reason = f"it has no capsweep that fits the driver's ({task.describe(error)})"
        del self._errors[address]
        self._budgets[address] = 0 if reason else budget
        if need > budget and not reason:
            needed, free = format_bytes(need), format_bytes(budget)
            reason = f"{demand} needs {needed} of memory, and it has {free} to spare"
        if reason:
            self.last_refusal = f"{name_of(address, report)} is refused: {reason}"
            say(self.last_refusal)
