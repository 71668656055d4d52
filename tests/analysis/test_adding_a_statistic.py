"""A statistic is one file and one line, shown in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import capsweep
from capsweep.workers.measures import MEASURES

ROOT = Path(__file__).parents[2]

# It joins a row that has a P with one that has none.
STATISTIC = '''
"""The patterns that a sample stores beyond P, for each of its solutions at P."""

from functools import partial

from ..means import Mean
from ..statistic import RootVariable, Statistic
from ..sums import by_cell


class Spare(Mean):
    def add(self, values):
        stored = values["solutions"] > 0
        self.moments.add((values["p_max"][stored] - self.P) / values["solutions"][stored])

    def aggregates(self):
        return {"mean": self.moments.mean}


STATISTIC = Statistic(
    ("storable", "solutions"),
    by_cell(partial(Spare, "spare")),
    (RootVariable("spare_mean", "mean spare patterns for each solution"),),
)
'''

PROGRAM = """
import numpy as np, xarray as xr, capsweep
assert "site" in capsweep.__file__

sweep = {"N": 9, "alpha": [0.5, 0.8], "samples": 30, "progress": False}
assert "spare_mean" not in capsweep.run(**sweep, measure="storable", store="alone.zarr")
root = capsweep.run(**sweep | {"samples": 20}, measure="storable", store="both.zarr")
one = capsweep.open_samples("both.zarr", 9).sel(P=[5, 7])
assert one.solutions.notnull().sum("sample").values.tolist() == [20, 20]
spare = (one.p_max - one.P) / one.solutions.where(one.solutions > 0)
np.testing.assert_allclose(root.spare_mean.sel(N=9), spare.mean("sample"))
xr.testing.assert_equal(xr.open_zarr("both.zarr", chunks=None).spare_mean, root.spare_mean)
"""


def test_a_statistic_that_joins_two_rows_is_one_file_and_one_line(tmp_path):
    package = tmp_path / "site/capsweep"
    sweep = {"N": 9, "alpha": [0.5, 0.8], "progress": False}
    capsweep.run(**sweep, samples=30, measure="storable", store=tmp_path / "alone.zarr")
    capsweep.run(**sweep, samples=20, measure="solutions", store=tmp_path / "both.zarr")
    for folder in "common", "pipeline", "storage", "theory", "workers":
        shutil.copytree(ROOT / folder, package / folder)
    shutil.copy(ROOT / "__init__.py", package)

    statistics = package / "pipeline/aggregation/statistics"
    (statistics / "spare.py").write_text(STATISTIC, "utf-8")
    listed = (statistics / "__init__.py").read_text("utf-8")
    assert listed.count("_FILES = (\n") == 1
    listed = listed.replace("_FILES = (\n", '_FILES = (\n    "spare",\n')
    (statistics / "__init__.py").write_text(listed, "utf-8")

    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize(
    "path",
    [
        *(
            f"aggregation/{name}"
            for name in ("aggregates", "labels", "summary", "tally", "variables")
        ),
        *(f"analysis/{name}" for name in ("capacity", "pooling", "results", "scaling")),
        "execution/targets",
    ],
)
def test_the_code_that_serves_all_statistics_names_no_measure(path):
    source = (ROOT / f"pipeline/{path}.py").read_text("utf-8")
    assert not re.findall(rf"\b(?:{'|'.join(MEASURES)})", source)
