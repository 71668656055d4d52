"""Measuring a range of the random samples of one N: the work of one Dask task."""

import hashlib
import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from . import measure_kernels
from .engines.masks.climb import SMALL_BRANCH
from .measure_kernels import Values, Work
from .measures import MEASURES, Wanted
from .model.annealed import p_max_bound
from .model.experiment import MAX_PATTERNS, STREAM_VERSION, Experiment
from .model.networks import parse_network
from .model.samples import drawn_stream


def compute_shard(
    experiment: Experiment,
    N: int,
    samples: range,
    wanted: Wanted,
    stop: NDArray[np.uint8] | None = None,
) -> Values:
    """The per-sample variables of these measures, with samples on axis 0, or on axis 1 after P.

    Once another thread sets stop[0], this soon returns, with only the samples that it finished.
    """
    stop = np.zeros(1, np.uint8) if stop is None else stop
    network, stream = parse_network(experiment.network), drawn_stream(experiment, N)
    # p_max starts with enough patterns for most samples, and draws more when it needs them.
    horizon = math.ceil(min(p_max_bound(experiment, N, 6), MAX_PATTERNS)) + 1
    results = {}
    for name, Ps in wanted.items():
        rows = np.array(Ps if MEASURES[name].per_cell else [horizon], np.int64)
        work = Work(network, stream, samples, name, rows, stop)
        finished, results[name] = getattr(measure_kernels, name)(work)
        results[name].pop(f"{name}_weights", None)  # A store keeps the witness of p_max only.
        samples = samples[:finished]
    return {
        variable: array[:, : len(samples)] if MEASURES[name].per_cell else array[: len(samples)]
        for name, values in results.items()
        for variable, array in values.items()
    }


def warm_up(experiment: Experiment, N: int, wanted: Wanted) -> None:
    """Compile the kernels of such shards, or load them from the disk cache."""
    compute_shard(experiment, N, range(0), wanted)


def fingerprint(experiment: Experiment, N: int, wanted: Wanted) -> str:
    """A digest of what those kernels make of a few small samples, for comparing installations."""
    network = parse_network(experiment.network)
    n = min(network.branch_size(N), SMALL_BRANCH + 2, 27 // network.branches)
    return _digest(experiment, network.branches * (n - 1 + n % 2), tuple(sorted(wanted)))


@cache
def _digest(experiment: Experiment, N: int, measures: tuple[str, ...]) -> str:
    P = max(1, round(min(p_max_bound(experiment, N, -3), 4 * N)))
    wanted = {name: (P,) if MEASURES[name].per_cell else () for name in measures}
    values = compute_shard(experiment, N, range(4), wanted)
    values.pop("weights", None)  # Any witness will do.
    digest = hashlib.sha256(f"stream {STREAM_VERSION}".encode())
    for array in values.values():
        digest.update(array.astype("<f8").tobytes())
    return digest.hexdigest()[:16]
