"""The driver's own limit, with stand-in shards in place of the kernels.

    python benchmarks/driver.py

Everything else is real: Dask, the store on disk and the aggregates. On the cluster the scheduler
shares the driver's process. Takes about two minutes.
"""

import asyncio
import functools
import json
import logging
import tempfile
import time
import warnings
from contextlib import AbstractContextManager
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster

import capsweep
from capsweep.pipeline.execution import backlog, driver
from capsweep.pipeline.execution import cluster as backend
from capsweep.workers import shards

N = 45
# The pace of the stand-ins that sleep: that of a real sample at this N, roughly.
SAMPLE_SECONDS = 2e-3
WORKERS = 1000


def random_values(count: int) -> dict[str, np.ndarray]:
    """Values that compress no better than real ones."""
    generator = np.random.default_rng()
    bits = np.unpackbits(np.frombuffer(generator.bytes(count * 6), np.uint8)).reshape(count, 48)
    weights = 2 * bits[:, :N].view(np.int8) - 1
    return {"p_max": generator.integers(36, 46, count, np.int16), "weights": weights}


def stand_ins(seconds_per_sample: float) -> AbstractContextManager:
    """Replace the task that a cluster runs. It sleeps on the worker's event loop, because a
    thousand real threads in one process would measure the GIL."""

    async def shard(order: str) -> dict:
        start, stop = json.loads(order)["samples"]
        seconds = seconds_per_sample * (stop - start)
        await asyncio.sleep(seconds)
        return {"values": random_values(stop - start), "cpu_seconds": seconds, "seconds": seconds}

    return mock.patch.object(backend, "portable_functions", return_value=(shard, str))


def samples_per_second(scheduler: object, seconds: float, settle: float = 1.0) -> float:
    """The rate at which a run takes in samples, once it has had time to settle."""
    arrivals = []
    accept = driver.Job.accept

    def log(job, shard, reply):
        arrivals.append((time.monotonic(), len(shard.samples)))
        return accept(job, shard, reply)

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(driver.Job, "accept", log):
        end = time.monotonic() + settle + seconds
        capsweep.run(
            N=N,
            samples=10**11,
            store=f"{folder}/results.zarr",
            scheduler=scheduler,
            time_limit=settle + seconds,
            progress=False,
        )
    return sum(count for moment, count in arrivals if end - seconds < moment <= end) / seconds


def limits(name: str, scheduler: object) -> None:
    with mock.patch.object(driver, "_SHARD_BYTES", 0):
        shard_rate = samples_per_second(scheduler, 5)
    sample_rate = samples_per_second(scheduler, 5)
    print(f"{name}: {shard_rate:,.0f} shards/s of one sample, {sample_rate:,.0f} samples/s")
    print(f"  the sample rate feeds {sample_rate * SAMPLE_SECONDS:,.0f} workers at N = {N}")
    longest = WORKERS / driver.SHARDS_PER_SECOND
    print(f"  the shard rate feeds {shard_rate * longest:,.0f} workers on {longest:.0f} s shards")


def main() -> None:
    warnings.filterwarnings("ignore", "stopped at the time limit")
    shards.compute_shard = lambda experiment, N, samples, *_, **__: random_values(len(samples))
    shards.warm_up = shards.fingerprint = lambda *_: "stand-in"
    limits("threads", "threads")
    local = functools.partial(
        LocalCluster,
        n_workers=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
    with local(threads_per_worker=16) as cluster, Client(cluster) as client, stand_ins(0):
        limits("cluster", client)
    with (
        local(threads_per_worker=WORKERS) as cluster,
        Client(cluster) as client,
        mock.patch.object(backlog, "seconds_per_sample", return_value=SAMPLE_SECONDS),
        stand_ins(SAMPLE_SECONDS),
    ):
        cpu, wall = time.process_time(), time.monotonic()
        busy = samples_per_second(client, 40, settle=25) * SAMPLE_SECONDS
        load = (time.process_time() - cpu) / (time.monotonic() - wall)
        print(f"{WORKERS} worker slots that sleep {SAMPLE_SECONDS * 1e3:.0f} ms a sample:")
        print(f"  {busy:.0f} kept busy; driver and scheduler use {load:.0%} of a core")


if __name__ == "__main__":
    main()
