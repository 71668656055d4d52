"""Every network's time against N, and that of the questions and samples that are hardest.

    python benchmarks/speed.py [costs] [hardest] [alphabets] [cores] [--network NAME]... [--plot F]

Each part takes a few minutes on a quiet machine. They need a C compiler.
"""

import argparse
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from contests import ALPHABETS
from matplotlib.figure import Figure
from peers import unit_seconds
from peers_model import machine_of
from timing import print_table, seconds_a_sample

import capsweep
from capsweep.common.ensembles import ENSEMBLES
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row

# By network and N: the samples.
COSTS = {
    "perceptron": {21: 5000, 31: 1000, 37: 200, 43: 60, 49: 24, 55: 8, 61: 2},
    "committee:3": {21: 20_000, 33: 5000, 45: 1000, 57: 100, 63: 40, 75: 8, 87: 2},
    "committee:5": {15: 10_000, 25: 2000, 35: 200, 45: 40, 55: 8, 65: 2},
    "committee:7": {21: 2000, 35: 100, 49: 12},
    "tree:3x3": {27: 1000, 45: 60, 63: 2},
    "parity:2": {14: 20_000, 22: 10_000, 30: 2000, 38: 100, 46: 10, 54: 1},
    "parity:3": {15: 20_000, 27: 5000, 33: 1000, 39: 100, 45: 10, 51: 2},
    "full-committee:3": {45: 200, 63: 20, 75: 4},
    "symmetric": {25: 200, 35: 12},
}
# The network, N, the samples, the measure and its P, all for Gaussian patterns.
HARDEST = [
    ("committee:5", 55, 12, "storable", None),
    ("committee:7", 49, 16, "storable", None),
    ("tree:3x3", 45, 100, "storable", None),
    ("symmetric", 35, 16, "storable", None),
    ("perceptron", 35, 100, "min_errors", 33),
    ("perceptron", 35, 10, "min_errors", 53),
    ("committee:3", 39, 30, "min_errors", 59),
    ("committee:3", 27, 20, "density_of_states", 41),
    ("committee:3", 57, 30, "solutions", 51),
    ("committee:3", 57, 8, "overlap", 46),
]
# The network, N and the sample.
ON_TWO_CORES = [("committee:3", 87, 2), ("perceptron", 61, 1)]
ROUNDS = 3
PARTS = ["costs", "hardest", "alphabets", "cores"]

# Seconds a sample by N, for each network and pattern kind.
Curves = dict[tuple[str, str], dict[int, float]]


def experiment_of(network: str, patterns: str) -> Experiment:
    return Experiment(patterns=patterns, **machine_of(network))


def costs(networks: Sequence[str], largest: int) -> Curves:
    unit, curves = unit_seconds(), {}

    def rows() -> Iterator[list[object]]:
        for network in networks:
            for N, Q in COSTS[network].items():
                if largest >= N:
                    times = [
                        seconds_a_sample(experiment_of(network, kind), N, Q) for kind in ENSEMBLES
                    ]
                    for patterns, seconds in zip(ENSEMBLES, times, strict=True):
                        curves.setdefault((network, patterns), {})[N] = seconds
                    yield [network, N, Q, *times, *(seconds / unit for seconds in times)]

    kinds = [f"{kind.title} ({name})" for name in ("s", "G") for kind in ENSEMBLES.values()]
    print_table(["network", "N", "samples", *kinds], rows())
    print(f"\nMean time of `p_max`. G was {unit:.3f} s, and at the end {unit_seconds():.3f} s.")
    return curves


def hardest() -> None:
    def row(network: str, N: int, Q: int, measure: str, P: int | None) -> list[object]:
        before = unit_seconds()
        seconds = seconds_a_sample(experiment_of(network, "gaussian"), N, Q, (Row(measure, P),))
        return [measure, network, N, P or "", Q, seconds, 2 * seconds / (before + unit_seconds())]

    print_table(["measure", "network", "N", "P", "samples", "s", "G"], (row(*c) for c in HARDEST))


def alphabets() -> None:
    def row(network: str, alphabet: str, N: int) -> list[object]:
        seconds = seconds_a_sample(Experiment(network, "gaussian", alphabet=alphabet), N, 40)
        return [network, alphabet, N, seconds, seconds / unit_seconds()]

    print_table(["network", "alphabet", "N", "s", "G"], (row(*case) for case in ALPHABETS))


def cores() -> None:
    """Two whole copies at once show what the machine itself makes of two cores."""

    def row(network: str, N: int, index: int) -> list[object]:
        sample = capsweep.draw(N, N + 5, sample=index, patterns="gaussian")
        solve = partial(capsweep.solve, *sample, measure=(), network=network, progress=False)

        def seconds(workers: int, copies: int = 1) -> float:
            start = time.perf_counter()
            with ThreadPoolExecutor(copies) as pool:
                list(pool.map(lambda _: solve(workers=workers), range(copies)))
            return time.perf_counter() - start

        seconds(2)  # Loads the kernels.
        rounds = [(seconds(1), seconds(2), seconds(1, copies=2)) for _ in range(ROUNDS)]
        one, two, both = map(statistics.median, zip(*rounds, strict=True))
        return [network, N, one, two, one / two, 2 * one / both]

    header = ["network", "N", "one core (s)", "two cores (s)", "gain", "gain of two whole copies"]
    print_table(header, (row(*case) for case in ON_TWO_CORES))


def plot(curves: Curves, path: str) -> None:
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    ax = figure.add_subplot(xlabel="weights N", ylabel="seconds a sample", yscale="log")
    for (network, patterns), curve in curves.items():
        style, label = ("o-", network) if patterns == "binary" else ("s--", None)
        colour = f"C{list(COSTS).index(network)}"
        ax.plot(list(curve), list(curve.values()), style, color=colour, ms=3.5, lw=1.2, label=label)
    ax.set_title("p_max on one core: ±1 (solid) and Gaussian (dashed) patterns", fontsize="medium")
    ax.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="default: all")
    parser.add_argument("--network", action="append", choices=list(COSTS), help="default: all")
    parser.add_argument("--largest", type=int, default=999, metavar="N", help="skip larger sizes")
    parser.add_argument("--plot", metavar="FILE", help="draw the costs")
    options = parser.parse_args()
    parts, networks = options.parts or PARTS, options.network or list(COSTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}: use {', '.join(PARTS)}")
    if options.plot and "costs" not in parts:
        parser.error("--plot draws the costs: add that part")
    if "hardest" in parts:
        hardest()
    if "alphabets" in parts:
        alphabets()
    if "cores" in parts:
        cores()
    if "costs" in parts:
        curves = costs(networks, options.largest)
        if options.plot:
            plot(curves, options.plot)


if __name__ == "__main__":
    main()
