"""The driver's own limit, with stand-in shards in place of the kernels.

    python benchmarks/driver.py

Everything else is real: Dask, the store on disk and the aggregates. On the cluster the scheduler
shares the driver's process. Takes about a minute and a half.
"""

import functools
import logging
import tempfile
import time
import warnings
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster

import capsweep
from capsweep.pipeline.execution import backlog, driver
from capsweep.workers import shards

N = 45
# The pace of the stand-ins that sleep: that of a real sample at this N, roughly.
SAMPLE_SECONDS = 2e-3
WORKERS = 1000


def install_stand_ins(seconds_per_sample: float) -> None:
    """Shards that return random values, which compress no better than real ones."""
    generator = np.random.default_rng(0)
    p_max = generator.binomial(2 * N, 0.45, 2**18).astype(np.int16)
    weights = generator.choice(np.array([-1, 1], np.int8), (len(p_max), N))

    def compute_shard(experiment, N, samples, wanted, stop=None):
        time.sleep(seconds_per_sample * len(samples))
        return {"p_max": p_max[: len(samples)], "weights": weights[: len(samples)]}

    shards.compute_shard = compute_shard
    shards.warm_up = shards.fingerprint = lambda *_: "stand-in"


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
    install_stand_ins(0)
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
    with local(threads_per_worker=16) as cluster, Client(cluster) as client:
        client.run(install_stand_ins, 0)
        limits("cluster", client)
    with (
        local(threads_per_worker=WORKERS) as cluster,
        Client(cluster) as client,
        mock.patch.object(backlog, "seconds_per_sample", return_value=SAMPLE_SECONDS),
    ):
        client.run(install_stand_ins, SAMPLE_SECONDS)
        cpu, wall = time.process_time(), time.monotonic()
        busy = samples_per_second(client, 30, settle=25) * SAMPLE_SECONDS
        load = (time.process_time() - cpu) / (time.monotonic() - wall)
        print(f"{WORKERS} worker threads that sleep {SAMPLE_SECONDS * 1e3:.0f} ms a sample:")
        print(f"  {busy:.0f} kept busy; driver and scheduler use {load:.0%} of a core")


if __name__ == "__main__":
    main()
