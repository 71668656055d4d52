"""Stores that xarray has copied, re-encoded or cut, and stores that are hard to reach."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr
from sweeps import assert_same_aggregates, command, files
from users import ENCODINGS, as_capsweep_reads, copy, encoded, merge, quietly, run, samples_of
from zarr.storage import LocalStore, WrapperStore, ZipStore

import capsweep

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = ("blosc", "no encoding")


def assert_refused(store, cause, **changes):
    before = files(store)
    with pytest.raises(ValueError, match=cause):
        run(store, **changes)
    assert files(store) == before


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK else pytest.mark.extended) for name in ENCODINGS],
)
def test_a_copy_is_read_as_it_says_never_written_and_merges_into_a_new_store(
    name, original, truth, tmp_path
):
    store, new = copy(original, tmp_path / "copy.zarr", ENCODINGS[name]), tmp_path / "new.zarr"
    assert as_capsweep_reads(store) == samples_of(original)
    assert_refused(store, f"capsweep merge {store} -o NEW.zarr", N=3)
    before = files(store)
    assert (merge(original, into=store), merge(store, into=new)) == (2, 0)
    assert files(store) == before
    assert_same_aggregates(capsweep.open(new), capsweep.open(original))
    run(new, N=9, samples=41)
    assert samples_of(original).items() < samples_of(new).items() < samples_of(truth).items()


@pytest.mark.extended
@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda group: group, {}),
        (lambda group: group, {"consolidated": False}),
        (encoded({"chunks": (7,)}, "p_max"), {}),
        (encoded({"compressors": [zarr.codecs.ZstdCodec(level=9)]}), {}),
    ],
)
def test_a_copy_in_our_encoding_resumes(change, options, original, truth, tmp_path, computed):
    store = copy(original, tmp_path / "copy.zarr", change, **options)
    run(store, samples=41)
    assert {sample for *_, sample in computed} == {40}
    assert samples_of(original).items() < samples_of(store).items() < samples_of(truth).items()


def test_an_array_is_read_by_its_own_metadata_when_the_root_is_stale(store, original):
    old = zarr.open_array(store / "N9/solutions")
    options = {"chunks": old.chunks, "dimension_names": ["P", "sample"], "fill_value": -1}
    options |= {"attributes": dict(old.attrs), "compressors": zarr.codecs.BloscCodec()}
    zarr.create_array(store / "N9/solutions", data=old[...], overwrite=True, **options)
    assert as_capsweep_reads(store) == samples_of(original)
    assert_refused(store, "another program has encoded or chunked N9/solutions")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda group: group.isel(sample=slice(10, 30)), "has 20 samples"),
        (lambda group: xr.concat([group, group], "sample"), "has 80 samples"),
        (
            lambda group: group.assign_coords(sample=np.arange(40)).isel(sample=slice(5, None)),
            "0, 1, 2",
        ),
        (lambda group: group.drop_encoding().isel(input=slice(3)), "weights has the dimensions"),
        (lambda group: group.isel(P=slice(3, None)).drop_vars("P"), "only some P"),
        (encoded({"dtype": "float32"}, "k_opt"), "k_opt may be rounded"),
        (encoded({"scale_factor": 2}, "solutions"), "solutions may be rounded"),
    ],
)
def test_a_copy_whose_samples_cannot_be_told_is_refused(change, cause, original, tmp_path):
    store = copy(original, tmp_path / "copy.zarr", change)
    with pytest.raises(ValueError, match=cause):
        capsweep.open_samples(store, 9)
    assert_refused(store, cause)
    assert merge(store, into=tmp_path / "new.zarr") == 2


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (encoded({"dtype": "float32"}, "k_opt"), lambda group: group.drop_vars("k_opt")),
        (
            lambda group: group.isel(P=slice(3, None)).drop_vars("P"),
            lambda group: group.assign_coords(P=np.arange(group.sizes["P"]) + 4),
        ),
    ],
)
def test_it_can_be_read_once_mended_as_advised(change, remedy, original, tmp_path):
    mended = copy(copy(original, tmp_path / "copy.zarr", change), tmp_path / "mended.zarr", remedy)
    assert as_capsweep_reads(mended) == samples_of(mended) != {}
    assert samples_of(mended).items() <= samples_of(original).items()


def test_the_first_samples_are_a_store_once_the_user_says_so(store, original):
    first = xr.open_zarr(original, group="N9", chunks=None).isel(sample=slice(30))
    if "fill_value" not in first.solutions.encoding:
        pytest.skip("xarray before 2026.7 changes the fill values, so its copy can only be merged")
    with quietly():
        first.to_zarr(store, group="N9", mode="w", consolidated=False)
        assert_refused(store, "delete that attribute")
        del zarr.open_group(store / "N9").attrs["progress"]
        zarr.consolidate_metadata(store)
    assert capsweep.open(store).f_samples.max("alpha").values.tolist() == [30, 40]
    run(store)
    assert samples_of(store) == samples_of(original)


def test_a_count_that_a_float_has_rounded_is_not_taken(original, tmp_path):
    def rounded(group):
        group.solutions.loc[{"P": 9}][3] = 2.0**60
        return group.drop_encoding()

    with pytest.warns(RuntimeWarning, match="lost samples 3 of solutions at P = 9"):
        capsweep.open_samples(copy(original, tmp_path / "copy.zarr", rounded), 9)


def test_zarr_format_2_is_refused_and_converts_back(original, tmp_path):
    store = copy(original, tmp_path / "two.zarr", zarr_format=2)
    assert_refused(store, "Zarr format 2")
    with quietly():
        tree = xr.open_datatree(store, engine="zarr").map_over_datasets(xr.Dataset.drop_encoding)
        tree.to_zarr(tmp_path / "three.zarr", zarr_format=3)
    assert as_capsweep_reads(tmp_path / "three.zarr") == samples_of(original)


def test_a_copy_of_the_root_opens_and_is_never_replaced(original, tmp_path, capsys):
    store = tmp_path / "root.zarr"
    with quietly():
        capsweep.open(original).to_zarr(store)
    xr.testing.assert_equal(capsweep.open(store), capsweep.open(original))
    assert command(capsys, "capacity", store) == command(capsys, "capacity", original)
    assert command(capsys, "status", store)[0] == merge(store, into=tmp_path / "new.zarr") == 2
    assert_refused(store, "without the groups of samples")


def test_one_group_is_no_store(store):
    assert_refused(store / "N9", "without the groups of samples")


def test_a_size_that_was_dropped_leaves_the_root(store):
    with quietly():
        del zarr.open_group(store)["N15"]
        zarr.consolidate_metadata(store)
    assert capsweep.open(store).N.values.tolist() == run(store, N=9).N.values.tolist() == [9]


def test_a_group_from_another_store_counts_if_its_experiment_is_the_same(store, truth, tmp_path):
    run(tmp_path / "other.zarr", N=3, samples=2, seed=1)
    shutil.copytree(tmp_path / "other.zarr/N3", store / "N3")
    assert_refused(store, "N3 says seed=1, not 0")
    for group in "N3", "N9":
        shutil.rmtree(store / group)
        shutil.copytree(truth / group, store / group)
    assert run(store).f_samples.max("alpha").values.tolist() == [60, 60, 40]


def test_a_zip_file_is_read_and_not_written(original, tmp_path):
    packed = Path(shutil.make_archive(tmp_path / "packed", "zip", original))
    before = packed.read_bytes()
    assert as_capsweep_reads(ZipStore(packed)) == samples_of(original)
    with pytest.raises(ValueError, match="write to a folder"):
        run(ZipStore(packed, mode="w"))
    assert packed.read_bytes() == before


class Unlisted(WrapperStore):
    """As a web server without index pages."""

    async def list_prefix(self, prefix):
        for key in ():
            yield key

    list_dir = list_prefix


@pytest.mark.parametrize("progress", ["kept", "lost"])
def test_a_store_without_listings_has_lost_nothing(progress, original, tmp_path):
    change = {"kept": lambda group: group, "lost": lambda group: group.drop_attrs(deep=False)}[
        progress
    ]
    store = copy(original, tmp_path / "copy.zarr", change)
    assert as_capsweep_reads(Unlisted(LocalStore(store))) == samples_of(original)


def test_a_folder_that_may_not_be_read_has_lost_nothing(store, monkeypatch, capsys):
    def denying(function):
        def call(path, *arguments, **options):
            if "N9/p_max/c" in str(path):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return function(path, *arguments, **options)

        return call

    monkeypatch.setattr(Path, "open", denying(Path.open))
    monkeypatch.setattr(os, "scandir", denying(os.scandir))
    status, _, err = command(capsys, "status", store)
    assert (status, "Permission denied at" in err, "lost" in err) == (1, True, False)


def test_xarray_opens_a_group_of_which_any_q_was_asked(tmp_path, kernels, time_is_up):
    kernels.change(compute_shard=kernels.zeros, seconds_per_sample=lambda *_: 1e-7)
    time_is_up(lambda returned: any(samples.stop > 2**20 for _, samples in returned))
    with pytest.warns(RuntimeWarning, match="time limit"):
        root = capsweep.run(3, samples=1e12, store=tmp_path / "a.zarr", time_limit=1, workers=1)
    done = int(root.f_samples.max())
    assert 2**20 < done <= zarr.open_array(tmp_path / "a.zarr/N3/p_max").shape[0] < 10**8
    assert xr.open_zarr(tmp_path / "a.zarr", group="N3").p_max[:done].notnull().all()
    assert capsweep.open(tmp_path / "a.zarr").f_samples.max() == done
