"""One sample from Python: draw, solve, check and effective_couplings."""

import dataclasses
import pickle
import re
from functools import partial

import numpy as np

import capsweep

from .cases import add, case, error_of, refuses
from .recording import plain
from .shell import MEASURES

FIELDS = [*MEASURES, "p_max", "weights", "k_opt_weights", "density_of_states"]


def with_valid_witnesses(fields, xi, labels, **machine):
    """Any witness will do, so each is replaced by its type and whether it proves its claim."""
    fields, P = dict(fields), fields["p_max"]

    def judged(name, valid):
        fields[name] = [plain(np.asarray(fields[name]))["type"], bool(valid)]

    judged("weights", capsweep.check(xi[:P], labels[:P], fields["weights"], **machine).all())
    if fields.get("k_opt_weights") is not None:
        reached = _stability(xi, labels, fields["k_opt_weights"], machine.get("network"))
        judged("k_opt_weights", np.isclose(reached, fields["k_opt"], rtol=0, atol=1e-6))
    return fields


def _stability(xi, labels, weights, network):
    K = {"perceptron": 1, "committee:5": 5}.get(network, 3)
    n = len(weights) // K
    branches = (xi * labels[:, None]).reshape(-1, K, n)
    fields = (branches * np.reshape(weights, (K, n))).sum(axis=2)
    cosines = fields / np.linalg.norm(branches, axis=2) / np.sqrt(n)
    return np.sort(cosines)[:, K // 2].min(initial=np.inf)


def _fields(solution):
    return {name: getattr(solution, name) for name in FIELDS}


def _solved(N, P, patterns="gaussian", *, measure=None, engine="auto", **machine):
    def use(solve):
        xi, labels = capsweep.draw(N, P, sample=5, patterns=patterns)
        solution = solve(xi, labels, measure=measure, engine=engine, **machine)
        return with_valid_witnesses(_fields(solution), xi, labels, **machine)

    return use


for engine in "masks", "gray":
    measure = MEASURES + ["density_of_states"] * (engine == "gray")
    solved = partial(_solved, measure=measure, engine=engine)
    for label, use in {
        "storable": solved(15, 9),
        "not storable": solved(15, 20),
        "binary patterns": solved(15, 10, "binary"),
        "a margin": solved(15, 8, kappa=0.4),
        "perceptron": solved(11, 6, network="perceptron"),
        "committee of five": solved(15, 11, network="committee:5"),
        "parity": solved(10, 8, network="parity:2", measure=["solutions", "min_errors"]),
        "tree": solved(9, 7, network="tree:3x3", measure="solutions"),
        "no patterns": solved(9, 0),
    }.items():
        add("capsweep.solve", f"{label}, {engine}", use)
add("capsweep.solve", "defaults for real patterns", _solved(27, 24))
add("capsweep.solve", "defaults for binary patterns", _solved(27, 24, "binary"))
add("capsweep.solve", "defaults for no patterns", _solved(9, 0))
add("capsweep.solve", "density of states", _solved(9, 8, measure="density_of_states"))


@case("capsweep.solve")
def lists_with_ties_and_no_labels(solve):
    xi = [[1, -1, 0], [2, 1, 1], [0, 1, -3], [-1, 0, -1]]
    found = solve(xi, network="perceptron", measure=["k_opt", "solutions", "min_errors"])
    return with_valid_witnesses(_fields(found), np.array(xi), np.ones(4), network="perceptron")


@case("capsweep.solve")
def the_record_itself(solve):
    sample = capsweep.draw(9, 5, patterns="gaussian")
    solution = solve(*sample, measure=[*MEASURES, "density_of_states"])
    shown = dict(re.findall(r"(\w+)=(array|[^,)]+)", repr(solution)))
    return {
        "repr": shown,
        "long fields in repr": [name in shown for name in ("overlap", "density_of_states")],
        "asdict": with_valid_witnesses(dataclasses.asdict(solution), *sample),
        "asdict by default": with_valid_witnesses(dataclasses.asdict(solve(*sample)), *sample),
        "pickled": with_valid_witnesses(_fields(pickle.loads(pickle.dumps(solution))), *sample),
        "assignment": error_of(lambda: setattr(solution, "p_max", 0)),
        "hashable": solution in {solution},
    }


@case("capsweep.draw")
def streams(draw):
    return {
        "default": draw(5, 4),
        "gaussian": draw(3, 4, sample=7, seed=2, patterns="gaussian"),
        "long": draw(75, 80, sample=10**10, seed=2**40),
        "long gaussian": draw(75, 80, patterns="gaussian"),
        "empty": draw(9, 0),
    }


@case("capsweep.check")
def networks(check):
    xi, labels = capsweep.draw(9, 16, patterns="gaussian")
    weights = [1, -1, 1, 1, 1, -1, -1, 1, 1]
    names = ("committee:3", "perceptron", "parity:3", "tree:3x3")
    return {name: check(xi, labels, weights, network=name) for name in names} | {
        "margin": check(xi, labels, weights, kappa=0.5),
        "no labels": check(xi, weights=weights),
    }


@case("capsweep.effective_couplings")
def layers(couplings):
    connected = [[1, 0, -1], [1, 1, 1], [-1, 0, 0], [0, 1, -1]]
    return [
        couplings([1, 1, -1, 1, -1, 1, 1, 1, 1], [1, -1, 1]),
        couplings(connected, [[1, -1, 1, 0], [0, 0, 0, -1]], [1, -1]),
    ]


_ONES = np.ones((2, 9))
refuses(
    "capsweep.solve",
    width=lambda it: it(np.ones((2, 10))),
    nan=lambda it: it(_ONES * np.nan),
    text=lambda it: it("patterns"),
    label_count=lambda it: it(_ONES, [1]),
    label_value=lambda it: it(_ONES, [1, 2]),
    measure=lambda it: it(_ONES, measure="beauty"),
    engine=lambda it: it(_ONES, engine="steam"),
    k_opt_of_parity=lambda it: it(_ONES, network="parity:3", measure="k_opt"),
)
refuses(
    "capsweep.draw",
    size=lambda it: it(0, 3),
    sample=lambda it: it(9, 3, sample=-1),
    patterns=lambda it: it(9, 3, patterns="pink"),
)
refuses(
    "capsweep.check",
    no_weights=lambda it: it(_ONES),
    weight_count=lambda it: it(_ONES, None, [1, 1]),
    weight_value=lambda it: it(_ONES, None, [0.5] * 9),
)
refuses("capsweep.effective_couplings", no_tree=lambda it: it([1, 1], [[1, 1], [1, 1]], [1, 1]))
