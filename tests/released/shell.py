"""The installed `capsweep` command, run in this process, and the stores that cases start from."""

import csv
import io
import json
import shlex
import shutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import capsweep

MEASURES = ["storable", "k_opt", "solutions", "min_errors", "overlap"]
SWEEPS = {
    "all.zarr": {
        "N": [9, 15],
        "alpha": [0.6, 0.8, 0.93, 1.1],
        "samples": [40, 30],
        "patterns": "gaussian",
        "measure": MEASURES,
    },
    "binary.zarr": {"N": "3:21:6", "alpha": [0.8, 1], "samples": 200, "seed": 1},
    "gaussian.zarr": {"N": "3:21:6", "alpha": "0.6:1.4:0.2", "samples": 60, "patterns": "gaussian"},
}


@cache
def _shelf():
    return TemporaryDirectory()


@cache
def result(name):
    return capsweep.run(**SWEEPS[name], store=Path(_shelf().name, name), progress=False)


def store(name):
    """Puts a copy of one of these sweeps' stores in the working directory."""
    result(name)
    if not Path(name).exists():
        shutil.copytree(Path(_shelf().name, name), name)
    return name


def table(text):
    """The lines without their padding and rules."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip(" ─")]


def columns(text):
    """A CSV's columns with their positions, so that more may follow but none may move."""
    cells = zip(*csv.reader(io.StringIO(text)), strict=True)
    return {f"{index} {name}": ",".join(values) for index, (name, *values) in enumerate(cells)}


def command(line, *, read=None, stdin=""):
    arguments = [store(word) if word in SWEEPS else word for word in shlex.split(line)]
    (script,) = entry_points(group="console_scripts", name="capsweep")
    given, out = (io.TextIOWrapper(io.BytesIO(it.encode()), "utf-8") for it in (stdin, ""))
    with (
        mock.patch.multiple(sys, argv=["capsweep", *arguments], stdin=given, stdout=out),
        mock.patch("os._exit", sys.exit),
    ):
        try:
            sys.exit(script.load()())  # as the script that pip writes does
        except SystemExit as end:
            status = end.code or 0
    out.seek(0)
    text = out.read()
    read = read or (json.loads if "--json" in line else columns if "--csv" in line else table)
    return {"status": status, "stdout": text and read(text)}


def files(folder):
    """The files of a folder, each with the first bytes, which tell its format."""
    return {path.name: path.read_bytes()[:4].hex() for path in Path(folder).iterdir()}
