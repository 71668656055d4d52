"""What `run` makes of its arguments, flags and sweep files, and what it refuses."""

import codecs
import inspect
import itertools
import json
from datetime import timedelta

import dask.array
import numpy as np
import pytest
import xarray as xr
from sweeps import SMALL_FLAGS, command, files

import capsweep
from capsweep.pipeline.cli import run as run_command
from capsweep.pipeline.request.sweep import parse_request
from capsweep.pipeline.request.sweep_file import KEYS, read_sweep_file
from capsweep.pipeline.request.values import parse_duration, parse_numbers


def test_every_argument_is_a_flag_and_a_key():
    assert inspect.signature(capsweep.run).parameters.keys() == set(KEYS)
    flags = {parameter.name for parameter in run_command.command.params}
    assert flags == {*KEYS, "recompute", "sweep_file", "dry_run"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.7:1.2:0.05", [0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1, 1.05, 1.1, 1.15, 1.2]),
        ("9:20:6, 33", [9, 15, 33]),
        ("[1e6, 10_000,]", [1_000_000, 10_000]),
        ("−0.5 +2", [-0.5, 2]),
        ("18446744073709551615", [2**64 - 1]),
    ],
)
def test_lists_and_ranges(text, values):
    assert list(parse_numbers(text)) == values


@pytest.mark.parametrize("value", [5400, "5400.0", "90m", "1.5 h", "1:30:00", timedelta(hours=1.5)])
def test_durations(value):
    assert parse_duration("time_limit", value) == 5400


def test_default_measures_follow_the_patterns_and_the_network():
    def measures(**request):
        return list(dict(parse_request(N=9, **request)[0].demands[0].rows))

    assert measures() == measures(patterns="gaussian", network="parity:3") == ["storable"]
    assert measures(patterns="gaussian") == ["storable", "k_opt"]


