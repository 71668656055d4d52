"""What the engine's benchmarks share: the time of a shard, and a plain table."""

import time
from collections.abc import Iterable, Sequence

from capsweep.common.variables import Row
from capsweep.workers.model.experiment import Experiment
from capsweep.workers.shards import compute_shard

P_MAX = (Row("storable"),)


def seconds_a_sample(experiment: Experiment, N: int, Q: int, rows: tuple = P_MAX) -> float:
    """The mean CPU time of samples 0 ... Q − 1: warm, drawing the patterns included."""
    compute_shard(experiment, N, range(0), rows)
    start = time.thread_time()
    compute_shard(experiment, N, range(Q), rows)
    return (time.thread_time() - start) / Q


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
