"""The speed of this checkout's kernels beside that of another checkout's.

    python benchmarks/against_commit.py PATH_TO_OTHER_PYTHON [--rounds 3] [--only TEXT]

Each Python imports its own capsweep. They take turns on the same samples, because a machine's
speed drifts. Compiling is off the clock; without it, this takes about two minutes.
"""

import argparse
import subprocess
import sys
import time
from contextlib import ExitStack

from timing import print_table, seconds_a_sample

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row

# The network, the patterns, N, the samples, the measures, and the P of those that have one.
CASES = [
    ("committee:3", "binary", 21, 6000, "storable", ()),
    ("committee:3", "binary", 33, 1500, "storable", ()),
    ("committee:3", "gaussian", 45, 300, "storable", ()),
    ("committee:3", "binary", 63, 10, "storable", ()),
    ("committee:3", "gaussian", 45, 50, "k_opt", (35, 40, 45)),
    ("committee:3", "binary", 15, 20_000, "solutions", (9, 12)),
    ("committee:3", "binary", 45, 200, "solutions overlap", (36, 40)),
    ("committee:3", "binary", 33, 150, "overlap", (19, 25)),
    ("committee:3", "binary", 33, 500, "clusters", (23, 27)),
    ("committee:3", "binary", 33, 15, "min_errors", (50,)),
    ("committee:3", "binary", 21, 25, "density_of_states", (30,)),
    ("committee:3", "binary", 21, 400, "refined", ()),
    ("committee:3", "gaussian", 45, 100, "refined", ()),
    ("committee:3", "binary", 45, 5000, "refined_control", ()),
    ("committee:3", "gaussian", 99, 500, "bethe_entropy", (80,)),
    ("committee:3", "gaussian", 99, 150, "p_bethe", ()),
    ("committee:5", "binary", 35, 60, "storable", ()),
    ("perceptron", "binary", 43, 200, "storable", ()),
    ("perceptron", "gaussian", 31, 120, "storable", ()),
    ("perceptron", "binary", 27, 10, "min_errors", (40,)),
    ("symmetric", "gaussian", 25, 25, "storable", ()),
    ("parity:2", "binary", 14, 20_000, "storable", ()),
    ("parity:2", "gaussian", 42, 8, "storable", ()),
    ("parity:3", "binary", 39, 25, "storable", ()),
]


def seconds_of(network: str, patterns: str, N: int, Q: int, measures: str, Ps: tuple) -> float:
    experiment = Experiment(network, patterns, kappa=float(network == "symmetric"))
    rows = tuple(Row(name, P) for name in measures.split() for P in Ps or [None])
    return seconds_a_sample(experiment, N, Q, rows)


def seconds_of_solve() -> float:
    """On a small sample, where Python takes most of the time."""
    sample = capsweep.draw(15, 12, patterns="gaussian")
    capsweep.solve(*sample)
    start = time.process_time()
    for _ in range(300):
        capsweep.solve(*sample)
    return (time.process_time() - start) / 300


JOBS = {f"{case[4]}, {case[0]}, {case[1]}, N = {case[2]}": case for case in CASES}
SOLVE = "one call of solve, N = 15"


def serve() -> None:
    """Say which capsweep this is, and then answer each job's name with its seconds a sample."""
    print(capsweep.__file__, flush=True)
    for name in map(str.strip, sys.stdin):
        print(seconds_of_solve() if name == SOLVE else seconds_of(*JOBS[name]), flush=True)


def reply_of(process: subprocess.Popen) -> str:
    if not (line := process.stdout.readline()):
        raise SystemExit(f"{process.args[0]} failed")
    return line.strip()


def row_of(name: str, processes: list[subprocess.Popen], rounds: int) -> list:
    times: list[list[float]] = [[], []]
    for turn in range(rounds):
        for side in (0, 1) if turn % 2 else (1, 0):
            print(name, file=processes[side].stdin, flush=True)
            times[side].append(float(reply_of(processes[side])))
    other, this = map(min, times)
    spread = max(max(seconds) / min(seconds) for seconds in times) - 1
    return [name, 1e3 * other, 1e3 * this, f"{this / other:.2f}", f"{spread:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", metavar="PATH_TO_OTHER_PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", metavar="TEXT", help="jobs whose names contain this")
    given = parser.parse_args()
    names = [name for name in (*JOBS, SOLVE) if given.only in name]
    if not names or given.rounds < 1:
        parser.error(f"give at least one round, and a job among: {'; '.join(JOBS)}")
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = [
            stack.enter_context(subprocess.Popen([python, __file__, "--serve"], **pipes))
            for python in (given.other, sys.executable)
        ]
        print("other: {}\nthis:  {}".format(*map(reply_of, processes)))
        header = ["job", "other, ms", "this, ms", "this / other", "spread"]
        print_table(header, (row_of(name, processes, given.rounds) for name in names))
    print(f"\nBest of {given.rounds}. The spread is how much slower a checkout's worst round was.")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
