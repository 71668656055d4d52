"""capsweep beside other solvers, on the same samples and asked the same questions.

    python benchmarks/contests.py [random] [structured] [errors] [alphabets] [--only TEXT]

Each part takes five to ten minutes on one core of a quiet machine. They need a C compiler and the
`benchmark` extra. An answer that differs from ours is an error.
"""

import argparse
import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numpy.typing import NDArray
from peers import PEERS, answer, takes
from peers_model import machine_of
from structured import KINDS, digits, structured
from timing import print_table

import capsweep
from capsweep.common.ensembles import ENSEMBLES
from capsweep.common.networks import parse_network

Sample = tuple[NDArray, NDArray]

# By network: N, and the samples.
RANDOM = {
    "perceptron": (41, 8),
    "committee:3": (33, 8),
    "committee:5": (35, 8),
    "committee:7": (35, 8),
    "tree:3x3": (45, 4),
    "parity:2": (26, 8),
    "parity:3": (27, 8),
    "full-committee:3": (33, 8),
    "symmetric": (25, 8),
}
# The network, N, P and the samples.
ERRORS = [("perceptron", 35, 33, 6), ("perceptron", 27, 40, 4), ("committee:3", 27, 40, 4)]
ALPHABETS = [
    ("perceptron", "0/1", 49),
    ("perceptron", "-1/0/1", 31),
    ("perceptron", "-2/-1/1/2", 25),
    ("committee:3", "0/1", 63),
    ("committee:3", "-1/0/1", 42),
    ("committee:3", "-2/-1/1/2", 33),
]
DIGITS = [("3", "8"), ("1", "8"), ("02468", "13579")]
STRUCTURED_N, STRUCTURED_SAMPLES = 55, 4
# A peer is stopped once it is so many times behind capsweep, or so many seconds, on a whole row.
HOPELESS, MOST_SECONDS_BEHIND = 30, 30.0
LEAST_SECONDS = 3.0


class Contest(NamedTuple):
    network: str
    patterns: str
    question: str  # verdict, p_max or min_errors
    samples: Sequence[Sample]
    alphabet: str = "-1/1"

    @property
    def machine(self) -> dict:
        return machine_of(self.network, self.alphabet)


class Time(NamedTuple):
    """A peer's mean over all the samples. Unless it answered for all, that is a lower bound."""

    seconds: float
    is_bound: bool


def our_answer(machine: dict, question: str, sample: Sample) -> int:
    measure = {"p_max": ["storable"]}.get(question, ["verdict", question])
    found = capsweep.solve(*sample, measure=measure, **machine, workers=1, progress=False)
    return getattr(found, "storable" if question == "verdict" else question)


def peer_time(peer: str, contest: Contest, ours: Sequence[int], limit: float) -> Time:
    network, patterns, question, samples, _ = contest
    spent = 0.0
    for index, (sample, expected) in enumerate(zip(samples, ours, strict=True)):
        value, seconds = answer(peer, contest.machine, question, *sample, max(limit - spent, 0))
        spent += seconds
        if value is None:
            return Time(spent / len(samples), True)
        if value != expected:
            where = f"sample {index} of {network}, {patterns}"
            raise SystemExit(f"{peer} disagrees on {where}: {question} is {value}, not {expected}")
    return Time(spent / len(samples), False)


def row_of(contest: Contest) -> list[object]:
    network, patterns, question, samples, alphabet = contest
    our_answer(contest.machine, question, samples[0])  # Loads the kernels.
    start = time.process_time()
    ours = [our_answer(contest.machine, question, sample) for sample in samples]
    spent = time.process_time() - start
    limit = min(max(HOPELESS * spent, LEAST_SECONDS), spent + MOST_SECONDS_BEHIND)
    times = {
        name: peer_time(name, contest, ours, limit)
        for name in PEERS
        if takes(name, contest.machine, question, samples[0][0])
    }
    best, seconds = (
        min(times[name] for name in times if PEERS[name].is_public),
        spent / len(samples),
    )
    cells = [_text(*times[name]) if name in times else "" for name in PEERS]
    P, inputs = samples[0][0].shape
    N = inputs * parse_network(network).weights_per_input
    lead = _text(best.seconds / seconds, best.is_bound)
    network += f", {alphabet}" * (alphabet != "-1/1")
    return [network, patterns, N, P, len(samples), question, _text(seconds), *cells, lead]


