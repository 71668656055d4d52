"""The cost of K_opt, of degenerate samples, and of what is made of a list of solutions.

    python benchmarks/measures.py [k_opt] [structured] [lists]

Each takes up to two minutes on a quiet machine.
"""

import sys
import time
import timeit
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from timing import print_table, seconds_a_sample

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.forms import SOLE, Form
from capsweep.common.variables import Row
from capsweep.pipeline.request.grid import patterns_at
from capsweep.workers.own import Function, Functions
from capsweep.workers.shards import compute_shard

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


def lists() -> None:
    """Only samples with under 1,000 solutions, at a load where they have some hundreds."""
    users = Functions(Function(name, _first_weight, forms={SOLE: Form()}) for name in "abc")
    ways = [["solutions"], ["geometry"], ["local_entropy"], ["a"], ["a", "b", "c"]]

    def row(network: str, N: int, Q: int) -> list[object]:
        experiment, P = Experiment(network, "gaussian"), N - 9
        seconds, counts = np.zeros(len(ways) + 1), []
        # Runs of suitable samples, so that a shard's overhead is shared as it is in a sweep.
        Z = compute_shard(experiment, N, range(Q), (Row("solutions", P),))[Row("solutions", P)][
            "solutions"
        ]
        for is_few, run in groupby(range(Q), lambda index: Z[index] < 1000):
            if not is_few:
                continue
            indices = list(run)
            first, last = indices[0], indices[-1]
            counts += Z[indices].tolist()
            for index, names in enumerate(ways):
                shard = partial(
                    compute_shard,
                    experiment,
                    N,
                    rows=tuple(Row(name, P) for name in names),
                    functions=users,
                )
                seconds[index] += _least_time(partial(shard, range(first, last + 1))) - _least_time(
                    partial(shard, range(0))
                )
            drawn = [capsweep.draw(N, P, sample=index, patterns="gaussian") for index in indices]
            seconds[-1] += sum(
                _least_time(partial(capsweep.solutions, *one, network=network)) for one in drawn
            )
        count, *others = seconds
        return [
            network,
            N,
            round(np.mean(counts)),
            1e6 * count / len(counts),
            *(each / count for each in others),
        ]

    cases = [("committee:3", N, 300) for N in (15, 21, 33, 45)] + [
        ("perceptron", 15, 300),
        ("perceptron", 27, 60),
    ]
    header = [
        "network",
        "N",
        "mean Z",
        "counting (µs)",
        "geometry",
        "local_entropy",
        "one of yours",
        "three",
        "capsweep.solutions",
    ]
    print_table(header, (row(*case) for case in cases))


def _first_weight(solutions: NDArray) -> float:
    return float(solutions[0, 0]) if len(solutions) else np.nan


def _least_time(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (k_opt, structured, lists)}
    for name in sys.argv[1:] or parts:
        parts[name]()
