"""Exported files, read back as text: their models are the solutions."""

import re
from itertools import dropwhile, product

import brute_force
import numpy as np
import pytest
from awkward_samples import KAPPAS, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from pindakaas.solver import CaDiCaL, Status
from sweeps import command

import capsweep

SIZES = {
    "perceptron": 5,
    "symmetric": 4,
    "committee:3": 6,
    "full-committee:3": 6,
    "parity:2": 6,
    "parity:4": 8,
    "tree:3x3": 9,
}


def weights_from(text, digits):
    """By the formula in the header."""
    N, formula = int(re.search(r"N = (\d+)", text)[1]), re.search(r"weight i = (.*), for", text)[1]
    return tuple(eval(formula, {"x": lambda k: digits[k - 1], "i": i}) for i in range(1, N + 1))


def digit_count(text):
    return int(re.search(r"variables\W+1\W+to\W+(\d+)", text)[1])


def clause_solver(text):
    """What says whether the file has a model with these digits."""
    # Strictly: a proof checker may take a later comment for the empty clause.
    header, *lines = dropwhile(lambda line: line[0] == "c", text.splitlines())
    solver, (variables, count) = CaDiCaL(), map(int, header.split()[2:])
    literals = dict(enumerate(solver.new_vars(variables), 1))
    literals |= {-variable: ~literal for variable, literal in literals.items()}
    assert len(lines) == count
    if "0" in lines:
        return lambda digits: False
    for line in lines:
        solver.add_clause([literals[int(word)] for word in line.split()[:-1]])

    def accepts(digits):
        with solver.solve([literals[k if on else -k] for k, on in enumerate(digits, 1)]) as result:
            return result.status == Status.SATISFIED

    return accepts


def linear_solver(text):
    """The same for OPB and LP. The further variables of each pattern are tried in full."""
    body = re.sub(r"(?m)^[*\\].*", "", text).split("Subject To")[-1].split("Binary")[0]
    count, groups = digit_count(text), []
    for terms, sign, bound in re.findall(r"((?:[-+]\d+\s+x\d+\s+)+)(>?=)\s+(-?\d+)", body):
        row = (
            {int(k): int(size) for size, k in re.findall(r"(\S+)\s+x(\d+)", terms)},
            sign,
            int(bound),
        )
        rows, others = [row], {k for k in row[0] if k > count}
        for group in [group for group in groups if group[1] & others]:
            groups.remove(group)
            rows, others = rows + group[0], others | group[1]
        groups.append((rows, others))

    def holds(row, values):
        total = sum(size * values[k] for k, size in row[0].items())
        return total == row[2] if row[1] == "=" else total >= row[2]

    def accepts(digits):
        known = dict(enumerate(digits, 1))
        return all(
            any(
                all(holds(row, known | dict(zip(others, values, strict=True))) for row in rows)
                for values in product((1, 0), repeat=len(others))
            )
            for rows, others in groups
        )

    return accepts


@st.composite
def cases(draw, networks):
    network = draw(st.sampled_from(networks))
    N, is_parity = SIZES[network], network.startswith("parity")
    alphabets = ["-1/1", "0/1", *["-1/0/1", "-3/0/1/2"] * (N < 6), *["-1/0/2"] * (N == 6)]
    alphabet = "-1/1" if is_parity else draw(st.sampled_from(alphabets))
    kappa = 0.0 if is_parity else 0.8 if network == "symmetric" else draw(KAPPAS)
    xi, labels = draw(samples(N // 3 if network.startswith("full") else N, draw(st.integers(1, 4))))
    return xi, labels, {"network": network, "kappa": kappa, "alphabet": alphabet}


@settings(max_examples=60)
@given(case=cases(list(SIZES)), suffix=st.sampled_from(["cnf", "opb", "lp"]))
def test_the_models_are_the_solutions_each_once(case, suffix, tmp_path_factory):
    xi, labels, model = case
    suffix = "cnf" if model["network"] == "tree:3x3" else suffix
    capsweep.export(xi, labels, path := tmp_path_factory.mktemp("export") / f"a.{suffix}", **model)
    text = path.read_text("ascii")
    accepts = (clause_solver if suffix == "cnf" else linear_solver)(text)
    models = filter(accepts, product((0, 1), repeat=digit_count(text)))
    expected = brute_force.solve(xi, labels, **model).solutions.tolist()
    assert sorted(list(weights_from(text, digits)) for digits in models) == expected


@pytest.mark.parametrize("kind", ["binary", "gaussian", "floats"])
@pytest.mark.parametrize(("network", "N"), [("committee:3", 39), ("perceptron", 63)])
def test_long_sums_accept_just_the_weights_that_store(kind, network, N, tmp_path):
    xi, labels = capsweep.draw(N, 2, patterns=kind.replace("floats", "gaussian"))
    xi = xi / 3 if kind == "floats" else xi
    capsweep.export(xi, labels, tmp_path / "a.cnf", network=network)
    accepts, trials = (
        clause_solver((tmp_path / "a.cnf").read_text()),
        capsweep.draw(N, 200, seed=1)[0],
    )
    stored = capsweep.check(xi, labels, trials, network=network).all(axis=1)
    assert [accepts(weights > 0) for weights in trials] == stored.tolist()
    assert 0 < stored.mean() < 1


@pytest.mark.parametrize("suffix", ["cnf", "opb"])
@pytest.mark.parametrize("last", [0, 1])
def test_a_field_of_one_in_2_to_the_53_is_not_zero(suffix, last, tmp_path):
    xi = [[2**53 - 1, 1 - 2**53, *[2**50 + 1, -(2**50) - 1] * 15, last]]
    capsweep.export(xi, None, path := tmp_path / f"a.{suffix}", network="perceptron")
    accepts = (clause_solver if suffix == "cnf" else linear_solver)(path.read_text())
    assert accepts([1] * 33) == bool(last)


def test_what_a_format_cannot_hold_is_refused_and_leaves_no_file(tmp_path):
    floats = np.random.default_rng(0).normal(size=(400, 99))
    for xi, name, words in [
        (floats[:1], "a.lp", r"2\^49, which an LP file cannot hold exactly: write .opb or .cnf"),
        (floats, "a.cnf", "clauses, past the limit"),
        (floats[:1], "a.mps", "end the name in .opb, .cnf, .lp"),
        (floats[:1], "no/a.opb", "there is no folder"),
        (floats[:1, :10], "a.opb", "does not split"),
    ]:
        with pytest.raises(ValueError, match=words):
            capsweep.export(xi, None, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_what_the_function_does(tmp_path, capsys):
    source, target = tmp_path / "a.csv", tmp_path / "a.OPB"
    assert "capsweep export" in command(capsys, "draw", "-N", 8, "-P", 5, "-o", target)[2]
    command(capsys, "draw", "-N", 8, "-P", 5, "-o", source)
    arguments = "export", source, "--network", "perceptron", "--alphabet", "-1/0/1", "-o", target
    assert [command(capsys, *arguments, *more)[0] for more in ([], [], ["--force"])] == [0, 2, 0]
    capsweep.export(
        *capsweep.draw(8, 5), tmp_path / "b.opb", network="perceptron", alphabet="-1/0/1"
    )
    assert target.read_text() == (tmp_path / "b.opb").read_text()
