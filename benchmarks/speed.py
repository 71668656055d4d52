"""The cost of p_max against N, beside other exact solvers on the same samples.

    python benchmarks/speed.py [--largest 87] [--peer-limit 60] [--plot cost.png]

Times are in the unit G, measured in the same run. It needs a C compiler and the `benchmark`
extra, and takes about twenty minutes on a quiet machine.
"""

import argparse
import time

import numpy as np
from matplotlib.figure import Figure
from numba import njit
from peers import PEERS, unit_seconds
from timing import print_table, seconds_a_sample

import capsweep
from capsweep.workers.compiling.vectors import smallest
from capsweep.workers.engines.masks.problem import Problem
from capsweep.workers.engines.masks.tables import build_tables, count_errors
from capsweep.workers.model.decoders import decoder_of
from capsweep.workers.model.ensembles import ENSEMBLES
from capsweep.workers.model.experiment import Experiment
from capsweep.workers.model.given import read_given

SAMPLES = {21: 50_000, 33: 10_000, 45: 1000, 57: 150, 63: 50, 75: 8, 87: 2}
TARGETS = {21: 0.0002, 33: 0.001, 45: 0.01, 57: 0.15, 63: 0.6, 75: 15.0, 87: 400.0}
PEER_SIZES = (21, 33, 45, 57)
PEER_SAMPLES = 20

Curve = dict[int, float]


@njit
def count_every_mask(problem: Problem) -> int:
    tables = build_tables(problem, np.zeros(1, np.uint8))
    lightest = 0
    for branch in range(3):
        for tile in range(tables.tiles.shape[1]):
            for left_code in range(tables.left.shape[1]):
                lightest += smallest(count_errors(tables, branch, tile, left_code))
    return lightest


def floor_seconds(N: int) -> float:
    """Making and weighing each of the 3·2^n masks once, which any join of masks must do."""
    given = read_given(*capsweep.draw(N, round(0.92 * N)), "committee:3", 0.0)
    thresholds = np.zeros(given.kappas.shape, np.int64)
    problem = Problem(given.inputs, thresholds, decoder_of(given.network), 0, 0)
    times = []
    for _ in range(3 if N > 57 else 30):
        start = time.perf_counter()
        count_every_mask(problem)
        times.append(time.perf_counter() - start)
    return min(times)


def peer_curve(name: str, patterns: str, limit: float) -> tuple[Curve, list[str]]:
    """Mean seconds to decide P = 0.92 N, on as many samples as fit in a third of the limit."""
    curve, cells = {}, []
    for N in PEER_SIZES:
        times: list[float] = []
        while len(times) < PEER_SAMPLES and sum(times) < limit / 3:
            xi, labels = capsweep.draw(N, round(0.92 * N), sample=len(times), patterns=patterns)
            verdict, seconds = PEERS[name](xi, labels, limit)
            if verdict is None:
                return curve, [*cells, f"over {limit:g} s"]
            if verdict != capsweep.solve(xi, labels, measure=()).storable:
                raise SystemExit(f"{name} disagrees on {patterns} sample {len(times)} of N = {N}")
            times.append(seconds)
        curve[N] = float(np.mean(times))
        cells.append(str(len(times)))
    return curve, cells


def growth_per_weight(curve: Curve) -> float:
    sizes = [N for N in curve if N >= 45]
    return float(np.exp(np.polyfit(sizes, np.log([curve[N] for N in sizes]), 1)[0]))


def plot(curves: dict[tuple[str, str], Curve], unit: float, path: str) -> None:
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    ax = figure.add_subplot(xlabel="weights N", ylabel="time a sample (G)", yscale="log")
    solvers = list(dict.fromkeys(solver for solver, _ in curves))
    for (solver, patterns), curve in curves.items():
        style, colour = "o-" if patterns == "binary" else "s--", f"C{solvers.index(solver)}"
        times = np.array(list(curve.values())) / unit
        ax.plot(list(curve), times, style, color=colour, ms=4, label=f"{solver}, {patterns}")
    ax.set(title="capsweep finds p_max; the others decide one P", xticks=list(SAMPLES))
    ax.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=87)
    parser.add_argument("--peer-limit", type=float, default=60, help="seconds; 0 skips the peers")
    parser.add_argument("--plot")
    options = parser.parse_args()
    sizes = [N for N in SAMPLES if options.largest >= N]

    unit = unit_seconds()
    print(f"G = {unit:.3f} s", flush=True)
    curves, rows = {}, [["samples", *(SAMPLES[N] for N in sizes)]]
    rows.append(["target", *(TARGETS[N] for N in sizes)])
    for patterns in ENSEMBLES:
        curve = {N: seconds_a_sample(Experiment(patterns=patterns), N, SAMPLES[N]) for N in sizes}
        curves["capsweep", patterns] = curve
        rows.append([f"capsweep, {patterns}", *(curve[N] / unit for N in sizes)])
    ours = curves["capsweep", "binary"]
    shares = (f"{floor_seconds(N) / ours[N]:.0%}" for N in sizes)
    rows.append(["making each mask once, share", *shares])

    for name in PEERS if options.peer_limit else ():
        for patterns in ENSEMBLES:
            curves[name, patterns], notes = peer_curve(name, patterns, options.peer_limit)
            times = curves[name, patterns].values()
            cells = [f"{t / unit:.3g} ({n})" for t, n in zip(times, notes, strict=False)]
            cells += notes[len(cells) :]
            rows.append([f"{name}, {patterns}", *(cells + [""] * len(sizes))[: len(sizes)]])
    print_table(["N", *sizes], rows)

    print(f"\nG at the end = {unit_seconds():.3f} s. In brackets: samples, all verdicts equal.")
    for patterns in ENSEMBLES:
        ours = curves["capsweep", patterns]
        if options.largest >= 57:
            print(f"{patterns}: from N = 45, each weight costs x{growth_per_weight(ours):.3f}")
        if peers := [curves[name, patterns].get(33) for name in PEERS if options.peer_limit]:
            best = min(seconds or options.peer_limit for seconds in peers)
            print(f"{patterns}: at N = 33, {best / ours[33]:.0f} times faster than the best peer")
    if options.plot:
        plot(curves, unit, options.plot)


if __name__ == "__main__":
    main()
