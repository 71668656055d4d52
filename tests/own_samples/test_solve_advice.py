"""What `solve` advises when it refuses a file leads to the right answer when it is followed."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import capsweep
from capsweep.pipeline.cli.main import main

INDEX = [12, 3, 0, 7, 1, 5, 20]
NAMES = [f"x{i}" for i in range(1, 10)]


def lines(*blocks):
    return "".join(" ".join(map(repr, row)) + "\n" for block in blocks for row in block.tolist())


def wrapped(xi, y):
    return "".join(lines(row[None, :4], row[None, 4:8], row[None, 8:]) for row in np.c_[xi, y])


def frame(xi):
    return pd.DataFrame(xi, INDEX, NAMES)


def comment_out(text, number):
    return re.sub(rf"\A((.*\n){{{number - 1}}})", r"\1# ", text)


def delete(text, number):
    return re.sub(rf"\A((.*\n){{{number - 1}}}).*\n", r"\1", text)


EDITS = {"put # before it": comment_out, "delete the line": delete}
# How a sample is saved, and the advice that fits it in each refusal, in turn.
CASES = {
    "labels in t": (lambda xi, y: frame(xi).assign(t=y).to_csv(), ["--labels 't'"]),
    "labels in y1": (lambda xi, y: frame(xi).assign(y1=y).to_csv(), ["--labels 'y1'"]),
    "True and False in t": (
        lambda xi, y: frame(xi).assign(t=y > 0).to_csv(),
        ["--labels 't'"],
    ),
    "named index": (lambda xi, y: frame(xi).assign(y=y).to_csv(index_label="id"), ["-N 9"]),
    "named index and t": (
        lambda xi, y: frame(xi).assign(t=y).to_csv(index_label="id"),
        ["--labels 't'", "-N 9"],
    ),
    "index without a header": (
        lambda xi, y: frame(xi).assign(y=y).to_csv(header=False),
        ["--labels last", "-N 9"],
    ),
    "index as floats": (lambda xi, y: lines(np.c_[range(7), xi, y]), ["--labels last", "-N 9"]),
    "an input with another name": (
        lambda xi, y: frame(xi).rename(columns={"x9": "field"}).assign(y=y).to_csv(),
        ["-N 9"],
    ),
    "pandas' joined header": (
        lambda xi, y: pd.concat(map(pd.DataFrame, [xi, y]), axis=1).to_csv(index=False),
        ["--labels last"],
    ),
    "words in a column of its own name": (
        lambda xi, y: frame(xi).assign(outcome=np.where(y > 0, "well", "sick")).to_csv(),
        ["--labels 'outcome'"],
    ),
    "1 and 2": (lambda xi, y: lines(np.c_[xi, 1 + (y > 0)]), ["--labels last"]),
    "labels first": (lambda xi, y: lines(np.c_[y, xi]), ["--labels first"]),
    "labels above": (lambda xi, y: lines(y[None], xi), ["--labels first-line"]),
    "labels below": (lambda xi, y: lines(xi, y[None]), ["--labels last-line"]),
    "sizes, then labels": (
        lambda xi, y: "7 9\n" + lines(y[None], xi),
        ["put # before it", "--labels first-line"],
    ),
    "footer": (lambda xi, y: frame(xi).assign(y=y).to_csv() + "end\n", ["delete the line"]),
    "wrapped": (wrapped, ["-N", "--labels last"]),
}


@pytest.fixture
def solve(capsys, tmp_path):
    def solve(text, options=""):
        (tmp_path / "sample").write_text(text)
        status = main(["solve", str(tmp_path / "sample"), "--json", *shlex.split(options)])
        return status, *capsys.readouterr()

    return solve


@pytest.mark.parametrize("network", ["committee:3", "perceptron"])
@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_gives_the_right_answer(solve, case, patterns, network):
    xi, labels = capsweep.draw(N=9, P=7, patterns=patterns)
    save, steps = CASES[case]
    text, options = save(xi, labels), f"--network {network}"
    for advice in steps:
        status, _, refusal = solve(text, options)
        assert (status, advice in refusal) == (2, True), refusal
        if advice in EDITS:
            text = EDITS[advice](text, int(re.search(r"line (\d+)", refusal)[1]))
        else:
            options += " -N 9" if advice == "-N" else f" {advice}"
    _, printed, notes = solve(text, options)
    assert "read P = 7 patterns of N = 9 inputs; labels from" in notes
    expected = capsweep.solve(xi, labels, network=network, measure="k_opt")
    answer = json.loads(printed)
    assert (answer["p_max"], answer["k_opt"]) == (expected.p_max, expected.k_opt)


BLOCKS = {
    "header": lambda xi, k: frame(xi).to_csv(),
    "pandas' numbers": lambda xi, k: pd.DataFrame(xi).to_csv(index=False),
    "header in a comment": lambda xi, k: f"# {' '.join(NAMES)}\n" + lines(xi),
    "header on the second only": lambda xi, k: f"# {' '.join(NAMES)}\n" * k + lines(xi),
    "title": lambda xi, k: f"Sample {k}\n" + lines(xi),
    "title in a comment": lambda xi, k: f"# seed={k}\n" + lines(xi),
    "Octave's matrices": lambda xi, k: (
        f"# type: matrix\n# name: {'xy'[k]}\n" + lines(xi[:, k * 8 :])
    ),
}


@pytest.mark.parametrize("form", BLOCKS)
def test_a_second_block_is_refused_where_it_starts(solve, form):
    first, second = (BLOCKS[form](capsweep.draw(N=9, P=7, sample=k)[0], k) for k in (0, 1))
    status, _, refusal = solve(first + second)
    assert status == 2
    assert f"line {len(first.splitlines()) + 1} starts a second block" in refusal
    assert "read P = 7 patterns of N = 9 inputs" in solve(first)[2]


def test_the_sizes_that_are_advised_are_within_reach(solve):
    def advised(columns, options):
        refusal = solve(lines(np.random.default_rng(0).normal(size=(4, columns))), options)[2]
        assert f"N = {columns} inputs" in refusal
        return list(map(int, re.findall(r"\d+", re.search(": use (.*), or check", refusal)[1])))

    assert advised(8, "") == [6, 9]
    (largest,) = advised(200, "--network perceptron")
    assert advised(largest + 1, "--network perceptron") == [largest]
    (largest,) = advised(200, "")
    assert advised(largest + 1, "") == [largest]


def test_even_branches_of_signs_are_solved_and_a_zero_field_is_wrong(solve):
    options = "--network perceptron --labels none"
    assert json.loads(solve("1 1\n1 -1\n-1 1\n", options)[1])["p_max"] == 1


@pytest.mark.parametrize(
    "text", ["1 1\n" + "1 -1 1\n" * 4, "1 -1 1\n1 ? 1\n1 1 1\n", "x1,x2,y\n1,-1,1\n-1,1,1\n"]
)
def test_no_advice_drops_a_pattern_or_makes_labels_an_input(solve, text):
    status, _, refusal = solve(text)
    assert status == 2
    assert not re.search("#|--labels none", refusal)


def test_both_ways_out_of_a_row_that_may_be_a_header(solve):
    text = "1,2,3\n4,-5,6\n"
    assert re.search("put # before it.*column names above it", solve(text)[2])
    assert "read P = 1 " in solve(comment_out(text, 1))[2]
    assert "read P = 2 " in solve("a,b,c\n" + text, "--labels none")[2]


def test_the_options_for_files_that_look_like_another_sample(solve):
    xi, labels = capsweep.draw(N=9, P=9, patterns="gaussian")
    clean = solve(lines(np.c_[xi, labels]), "--labels last")[1]
    assert solve(lines(labels[None], xi), "--labels first-line")[1] == clean != ""
    assert "--labels first-line" in solve(lines(labels[None], xi))[2]
    assert solve(lines(xi.reshape(-1, 3)), "-N 9")[1] == solve(lines(xi))[1] != ""
