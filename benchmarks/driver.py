"""The driver's own limit, with stand-in shards in place of the kernels.

    python benchmarks/driver.py

Everything else is real: Dask, the store on disk and the aggregates. On the cluster the scheduler
shares the driver's process. Takes about two minutes.
"""

import statistics
import tempfile
import threading
import time
import warnings

import dask
from distributed import Client
from local_cluster import local_client
from random_kernels import SAMPLE_SECONDS

import capsweep
from capsweep.pipeline.execution import driver

N = 45
WORKERS = 1000


def run_for(seconds: float, scheduler: object) -> tuple[int, float, float]:
    """The samples stored, the seconds that took, and the CPU seconds of this process."""
    cpu, wall = time.process_time(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        where = {"store": f"{folder}/results.zarr", "scheduler": scheduler}
        root = capsweep.run(N=N, samples=10**11, time_limit=seconds, progress=False, **where)
        return int(root.f_samples.max()), time.monotonic() - wall, time.process_time() - cpu


def limits(name: str, scheduler: object) -> None:
    with dask.config.set({"capsweep.shard_bytes": 0}):  # One sample a shard.
        count, wall, cpu = run_for(6, scheduler)
    shard_seconds = WORKERS / driver.SHARDS_PER_SECOND
    print(
        f"{name}: {count / wall:,.0f} shards/s ({count / cpu:,.0f} a CPU second), which feeds "
        f"{count / wall * shard_seconds:,.0f} workers on shards of {shard_seconds:.0f} s"
    )
    count, wall, cpu = run_for(6, scheduler)
    print(
        f"{name}: {count / wall:,.0f} samples/s ({count / cpu:,.0f} a CPU second), which feeds "
        f"{count / wall * SAMPLE_SECONDS:,.0f} workers at {SAMPLE_SECONDS * 1e3:.0f} ms a sample"
    )


def occupancy(client: Client, seconds: int = 90, settle: int = 15) -> None:
    busy: list[int] = []

    def count_busy() -> None:
        time.sleep(settle)
        while time.monotonic() < end:
            busy.extend(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
            time.sleep(0.5)

    end, counting = time.monotonic() + seconds, threading.Thread(target=count_busy)
    counting.start()
    with dask.config.set({"capsweep.kernels": "random_kernels:sleeping"}):
        _, wall, cpu = run_for(seconds, client)
    counting.join()
    print(
        f"{WORKERS} worker slots: {statistics.mean(busy):.0f} are busy on average; "
        f"driver and scheduler use {cpu / wall:.0%} of a core"
    )


def main() -> None:
    warnings.filterwarnings("ignore", "stopped at the time limit")
    dask.config.set({"capsweep.kernels": "random_kernels:instant"})
    run_for(0.5, "threads")
    limits("threads", "threads")
    with local_client(workers=1, threads=8) as client:
        limits("cluster", client)
    with local_client(workers=1, threads=WORKERS) as client:
        occupancy(client)


if __name__ == "__main__":
    main()
