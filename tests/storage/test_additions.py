"""What users put into a store: variables, groups, attributes and files."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr
import zarr
from sweeps import assert_same_aggregates, command, files
from users import ENCODINGS, add_variable, copy, groups_of, merge, quietly, run, samples_of

import capsweep
from capsweep.pipeline.curves.stage import write_theory
from capsweep.pipeline.results.stores import load

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CURVES = xr.Dataset({"T_c": ("frozen_load", [0.1, 0.2])}, attrs={"theory_version": 1})


@pytest.mark.parametrize("consolidated", [True, pytest.param(False, marks=pytest.mark.extended)])
@pytest.mark.parametrize("group", ["", "N9"])
def test_a_variable_that_wipes_the_attributes_costs_nothing_and_is_kept(
    group, consolidated, store, original, computed, capsys
):
    mine = xr.DataArray(np.arange(40.0), dims="sample") if group else xr.DataArray([1, 2], dims="N")
    add_variable(store, group, mine, consolidated=consolidated)
    xr.testing.assert_allclose(capsweep.open(store), capsweep.open(original))
    assert command(capsys, "status", store)[1].count(" 40 ") == 4
    assert_same_aggregates(run(store, samples=45), run(None, samples=45))
    assert min(sample for *_, sample in computed[:5]) == 40
    kept = groups_of(store)[group].mine
    np.testing.assert_array_equal(kept, [*mine.values, *[np.nan] * 5] if group else mine)
    assert groups_of(store)[group].seed == 0


def test_an_unfinished_size_stays_unfinished_without_its_attributes(tmp_path, capsys):
    store = tmp_path / "a.zarr"
    run(store, N=9, part="1/2")
    del zarr.open_group(store).attrs["part"]
    add_variable(store, "N9", xr.DataArray(1))
    (size,) = json.loads(command(capsys, "status", store, "--json")[1])["sizes"]
    assert (size["samples"], size["done"]) == (40, 20)


def test_a_store_that_lost_every_trace_of_its_experiment_can_be_told_it(store, original):
    for group in "", "N9", "N15":
        add_variable(store, group, xr.DataArray(1))
    with pytest.raises(ValueError, match=r"attrs\.update"):
        run(store)
    zarr.open_group(store).attrs.update(capsweep.open(original).attrs)
    assert_same_aggregates(run(store), capsweep.open(original))


@pytest.mark.extended
@pytest.mark.parametrize(
    ("group", "array", "growth"),
    [
        ("", xr.DataArray([1.0, 2.0], dims="N", name="mine"), {"N": 3}),
        ("", xr.DataArray([1.0, 2.0], dims="alpha", name="mine"), {"alpha": 0.5}),
        ("notes", xr.DataArray([1.0, 2.0], dims="N", name="mine"), {"N": 3}),
        ("N9", xr.DataArray(np.arange(40), dims="sample", name="mine"), {"samples": 41}),
        ("", xr.DataArray(7.0, name="min_errors_mean"), {"measure": "min_errors"}),
        ("N9", xr.DataArray(np.arange(40), dims="sample", name="min_errors"), {}),
        ("N3", xr.DataArray(7.0, name="mine"), {"N": 3}),
    ],
)
def test_a_variable_in_the_way_is_refused_and_both_ways_out_work(
    group, array, growth, store, tmp_path
):
    add_variable(store, group, array)
    before = files(store)
    with pytest.raises(ValueError, match=r"not capsweep's|is capsweep's|as its own"):
        run(store, **growth)
    assert files(store) == before
    assert merge(store, into=tmp_path / "new.zarr") == 0
    shutil.move(store / ("N3" if group == "N3" else f"{group}/{array.name}".strip("/")), tmp_path)
    if array.name != "mine" or group == "N3":
        with quietly():
            zarr.consolidate_metadata(store)
    assert_same_aggregates(run(store, **growth), run(tmp_path / "new.zarr", **growth))


@pytest.mark.parametrize("consolidated", [True, pytest.param(False, marks=pytest.mark.extended)])
def test_groups_attributes_and_files_outlast_every_writer(consolidated, store, truth):
    add_variable(store, "notes/monday", xr.DataArray([1, 2], dims="day"))
    nodes = "", "N9", "N9/p_max", "f", "notes"
    for node in nodes:
        zarr.open(store / node).attrs["remark"] = f"on {node}"
    names = "a.partial", "N9/b.partial", "N9/p_max/c/0.partial", f"notes/0.{'0' * 32}.partial", "x"
    for name in names:
        (store / name).write_text(name)
    if not consolidated:
        root = json.loads((store / "zarr.json").read_text())
        (store / "zarr.json").write_text(json.dumps(root | {"consolidated_metadata": None}))
    notes = files(store / "notes")
    run(store, N=3)
    assert (merge(truth, into=store), write_theory(store, CURVES)) == (0, True)
    root = zarr.open_group(store, use_consolidated=True)
    for node in nodes:
        assert (root[node] if node else root).attrs["remark"] == f"on {node}"
    assert [(store / name).read_text() for name in names] == list(names)
    assert files(store / "notes") == notes
    assert groups_of(store)["notes/monday"].mine.values.tolist() == [1, 2]
    assert samples_of(store) == samples_of(truth)


def test_a_folder_with_only_a_users_partial_file_is_no_new_store(tmp_path):
    (tmp_path / "download.partial").write_text("mine")
    with pytest.raises(ValueError, match="no capsweep store"):
        run(tmp_path)


@pytest.mark.parametrize("case", ["own group", "own variable", "copy"])
def test_curves_are_not_saved_over_anyones_work(case, store, tmp_path):
    if case == "copy":
        store = copy(store, tmp_path / "copy.zarr", ENCODINGS["blosc"])
    elif case == "own group":
        add_variable(store, "theory", xr.DataArray(1.0, name="T_c"))
    else:
        assert write_theory(store, CURVES)
        zarr.create_array(store / "theory/mine", data=np.ones(2), dimension_names=["x"])
    before = files(store)
    assert not write_theory(store, CURVES * 2)
    assert files(store) == before


def test_rechunked_curves_are_not_read_in_part(store):
    with quietly():
        CURVES.to_zarr(store, group="theory", encoding={"T_c": {"chunks": (1,)}})
    assert load(store).read_theory() is None
    assert write_theory(store, CURVES)
    xr.testing.assert_identical(load(store).read_theory(), CURVES)
