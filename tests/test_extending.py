"""The recipes of docs/architecture.md, followed in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import capsweep

pytestmark = pytest.mark.extended

ROOT = Path(__file__).parent.parent
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
PRELUDE = """
import numpy as np, pytest, xarray as xr, capsweep
assert "site" in capsweep.__file__
"""


@pytest.fixture
def package(tmp_path):
    """With its compiled kernels."""
    capsweep.solve(*capsweep.draw(9, 3), measure=["k_opt", "solutions"])
    for folder in "common", "pipeline", "storage", "theory", "workers":
        shutil.copytree(ROOT / folder, tmp_path / "site/capsweep" / folder)
    shutil.copy(ROOT / "__init__.py", tmp_path / "site/capsweep")
    return tmp_path / "site/capsweep"


def add_line(path, after, line):
    text = path.read_text()
    assert text.count(after) == 1
    path.write_text(text.replace(after, f"{after}\n{line}"))


def add_measure(package, name, code):
    (package / f"workers/measures/{name}.py").write_text(code)
    add_line(package / "workers/measures/__init__.py", '"density_of_states",', f'"{name}",')


def run_with(package, script):
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    command = [sys.executable, "-c", PRELUDE + script]
    subprocess.run(command, cwd=package.parents[1], env=environment, check=True)


SHARE = """
from capsweep.common.variables import Row
from capsweep.common.experiment import Experiment
from capsweep.workers.shards import compute_shard

sweep = {"N": 9, "alpha": [0.5, 1], "measure": ["solutions", "solution_share"], "store": "a.zarr"}
capsweep.run(**sweep, samples=5)
root, samples = capsweep.run(**sweep, samples=12), capsweep.open_samples("a.zarr", 9)
assert samples.solutions.sum() > 0
xr.testing.assert_equal(samples.solution_share, samples.solutions / 512)
xr.testing.assert_allclose(root.solution_share_mean, root.solutions_mean / 512)

xi, labels = capsweep.draw(9, 5, sample=3)
row, stored = Row("solution_share", 5), samples.solution_share.sel(P=5).values
for engine in "masks", "gray":
    options = {"measure": "solution_share", "engine": engine}
    assert capsweep.solve(xi, labels, **options).solution_share == stored[3] > 0
    assert capsweep.solve(xi[:0], **options).solution_share == 1
    shard = compute_shard(Experiment(), 9, range(12), (row,), engine=engine)
    assert (shard[row]["solution_share"] == stored).all()
assert capsweep.solve(xi, labels).solution_share is None
"""


def test_a_measure_is_one_file_and_one_line(package):
    (example,) = re.findall(r"```python\n(.*?)```", ARCHITECTURE, re.S)
    add_measure(package, "solution_share", example)
    run_with(package, SHARE)


LOAD = """
from ...common.variables import Variable
from ..engines.questions import LONGEST_PREFIX
from .measure import Measure

MEASURE = Measure(
    LONGEST_PREFIX,
    lambda answer: {"last_load": answer.value / answer.N},
    without_patterns=lambda network, N: {"last_load": 0.0},
    variables=(Variable("last_load", "float64", float("nan"), "p_max / N"),),
)
"""

OLD_STORE = """
from capsweep.pipeline.cli.main import main

def assert_nothing_lost():
    for N in 9, 15:
        with xr.open_dataset(f"{N}.zarr", engine="zarr", consolidated=False) as before:
            assert before.p_max.size >= 9 and {"weights", "k_opt"} < set(before)
            now = capsweep.open_samples("results.zarr", N, bias=0).drop_vars("bias")[list(before)]
            xr.testing.assert_equal(now.sel(sample=before.sample), before)

old = {"N": 9, "alpha": 1, "patterns": "gaussian", "kappa": 0.1, "seed": 7, "store": "results.zarr"}
assert_nothing_lost()
with pytest.raises(ValueError, match="it has bias=0.0, but this run has bias=0.5"):
    capsweep.run(**old, bias=0.5)

def given_bias(xi, labels, bias):
    return bias

root = capsweep.run(**old, samples=14, bias=[0, 0.5], measure=["storable", given_bias])
assert root.f.dims == ("bias", "N", "alpha")
assert root.given_bias_mean.sel(N=9, alpha=1).values.tolist() == [0, 0.5]
plain, biased = (capsweep.open_samples("results.zarr", 9, bias=b).p_max for b in (0, 0.5))
assert (plain != biased).any()
for index in range(14):
    which = {"sample": index, "seed": 7, "patterns": "gaussian"}
    xi, labels = capsweep.draw(9, 40, **which)
    assert (capsweep.draw(9, 40, **which, bias=0.5)[0] == xi + 0.5).all()
    assert capsweep.solve(xi + 0.5, labels, kappa=0.1, measure="storable").p_max == biased[index]
group = xr.open_zarr("results.zarr", group="N9_committee-3_gaussian_kappa0.1_bias0.5")
assert (group.p_max == biased).all()

# It is also a key of sweep files, and a flag.
with open("a.toml", "w") as file:
    file.write("N = 9\\nsamples = 3\\nbias = [0.25, 1]\\nstore = 'b.zarr'")
assert main(["run", "a.toml"]) == main(["run", "a.toml", "--bias=-1", "--bias", "2"]) == 0
assert main(["status", "b.zarr"]) == main(["merge", "b.zarr", "-o", "c.zarr"]) == 0
assert capsweep.open("c.zarr").bias.values.tolist() == [-1, 0.25, 1, 2]

root = capsweep.run(**old, samples=14, measure="last_load")
root = root.sel(bias=0)
assert root.f_samples[:, 0].values.tolist() == [14, 9]
samples = capsweep.open_samples("results.zarr", 9, bias=0)
xr.testing.assert_equal(samples.last_load, samples.p_max / 9)
np.testing.assert_allclose(root.last_load_mean.sel(N=9), samples.last_load.mean())
assert_nothing_lost()
"""


def test_a_setting_is_one_line_and_like_a_new_variable_costs_old_stores_nothing(package, tmp_path):
    shutil.unpack_archive(ROOT / "tests/storage/format_1.tar.gz", tmp_path, filter="data")
    for N in 9, 15:
        samples = capsweep.open_samples(tmp_path / "results.zarr", N)
        samples.to_zarr(tmp_path / f"{N}.zarr", consolidated=False)
    add_measure(package, "last_load", LOAD)
    line = re.search(r"^    bias: .*", ARCHITECTURE, re.MULTILINE)[0]
    add_line(package / "common/experiment.py", 'of first_moment")', line)
    run_with(package, OLD_STORE)
