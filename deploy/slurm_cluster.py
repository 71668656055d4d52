"""Run a sweep on SLURM jobs that are replaced as they end. Copy it, and edit it for your site.

    python slurm_cluster.py --jobs 20 --queue compute -- sweep.toml --store results.zarr

What follows `--` goes to `capsweep run`. Needs capsweep[slurm].
"""

import asyncio
import itertools
import os
import shlex
import signal
import subprocess
import sys
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import click
import dask
from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import Status

# Relative, because dask-jobqueue writes paths into the job script without quoting them.
LOGS = Path("slurm-logs")
# The sweep ends if SLURM refuses a job this often before it has accepted any.
FIRST_TRIES = 3


class PersistentJob(SLURMJob):
    """A job that is submitted until SLURM accepts it. Dask's own takes a refused one for queued."""

    any_accepted, hopeless = threading.Event(), threading.Event()
    refusals: ClassVar[set[str]] = set()

    async def start(self) -> None:
        # In the background, since the cluster neither scales nor closes while a job starts.
        self.unwanted = asyncio.Event()
        self.submitting = asyncio.create_task(self.submit())
        self.status = Status.running

    async def submit(self) -> None:
        for tries in itertools.count(1):
            try:
                await super().start()
                self.any_accepted.set()
                return
            except (RuntimeError, ValueError, OSError) as error:
                refusal = " ".join(str(error).rpartition("stderr:")[2].split())
            if refusal not in self.refusals:
                self.refusals.add(refusal)
                report(f"sbatch failed, and will be tried again: {refusal}")
            if tries >= FIRST_TRIES and not self.any_accepted.is_set():
                self.hopeless.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.unwanted.wait(), min(tries**2, 300))
                return

    async def close(self) -> None:
        self.unwanted.set()
        await self.submitting
        await super().close()


def report(message: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        print(f"slurm_cluster.py: {message}", file=sys.stderr, flush=True)


@click.command(context_settings={"show_default": True})
@click.option("--jobs", type=click.IntRange(min=1), default=10, help="Jobs to keep in the queue.")
@click.option("--cores", type=click.IntRange(min=1), default=8, help="Cores of each job.")
@click.option("--memory", default="16GB", help="Memory of each job.")
@click.option("--minutes", type=click.IntRange(min=1), default=240, help="Walltime of each job.")
@click.option("--queue", help="The partition.")
@click.option("--account")
@click.option("--interface", help="The network that reaches the nodes, such as ib0.")
@click.argument("run_arguments", nargs=-1, required=True)
def main(jobs: int, minutes: int, run_arguments: tuple[str, ...], **site: str) -> None:
    """Start Dask workers as SLURM jobs, and pass what follows -- to `capsweep run`."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Losing the terminal must not end the sweep.
    # A function of yours may hold Python's lock for any time, and Dask would end its worker.
    dask.config.set({"distributed.scheduler.worker-ttl": None})
    # Dask always opens HTTP ports, which TLS does not cover. So they serve nothing.
    dask.config.set({"distributed.scheduler.http.routes": []})
    os.environ["DASK_DISTRIBUTED__WORKER__HTTP__ROUTES"] = "[]"
    no_dashboard = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    LOGS.mkdir(exist_ok=True)
    with SLURMCluster(
        **site,
        job_cls=PersistentJob,
        job_name="capsweep",
        processes=1,  # The kernels release the GIL, so one process can use all the cores.
        python=shlex.quote(sys.executable),
        walltime=str(minutes),
        log_directory=str(LOGS),
        # Fresh TLS keys keep other users away from a scheduler that runs whatever it is sent.
        security=True,
        shared_temp_directory=str(LOGS),
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=[*no_dashboard, *retirement(60 * minutes)],
    ) as cluster:
        # Unlike scale(), adapt() replaces the jobs that end.
        cluster.adapt(minimum_jobs=jobs, maximum_jobs=jobs)
        status = run_sweep(cluster, run_arguments)
    sys.exit(status)


def retirement(walltime: int) -> list[str]:
    """Flags that have workers leave in good order before the walltime, and not all at once."""
    stagger = min(walltime // 20, 300)
    margin = min(walltime // 3, 120)  # Their clock starts only once Python has.
    return ["--lifetime", f"{walltime - margin - stagger}s", "--lifetime-stagger", f"{stagger}s"]


def run_sweep(cluster: SLURMCluster, arguments: tuple[str, ...]) -> int:
    """Run the driver as a process of its own, so that it never holds up the scheduler."""
    keys = {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": cluster.security.tls_ca_file,
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": cluster.security.tls_client_cert,
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY": cluster.security.tls_client_key,
    }
    capsweep = Path(sysconfig.get_path("scripts"), "capsweep")
    command = [capsweep, "run", *arguments, "--scheduler", cluster.scheduler_address]
    # Its own session, so that a Ctrl-C reaches it once: from here.
    with subprocess.Popen(command, env=os.environ | keys, start_new_session=True) as driver:
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, lambda number, _: driver.send_signal(number))
        while driver.poll() is None:
            if PersistentJob.hopeless.wait(0.2):
                driver.terminate()
                driver.wait()
                report("SLURM accepts no job: check --queue, --account and the size of the jobs")
                return 1
        return driver.returncode


if __name__ == "__main__":
    main()
