"""deploy/slurm_cluster.py with stand-ins for SLURM's commands, which run its jobs here."""

import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from services import assert_loopback_only, running, wait_until

import capsweep

pytestmark = pytest.mark.extended

SCRIPT = Path(__file__).parents[2] / "deploy" / "slurm_cluster.py"
REFUSE = "echo 'sbatch: error: Socket timed out' >&2; exit 1"
# The last line of a job's script starts its worker.
ACCEPT = 'bash -c "exec $(grep . "$1" | tail -1)" > job.log 2>&1 & echo $! | tee job'


@contextmanager
def cluster_script(folder, sbatch):
    for name, text in {"sbatch": sbatch, "scancel": 'kill "$1"'}.items():
        (folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / name).chmod(0o700)
    site = ["--jobs=1", "--cores=1", "--memory=2GB", "--interface=lo"]
    command = [sys.executable, SCRIPT, *site, "--", "-N", "9", "-Q", "50", "--store", "a.zarr"]
    path = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    try:
        with running(command, folder / "log", cwd=folder, env=os.environ | path) as script:
            yield script
    finally:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            psutil.Process(int((folder / "job").read_text())).kill()


def test_a_refused_job_is_reported_and_submitted_again(finished, tmp_path):
    once = f"if mkdir refused 2>/dev/null; then {REFUSE}; fi; {ACCEPT}"
    with cluster_script(tmp_path, once) as script:
        wait_until((tmp_path / "job").exists)
        assert_loopback_only(script)
        assert script.wait(120) == 0, (tmp_path / "log").read_text()
    assert "tried again: sbatch: error: Socket timed out" in (tmp_path / "log").read_text()
    assert "tls://127.0.0.1" in (tmp_path / "job.log").read_text()
    assert capsweep.open(tmp_path / "a.zarr").f_samples.min() == 50


def test_a_sweep_ends_if_no_job_is_ever_accepted(tmp_path):
    with cluster_script(tmp_path, REFUSE) as script:
        assert script.wait(60) == 1
    log = (tmp_path / "log").read_text()
    assert (log.count("Socket timed out"), "accepts no job" in log) == (1, True)
    assert "Traceback" not in log
