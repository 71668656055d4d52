"""The time of a walker of `first_moment`, and the peak memory of a process with one population.

    python benchmarks/first_moment.py

A walker's time includes its share of resampling, and of the ordinary samples that give E τ.
It takes about three minutes.
"""

import resource
from collections.abc import Iterator

from speed import unit_seconds
from timing import print_table, seconds_a_sample

from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.workers.measures.first_moment import plan_for
from capsweep.workers.shards import bytes_per_sample

ROWS = (Row("first_moment"),)
# By rising memory, since only the peak so far can be read.
CASES = (
    ("committee:3", "gaussian", 300),
    ("committee:3", "binary", 303),
    ("committee:5", "gaussian", 300),
    ("perceptron", "gaussian", 300),
    ("committee:3", "gaussian", 600),
    ("perceptron", "gaussian", 600),
)


def rows() -> Iterator[list[object]]:
    for network, patterns, N in CASES:
        experiment = Experiment(network, patterns)
        walkers, unit = plan_for(experiment, N).walkers, unit_seconds()
        seconds = seconds_a_sample(experiment, N, 1, ROWS)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        memory = bytes_per_sample(experiment, N, ROWS) / 1e9, peak / 1e9
        yield [network, patterns, N, walkers, seconds, seconds / walkers / unit, *memory]


if __name__ == "__main__":
    header = "network", "patterns", "N", "walkers", "s a population", "G a walker"
    print_table([*header, "GB stated", "GB of the process"], rows())