def _text(value: float, is_bound: bool = False) -> str:
    """To two digits, without an exponent."""
    decimals = max(1 - math.floor(math.log10(value)), 0)
    return "> " * is_bound + f"{float(f'{value:.2g}'):,.{decimals}f}"


def at_the_transition(machine: dict, samples: Sequence[Sample]) -> list[Sample]:
    """Cut to the P at which nearest to half of them are storable."""
    p_max = [our_answer(machine, "p_max", sample) for sample in samples]
    P = min(
        range(1, max(p_max) + 1), key=lambda P: abs(sum(p >= P for p in p_max) - len(p_max) / 2)
    )
    return [(xi[:P], labels[:P]) for xi, labels in samples]


def drawn(network: str, kind: str, N: int, P: int, Q: int) -> list[Sample]:
    inputs = N // parse_network(network).weights_per_input
    return [capsweep.draw(inputs, P, sample=index, patterns=kind) for index in range(Q)]


def random_contests() -> Iterator[Contest]:
    for network, (N, Q) in RANDOM.items():
        for kind, ensemble in ENSEMBLES.items():
            samples = at_the_transition(machine_of(network), drawn(network, kind, N, 4 * N, Q))
            yield Contest(network, ensemble.title, "verdict", samples)


def structured_contests() -> Iterator[Contest]:
    for kind in KINDS:
        samples = [structured(kind, STRUCTURED_N, index) for index in range(STRUCTURED_SAMPLES)]
        for question in "verdict", "p_max":
            yield Contest("perceptron", kind, question, samples)
    for sets in DIGITS:
        for question in "verdict", "p_max":
            yield Contest("perceptron", "digits {} and {}".format(*sets), question, [digits(*sets)])
    for kind in KINDS:
        samples = [structured(kind, 45, index) for index in range(STRUCTURED_SAMPLES)]
        yield Contest("committee:3", kind, "p_max", samples)


def error_contests() -> Iterator[Contest]:
    for network, N, P, Q in ERRORS:
        for kind, ensemble in ENSEMBLES.items():
            yield Contest(network, ensemble.title, "min_errors", drawn(network, kind, N, P, Q))
    for kind in KINDS:
        samples = [structured(kind, 35, index) for index in range(STRUCTURED_SAMPLES)]
        yield Contest("perceptron", kind, "min_errors", samples)


def alphabet_contests() -> Iterator[Contest]:
    for network, alphabet, N in ALPHABETS:
        samples = at_the_transition(
            machine_of(network, alphabet), drawn(network, "gaussian", N, 3 * N, 4)
        )
        yield Contest(network, "Gaussian", "verdict", samples, alphabet)


PARTS = {
    "random": random_contests,
    "structured": structured_contests,
    "errors": error_contests,
    "alphabets": alphabet_contests,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="default: all")
    parser.add_argument("--only", default="", help="text in a row's network, patterns or question")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}: use {', '.join(PARTS)}")
    header = ["network", "patterns", "N", "P", "samples", "question", "capsweep", *PEERS, "lead"]
    for part in options.parts or PARTS:
        chosen = (contest for contest in PARTS[part]() if options.only in " ".join(contest[:3]))
        print_table(header, map(row_of, chosen))
    print(
        "\nMean seconds a sample, on one core. A peer that ran out of time has a lower bound. The"
        "\nlead is over the best public solver. Every answer agreed with ours."
    )


if __name__ == "__main__":
    main()
