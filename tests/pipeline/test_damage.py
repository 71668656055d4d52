"""Lost chunks, torn writes and readers in the middle of a run."""

import asyncio
import errno
import itertools
import json
import shutil
import sys
from pathlib import Path

import dask
import numpy as np
import pytest
import stand_ins
import xarray as xr
import zarr
from services import running, wait_until
from sweeps import (
    SMALL_GRID,
    assert_same_aggregates,
    assert_true_values,
    command,
    open_plainly,
    run,
)
from zarr.storage import LocalStore, WrapperStore

import capsweep

TEMPORARY = f"zarr.{'0123abcd' * 4}.partial"


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


HARM = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-5]),
    "flipped": flip_a_bit,
}


@pytest.fixture(scope="module")
def chunked(tmp_path_factory):
    path = tmp_path_factory.mktemp("chunked") / "results.zarr"
    stand_ins.change(seconds_per_sample=lambda *_: 100.0)  # Dear samples get chunks of 64.
    with dask.config.set({"capsweep.kernels": "stand_ins"}):
        run(path)
    stand_ins.reset()
    return path


@pytest.mark.parametrize(
    ("harm", "chunk", "row"),
    [
        ("missing", "p_max/c/1", ("storable", None)),
        ("empty", "weights/c/1/0", ("storable", None)),
        ("cut", "k_opt/c/11/1", ("k_opt", 12)),
        ("flipped", "k_opt/c/11/1", ("k_opt", 12)),
    ],
)
def test_a_lost_chunk_is_reported_left_out_and_refilled(
    harm, chunk, row, chunked, finished, tmp_path, computed, capsys
):
    store = shutil.copytree(chunked, tmp_path / "a.zarr")
    HARM[harm](store / "N15" / chunk)
    with pytest.warns(RuntimeWarning, match="N = 15 lost samples 64-127"):
        cell = capsweep.open(store).sel(N=15, alpha=0.8)
    counts = {"storable": cell.f_samples, "k_opt": cell.k_opt_samples}
    assert counts == {"storable": 150, "k_opt": 150} | {row[0]: 64}
    report = json.loads(command(capsys, "status", store, "--json")[1])
    assert [size["left"] for size in report["sizes"]] == [0, 64]
    assert "64-127" in report["damage"][0]
    with pytest.warns(RuntimeWarning, match="lost samples"):
        assert_same_aggregates(run(store), finished[1])
    assert sorted(computed) == [(15, *row, sample) for sample in range(64, 128)]
    assert_true_values(store, 15, samples=150)


def test_status_of_a_remote_store_sees_a_missing_chunk_from_the_listing(chunked, tmp_path, capsys):
    store = shutil.copytree(chunked, tmp_path / "a.zarr")
    (store / "N9/p_max/c/2").unlink()
    flip_a_bit(store / "N15/p_max/c/0")  # Only decoding it would show that.
    status, _, err = command(capsys, "status", f"local://{store}")
    assert (status, "N = 9 lost samples 128-149" in err, "N = 15" in err) == (0, True, False)


@pytest.mark.parametrize(
    ("harm", "key"),
    [
        ("missing", "f/c/0/0"),
        ("flipped", "N/c/0"),
        ("cut", "zarr.json"),
        ("empty", "N9/zarr.json"),
        ("missing", "N9/P/c/0"),
    ],
)
def test_derived_objects_are_repaired_without_computing(harm, key, store, finished, computed):
    HARM[harm](store / key)
    assert_same_aggregates(capsweep.open(store), finished[1])
    run(store)
    assert not computed
    tree = open_plainly(store)
    assert_same_aggregates(tree.to_dataset(), finished[1])
    assert tree["N9"].P.values.tolist() == list(range(1, 10))
    assert json.loads((store / "N9/zarr.json").read_text())["attributes"]["N"] == 9


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_an_array_that_a_user_deleted_is_computed_again(store, finished):
    shutil.rmtree(store / "N9/weights")
    zarr.consolidate_metadata(store)
    with pytest.warns(RuntimeWarning, match="lost samples 0-149 of storable"):
        assert capsweep.open(store).f_samples.max("alpha").values.tolist() == [0, 150]
    with pytest.warns(RuntimeWarning, match="lost samples"):
        assert_same_aggregates(run(store), finished[1])


def test_a_chunk_that_vanishes_during_a_run_never_counts(store, intercept):
    intercept(lambda *_: (store / "N9/p_max/c/0").unlink(missing_ok=True))
    with pytest.raises(OSError, match="lost values of N9/p_max while in use"):
        run(store, N=9, samples=160)
    with pytest.warns(RuntimeWarning, match="lost samples 0-149"):
        assert capsweep.open(store).f_samples.sel(N=9).max() == 0


