"""A store on a real S3 server (SeaweedFS)."""

import json
import signal
import subprocess
import tempfile
from contextlib import suppress

import pytest
from services import assert_loopback_only, free_ports, require, running, wait_until
from unbroken import (
    assert_contained,
    assert_same_results,
    count_samples,
    samples_lasting,
    stored_values,
)

import capsweep
from capsweep.pipeline.cli.main import main

pytestmark = pytest.mark.slow

KEY, SECRET = "capsweep", "only-for-this-test"
SWEEP = ["run", "--patterns", "gaussian", "--alpha", "0.8,1", "--workers", "1", "--no-progress"]


@pytest.fixture(scope="module")
def s3():
    """Storage options for xarray. capsweep itself is configured as users do it, by variables."""
    require("weed")
    ports = iter(free_ports(8))
    listeners = {
        f"-{part}.port{protocol}": next(ports)
        for part in ("master", "volume", "filer", "s3")
        for protocol in ("", ".grpc")
    }
    endpoint = f"http://127.0.0.1:{listeners['-s3.port']}"
    options = {"key": KEY, "secret": SECRET, "endpoint_url": endpoint}
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with running(server_command(folder, listeners), f"{folder}/log", cwd=folder) as server:
            wait_until(lambda: make_bucket(options))
            assert_loopback_only(server)
            yield options


def server_command(folder, listeners):
    user = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    with open(f"{folder}/s3.json", "w") as file:
        json.dump({"identities": [user]}, file)
    return [
        *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-dir=.", "-master.volumeSizeLimitMB=64", "-volume.max=20"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"{flag}={port}" for flag, port in listeners.items()),
    ]


def make_bucket(options):
    import s3fs
    from botocore.exceptions import BotoCoreError

    files = s3fs.S3FileSystem(**options, skip_instance_cache=True)
    with suppress(OSError, BotoCoreError):
        files.makedirs("bucket", exist_ok=True)
        files.pipe_file("bucket/ready", b"yes")
        return True


def test_a_store_survives_a_kill_refuses_a_second_writer_and_resumes(s3, tmp_path, capsys):
    store, local = "s3://bucket/results.zarr", str(tmp_path / "local.zarr")
    Q = samples_lasting(5, N=27, alpha=[0.8, 1], patterns="gaussian")
    small, large = ["-N", "9", "-Q", "50"], ["-N", "9,27", "-Q", str(Q)]
    assert main([*SWEEP, *small, "--store", store]) == 0
    assert count_samples(stored_values(store, storage_options=s3)) == 50

    command = ["capsweep", *SWEEP, *large, "--store", store]
    with running(command, tmp_path / "log") as driver:
        wait_until(lambda: capsweep.open(store).f_samples.max() > 50)
        assert main([*SWEEP, *small, "--store", store]) == 2
        assert f"being written by process {driver.pid}" in capsys.readouterr().err
    assert driver.returncode == -signal.SIGKILL
    kept = stored_values(store, storage_options=s3)
    assert 50 < count_samples(kept) < 2 * Q

    resumed = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert resumed.returncode == 0, resumed.stderr
    assert "lease to expire" in resumed.stderr
    assert main([*SWEEP, *large, "--store", local]) == 0
    assert_contained(kept, stored_values(local))
    assert_same_results(store, local, storage_options=s3)
    assert main(["status", store]) == 0


def test_a_wrong_key_gets_one_line(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    store = "s3://bucket/other.zarr"
    command = ["capsweep", *SWEEP, "-N", "9", "--store", store]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ended.returncode in (1, 2)
    assert store in ended.stderr
    assert ended.stderr.count("\n") == 1
