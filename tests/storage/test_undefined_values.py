"""A user's measure may be NaN, which is also what Zarr and xarray take for "not there"."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr

import capsweep

GRID = {"N": 9, "alpha": [0.6, 1], "patterns": "gaussian", "progress": False}


def sometimes(xi, labels):
    return np.nan if len(xi) == 9 or labels[0] < 0 else xi.sum()


def ragged(xi, labels):
    return np.array([np.nan, sometimes(xi, labels)])


def rechunked(group):
    return group.drop_encoding().chunk(P=1, sample=4) if "sample" in group.dims else group


@pytest.mark.parametrize("encoded", [lambda group: group, rechunked])
def test_a_copy_by_xarray_knows_that_they_are_done(encoded, tmp_path):
    store, copy = tmp_path / "a.zarr", tmp_path / "copy.zarr"
    root = capsweep.run(**GRID, measure=[sometimes, ragged], samples=12, store=store)
    tree = xr.open_datatree(store, engine="zarr").load().map_over_datasets(encoded)
    tree.to_zarr(copy, consolidated=False)
    assert not (copy / "N9/sometimes/c/8").exists()
    xr.testing.assert_equal(capsweep.open(copy), root)
    xr.testing.assert_equal(capsweep.open_samples(copy, 9), capsweep.open_samples(store, 9))


def test_such_a_copy_grows_and_a_lost_chunk_is_still_noticed(tmp_path, computed):
    store, copy = tmp_path / "a.zarr", tmp_path / "copy.zarr"
    capsweep.run(**GRID, measure=sometimes, samples=12, store=store)
    xr.open_datatree(store, engine="zarr").to_zarr(copy, consolidated=False)
    computed.clear()
    root = capsweep.run(**GRID, measure=sometimes, samples=13, store=copy)
    assert ({sample for *_, sample in computed}, root.sometimes_samples.min()) == ({12}, 13)
    (copy / "N9/sometimes/c/4/0").unlink()
    with pytest.warns(RuntimeWarning, match="missing or damaged chunk"):
        assert capsweep.open(copy).sometimes_samples.min() < 13


def test_one_row_at_a_large_P_takes_the_memory_of_one_row(tmp_path):
    def wide(xi, labels):
        return xi[:, 0]

    capsweep.run(3, alpha=334, measure=wide, samples=50, progress=False, store=tmp_path / "a.zarr")
    tracemalloc.start()
    samples = capsweep.open_samples(tmp_path / "a.zarr", 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (samples.wide.shape, samples.P.values.tolist()) == ((1, 50, 1002), [1002])
    assert peak < 100 * samples.wide.nbytes
