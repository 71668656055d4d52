"""The time and peak memory of the committee's p_max on workers with little and with ample memory.

    python benchmarks/memory.py [N ...]

N = 87 takes three minutes on a quiet machine, and N = 99 a quarter of an hour.
"""

import multiprocessing
import resource
import sys
import time

from timing import P_MAX, print_table

from capsweep.common.experiment import Experiment
from capsweep.pipeline.execution import memory
from capsweep.workers.shards import bytes_per_sample, compute_shard

GAUSSIAN = Experiment(patterns="gaussian")
# By N: the samples, and the memory limits of a worker with one thread.
CASES = {75: (10, (0.5e9, 20e9)), 87: (4, (1e9, 20e9)), 99: (1, (4e9, 20e9))}


def on_worker(N: int, Q: int, limit: float) -> tuple[list[int], float, float]:
    """The values, the seconds a sample and the peak of the whole process. Linux counts KiB."""
    need = bytes_per_sample(GAUSSIAN, N, P_MAX)
    spare = memory.spare_each(need, memory.worker_budget(limit), 1)
    compute_shard(GAUSSIAN, N, range(0), P_MAX)
    start = time.thread_time()
    (values,) = compute_shard(GAUSSIAN, N, range(Q), P_MAX, spare_memory=spare).values()
    seconds = (time.thread_time() - start) / Q
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return values["p_max"].tolist(), seconds, peak


if __name__ == "__main__":
    rows = []
    for N in map(int, sys.argv[1:] or CASES):
        Q, limits = CASES[N]
        for limit in limits:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                p_max, seconds, peak = pool.apply(on_worker, (N, Q, limit))
            need = bytes_per_sample(GAUSSIAN, N, P_MAX)
            rows.append([N, p_max, need / 1e9, limit / 1e9, peak / 1e9, seconds])
    print_table(["N", "p_max", "need (GB)", "limit (GB)", "peak (GB)", "seconds a sample"], rows)
