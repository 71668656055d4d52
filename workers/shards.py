"""Measuring a range of the random samples of one N: the work of one Dask task."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .annealed import p_max_bound
from .decoders import decoder_of
from .experiment import MAX_PATTERNS, STREAM_VERSION, Experiment
from .masks.climb import FEWEST_ERRORS, PREFIX, SMALL_BRANCH, STABILITY
from .masks.dispatch import call, searches_for
from .masks.sample_loops import census_samples, climb_samples
from .measures import MEASURES, Wanted
from .networks import parse_network
from .samples import Stream, weights_of

Values = dict[str, NDArray]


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
    results = {}
    for name, rows in wanted.items():
        shard = _Shard(experiment, int(N), samples, name, np.array(rows, np.int64), stop)
        finished, results[name] = _KERNELS[name](shard)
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


@dataclass(frozen=True)
class _Shard:
    """One measure of one shard."""

    experiment: Experiment
    N: int
    samples: range
    measure: str
    rows: NDArray[np.int64]
    stop: NDArray[np.uint8]

    def climb(self, goal: int, rows: NDArray[np.int64]) -> tuple[int, NDArray, NDArray]:
        searches, source = self._searches_and_source()
        scores = np.zeros((rows.size, len(self.samples)))
        codes = np.zeros((len(self.samples), source[1].branches), np.int64)
        finished = call(climb_samples, *searches, *source, goal, rows, scores, codes, self.stop)
        return finished, scores, codes

    def census(self, distances: int) -> tuple[int, NDArray, NDArray]:
        (_, search), source = self._searches_and_source()
        counts = np.zeros((self.rows.size, len(self.samples)), np.int64)
        fractions = np.zeros((*counts.shape, distances), np.float32)
        finished = call(census_samples, search, *source, self.rows, counts, fractions, self.stop)
        return finished, counts, fractions

    def _searches_and_source(self) -> tuple[tuple, tuple]:
        experiment, network = self.experiment, parse_network(self.experiment.network)
        stream = Stream(
            experiment.seed,
            experiment.patterns == "gaussian",
            self.N,
            network.branches,
            network.labelled_branches,
            experiment.kappa,
        )
        source = (decoder_of(network), stream, int(self.samples.start))
        return searches_for(network, self.N, self.measure), source


def _storable(shard: _Shard) -> tuple[int, Values]:
    horizon = math.ceil(min(p_max_bound(shard.experiment, shard.N, 6), MAX_PATTERNS)) + 1
    finished, scores, codes = shard.climb(PREFIX, np.array([horizon], np.int64))
    return finished, {"p_max": scores[0].astype(np.int16), "weights": weights_of(codes, shard.N)}


def _k_opt(shard: _Shard) -> tuple[int, Values]:
    finished, scores, _ = shard.climb(STABILITY, shard.rows)
    return finished, {"k_opt": scores}


def _min_errors(shard: _Shard) -> tuple[int, Values]:
    finished, scores, _ = shard.climb(FEWEST_ERRORS, shard.rows)
    return finished, {"min_errors": (-scores).astype(np.int16)}


def _solutions(shard: _Shard) -> tuple[int, Values]:
    finished, counts, _ = shard.census(distances=0)
    return finished, {"solutions": counts}


def _overlap(shard: _Shard) -> tuple[int, Values]:
    finished, _, fractions = shard.census(distances=shard.N + 1)
    return finished, {"overlap": fractions}


_KERNELS: dict[str, Callable[[_Shard], tuple[int, Values]]] = {
    "storable": _storable,
    "k_opt": _k_opt,
    "min_errors": _min_errors,
    "solutions": _solutions,
    "overlap": _overlap,
}
