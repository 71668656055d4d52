"""deploy/daskjob.yaml against the schemas of the operator and of Kubernetes: its shape only."""

import copy
import json
import os
import time
from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml
from distributed import LocalCluster
from services import LOOPBACK, free_ports, running
from sweeps import RUN

from capsweep.pipeline.cli.main import main

pytestmark = pytest.mark.slow

MANIFEST = Path(__file__).parents[2] / "deploy" / "daskjob.yaml"
JOB, POLICY = yaml.safe_load_all(MANIFEST.read_text())


def packaged(package, ending):
    """A data file of a package that is installed without its dependencies."""
    files = [file for file in distribution(package).files if str(file).endswith(ending)]
    return max(files).read_text()


def closed(schema):
    """Kubernetes drops unknown keys in silence, so a misspelt one has to be an error here."""
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if schema.get("type") in ("object", ["object", "null"]) and "properties" in schema:
        result.setdefault("additionalProperties", False)
    return result


def errors(schema, document):
    from jsonschema import Draft4Validator

    return [error.message for error in Draft4Validator(closed(schema)).iter_errors(document)]


def test_the_job_fits_the_operators_schema_and_a_misspelt_one_does_not():
    definition = yaml.safe_load(packaged("dask-kubernetes", "crds/daskjob.yaml"))["spec"]
    (version,) = definition["versions"]
    assert JOB["apiVersion"] == f"{definition['group']}/{version['name']}"
    assert JOB["kind"] == definition["names"]["kind"]
    schema = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
    assert errors(schema, JOB["spec"]) == []

    misspelt = copy.deepcopy(JOB["spec"])
    misspelt["cluster"]["spec"]["worker"]["spec"]["containers"][0]["resource"] = {}
    assert "'resource' was unexpected" in errors(schema, misspelt)[0]


def test_the_network_policy_fits_its_schema_and_covers_the_jobs_pods():
    schema = json.loads(packaged("kubernetes-validate", "-local/_definitions.json"))
    schema["$ref"] = "#/$defs/io.k8s.api.networking.v1.NetworkPolicy"
    assert errors(schema, POLICY) == []
    assert errors(schema, POLICY | {"spec": {"podSelector": {"labels": {}}}}) != []

    # The operator names the cluster after the job.
    label = {"dask.org/cluster-name": JOB["metadata"]["name"]}
    assert POLICY["spec"]["podSelector"]["matchLabels"] == label
    service = JOB["spec"]["cluster"]["spec"]["scheduler"]["service"]
    assert label.items() <= service["selector"].items()


def test_the_drivers_arguments_are_a_valid_sweep(tmp_path):
    _, *arguments = JOB["spec"]["job"]["spec"]["containers"][0]["args"]
    # So that neither the bucket nor the cluster is contacted.
    local = {"--store": f"--store={tmp_path / 'r.zarr'}", "--scheduler": "--scheduler=threads"}
    arguments = [local.pop(word.partition("=")[0], word) for word in arguments]
    assert not local
    assert main([*arguments, "--dry-run"]) == 0


def test_the_driver_outwaits_a_scheduler_that_starts_late(tmp_path):
    entries = JOB["spec"]["job"]["spec"]["containers"][0]["env"]
    variables = {entry["name"]: entry["value"] for entry in entries}
    (port,) = free_ports(1)
    flags = ["-N", "9", "--store", tmp_path / "a.zarr", "--scheduler", f"tcp://127.0.0.1:{port}"]
    with running([*RUN, *flags], tmp_path / "log", env=os.environ | variables) as driver:
        time.sleep(40)  # Dask's default is to give up after 30 s.
        with LocalCluster(n_workers=1, scheduler_port=port, **LOOPBACK):
            assert driver.wait(300) == 0
    assert "waiting for the scheduler" in (tmp_path / "log").read_text()
