"""What version 0.1.0 wrote opens with the dimension `estimator`, and nothing called `method`."""

import shutil
import warnings
from pathlib import Path

import pytest
import xarray as xr

import capsweep
from capsweep.pipeline.analysis.results import as_result

ROOT = Path(__file__).parents[2]


@pytest.fixture
def old(tmp_path):
    for archive in "format_1.tar.gz", "format_2.tar.xz":
        shutil.unpack_archive(ROOT / "tests/storage" / archive, tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("name", ["results.zarr", "built_in.zarr", "own.zarr"])
def test_a_copy_of_the_root_gives_the_estimates_of_its_store(old, name):
    with warnings.catch_warnings(action="ignore"):  # Zarr calls consolidated metadata unstable.
        xr.open_zarr(old / name, chunks=None).drop_encoding().to_zarr(old / "root.zarr")
    whole, copy = capsweep.open(old / name), capsweep.open(old / "root.zarr")
    for root in whole, copy:
        assert (root.alpha_N.dims[-1], "method" in root.variables) == ("estimator", False)
    names = {"alpha_N", "alpha_N_stderr", "solutions_stderr", "bethe_entropy_used"} & set(whole)
    xr.testing.assert_allclose(copy[sorted(names)], whole[sorted(names)])


def test_a_store_that_grows_keeps_nothing_of_the_old_name(old):
    store = old / "built_in.zarr"
    assert (store / "method").exists()
    capsweep.run(3, alpha=1, samples=2, patterns="gaussian", seed=7, store=store, progress=False)
    saved = xr.open_zarr(store, chunks=None, consolidated=False)
    assert saved.alpha_N.sel(estimator="half").notnull().all()
    assert "method" not in {*saved.variables, *saved.dims}


def test_the_data_of_the_study_are_a_result():
    saved = xr.load_dataset(ROOT / "docs/study/data/committee-gaussian.nc", engine="scipy")
    refined = as_result(saved).alpha_N.sel(estimator="refined")
    assert refined.sel(N=9) == saved.alpha_N.sel(N=9).loc["refined"]
