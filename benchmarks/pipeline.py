"""How well the whole pipeline keeps up with its kernels, and how soon it starts and stops.

    python benchmarks/pipeline.py [throughput] [growth] [experiments] [latency] [adaptive]

Use a quiet machine with at least two cores. All five take about seven minutes.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from local_cluster import local_client
from timing import seconds_a_sample

import capsweep
from capsweep.common.experiment import Experiment

COMMAND = [sys.executable, "-c", "from capsweep.pipeline.cli.main import entry_point as e; e()"]


@contextmanager
def new_store() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "results.zarr")


def seconds_of(action: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def compare_with_kernel(name: str, N: int, Q: int, **where: object) -> None:
    """The whole call, from checking the request to the returned Dataset."""
    before = 1 / seconds_a_sample(Experiment(), N, Q // 25)
    with new_store() as store:
        seconds = seconds_of(capsweep.run, N=N, samples=Q, store=store, progress=False, **where)
        cores = capsweep.open(store).cpu_seconds.item() / seconds
    bare = (before + 1 / seconds_a_sample(Experiment(), N, Q // 25)) / 2
    print(
        f"N = {N}, Q = {Q:,}, {name}: {Q / seconds:,.0f} samples/s, {Q / seconds / bare:.2f} times "
        f"the bare kernel on one core; {cores:.2f} cores are inside kernels"
    )


def throughput() -> None:
    sizes = {21: 1_000_000, 45: 10_000}
    for N, Q in sizes.items():
        capsweep.run(N=N, samples=20, progress=False)
        compare_with_kernel("threads", N, Q, scheduler="threads", workers=2)
    with local_client(workers=2, threads=1) as client:
        for N, Q in sizes.items():
            capsweep.run(N=N, samples=100, scheduler=client, progress=False)
            compare_with_kernel("local cluster", N, Q, scheduler=client)


def launch(*arguments: object, **environment: str) -> subprocess.Popen:
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
        start_new_session=True,
    )


def cost_of(*arguments: object) -> str:
    """The time and the peak memory of a command."""
    cpu = sum(os.times()[2:4])
    start, process = time.perf_counter(), launch(*arguments)
    peak, status = 0, Path(f"/proc/{process.pid}/status")
    while process.poll() is None:
        lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
        peak = int(lines[0].split()[1]) if lines else peak
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} ended with status {process.returncode}")
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
    return f"{wall:.1f} s ({cpu:.1f} s of CPU), {peak / 1024:.0f} MiB"


def growth() -> None:
    seconds_a_sample(Experiment(), 9, 1)
    for Q in 10**6, 10**7:
        with new_store() as store:
            run = ("run", "-N", 9, "-Q", Q, "--workers", 2, "--store", store)
            print(f"N = 9, Q = {Q:,}: run {cost_of(*run)}; status {cost_of('status', store)}")


def experiments() -> None:
    """Ten times as many margins: with so few samples that all is overhead, and with more."""

    def seconds(count: int, Q: int) -> float:
        sweep = {"N": [15, 21], "patterns": "gaussian", "measure": "storable", "progress": False}
        margins = [0.01 + 0.1 * index / count for index in range(count)]
        with new_store() as store:
            return seconds_of(capsweep.run, kappa=margins, samples=Q, store=store, **sweep)

    seconds(2, 10)
    for count, Q in (2, 10), (20, 10), (2, 10_000):
        few, many = seconds(count, Q), seconds(10 * count, Q)
        print(f"Q = {Q:,}: {count} take {few:.2f} s, and {10 * count} {many / few:.1f} times that")


def await_samples(store: Path) -> None:
    while not list(store.glob("N*/p_max/c/0")):
        time.sleep(0.02)


def time_to_stop(name: str, *where: object, **environment: str) -> None:
    """Ctrl-C during samples of N = 75, or during the compilation if the cache is cold."""
    with new_store() as store:
        process = launch("run", "-N", 75, "--store", store, *where, **environment)
        time.sleep(6)
        os.killpg(process.pid, signal.SIGINT)
        try:
            seconds = seconds_of(process.wait, timeout=30)
        finally:
            process.kill()
    print(f"Ctrl-C {name}: exit {process.returncode} after {seconds:.2f} s")


def latency() -> None:
    for N in 9, 21, 75:
        seconds_a_sample(Experiment(), N, 1)
    with new_store() as store:
        process = launch("run", "-N", "9,15,21", "-Q", 1000, "--store", store)
        first = seconds_of(await_samples, store)
        end = first + seconds_of(process.wait)
        print(f"Second start: first values stored after {first:.1f} s, the end after {end:.1f} s")
    time_to_stop("on threads")
    time_to_stop("on processes", "--scheduler", "processes")
    with local_client(workers=2, threads=1) as client:
        time_to_stop("on a cluster", "--scheduler", client.scheduler.address)
    for scheduler in "threads", "processes":
        with tempfile.TemporaryDirectory() as cold:
            time_to_stop(f"compiling, {scheduler}", "--scheduler", scheduler, NUMBA_CACHE_DIR=cold)


def adaptive() -> None:
    """The workers of a cluster that adapts with Dask's default settings, as a sweep goes on."""
    seconds_a_sample(Experiment(), 45, 1)
    with local_client(workers=0, threads=1) as client, new_store() as store:
        client.cluster.adapt(minimum=0, maximum=8)
        where = ("--scheduler", client.scheduler.address, "--store", store)
        start, process = time.perf_counter(), launch("run", "-N", 45, "-Q", 50_000, *where)
        seen = running = None
        while running is not False or seen:
            now = len(client.cluster.scheduler.workers), process.poll() is None
            if now != (seen, running):
                seen, running = now
                state = "running" if running else "ended"
                print(f"{time.perf_counter() - start:.0f} s: {seen} workers, {state}", flush=True)
            time.sleep(0.5)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (throughput, growth, experiments, latency, adaptive)}
    for name in sys.argv[1:] or parts:
        parts[name]()
