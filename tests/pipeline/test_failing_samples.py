"""On threads, a sample that fails costs only itself, and only in the measure that fails."""

import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from services import running
from sweeps import assert_same_aggregates, command, run

import capsweep


def lacking(store, variable, **where):
    values = xr.open_zarr(store, group="N9", chunks=None)[variable].sel(where)
    return np.flatnonzero(values.isnull()).tolist()


def test_one_sample_of_one_measure_is_lost_and_named(tmp_path, finished, intercept):
    alone, passing = [], [ArithmeticError("passing")]

    def fail(N, samples, rows, stop):
        if N == 9 and 100 in samples and rows[-1].measure == "k_opt":
            alone.append(len(samples) == 1)
            raise ArithmeticError("planted")
        if N == 15 and passing:
            raise passing.pop()

    intercept(fail)
    store = tmp_path / "a.zarr"
    words = r"^N = 9, sample 100 of k_opt kept failing \(ArithmeticError: planted\)\. Left: N = 9,"
    with pytest.raises(RuntimeError, match=words):
        run(store)
    assert sum(alone) == 3
    assert (lacking(store, "p_max"), lacking(store, "k_opt", P=9)) == ([], [100])
    assert capsweep.open(store).k_opt_samples[:, 0].values.tolist() == [100, 150]
    intercept(lambda *_: None)
    assert_same_aggregates(run(store), finished[1])


def test_scattered_failures_cost_no_other_sample_even_as_the_store_grows(tmp_path, intercept):
    def fail(N, samples, rows, stop):
        if samples.start < 80 and any(index % 2 for index in samples):
            raise ArithmeticError("planted")

    intercept(fail)
    for Q in 80, 100:
        with pytest.raises(RuntimeError, match=r"samples 1, 3, 5, \.\.\., 79 of storable kept"):
            run(tmp_path / "a.zarr", N=9, samples=Q, measure="storable")
    assert lacking(tmp_path / "a.zarr", "p_max") == list(range(1, 80, 2))
    assert xr.open_zarr(tmp_path / "a.zarr", group="N9", chunks=None).p_max.count() == 60


def test_a_measure_that_always_fails_is_soon_dropped_and_the_other_finishes(tmp_path, intercept):
    failures = []

    def fail(N, samples, rows, stop):
        if rows[-1].measure == "k_opt":
            failures.append(samples)
            raise ArithmeticError("planted")

    intercept(fail)
    with pytest.raises(RuntimeError, match=r"of k_opt kept failing .*, and no more were tried"):
        run(tmp_path / "a.zarr", N=9, samples=20_000, workers=2)
    assert len(failures) < 200
    assert capsweep.open(tmp_path / "a.zarr").f_samples.min() == 20_000


@pytest.mark.parametrize("ending", [SystemExit(0), KeyboardInterrupt(), GeneratorExit()], ids=repr)
def test_no_exception_in_a_shard_ends_a_run_quietly(ending, tmp_path, intercept, capsys):
    def leave(N, samples, rows, stop):
        if 7 in samples:
            raise ending

    intercept(leave)
    status, _, err = command(capsys, "run", "-N", 9, "-Q", 10, "--store", tmp_path / "a.zarr")
    assert status == 1
    assert f"sample 7 of storable kept failing ({type(ending).__name__}" in err
    assert lacking(tmp_path / "a.zarr", "p_max") == [7]


def test_nor_does_an_exit_while_the_kernels_load(kernels):
    kernels.change(loading=sys.exit)
    with pytest.raises(RuntimeError, match="tried to end the program"):
        run(None, N=9)


FRAGILE = """
import ctypes, os, resource
import capsweep

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
VICTIM = capsweep.draw(9, 9, sample=37, patterns="gaussian")[0][0, 0]


def quitter(xi, labels):
    return os._exit(0) if xi[0, 0] == VICTIM else 1


def crasher(xi, labels):
    return ctypes.string_at(0) if xi[0, 0] == VICTIM else 1


def attempt(function, **options):
    sweep = {"N": 9, "alpha": 1, "samples": 60, "patterns": "gaussian", "progress": False}
    try:
        capsweep.run(**sweep, measure=["storable", function], store="a.zarr", workers=1, **options)
    except RuntimeError as error:
        print(error, flush=True)
"""


def test_os_exit_is_an_error_and_a_crash_has_last_words(finished, tmp_path):
    (tmp_path / "script.py").write_text(f"{FRAGILE}\nattempt(quitter)\nattempt(crasher)")
    ended = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert "sample 37 of quitter kept failing" in ended.stdout
    assert lacking(tmp_path / "a.zarr", "quitter", P=9) == [37]
    assert ended.returncode < 0
    last_words = ended.stderr.splitlines()[-1]
    assert all(words in last_words for words in ("crasher on sample 37 ", "--scheduler processes"))


@pytest.mark.extended
def test_so_it_is_in_the_trials_before_a_run(tmp_path):
    script = FRAGILE.replace("sample=37", "sample=0") + (
        "try:\n    attempt(quitter)\nexcept ValueError as error:\n    print(error, flush=True)\n"
        "attempt(crasher)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert "quitter failed on sample 0" in ended.stdout
    assert (ended.returncode < 0, "crasher on sample 0 " in ended.stderr) == (True, True)


@pytest.mark.extended
def test_on_processes_a_crash_costs_only_its_sample(finished, tmp_path):
    (tmp_path / "script.py").write_text(f"{FRAGILE}\nattempt(crasher, scheduler='processes')")
    with running([sys.executable, "script.py"], tmp_path / "log", cwd=tmp_path) as script:
        assert script.wait(600) == 0
    assert "sample 37 of crasher kept failing (its workers died" in (tmp_path / "log").read_text()
    assert lacking(tmp_path / "a.zarr", "crasher", P=9) == [37]
    assert lacking(tmp_path / "a.zarr", "p_max") == []
