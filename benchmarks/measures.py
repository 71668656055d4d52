"""The cost of K_opt for the committee of three, and that of degenerate samples.

    python benchmarks/measures.py [k_opt] [structured]

Both take about two minutes on a quiet machine.
"""

import sys
import time
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray
from timing import print_table, seconds_a_sample

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.pipeline.request.grid import patterns_at

GAUSSIAN = Experiment(patterns="gaussian")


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


def _structured_samples(N: int, sample: int) -> dict[str, NDArray]:
    """With their labels absorbed."""
    P, n = patterns_at(N, 0.92), N // 3
    xi, labels = capsweep.draw(N, P, sample=sample, patterns="gaussian")
    one_branch_equal = np.hstack([xi[[0] * P, :n], xi[:, n:]])
    return {
        "random": xi,
        "all zeros": 0 * xi,
        "all patterns equal": xi[[0] * P],
        "a contradictory pair among 0.92 N patterns": np.vstack([xi[:-1], -xi[0]]),
        "a contradictory pair among 0.46 N patterns": np.vstack([xi[: P // 2 - 1], -xi[0]]),
        "a contradictory pair among 10 patterns": np.vstack([xi[:9], -xi[0]]),
        "one branch equal in all patterns": one_branch_equal,
        "the same with random labels": one_branch_equal * labels[:, None],
        "one branch zero, 0.46 N patterns": xi[: P // 2] * (np.arange(N) >= n),
    }


def structured() -> None:
    capsweep.solve(capsweep.draw(27, 3)[0], measure="k_opt")
    sizes, seconds = {57: 12, 69: 4}, defaultdict(Counter)
    for N, Q in sizes.items():
        for sample in range(Q):
            for name, xi in _structured_samples(N, sample).items():
                start = time.perf_counter()
                capsweep.solve(xi, measure="k_opt", workers=1, progress=False)
                seconds[name][N] += time.perf_counter() - start
    usual = seconds.pop("random")
    rows = ([name, *(times[N] / usual[N] for N in sizes)] for name, times in seconds.items())
    print_table(["p_max and K_opt, in random samples, at N", *sizes], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (k_opt, structured)}
    for name in sys.argv[1:] or parts:
        parts[name]()
