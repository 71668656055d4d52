"""Drivers, workers and schedulers that meet a SIGKILL at a chosen point.

Each is a real process. They are forked from a server that has imported this module, since
importing Numba anew for each of hundreds of processes would take far longer than the faults.
"""

import asyncio
import itertools
import os
import signal
import sys
from importlib import import_module

import dask
import stand_ins
from distributed import Scheduler, SchedulerPlugin, Worker, WorkerPlugin

from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.pipeline.cli.main import main

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

# Each driver would otherwise import and load these anew.
for module in "pipeline.runs.running", "pipeline.execution.cluster", "theory.replica":
    import_module(f"capsweep.{module}")
import_module("dask.array")
for N in 9, 15, 27:
    rows = Row("storable"), Row("k_opt", N), Row("solutions", N)
    stand_ins.compute_shard(Experiment(patterns="gaussian"), N, range(0), rows)


def countdown(events):
    """A function that kills this process at its call of that number; never, for None."""
    calls = itertools.count(1)

    def tick():
        if next(calls) == events:
            os.kill(os.getpid(), signal.SIGKILL)

    return tick


def logged(log, target, *arguments):
    with open(log, "w") as file:
        os.dup2(file.fileno(), 2)
    sys.exit(target(*arguments))


def driver(arguments, watched=None, changes=None):
    """`capsweep run`, killed just before that many changes to paths that match `watched`."""
    tick = countdown(changes)

    def watch(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        changing = writes or event in ("os.rename", "os.link", "os.remove", "os.mkdir")
        if changing and watched.search(str(details[0])):
            tick()

    if watched:
        sys.addaudithook(watch)
    return main(["run", *arguments, "--no-progress"])


def worker(scheduler_file, steps=None, threads=1):
    """A worker that is killed after that many starts and ends of tasks."""
    tick = countdown(steps)

    class Doom(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if "executing" in (start, finish):
                tick()

    asyncio.run(_serve(Worker, scheduler_file, nthreads=threads, plugins=[Doom()]))


def fragile_worker(scheduler_file, victims):
    """A worker of two threads that is killed by the k_opt of these samples at N = 9."""

    def crash(N, samples, rows, stop):
        if N == 9 and rows[-1].measure == "k_opt" and any(index in samples for index in victims):
            os.kill(os.getpid(), signal.SIGKILL)

    stand_ins.change(before=crash)
    worker(scheduler_file, threads=2)


def cluster_driver(arguments, scheduler_file):
    """A driver whose shards are small, so that there are dozens on any machine."""
    with dask.config.set({"capsweep.kernels": "stand_ins", "capsweep.shard_bytes": 2e4}):
        return driver([*arguments, "--scheduler", str(scheduler_file)])


def scheduler(scheduler_file, results=None):
    """A scheduler that is killed when that many tasks have ended."""
    tick = countdown(results)

    class Doom(SchedulerPlugin):
        def transition(self, key, start, finish, *arguments, **details):
            if finish == "memory":
                tick()

    asyncio.run(_serve(Scheduler, scheduler_file, port=0, plugins=[Doom()]))


async def _serve(kind, scheduler_file, **options):
    dask.config.set({"distributed.worker.profile.enabled": False})  # It would take CPU.
    async with kind(scheduler_file=str(scheduler_file), **LOOPBACK, **options) as server:
        await server.finished()
