"""The scripts and the notebook in examples/, run as a user would run them."""

import os
import subprocess
import sys
from pathlib import Path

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


def test_only_a_teacher_without_noise_is_learnt_perfectly(tmp_path):
    error = result_of("learning", tmp_path).gibbs_error_mean.sel(N=23)
    assert (
        abs(error.sel(noise=0, alpha=0.5) - replica.learning(0.5, network="perceptron").gibbs_error)
        < 0.02
    )
    assert error.sel(noise=0, alpha=2.5) < 0.01 < error.sel(noise=0.05, alpha=2.5) < 0.2


def test_solutions_of_the_symmetric_perceptron_move_apart(tmp_path):
    root = result_of("overlap_gap", tmp_path).sel(N=28)
    assert (root.isolated_mean.diff("alpha") > 0).all()
    assert (root.local_entropy_max_mean.sel(radius=2).diff("alpha") < 0).all()


def test_annealing_needs_more_sweeps_for_more_weights_and_patterns(tmp_path):
    found = result_of("annealing", tmp_path).annealing_found_mean
    assert (found.diff("sweeps") > 0).all()
    assert (found.mean(["sweeps", "alpha"]).diff("N") < 0).all()
    assert (found.sel(alpha=0.8) < found.sel(alpha=0.5)).all()


def test_the_notebook_goes_from_a_sweep_to_a_figure(tmp_path, monkeypatch):
    import nbclient  # Only the extended tests install these.
    import nbformat

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES / "first_sweep.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    assert any("image/png" in output.get("data", {}) for output in notebook.cells[-1].outputs)
    assert (tmp_path / "storable_fraction.pdf").exists()
