import json
import shutil

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from sweeps import assert_same_aggregates, assert_true_values, command, files, open_plainly, run

import capsweep
from capsweep.pipeline.request.parts import Part
from capsweep.storage.sweep_store.spans import Spans, union


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 12), st.integers(1, 10**9), st.integers(1, 2000))
def test_parts_share_any_q_evenly_and_keep_their_samples_as_it_grows(total, Q, smaller):
    shares = [Part(number, total).samples(Q) for number in range(1, total + 1)]
    assert union(shares) == Spans([range(Q)])
    assert sum(share.count for share in shares) == Q
    assert max(share.count for share in shares) <= 1.125 * Q / total + 1
    smaller = min(smaller, Q)
    assert Part(0, total).samples(smaller) == shares[-1] & Spans([range(smaller)])


def test_the_blocks_are_fixed():
    assert list(Part(2, 3).samples(100))[14:20] == [
        *(range(43, 44), range(46, 47)),
        *(range(50, 52), range(56, 58), range(62, 64), range(68, 70)),
    ]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("parts") / f"{number}.zarr" for number in (1, 2, 3)]
    for number, path in enumerate(paths, 1):
        run(path, part=f"{number}/3")
    return paths


def test_a_part_holds_its_share_and_no_estimates(parts, capsys):
    assert capsweep.open(parts[0]).alpha_N.isnull().all()
    p_max = open_plainly(parts[1])["N9"].p_max.values
    assert Spans.where(~np.isnan(p_max), 0) == Part(2, 3).samples(150)
    report = json.loads(command(capsys, "status", parts[1], "--json")[1])
    assert (report["part"], report["complete"]) == ("2/3", True)


def test_a_hole_names_its_part_and_merging_that_completes_it(parts, finished, tmp_path, capsys):
    merged = tmp_path / "merged.zarr"
    status, _, err = command(capsys, "merge", parts[0], parts[2], "--store", merged)
    assert (status, "rerun --part 2/3, then" in err) == (1, True)
    assert capsweep.open(merged).f_samples.max() == 1
    for style in [], ["--json"]:
        _, out, err = command(capsys, "capacity", merged, *style)
        assert ("merge the remaining parts" in err, "raise Q" in out + err) == (True, False)
    assert command(capsys, "merge", *parts, f"{parts[0]}.lock", "-o", merged)[0] == 0
    assert "missing" not in command(capsys, "capacity", merged)[2]
    root = capsweep.open(merged)
    assert_same_aggregates(root, finished[1])
    assert_true_values(merged, 15, samples=150)
    np.testing.assert_allclose(
        root.cpu_seconds, sum(capsweep.open(part).cpu_seconds for part in parts)
    )


def test_stores_with_other_grids_merge_into_their_union(store, tmp_path, capsys):
    run(tmp_path / "other.zarr", N=[15, 21], alpha=[0.8, 0.9], samples=20)
    assert command(capsys, "merge", tmp_path / "other.zarr", "-o", store)[0] == 0
    counts = capsweep.open(store).k_opt_samples.values.tolist()
    assert counts == [[150, 0, 150], [150, 20, 150], [20, 20, 0]]


def test_conflicting_values_are_refused_but_another_witness_is_not(store, parts, tmp_path, capsys):
    group = zarr.open_group(store, mode="r+")["N15"]
    group["weights"][4] = -group["weights"][4]
    assert command(capsys, "merge", store, parts[1], "-o", tmp_path / "a.zarr")[0] == 0
    shutil.rmtree(tmp_path / "a.zarr")
    group["k_opt"][14, 4] += 1e-9
    before = files(tmp_path)
    for arguments in [store, *parts, "-o", tmp_path / "b.zarr"], [*parts, "-o", store]:
        status, _, err = command(capsys, "merge", *arguments)
        assert (status, "N = 15, sample 4" in err, "k_opt at P = 15" in err) == (2, True, True)
    assert {path: data for path, data in files(tmp_path).items() if data} == {
        path: data for path, data in before.items() if data
    }


def test_another_experiment_is_not_merged(store, tmp_path, capsys):
    run(tmp_path / "other.zarr", N=9, samples=2, seed=1)
    status, _, err = command(capsys, "merge", store, tmp_path / "other.zarr", "-o", tmp_path / "c")
    assert (status, "seed=0" in err, "seed=1" in err) == (2, True, True)
    assert not (tmp_path / "c").exists()