def test_a_full_disk_is_one_line_and_loses_nothing(store, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        status, _, err = command(capsys, "run", *SMALL_GRID, "-Q", 200, "--store", store)
    assert (status, err.count("\n")) == (1, 1)
    assert "No space left" in err
    assert_true_values(store, 9, samples=150)


@pytest.fixture(scope="module")
def moments(tmp_path_factory):
    """A store as a kill would leave it after each write that creates, fills or extends it."""
    folder = tmp_path_factory.mktemp("moments")
    path, copies = folder / "live.zarr", []

    class Copying(WrapperStore):
        batch = ()

        async def set(self, key, value):
            self.batch += ((key, value),)
            await asyncio.sleep(0)  # The rest of the batch arrives.
            items, self.batch = self.batch[::-1], ()
            # The objects of one batch land in any order: stop after half of them, and after all.
            for half in filter(None, (items[: len(items) // 2], items[len(items) // 2 :])):
                for item in half:
                    await super().set(*item)
                copies.append(shutil.copytree(path, folder / f"{len(copies)}.zarr"))

    store = Copying(LocalStore(path))
    run(store, N=15, alpha=1.0, samples=40)
    run(store)
    return copies


def assert_no_wrong_value(root, finished):
    for N, alpha in itertools.product(root.N.values, root.alpha.values):
        cell, truth = root.sel(N=N, alpha=alpha), capsweep.open_samples(finished[0], N)
        P = int(finished[1].P.sel(N=N, alpha=alpha))
        assert cell.P == P
        for mean, count, values in [
            (cell.f, cell.f_samples, truth.p_max.values >= P),
            (cell.k_opt_mean, cell.k_opt_samples, truth.k_opt.sel(P=P).values),
        ]:
            np.testing.assert_allclose(mean, values[: int(count)].mean() if count else np.nan)


@pytest.mark.parametrize(
    "chosen",
    [
        pytest.param(slice(0, None, 7), id="some"),
        pytest.param(slice(None), id="all", marks=pytest.mark.extended),
    ],
)
def test_after_any_write_a_reader_is_right_and_a_resume_ends_well(
    chosen, moments, finished, tmp_path
):
    assert len(moments) > 20
    for moment in moments[chosen]:
        store = shutil.copytree(moment, tmp_path / moment.name)
        (store / TEMPORARY).write_bytes(b"{")
        assert_no_wrong_value(capsweep.open(store), finished)
        xr.open_datatree(store, engine="zarr").load()
        assert_same_aggregates(run(store), finished[1])
        assert_true_values(store, 15, samples=150)
        assert not list(store.rglob("*.partial"))


def test_a_root_that_is_replaced_under_a_reader_is_read_again(store, finished):
    interference = []

    class Interfered(WrapperStore):
        async def get(self, key, *arguments, **options):
            if key == "f/c/0/0" and not interference:
                interference.append(asyncio.to_thread(run, store, N=9, alpha=0.5, samples=10))
                await interference[0]
            return await super().get(key, *arguments, **options)

    root = capsweep.open(Interfered(LocalStore(store)))
    assert root.alpha.values.tolist() == [0.5, 0.8, 1.0]
    assert_no_wrong_value(root.sel(alpha=[0.8, 1.0]), finished)


@pytest.mark.extended
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_open_throughout_runs_that_extend_the_grid(finished, tmp_path):
    store = tmp_path / "a.zarr"
    script = (
        "import capsweep\n"
        "for Q in range(10, 151, 10):\n"
        "    N, alpha = [15, 9][: 1 + Q // 50], [1.0, 0.8, 2 - Q / 200][: 1 + Q // 25]\n"
        f"    capsweep.run(N, alpha=alpha, samples=Q, patterns='gaussian', store={str(store)!r})"
    )
    extents = set()
    with running([sys.executable, "-c", script], tmp_path / "log") as writer:
        wait_until(store.exists)
        while writer.poll() is None:
            root = capsweep.open(store)
            extents.add(root.f.shape)
            assert (np.floor(root.N * root.alpha + 0.5 + 1e-9) == root.P).all()
            assert_no_wrong_value(root.sel(alpha=slice(0, 1)), finished)
    assert writer.returncode == 0
    assert len(extents) > 5


def test_a_folder_left_by_a_kill_at_the_first_write_is_a_new_store(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr" / TEMPORARY).write_bytes(b"{")
    assert run(tmp_path / "a.zarr", N=9, samples=3).f_samples.min() == 3
