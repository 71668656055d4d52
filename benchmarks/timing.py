"""What the engine's benchmarks share: the time of a shard, and a plain table."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain

from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row, Values
from capsweep.workers.shards import compute_shard

P_MAX = (Row("storable"),)


def timed_shard(
    experiment: Experiment, N: int, Q: int, rows: tuple = P_MAX
) -> tuple[dict[Row, Values], float]:
    """The values of samples 0 ... Q − 1, and their mean CPU time: warm, drawing included."""
    compute_shard(experiment, N, range(0), rows)
    start = time.thread_time()
    values = compute_shard(experiment, N, range(Q), rows)
    return values, (time.thread_time() - start) / Q


def seconds_a_sample(experiment: Experiment, N: int, Q: int, rows: tuple = P_MAX) -> float:
    return timed_shard(experiment, N, Q, rows)[1]


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs. Each row is printed as soon as it is made."""
    print()
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
