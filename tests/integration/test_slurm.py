"""The scripts of deploy/ on a real SLURM of one node."""

import getpass
import ipaddress
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from services import assert_loopback_only, free_ports, require, running, wait_until
from unbroken import assert_same_results, samples_lasting, stored_values

from capsweep.pipeline.cli.main import main

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=ALL Default=YES
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def jobs(*filters):
    return output("squeue", "--noheader", "--array", "--format=%i", *filters)


@pytest.fixture(scope="module")
def slurm():
    """The daemons of a private cluster. SLURM_CONF keeps every command away from any other."""
    require("munged", "slurmctld", "slurmd", "sbatch")
    host = socket.gethostname().partition(".")[0]
    if not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
        pytest.fail(f"SLURM listens on the address of {host}: make that name resolve to 127.0.0.1")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = {"host": host, "ports": free_ports(2), "user": getpass.getuser()}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, **settings))
        # slurmd cannot choose for itself on hosts that mix the two versions.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "spool").mkdir()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))

        def start(*command):
            return stack.enter_context(running(command, folder / f"{command[0]}.log"))

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
        files = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        paths = [f"--{flag}={folder}/munge.{suffix}" for flag, suffix in files.items()]
        start("munged", "--foreground", "--force", "--origin=127.0.0.1", *paths)
        wait_until((folder / "munge.sock").exists)
        daemons = start("slurmctld", "-D"), start("slurmd", "-D")
        wait_until(lambda: output("sinfo", "--noheader", "--format=%T") == ["idle"])
        assert_loopback_only(*daemons)
        yield
        output("scancel", "--partition=test")
        wait_until(lambda: not jobs())


@pytest.fixture(scope="module")
def Q():
    return samples_lasting(16, N=33)


@pytest.fixture(scope="module")
def sweep(Q):
    return [str(DEPLOY / "sweep.toml"), "-N", "9,33", "-Q", str(Q), "--no-progress"]


@pytest.fixture(scope="module")
def threaded(sweep, tmp_path_factory):
    store = tmp_path_factory.mktemp("threaded") / "results.zarr"
    assert main(["run", *sweep, "--store", str(store), "--scheduler", "threads"]) == 0
    return store


def progress(store):
    """Samples stored at the dear size."""
    values = stored_values(store) if (store / "zarr.json").exists() else {}
    return np.isfinite(values.get((33, "p_max"), [])).sum()


@contextmanager
def cluster_script(folder, site, sweep):
    """Runs deploy/slurm_cluster.py, which must succeed and leave no job behind."""
    small = ["--cores=1", "--memory=1GB", "--interface=lo"]
    command = [sys.executable, DEPLOY / "slurm_cluster.py", *site, *small, "--", *sweep]
    # Dask would wait 15 s for a lost worker to return, which is longer than these sweeps.
    variables = os.environ | {"DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "1s"}
    with running(command, folder / "log", cwd=folder, env=variables) as script:
        yield script
        assert script.wait(timeout=600) == 0, (folder / "log").read_text()
    wait_until(lambda: not jobs())


def test_a_cancelled_job_is_replaced_and_changes_no_value(slurm, Q, sweep, threaded, tmp_path):
    tmp_path = tmp_path / "with a space"
    tmp_path.mkdir()
    store = tmp_path / "results.zarr"
    with cluster_script(tmp_path, ["--jobs=2", "--minutes=10"], sweep) as script:
        wait_until(lambda: script.poll() is not None or progress(store) > 0.45 * Q)
        assert script.poll() is None, (tmp_path / "log").read_text()
        assert_loopback_only(script)
        first = jobs("--states=RUNNING")
        assert len(first) == 2
        output("scancel", first[0])
        assert progress(store) < Q
    assert max(map(int, jobs("--states=all"))) > max(map(int, first))
    assert "tls://127.0.0.1" in (tmp_path / "slurm-logs" / f"capsweep-{first[0]}.err").read_text()
    assert_same_results(store, threaded)


def test_a_worker_retires_before_its_walltime_and_is_replaced(slurm, tmp_path):
    with cluster_script(tmp_path, ["--jobs=1", "--minutes=1"], ["-N", "9"]) as script:
        # Holding the driver makes a short sweep outlast the first job.
        driver = wait_until(lambda: driver_of(script), pause=0.05)
        driver.suspend()
        (first,) = wait_until(jobs)
        wait_until(lambda: set(jobs()) - {first})
        driver.resume()
    assert "lifetime-reached" in (tmp_path / "slurm-logs" / f"capsweep-{first}.err").read_text()
    assert first in jobs("--states=COMPLETED,CANCELLED")  # Not TIMEOUT.


def driver_of(script):
    with suppress(psutil.Error):
        children = psutil.Process(script.pid).children()
        return next((child for child in children if "--scheduler" in child.cmdline()), None)


def test_a_job_array_with_a_part_cut_short_merges_to_the_same_values(
    slurm, sweep, threaded, tmp_path, monkeypatch, capsys
):
    def submit(parts):
        small = ["--cpus-per-task=1", "--mem=1G", f"--array={parts}", "--parsable"]
        return output("sbatch", *small, DEPLOY / "job_array.sh", "2", *sweep)[0]

    monkeypatch.chdir(tmp_path)
    merge = ["merge", "parts/1.zarr", "parts/2.zarr", "--store", "results.zarr"]
    array = submit("1-2")
    wait_until(lambda: progress(tmp_path / "parts" / "2.zarr"))
    # The warning that SLURM gives before the walltime.
    output("scancel", "--batch", "--signal=TERM", f"{array}_2")
    wait_until(lambda: not jobs(), seconds=600)
    assert "stopped by SIGTERM" in (tmp_path / f"slurm-{array}_2.out").read_text()
    assert main(merge) != 0
    assert "2/2" in capsys.readouterr().err

    submit("2")
    wait_until(lambda: not jobs(), seconds=600)
    assert main(merge) == 0
    assert_same_results(tmp_path / "results.zarr", threaded)
