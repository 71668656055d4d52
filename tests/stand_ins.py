"""Kernels for `capsweep.kernels` in Dask's configuration: the real ones, but for `changes`.

Each process has its own `changes`, so a test can make one worker of a cluster differ.
"""

from functools import partial

import numpy as np

from capsweep.workers import shards
from capsweep.workers.own import NO_FUNCTIONS

# `before(N, samples, rows, stop)` runs ahead of each shard, and `loading()` ahead of loading the
# kernels. Any other entry replaces the function of its name.
changes = {}
# The (N, samples) of each shard that has returned.
returned = []
# By N, the spare memory that the last shard was given.
spare = {}


def change(**entries):
    changes.update(entries)


def reset():
    changes.clear()
    returned.clear()
    spare.clear()


def compute_shard(experiment, N, samples, rows, stop=None, spare_memory=0, functions=NO_FUNCTIONS):
    real = partial(shards.compute_shard, functions=functions)
    if not samples:
        changes.get("loading", lambda: None)()
        return real(experiment, N, samples, rows)
    spare[N] = spare_memory
    changes.get("before", lambda *_: None)(N, samples, rows, stop)
    values = changes.get("compute_shard", real)(experiment, N, samples, rows, stop)
    returned.append((N, samples))
    return values


def clock():
    """By name, because a cluster pickles Dask's configuration for each new worker."""
    return changes["clock"]()


def __getattr__(name):
    return changes.get(name) or getattr(shards, name)


def zeros(experiment, N, samples, rows, stop):
    """Wrong values, at once."""
    Q = len(samples)
    storable = {"p_max": np.zeros(Q, np.int16), "weights": np.ones((Q, N), np.int8)}
    return {row: {row.measure: np.zeros(Q)} if row.P else storable for row in rows}
