"""The cost of the other measures and networks, of degenerate input, and peak memory.

    python benchmarks/measures.py [k_opt] [degenerate] [reach] [memory]

All four take about six minutes on a quiet machine.
"""

import multiprocessing
import resource
import sys
import time

import psutil
from peers import unit_seconds
from timing import P_MAX, print_table, seconds_a_sample

import capsweep
from capsweep.common.variables import Row
from capsweep.pipeline.request.grid import patterns_at
from capsweep.workers.model.experiment import Experiment
from capsweep.workers.shards import bytes_per_sample, compute_shard

GAUSSIAN = Experiment(patterns="gaussian")

# Network, measure, N, alpha (None for p_max) and samples.
REACH = [
    ("committee:3", "solutions", 57, 0.9, 30),
    ("committee:3", "overlap", 57, 0.8, 8),
    ("committee:3", "min_errors", 33, 1.5, 50),
    ("committee:3", "min_errors", 39, 1.5, 5),
]


def k_opt() -> None:
    rows = []
    for N, Q in ((45, 300), (57, 30)):

        def cost(*alphas: float, Q: int, N: int = N) -> float:
            return seconds_a_sample(
                GAUSSIAN, N, Q, tuple(Row("k_opt", patterns_at(N, a)) for a in alphas)
            )

        near = cost(0.92, Q=Q)
        grid = cost(*(0.7 + 0.05 * step for step in range(10)), Q=Q)
        far = (cost(0.3, Q=Q) / near, cost(2.0, Q=Q // 6) / near)
        rows.append([N, near / seconds_a_sample(GAUSSIAN, N, Q), grid / near, *far])
    header = ["N", "α = 0.92, in p_max", "ten α from 0.7, in cells", "α = 0.3", "α = 2"]
    print_table(header, rows)


def degenerate() -> None:
    N, P = 57, 52
    xi, _ = capsweep.draw(N, P, patterns="gaussian")
    one_branch_equal = xi.copy()
    one_branch_equal[:, : N // 3] = xi[0, : N // 3]
    cases = {
        "all zeros": 0 * xi,
        "all equal": xi[[0] * P],
        "opposite pairs": xi[[0, 1, 2, 3] * 13] * ([[1]] * 26 + [[-1]] * 26),
        "one branch all equal": one_branch_equal,
    }
    usual = seconds_a_sample(GAUSSIAN, N, 20, (*P_MAX, Row("k_opt", P)))
    capsweep.solve(xi[:3], measure="k_opt")
    ratios = []
    for patterns in cases.values():
        start = time.perf_counter()
        capsweep.solve(patterns, measure="k_opt")
        ratios.append((time.perf_counter() - start) / usual)
    print_table(["N = 57", *cases], [["p_max and K_opt, in random samples", *ratios]])


def reach() -> None:
    unit, rows = unit_seconds(), []
    for network, measure, N, alpha, Q in REACH:
        row = Row(measure, alpha and patterns_at(N, alpha))
        seconds = seconds_a_sample(Experiment(network, "gaussian"), N, Q, (row,))
        rows.append([network, measure, N, alpha or "", Q, seconds / unit])
    print_table(["network", "measure", "N", "α", "samples", f"G ({unit:.3f} s)"], rows)


def _peak_bytes(N: int, Q: int) -> int:
    """The growth of a fresh process's resident set. Linux counts ru_maxrss in KiB."""
    compute_shard(GAUSSIAN, N, range(0), P_MAX)
    before = psutil.Process().memory_info().rss
    compute_shard(GAUSSIAN, N, range(Q), P_MAX)
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before


def memory() -> None:
    rows = []
    for N, Q in ((75, 4), (87, 1)):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            peak = pool.apply(_peak_bytes, (N, Q))
        rows.append([N, Q, peak / 1e9, bytes_per_sample(GAUSSIAN, N, P_MAX) / 1e9])
    print_table(["N", "samples", "peak (GB)", "bound (GB)"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (k_opt, degenerate, reach, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