def assert_refused(capsys, folder, arguments, *words):
    before = files(folder), sorted(folder.rglob("*"))
    status, out, err = command(capsys, "run", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert all(word in err for word in words), err
    assert (files(folder), sorted(folder.rglob("*"))) == before


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "-N"),
        ("-N 20", "15 or 21"),
        ("-N 12", "even branches"),
        ("-N 9.5", "whole"),
        ("-N 9:45", "start:stop:step"),
        ("-N 9:1e30:6", "larger step"),
        ("-N 9,9 -Q 1,2", "twice"),
        ("-N 9 -Q 0", "(Q) = 0"),
        ("-N 9 -Q 1e13", "at most"),
        ("-N 9 -Q 1,000", "(Q) = 0"),
        ("-N 9,15,21 -Q 5,6", "one for each N"),
        ("-N 9 --alpha -0.5", "positive"),
        ("-N 9 --alpha nan", "finite"),
        ("-N 9 --alpha 0.01", "no patterns"),
        ("-N 9 --alpha 0.01 --measure k_opt", "P = 0"),
        ("-N 9 --alpha 1e300", "limit of P"),
        ("-N 9 --workers 1e6", "at most 1024"),
        ("-N 9 --measure entropy", "choose from storable"),
        ("-N 9 --patterns uniform", "binary"),
        ("-N 9 --network parity:3 --measure k_opt", "parity"),
        ("-N 9 --kappa 0:1:0.001", "at most 500"),
        ("-N 9 --seed -1", "seed"),
        ("-N 9 --workers 0", "workers"),
        ("-N 9 --scheduler thread", "threads, processes"),
        ("-N 9 --time-limit 30:00", "1:30:00"),
        ("-N 9 --target-error 0", "positive"),
        ("-N 9 --target-error 0.1 --measure solutions", "storable or k_opt"),
        ("-N 9 --target-error 0.1 --part 1/2", "part"),
        ("-N 9 --part 3/2", "i/n"),
        ("-N 9 --store nowhere://a/b", "nowhere"),
        ("-N 201", "N = 201"),
        ("absent.toml", "absent.toml"),
    ],
)
def test_bad_flags_get_one_line_and_write_nothing(flags, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_refused(capsys, tmp_path, flags.split(), words)


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_a_size_that_cannot_fit_in_memory_is_refused(scheduler, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("distributed.system.memory_limit", lambda: 10**8)
    flags = ["-N", 87, "--scheduler", scheduler, "--store", tmp_path / "a.zarr"]
    assert_refused(capsys, tmp_path, flags, "N = 87 needs", "memory")


def test_another_experiment_is_refused_with_both_sides(store, capsys):
    flags = ["-N", 9, "--seed", 5, "--store", store]
    words = "patterns=gaussian, seed=0", "patterns=binary, seed=5"
    assert_refused(capsys, store.parent, flags, *words)


def test_a_later_format_is_refused(store, capsys):
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"]["format_version"] = 4
    (store / "zarr.json").write_text(json.dumps(root))
    assert_refused(capsys, store.parent, [*SMALL_FLAGS, "--store", store], "upgrade")


def test_a_measure_of_a_later_version_is_refused(store, capsys):
    for path in store / "zarr.json", store / "N9/zarr.json":
        path.write_text(path.read_text().replace("storable", "later_measure"))
    assert_refused(capsys, store.parent, [*SMALL_FLAGS, "--store", store], "upgrade")


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/below", ".", "other.zarr"])
def test_a_path_that_holds_something_else_is_refused(name, capsys, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    xr.Dataset({"f": 1}).to_zarr(tmp_path / "other.zarr", consolidated=False)
    assert_refused(capsys, tmp_path, ["-N", 9, "--store", tmp_path / name], "another path")


@pytest.mark.parametrize("arguments", [{"N": True}, {"N": []}, {"N": 9, "store": 5}])
def test_python_gets_a_value_error(arguments):
    with pytest.raises(ValueError, match=r"N|store"):
        capsweep.run(**arguments)


HUGE = {
    "range": lambda: range(1, 10**30),
    "generator": lambda: itertools.count(1),
    "view": lambda: np.broadcast_to(1, (10**7, 10**7)),
    "lazy array": lambda: dask.array.ones(10**14, chunks=-1),
}


@pytest.mark.parametrize("form", HUGE)
@pytest.mark.parametrize("name", ["N", "samples", "alpha", "kappa", "network", "measure"])
def test_a_huge_list_is_refused_before_it_is_expanded(name, form):
    with pytest.raises(ValueError, match="more than 10000 values"):
        capsweep.run(**{"N": 9, name: HUGE[form]()})


def test_many_ranges_are_refused_before_they_are_expanded():
    with pytest.raises(ValueError, match="more than 10000 values"):
        capsweep.run(N="1:9999:1," * 10**5)


def test_reading_what_is_not_there(finished, tmp_path):
    with pytest.raises(ValueError, match="no store at"):
        capsweep.open(tmp_path / "absent.zarr")
    with pytest.raises(ValueError, match="choose from 9, 15"):
        capsweep.open_samples(finished[0], N=21)
    assert not list(tmp_path.iterdir())


SWEEP = '# α at κ = 0\nN = "9:15:6"\nalpha = [0.8, 1]\nsamples = 1e1\ntime_limit = 01:30:00\n'


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + SWEEP.replace("\n", "\r\n").encode(),
        SWEEP.replace("\n", "\r").encode(),
        SWEEP.encode("utf-16"),
        codecs.BOM_UTF16_BE + SWEEP.strip().encode("utf-16-be"),
    ],
    ids=["bom-crlf", "cr", "utf-16", "utf-16-be"],
)
def test_sweep_files_as_editors_save_them(data, tmp_path):
    (tmp_path / "sweep.toml").write_bytes(data)
    expected = parse_request(N=[9, 15], alpha=[0.8, 1.0], samples=10, time_limit=5400)
    assert repr(parse_request(**read_sweep_file(tmp_path / "sweep.toml"))) == repr(expected)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"N = 9\nQ = 5", "did you mean 'samples'"),
        (b"N = 9\ntime-limit = 5", "did you mean 'time_limit'"),
        (b"[sweep]\nN = 9", "table [sweep]"),
        (b"N = 9\nalpha = 0.7:1.2:0.05", "line 2"),
        (b"N = 9\n# caf\xe9", "line 2"),
        (b"N = 9\nprogress = 'no'", "true or false"),
        (b"N = 9\nsamples = 10.000", "may mean thousands"),
        (b'N = 9\nstore = "D:\\runs\\new"', "single quotes"),
        ("N =\N{NO-BREAK SPACE}9\n".encode(), r"'N =\xa09'"),
        (b"", "No sizes"),
        (b"N = 9\nsamples = true", "samples"),
    ],
)
def test_bad_sweep_files(data, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sweep.toml").write_bytes(data)
    assert_refused(capsys, tmp_path, ["sweep.toml"], words)


def test_flags_win_and_the_store_defaults_to_results_zarr(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sweep.toml").write_text("N = 9\nsamples = 7\nseed = 3\nprogress = false")
    status, out, _ = command(capsys, "run", "sweep.toml", "-Q", 4)
    root = capsweep.open("results.zarr")
    assert (status, root.seed, root.f_samples.max(), root.sizes["alpha"]) == (0, 3, 4, 11)
    assert "half" in out


def test_a_dry_run_counts_what_is_missing_and_writes_nothing(store, capsys):
    before = files(store.parent)
    flags = "-N 9,15 --alpha 0.8,1 -Q 1e6 --patterns gaussian --dry-run"
    status, out, _ = command(capsys, "run", *flags.split(), "--store", store)
    row = next(line.split() for line in out.splitlines() if line.split()[0] == "15")
    assert (status, row[:5]) == (0, ["15", "2", "12-15", "1000000", "999850"])
    assert float(row[7]) == pytest.approx(float(row[5]) * 999850 / 3600, rel=0.06)
    assert files(store.parent) == before
