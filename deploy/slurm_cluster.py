"""Run a sweep on SLURM jobs that are replaced as they end. Copy it, and edit it for your site.

    python slurm_cluster.py --jobs 20 --queue compute -- sweep.toml --store results.zarr

What follows `--` goes to `capsweep run`. Needs capsweep[slurm].
"""

import os
import shlex
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import click
import dask
from dask_jobqueue import SLURMCluster

# Relative, because dask-jobqueue writes paths into the job script without quoting them.
LOGS = Path("slurm-logs")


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
    # Dask blames a task for each worker that dies under it, and gives up after three.
    dask.config.set({"distributed.scheduler.allowed-failures": 100})
    LOGS.mkdir(exist_ok=True)
    with SLURMCluster(
        **site,
        job_name="capsweep",
        processes=1,  # The kernels release the GIL, so one process can use all the cores.
        python=shlex.quote(sys.executable),
        walltime=str(minutes),
        log_directory=str(LOGS),
        # Fresh TLS keys keep other users away from a scheduler that runs whatever it is sent.
        security=True,
        shared_temp_directory=str(LOGS),
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--dashboard-address", "127.0.0.1:0", *retirement(60 * minutes)],
    ) as cluster:
        # Unlike scale(), adapt() replaces the jobs that end.
        cluster.adapt(minimum_jobs=jobs, maximum_jobs=jobs)
        status = run_sweep(cluster, run_arguments)
    sys.exit(status)


def retirement(walltime: int) -> list[str]:
    """Workers leave in good order before SLURM kills them, and not all at the same moment."""
    stagger = min(walltime // 20, 300)
    margin = min(walltime // 3, 120)  # Their clock starts only once Python has.
    return ["--lifetime", f"{walltime - margin - stagger}s", "--lifetime-stagger", f"{stagger}s"]


def run_sweep(cluster: SLURMCluster, arguments: tuple[str, ...]) -> int:
    """The driver is a process of its own, so that it never holds up the scheduler."""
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
        return driver.wait()


if __name__ == "__main__":
    main()
