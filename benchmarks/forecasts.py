"""The pace that `--dry-run` forecasts, against that of other samples timed for longer.

    python benchmarks/forecasts.py

The exit status is 1 if an estimate is off by a factor of 3, or a lower bound that much too high.
Takes about five minutes.
"""

import sys
import threading
import time

import numpy as np
from timing import print_table

from capsweep.pipeline.request.sweep import parse_request
from capsweep.pipeline.runs.pace import pace_of
from capsweep.workers.shards import compute_shard

SECONDS = 6
# Network, N, measure, κ and α, all on Gaussian patterns.
GRID = [
    *(("committee:3", 39, "storable", kappa, 1) for kappa in (-0.8, -0.4, 0, 1)),
    *(("committee:3", N, "storable", 0, 1) for N in (9, 63, 75)),
    ("committee:3", 57, "storable", -0.8, 1),
    *(("committee:3", 45, "k_opt", 0, alpha) for alpha in (0.3, 0.9, 3, 22)),
    *(
        ("committee:3", 45, name, 0, alpha)
        for name in ("solutions", "overlap")
        for alpha in (0.6, 1.1)
    ),
    *(("committee:3", N, "min_errors", 0, alpha) for N in (27, 39) for alpha in (0.8, 2)),
    *(("perceptron", N, "storable", kappa, 1) for N in (25, 35) for kappa in (0, 1)),
    ("perceptron", 25, "k_opt", 0, 2),
    *(("committee:5", 35, "storable", kappa, 1) for kappa in (-0.3, 0.5)),
    ("committee:5", 55, "storable", 0, 1),
    ("tree:3x3", 45, "storable", 0, 1),
    ("tree:3x3", 27, "solutions", 0, 0.6),
    ("parity:2", 30, "storable", 0, 1),
    *(("parity:5", N, "storable", 0, 1) for N in (25, 35)),
]


def later_samples(experiment: object, N: int, rows: tuple) -> tuple[float, int]:
    """The seconds a sample, or with no sample finished a lower bound, and how many finished."""
    stop = np.zeros(1, np.uint8)
    alarm = threading.Timer(SECONDS, stop.fill, [1])
    alarm.start()
    start = time.thread_time()
    (values,) = compute_shard(experiment, N, range(10**6, 10**6 + 10**5), rows, stop).values()
    alarm.cancel()
    count = min(map(len, values.values()))
    return (time.thread_time() - start) / max(count, 1), count


def main() -> int:
    table = []
    for network, N, measure, kappa, alpha in GRID:
        request = {"network": network, "measure": measure, "kappa": kappa, "alpha": alpha}
        sweep, _ = parse_request(N=N, patterns="gaussian", **request)
        work = sweep.demands[0].experiment, N, sweep.demands[0].rows
        pace = pace_of(*work)
        seconds, count = later_samples(*work)
        too_high = count > 0 and pace.seconds > 3 * seconds
        too_low = not pace.is_bound and seconds > 3 * pace.seconds
        figures = f"{'≥' * pace.is_bound}{pace.seconds:.2g}", f"{'≥' * (not count)}{seconds:.2g}"
        table.append([N, *request.values(), *figures, count, "WRONG" * (too_high or too_low)])
    print_table(["N", *request, "forecast (s)", "measured (s)", "samples", ""], table)
    return any(row[-1] for row in table)


if __name__ == "__main__":
    sys.exit(main())
