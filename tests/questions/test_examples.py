"""The scripts and the notebook in examples/, run as a user would run them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import capsweep
from capsweep.theory import replica

pytestmark = pytest.mark.extended
EXAMPLES = Path(__file__).parents[2] / "examples"


def result_of(name, folder):
    command = [sys.executable, EXAMPLES / f"{name}.py"]
    subprocess.run(command, cwd=folder, env=os.environ | {"MPLBACKEND": "agg"}, check=True)
    assert imread(folder / f"{name}.png").std() > 0.05
    return capsweep.open(folder / f"{name}.zarr")


def test_the_capacity_is_within_a_pattern_of_the_replica_curve(tmp_path):
    capacity = result_of("margin", tmp_path).alpha_N.sel(N=21, estimator="half")
    for network in "perceptron", "committee:3":
        predicted = replica.capacity(network=network, kappa=capacity.kappa.values)
        np.testing.assert_allclose(capacity.sel(network=network), predicted, atol=1 / 21)


def test_the_teacher_is_left_alone_near_the_predicted_load(tmp_path):
    root = result_of("teacher", tmp_path)
    assert root.solutions_mean.min() >= 1
    alone = root.teacher_alone_mean
    assert alone.sel(alpha=1).max() < 0.5 < alone.sel(alpha=1.5).min()


def test_neighbours_move_apart_as_solutions_get_rarer(tmp_path):
    distance = result_of("neighbours", tmp_path).nearest_neighbour_mean
    assert distance.min() >= 1
    assert (distance.sel(alpha=0.9) > distance.sel(alpha=0.7)).all()


def test_the_notebook_goes_from_a_sweep_to_a_figure(tmp_path, monkeypatch):
    import nbclient  # Only the extended tests install these.
    import nbformat

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES / "first_sweep.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    assert any("image/png" in output.get("data", {}) for output in notebook.cells[-1].outputs)
    assert (tmp_path / "storable_fraction.pdf").exists()
