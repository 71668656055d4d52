"""The two ways of running Dask tasks, behind one interface, and the choice between them."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from ..request.sweep import Settings, Sweep
from .backlog import Shard
from .task import Reply
from .threads import on_threads


class Backend(Protocol):
    """No method waits for long: the driver has a clock to watch, and signals."""

    @property
    def threads(self) -> int:
        """How many shards can run at once just now."""

    @property
    def ready(self) -> bool:
        """Whether shards may be submitted. The first call starts loading the kernels."""

    @property
    def waiting_for(self) -> str | None:
        """What keeps shards from running, if anything."""

    def submit(self, shards: Sequence[Shard]) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Shard, Reply]]:
        """The shards that have ended, each exactly once."""

    def halt(self) -> None:
        """Have all shards end early, with the samples that they have finished."""


def scheduler_of(settings: Settings) -> object:
    """By default the active Client, else threads."""
    if settings.scheduler is not None:
        return settings.scheduler
    # There is no Client unless someone has imported its package, which is slow to import.
    if "distributed" in sys.modules:
        try:
            return sys.modules["distributed"].default_client()
        except ValueError:
            pass
    return "threads"


def open_backend(sweep: Sweep, settings: Settings) -> AbstractContextManager[Backend]:
    """Connect, and refuse a sweep that cannot fit in memory there."""
    scheduler = scheduler_of(settings)
    if scheduler == "threads":
        return on_threads(sweep, settings.workers)

    from .cluster import on_cluster

    return on_cluster(sweep, scheduler, settings.workers)
