"""A short program that follows the manual of commit 1aaa07e, with the values that it gave there."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from sweeps import command

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.cli.main import COMMANDS
from capsweep.theory import replica, upstart


def test_in_python(tmp_path):
    store = tmp_path / "first.zarr"
    grid = {"alpha": "0.7:1.2:0.05", "patterns": "gaussian", "progress": False}
    ds = capsweep.run(N=[9, 15, 21], samples=[100, 50, 20], store=store, **grid)
    half, fitted = (ds.alpha_N.sel(estimator=name).values for name in ("half", "k_opt"))
    np.testing.assert_allclose(
        [half, fitted], [[0.955556, 0.933333, 0.873016], [0.94224, 0.923524, 0.885604]], atol=1e-6
    )
    assert xr.open_zarr(store).f.sel(N=15, alpha=0.9) == capsweep.open(store).f.sel(N=15, alpha=0.9)
    assert capsweep.scaling(store, method="mean").limit.notnull().any()
    assert figures.storable_fraction(ds, theory=False).lines

    samples = capsweep.open_samples(store, N=21)
    assert samples.p_max.values[:8].tolist() == [17, 24, 15, 19, 23, 16, 18, 19]
    xi, labels = capsweep.draw(N=21, P=int(samples.p_max[3]), sample=3, patterns="gaussian")
    assert capsweep.check(xi, labels, samples.weights[3]).all()
    solution = capsweep.solve(xi[:19], labels[:19], measure=["k_opt", "solutions"], engine="auto")
    assert solution.k_opt == samples.k_opt.sel(P=19, sample=3)
    assert solution.solutions == len(capsweep.solutions(xi[:19], labels[:19]))

    assert replica.capacity(network="perceptron") == pytest.approx(0.8331, abs=1e-4)
    assert upstart.perceptron_capacity() == pytest.approx(2)


def test_on_the_command_line(tmp_path, capsys, monkeypatch):
    def output(line):
        status, out, _ = command(capsys, *line.split())
        assert status == 0
        return out

    monkeypatch.chdir(tmp_path)
    Path("sweep.toml").write_text('N = "9:15:6"\nsamples = 50\npatterns = "gaussian"')
    for part in "1/2", "2/2":
        output(f"run sweep.toml --part {part} --store {part[0]}.zarr --no-progress")
    output("merge 1.zarr 2.zarr --store results.zarr")
    assert json.loads(output("status --json"))["complete"]
    rows = list(csv.DictReader(io.StringIO(output("capacity results.zarr --csv"))))
    (row,) = (row for row in rows if (row["N"], row["method"]) == ("15", "half"))
    assert float(row["alpha_N"]) == pytest.approx(0.933333, abs=1e-6)
    output("draw -N 21 -P 30 --sample 3 --patterns gaussian -o sample.csv")
    assert json.loads(output("solve sample.csv --json"))["p_max"] == 19


def test_every_flag_in_the_manual_is_taken(capsys):
    helps = " ".join(command(capsys, name, "--help")[1] for name in COMMANDS)
    root = Path(__file__).parent.parent
    pages = "sweeps", "questions", "own-samples", "estimates", "figures", "scaling", "reproduce"
    manual = " ".join((root / f"docs/{page}.md").read_text(encoding="utf-8") for page in pages)
    flag = r"(?<![\w#-])--[a-z][\w-]*"
    assert set(re.findall(flag, manual)) - set(re.findall(flag, helps)) == set()
