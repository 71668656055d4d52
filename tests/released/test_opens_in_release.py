"""What this version writes of the old measures opens whole in the release ad5e86b."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr
from sweeps import files

import capsweep

from .recording import read_recording
from .shell import MEASURES

pytestmark = pytest.mark.extended

ROOT = Path(__file__).parents[2]
EXPERIMENT = {"patterns": "gaussian", "kappa": 0.1, "seed": 7, "progress": False}
FIRST = EXPERIMENT | {"N": [9, 15], "alpha": [0.6, 1], "samples": [40, 30], "measure": MEASURES}
GROWN = FIRST | {"N": [3, 9, 15], "alpha": [0.6, 0.8, 1, 1.3], "samples": [5, 150, 70]}

# Damage is reported as a warning.
READER = """
import json, pickle, sys, warnings
import capsweep
from capsweep.pipeline.status import status

warnings.simplefilter("error", RuntimeWarning)
read = {}
for store, sweep in json.loads(sys.argv[1]).items():
    read[store] = {N: capsweep.open_samples(store, N) for N in sweep["N"]}
    read[store] |= {"root": capsweep.open(store), "status": status(store)}
    read[store]["resumed"] = capsweep.run(**sweep, store=store)
pickle.dump((capsweep.__file__, read), sys.stdout.buffer)
"""


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from against_release import RELEASE, unpack_release

    has_commit = ["git", "-C", ROOT, "cat-file", "-e", RELEASE]
    if not shutil.which("git") or subprocess.run(has_commit, capture_output=True).returncode:
        pytest.skip(f"needs git, and a clone whose history reaches {RELEASE}")
    folder = tmp_path / "release"
    folder.mkdir()
    unpack_release(folder)
    return folder


def assert_whole(old, new, case):
    """The release read every variable that it knows, just as this version does."""
    assert set(old.data_vars) >= read_recording()[case]["variables"].keys()
    for name in ("network", "patterns", "kappa", "seed", "stream_version", "format_version"):
        assert old.attrs[name] == new.attrs[name]
    new = new.drop_vars(new.coords.keys() - old.variables.keys())
    for name in old.data_vars:
        xr.testing.assert_allclose(old[name], new[name], rtol=1e-9, atol=1e-12)


def sample_chunks(store):
    return {
        path: data for path, data in files(store).items() if re.search(r"/N\d+/.*/c/", str(path))
    }


def test_the_release_reads_all_and_computes_nothing(release, tmp_path):
    written, grown = str(tmp_path / "written.zarr"), str(tmp_path / "grown.zarr")
    capsweep.run(**FIRST, store=written)
    shutil.copytree(written, grown)
    capsweep.run(**GROWN, store=grown)
    sweeps = {written: FIRST, grown: GROWN}
    roots = {store: capsweep.open(store) for store in sweeps}
    chunks = {store: sample_chunks(store) for store in sweeps}
    samples = {(it, N): capsweep.open_samples(it, N) for it in sweeps for N in sweeps[it]["N"]}

    output = subprocess.check_output(
        [sys.executable, "-c", READER, json.dumps(sweeps)],
        env=os.environ | {"PYTHONPATH": str(release), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
        cwd=tmp_path,
    )
    origin, read = pickle.loads(output)
    assert Path(origin).is_relative_to(release)
    assert not list(tmp_path.rglob("*.kernel"))
    for (store, N), new in samples.items():
        assert_whole(read[store][N], new, "capsweep.open_samples: every measure by sample")
    for store, old in read.items():
        assert old["status"]["complete"]
        assert old["status"]["damage"] == []
        assert [it["done"] for it in old["status"]["sizes"]] == sweeps[store]["samples"]
        # These include `cpu_seconds`, which any computing would have raised.
        assert_whole(old["root"], roots[store], "capsweep.open: every measure")
        assert_whole(old["resumed"], roots[store], "capsweep.open: every measure")
        assert chunks[store]
        assert sample_chunks(store) == chunks[store]
