"""The study's page says what its data give."""

import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/study.md").read_text("utf-8")


def test_the_data_are_small():
    assert 0 < sum(path.stat().st_size for path in (ROOT / "docs/study/data").iterdir()) < 2e6


@pytest.mark.parametrize("page", ["README.md", "docs/study.md"])
def test_the_headline_covers_both_intervals_of_the_committee(page):
    (row,) = re.findall(r"^\| \*\*interval.*", PAGE, re.MULTILINE)
    ends = [float(end) for end in re.findall(r"0\.\d+", row)[:4]]
    low, high = math.floor(1000 * min(ends)) / 1000, math.ceil(1000 * max(ends)) / 1000
    assert f"between {low:.3f} and {high:.3f}" in (ROOT / page).read_text("utf-8")[:1000]


@pytest.mark.parametrize("network", ["committee", "perceptron"])
@pytest.mark.parametrize("kind", ["gaussian", "binary"])
def test_the_bound_lies_above_every_exact_capacity(network, kind):
    exact, bound = (
        xr.load_dataset(ROOT / f"docs/study/data/{network}-{kind}{end}.nc", engine="scipy")
        for end in ("", "-bound")
    )
    alpha_N = exact.alpha_N.sel(estimator="refined").dropna("N")
    assert alpha_N.size >= 11
    assert (bound.alpha_N_upper.sel(N=alpha_N.N) > alpha_N).all()


@pytest.mark.extended
def test_one_command_redraws_every_table_and_figure(tmp_path):
    shutil.copytree(ROOT / "docs/study/data", tmp_path / "study/data")
    without_tables, tables = re.subn(r"(<!-- \w+ -->\n)(\|.*\n)+", r"\1", PAGE)
    assert tables == 10
    (tmp_path / "study.md").write_text(without_tables, "utf-8")
    subprocess.run([sys.executable, ROOT / "examples/study/redraw.py", tmp_path], check=True)
    assert (tmp_path / "study.md").read_text("utf-8") == PAGE
    drawn = {f"study/{path.name}" for path in (tmp_path / "study").glob("*.png")}
    assert drawn == set(re.findall(r"study/\w+\.png", PAGE))
