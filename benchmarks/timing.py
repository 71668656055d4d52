"""What the engine's benchmarks share: the time of a shard, and a plain table."""

import time
from collections.abc import Iterable, Sequence

from capsweep.workers.measures import Wanted
from capsweep.workers.model.experiment import Experiment
from capsweep.workers.shards import compute_shard, warm_up

P_MAX: Wanted = {"storable": ()}


def seconds_a_sample(experiment: Experiment, N: int, Q: int, wanted: Wanted = P_MAX) -> float:
    """The mean over samples 0 ... Q − 1: one core, warm, drawing the patterns included."""
    warm_up(experiment, N, wanted)
    start = time.perf_counter()
    compute_shard(experiment, N, range(Q), wanted)
    return (time.perf_counter() - start) / Q


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
