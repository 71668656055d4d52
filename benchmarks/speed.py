"""Every network's time beside other solvers on the same samples, and against N.

    python benchmarks/speed.py [peers] [costs] [--network NAME]... [--largest N] [--plot cost.png]

`peers` takes up to fifteen minutes and `costs` about nine, on one core of a quiet machine. They
need a C compiler, and `peers` the `benchmark` extra. A verdict that differs from ours is an error.
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from peers import PEERS, decide, takes, unit_seconds
from peers_model import margin_of
from timing import P_MAX, print_table, seconds_a_sample, timed_shard

import capsweep
from capsweep.common.ensembles import ENSEMBLES
from capsweep.common.experiment import Experiment
from capsweep.common.networks import parse_network
from capsweep.common.variables import Row

# By network and N: the samples, and the seconds that a peer may take for all of them.
CONTESTS = {
    "perceptron": {31: (20, 15), 43: (16, 90)},
    "committee:3": {21: (20, 4), 33: (10, 10)},
    "committee:5": {25: (20, 4), 35: (8, 10)},
    "committee:7": {21: (20, 4), 35: (8, 10)},
    "tree:3x3": {27: (20, 4), 45: (4, 10)},
    "parity:2": {18: (20, 4), 26: (10, 10)},
    "parity:3": {21: (20, 4), 27: (10, 10)},
    "full-committee:3": {21: (20, 4), 33: (10, 10)},
    "symmetric": {17: (20, 4), 25: (10, 10)},
}
# A peer is also stopped once it is this many times behind a public solver, if that is over 2 s.
HOPELESS = 3

# By network and N: the samples.
COSTS = {
    "perceptron": {21: 5000, 31: 1000, 37: 200, 43: 60, 49: 24, 55: 8, 61: 2},
    "committee:3": {21: 20_000, 33: 5000, 45: 1000, 57: 100, 63: 40, 75: 8, 87: 2},
    "committee:5": {15: 10_000, 25: 2000, 35: 200, 45: 20, 55: 2},
    "committee:7": {21: 2000, 35: 50, 49: 2},
    "tree:3x3": {27: 1000, 45: 10},
    "parity:2": {14: 20_000, 22: 10_000, 30: 2000, 38: 100, 46: 10, 54: 1},
    "parity:3": {15: 20_000, 27: 5000, 33: 1000, 39: 100, 45: 10, 51: 2},
    "full-committee:3": {45: 200, 63: 20, 75: 4},
    "symmetric": {25: 100, 35: 6},
}

# Seconds a sample by N, for each network and pattern kind.
Curves = dict[tuple[str, str], dict[int, float]]


class Time(NamedTuple):
    """A peer's mean over all the samples. Unless it decided them all, that is a lower bound."""

    seconds: float
    decided: int


def experiment_of(network: str, patterns: str) -> Experiment:
    return Experiment(network, patterns, margin_of(parse_network(network)))


def peer_time(
    peer: str, network: str, samples: Sequence[tuple], verdicts: Sequence[bool], limit: float
) -> Time:
    spent = 0.0
    for index, (sample, ours) in enumerate(zip(samples, verdicts, strict=True)):
        verdict, seconds = decide(peer, network, *sample, max(limit - spent, 0))
        spent += seconds
        if verdict is None:
            return Time(spent / len(samples), index)
        if verdict != ours:
            P, N = sample[0].shape
            raise SystemExit(f"{peer} disagrees on sample {index} of {network}, N = {N}, P = {P}")
    return Time(spent / len(samples), len(samples))


def contest(network: str, patterns: str, N: int, Q: int, limit: float) -> list[object]:
    """A row of the table, at the P where nearest to half of the samples are storable."""
    experiment = experiment_of(network, patterns)
    values, p_max_seconds = timed_shard(experiment, N, Q)
    p_max = values[P_MAX[0]]["p_max"]
    P = min(range(1, p_max.max() + 1), key=lambda P: abs((p_max >= P).mean() - 0.5))
    values, count_seconds = timed_shard(experiment, N, Q, (Row("solutions", P),))
    verdicts = (p_max >= P).tolist()
    if verdicts != (values[Row("solutions", P)]["solutions"] > 0).tolist():
        raise SystemExit(f"p_max and solutions disagree for {network}, N = {N}, P = {P}")

    inputs = experiment.inputs(N)
    samples = [capsweep.draw(inputs, P, sample=index, patterns=patterns) for index in range(Q)]
    best, cells = Time(math.inf, 0), []
    for name, peer in PEERS.items():
        if not takes(name, network, *samples[0]):
            cells.append("")
            continue
        allowed = min(limit, max(2, HOPELESS * Q * best.seconds))
        time = peer_time(name, network, samples, verdicts, allowed)
        bound = f"> {time.seconds:.3g} ({time.decided})"
        cells.append(time.seconds if time.decided == Q else bound)
        best = min(best, time) if peer.is_public else best
    ours = p_max_seconds, count_seconds
    ratios = ("> " * (best.decided < Q) + _rounded(best.seconds / seconds) for seconds in ours)
    kind = ENSEMBLES[patterns].title
    return [network, kind, N, P, f"{sum(verdicts)} of {Q}", *ours, *cells, *ratios]


def _rounded(value: float) -> str:
    """To two digits, without an exponent."""
    return f"{float(f'{value:.2g}'):,g}"


def peers(networks: Sequence[str], largest: int) -> None:
    rows = (
        contest(network, patterns, N, *plan)
        for network in networks
        for N, plan in CONTESTS[network].items()
        for patterns in ENSEMBLES
        if largest >= N
    )
    ours = ["`p_max`", "`solutions`"]
    ratios = [f"best public / {name}" for name in ours]
    print_table(["network", "patterns", "N", "P", "storable", *ours, *PEERS, *ratios], rows)
    print(
        "\nMean seconds a sample. `p_max` gives the verdict at every P, `solutions` counts at this"
        "\nP, and the peers stop at the first solution. A peer that ran out of time has a lower"
        "\nbound, and in brackets the samples that it decided. Every verdict agreed with ours."
    )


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
    parser.add_argument("parts", nargs="*", metavar="peers|costs", help="default: both")
    parser.add_argument("--network", action="append", choices=list(COSTS), help="default: all")
    parser.add_argument("--largest", type=int, default=999, metavar="N", help="skip larger sizes")
    parser.add_argument("--plot", metavar="FILE", help="draw the costs")
    options = parser.parse_args()
    parts, networks = options.parts or ["peers", "costs"], options.network or list(COSTS)
    if unknown := set(parts) - {"peers", "costs"}:
        parser.error(f"unknown part {unknown.pop()!r}: use peers or costs")
    if options.plot and "costs" not in parts:
        parser.error("--plot draws the costs: add that part")
    if "peers" in parts:
        peers(networks, options.largest)
    if "costs" in parts:
        curves = costs(networks, options.largest)
        if options.plot:
            plot(curves, options.plot)


if __name__ == "__main__":
    main()
