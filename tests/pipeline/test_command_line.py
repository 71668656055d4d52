"""What holds for every command: repeated options, and output in any encoding."""

import csv
import io
import json
import sys

import pytest
from sweeps import command

import capsweep
from capsweep.pipeline.cli.main import COMMANDS, main
from capsweep.pipeline.cli.output import print_csv, print_json


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_repeated_lists_add_up(capsys):
    flags = "-N9 -Q 2 --N 15 --samples=3 --kappa -0.5 --kappa [0,0.5] --alpha 0.6 --alpha 1"
    flags += " --network perceptron --network committee:3 --seed 4 --seed 4 --measure storable"
    assert command(capsys, "run", *flags.split(), "--patterns", "gaussian")[0] == 0
    root = capsweep.open("results.zarr")
    assert root.f_samples.max(["network", "kappa", "alpha"]).values.tolist() == [2, 3]
    assert root.kappa.values.tolist() == [-0.5, 0, 0.5]
    assert (root.sizes["network"], root.sizes["alpha"], root.seed) == (2, 2, 4)


def test_repeated_lists_add_up_in_theory(capsys):
    flags = "--curve committees -K 1 -K 3 --json"
    printed = command(capsys, "theory", *flags.split())[1]
    assert [row["K"] for row in json.loads(printed)] == [1, 3]


@pytest.mark.parametrize(
    "line",
    [
        "run -N 9 --seed 1 --seed 2",
        "run -N 9 --store a.zarr --store=b.zarr",
        "solve a.csv --kappa 0 --kappa 0.5",
        "draw -P 3 -N 9 -N 15",
        "merge a.zarr -o b.zarr --store c.zarr",
        "scaling a.zarr --kappa 0 --kappa 0.5",
        "plot a.zarr --format png --format pdf",
        "theory --network perceptron --network committee:3",
        "reproduce --workers 0 --workers -1",
    ],
)
def test_two_values_for_an_option_that_takes_one_are_refused(line, capsys, tmp_path):
    status, out, err = command(capsys, *line.split())
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert f"and {line.replace('=', ' ').split()[-1]}: keep one" in err
    assert f"capsweep {line.split()[0]} --help" in err


@pytest.fixture(params=["cp1252", "latin-1"])
def narrow(request, monkeypatch):
    """Call this with a function, for its result and the bytes that it prints in an old encoding."""

    def narrow(function, *arguments):
        stream = io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            return function(*arguments), stream.buffer.getvalue()

    return narrow


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_in_an_encoding_without_greek(name, narrow):
    status, printed = narrow(main, [*name.split(), "--help"])
    assert (status, b"Usage" in printed, b"\\u" in printed) == (0, True, False)


@pytest.mark.parametrize("narrow", ["cp1252"], indirect=True)
def test_tables_in_an_encoding_without_greek(narrow):
    for line in "run -N 9 -Q 20 --kappa 0.5", "capacity results.zarr", "theory --kappa 0.5":
        status, printed = narrow(main, line.split())
        assert (status, b"kappa = 0.5" in printed, b"\\u" in printed) == (0, True, False)


def test_csv_and_json_lose_nothing_in_such_an_encoding(narrow):
    row = ["α_S ± 1", "−0.5"]
    printed = narrow(print_csv, row, [row])[1].decode("utf-8")
    assert list(csv.reader(printed.splitlines())) == [row, row]
    assert json.loads(narrow(print_json, row)[1]) == row
