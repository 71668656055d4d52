import io
import json
import sys

import numpy as np
import pytest

import capsweep
from capsweep.pipeline.cli.main import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def cli(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return cli


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        *((name, name) for name in ("s.csv", "s.tsv", "s.txt", "s.dat.gz", "S.NPZ")),
        ("s.npy", "s.npy --labels last"),
        ("s.npy --labels-file y.npy", "s.npy --labels-file y.npy"),
        ("s.csv --labels-file y.txt", "s.csv --labels-file y.txt"),
    ],
)
def test_what_draw_writes_solve_answers_as_python_does(cli, written, read, patterns):
    cli(f"draw -N 15 --alpha 0.9 --sample 7 --seed 2 --patterns {patterns} -o {written}")
    answer = json.loads(cli(f"solve {read} --json").out)
    xi, labels = capsweep.draw(N=15, P=14, sample=7, seed=2, patterns=patterns)
    expected = capsweep.solve(xi, labels, measure=["storable", "k_opt"])
    assert (answer["N"], answer["P"]) == (15, 14)
    for name in ("storable", "p_max", "k_opt"):
        assert answer[name] == getattr(expected, name)
    assert capsweep.check(xi, labels, answer["weights"])[: expected.p_max].all()


def test_a_pipe_from_draw_to_solve_and_the_text_it_prints(cli, monkeypatch):
    drawn = cli("draw -N 9 -P 3").out
    pipe = io.BufferedReader(io.BytesIO(drawn.encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    printed = cli("solve - --measure storable,solutions")
    fields = dict(line.split(maxsplit=1) for line in printed.out.splitlines())
    xi, labels = capsweep.draw(N=9, P=3)
    assert (fields["storable"], fields["p_max"]) == ("yes", "3")
    assert capsweep.check(xi, labels, list(map(int, fields["weights"].split()))).all()
    assert int(fields["solutions"]) == capsweep.solve(xi, labels, measure="solutions").solutions
    assert printed.err == "note: read P = 3 patterns of N = 9 inputs; labels from 'label'\n"


def test_parity_is_solved_without_k_opt(cli):
    cli("draw -N 6 -P 5 -o s.csv")
    assert "k_opt" not in json.loads(cli("solve s.csv --network parity:2 --json").out)


def test_numpy_reads_the_text_exactly(cli):
    cli("draw -N 9 -P 8 --patterns gaussian -o s.txt.gz")
    expected = np.column_stack(capsweep.draw(N=9, P=8, patterns="gaussian"))
    np.testing.assert_array_equal(np.loadtxt("s.txt.gz"), expected)


def test_a_set_holds_the_samples_of_a_sweep_with_answers_that_check(cli):
    request = "draw -N 9 -P 7 --sample 5 -Q 20 --network perceptron --kappa 0.1 --seed 4"
    cli(f"{request} -o all.npz")
    cli(f"{request} --storable-only -o some.npz")
    whole, some = dict(np.load("all.npz")), dict(np.load("some.npz"))
    assert whole["sample"].tolist() == list(range(5, 25))
    assert (whole["network"], whole["kappa"], whole["seed"]) == ("perceptron", 0.1, 4)
    assert (whole["storable"] == (whole["p_max"] == 7)).all()
    assert 0 < len(some["sample"]) < 20
    for name in ("sample", "xi", "labels", "p_max"):
        np.testing.assert_array_equal(some[name], whole[name][whole["storable"]])
    for i, sample in enumerate(whole["sample"]):
        xi, labels = capsweep.draw(N=9, P=7, sample=sample, seed=4)
        np.testing.assert_array_equal(whole["xi"][i], xi)
        stored = capsweep.check(xi, labels, whole["weights"][i], network="perceptron", kappa=0.1)
        assert np.argmin([*stored, False]) == whole["p_max"][i]
    answer = json.loads(cli("solve all.npz --index 3 --network perceptron --kappa 0.1 --json").out)
    assert answer["p_max"] == whole["p_max"][3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("draw -N 9", "-P or --alpha"),
        ("draw -N 9 -P 3 --alpha 1", "-P or --alpha"),
        ("draw -N 9 --alpha nan", "at least one pattern"),
        ("draw -N 9 -P 3 --sample -1", "sample"),
        ("draw -N 9 -P 99999999999", "P"),
        ("draw -N 99999999999 -P 3", "N"),
        ("draw -N 9 -P 3 -o old.csv", "--force"),
        ("draw -N 9 -P 3 -o new.csv --labels-file old.csv", "--force"),
        ("draw -N 9 -P 3 -o new.csv --labels-file new.csv", "one place"),
        ("draw -N 9 -P 3 -o new.xlsx", ".npz"),
        ("draw -N 9 -P 3 -o nowhere/new.csv", "no folder"),
        ("draw -N 9 -P 3 --storable-only", "-Q"),
        ("draw -N 9 -P 3 -Q 5 -o new.csv", ".npz"),
        ("draw -N 10 -P 3 -Q 5 -o new.npz", "committee:3"),
        ("draw -N 128 -P 3 -Q 5 -o new.npz --network perceptron", "127"),
        ("draw -N 9 -P 3 -Q 1000000000 -o new.npz", "1 GiB"),
        ("draw -N 9 -P 40 -Q 2 --storable-only -o new.npz", "none of the 2"),
        ("solve absent.csv", "absent.csv: No such file"),
        ("solve old.csv --measure speed", "speed"),
        ("solve old.csv --kappa nan", "kappa"),
        ("solve old.csv --network parity:3 --measure k_opt", "parity"),
    ],
)
def test_bad_requests_get_one_line_and_write_nothing(cli, tmp_path, line, cause):
    (tmp_path / "old.csv").write_text("1,-1,1\n")
    printed = cli(line, status=2)
    assert cause in printed.err
    assert "127 or 129" not in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.csv": "1,-1,1\n"}


def test_force_replaces_a_file(cli, tmp_path):
    (tmp_path / "old.csv").write_text("old")
    cli("draw -N 9 -P 3 -o old.csv --force")
    assert (tmp_path / "old.csv").read_text() == cli("draw -N 9 -P 3").out
