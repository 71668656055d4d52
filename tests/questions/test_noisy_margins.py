"""Version 0.1.0 kept a single margin to the last bit, so its stores may hold 0.30000000000000004.

It wrote the two stores in noisy_margins.tar.xz with the settings in `grow`: noisy.zarr with
kappa=0.1 + 0.2 and 3 samples, and both.zarr as a copy that then gained kappa=[0.3] with 2.
"""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from sweeps import command

import capsweep
from capsweep.common.margins import margin_label
from capsweep.pipeline.analysis.results import as_results, chosen

NOISY = 0.1 + 0.2


@pytest.fixture
def stores(tmp_path):
    with tarfile.open(Path(__file__).with_name("noisy_margins.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "noisy.zarr", tmp_path / "both.zarr"


def grow(store, kappa, samples):
    """The samples that each margin has afterwards."""
    settings = {"N": 9, "alpha": 0.6, "patterns": "gaussian", "measure": "storable"}
    root = capsweep.run(kappa=kappa, samples=samples, store=store, progress=False, **settings)
    return dict(zip(root.kappa.values.ravel(), root.f_samples.values.ravel(), strict=True))


def test_a_noisy_margin_grows_without_gaining_a_twin(stores):
    assert grow(stores[0], NOISY, 4) == {NOISY: 4}
    assert grow(stores[0], 0.3, 5) == {NOISY: 5}
    assert grow(stores[0], [0.3, NOISY, 0.5], 6) == {NOISY: 6, 0.5: 6}


def test_twins_grow_apart_or_together(stores):
    assert grow(stores[1], NOISY, 4) == {0.3: 2, NOISY: 4}
    assert grow(stores[1], 0.3, 3) == {0.3: 3, NOISY: 4}
    assert grow(stores[1], capsweep.open(stores[1]).kappa, 5) == {0.3: 5, NOISY: 5}


@pytest.mark.parametrize(
    ("store", "kappa", "label", "samples"),
    [(0, 0.3, NOISY, 3), (0, NOISY, NOISY, 3), (1, 0.3, 0.3, 2), (1, NOISY, NOISY, 3)],
)
def test_each_margin_can_be_selected(stores, store, kappa, label, samples):
    found = capsweep.open_samples(stores[store], 9, kappa=kappa)
    assert (found.kappa, found.sizes["sample"]) == (label, samples)
    (result,) = chosen(as_results(stores[store]), {"kappa": kappa}, {})
    assert result.attrs["kappa"] == label


def test_a_margin_that_passes_other_fields_is_no_twin():
    assert margin_label(1.0, held=[np.nextafter(1, 0)]) == 1
    assert margin_label(0.0, held=[-1e-16]) == 0


def test_one_sample_and_the_theory_follow_the_same_rule(capsys):
    tie = {"xi": [[1.0]], "labels": [1], "network": "perceptron", "kappa": 1 - 2e-16}
    assert not capsweep.check(weights=[1], **tie)[0]
    assert capsweep.check([[0.0]], [1], [1], network="perceptron", kappa=-1e-15)[0]
    printed = command(capsys, "theory", "--kappa", NOISY, "--json")[1]
    assert json.loads(printed)[0]["kappa"] == 0.3
