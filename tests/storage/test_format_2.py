"""Stores that commit 1aaa07e wrote. Never make them anew: they stand for the stores users have.

`built_in.zarr` is the sweep BUILT_IN below, and `own.zarr` is OWN with the measures MEASURES and
K_opt, each with 8 samples.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from format_2_functions import Hebb_field, Hebb_vector, K_opt, shifted
from sweeps import assert_same_aggregates, command, files, open_plainly

import capsweep

GRID = {"N": [9, 15], "alpha": [0.6, 1], "seed": 7, "progress": False}
BUILT_IN = GRID | {
    "patterns": "gaussian",
    "measure": "storable,k_opt,clusters,density_of_states,bethe_entropy,solutions,p_bethe,refined",
}
OWN = GRID | {"network": "perceptron", "patterns": ["gaussian", shifted], "kappa": [0, 0.5]}
MEASURES = ["storable", Hebb_field, Hebb_vector]


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_2.tar.xz"), tmp_path, filter="data")
    return tmp_path


def test_they_open_whole(old):
    before = files(old)
    for name in "built_in.zarr", "own.zarr":
        root, saved = capsweep.open(old / name), xr.open_zarr(old / name)
        assert root.format_version == 2
        assert set(saved.data_vars) <= set(root.data_vars)
        np.testing.assert_array_equal(root.f, saved.f)
    assert capsweep.open_samples(old / "built_in.zarr", 15).p_max.values.tolist() == [
        12,
        10,
        14,
        13,
        12,
        13,
        19,
        13,
    ]
    own = capsweep.open_samples(old / "own.zarr", 9, patterns="shifted", kappa=0)
    assert own.p_max.values.tolist() == [10, 7, 6, 5, 8, 9, 5, 14]
    assert (root.Hebb_field_samples == 8).all()
    assert files(old) == before


def test_the_built_in_measures_grow_to_what_this_version_computes(old, computed):
    expected = capsweep.run(**BUILT_IN, samples=10)
    computed.clear()
    assert_same_aggregates(
        capsweep.run(**BUILT_IN, samples=10, store=old / "built_in.zarr"), expected
    )
    assert capsweep.open(old / "built_in.zarr").format_version == 3
    assert min(sample for *_, sample in computed) == 8
    assert set(open_plainly(old / "built_in.zarr").variables) == set(expected.variables)


def test_functions_that_still_give_their_values_take_the_store_over(old, computed, capsys):
    store, twin = old / "own.zarr", shutil.copytree(old / "own.zarr", old / "twin.zarr")
    status, _, err = command(capsys, "merge", store, twin, "-o", old / "merged.zarr")
    assert (status, "repeat the run" in err) == (2, True)
    expected = capsweep.run(**OWN, measure=MEASURES, samples=10)
    computed.clear()
    grown = capsweep.run(**OWN, measure=MEASURES, samples=10, store=store)
    assert {sample for *_, sample in computed} == {8, 9}
    names = [name for name in expected.data_vars if name != "cpu_seconds"]
    xr.testing.assert_allclose(grown[names], expected[names])
    assert grown.Hebb_vector_used.dims[-1] == "Hebb_vector_index"
    # The chunks that hold nothing but NaN now outlast a copy.
    xr.open_datatree(store, engine="zarr").to_zarr(old / "copy.zarr", consolidated=False)
    assert (capsweep.open(old / "copy.zarr").Hebb_field_samples == 10).all()


def test_functions_that_give_other_values_do_not(old):
    def other_field(xi, labels):
        return Hebb_field(xi, labels) * (2 if xi.shape[1] == 15 else 1)

    def other_patterns(rng, N):
        return ((xi + 0.5 * (N == 15), label) for xi, label in shifted(rng, N))

    other_field.__name__, other_patterns.__name__ = "Hebb_field", "shifted"
    store, before = old / "own.zarr", files(old)
    for changes in {"measure": other_field}, {"patterns": [other_patterns]}, {"measure": K_opt}:
        with pytest.raises(ValueError, match=r"no longer gives the stored.*its code, a data file"):
            capsweep.run(**OWN | {"N": 9} | changes, store=store)
    assert files(old) == before
    root = capsweep.run(**OWN, measure=K_opt, recompute="K_opt", samples=8, store=store)
    np.testing.assert_allclose(root.K_opt_mean.diff("kappa"), 0.5)
