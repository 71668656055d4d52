"""The measures of one given sample, from either engine, as the fields of a Solution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import measure_kernels
from .engines import gray
from .engines.findings import EVERY_SOLUTION, Findings
from .engines.overlaps import ROOM, cutoff_for, key_of, tally_distances
from .measure_kernels import Work
from .measures import MEASURES
from .model.decoders import decoder_of
from .model.given import Given, first_contradiction
from .model.samples import given_stream, make_sample, weights_of

DENSITY = "density_of_states"
MAX_GRAY_N = 35

Fields = dict[str, Any]


def uses_gray(engine: str, names: set[str]) -> bool:
    return engine == "gray" or DENSITY in names


def check_engine(engine: str, N: int, names: set[str]) -> None:
    if engine not in ("auto", "masks", "gray"):
        raise ValueError(f"unknown engine {engine!r}: use auto, masks or gray")
    if DENSITY in names and engine == "masks":
        raise ValueError(f"only the gray engine gives {DENSITY}: use the engine auto")
    if N > MAX_GRAY_N and uses_gray(engine, names):
        culprit = DENSITY if DENSITY in names else "the gray engine"
        raise ValueError(
            f"{culprit} visits all 2^N weight vectors and stops at N = {MAX_GRAY_N}: "
            f"do without it at N = {N}"
        )


def measure_given(given: Given, names: set[str], engine: str, stop: NDArray[np.uint8]) -> Fields:
    measure = _with_gray if uses_gray(engine, names) else _with_masks
    fields = measure(given, names, stop)
    # As int8, weights would overflow in a user's dot products.
    return fields | {name: fields[name].astype(np.int64) for name in fields if "weights" in name}


def _with_masks(given: Given, names: set[str], stop: NDArray[np.uint8]) -> Fields:
    fields = {}
    for name in names:
        rows = _patterns_that_matter(given, name)
        sample = make_sample(given.inputs.take(rows, axis=1), given.kappas.take(rows, axis=1))
        work = Work(
            given.network, given_stream(sample), range(1), name, np.array([len(rows)]), stop
        )
        _, values = getattr(measure_kernels, name)(work)
        for variable, array in values.items():
            value = array[0, 0] if MEASURES[name].per_cell else array[0]
            fields[variable] = value if value.ndim else value.item()
    return fields


def _patterns_that_matter(given: Given, measure: str) -> Sequence[int]:
    """p_max ends before a contradiction, and that pair alone has no solutions."""
    pair = first_contradiction(given)
    if pair and measure == "storable":
        return range(pair[1])
    return pair if pair and MEASURES[measure].visits_solutions else range(given.inputs.shape[1])


def _with_gray(given: Given, names: set[str], stop: NDArray[np.uint8]) -> Fields:
    sample = make_sample(given.inputs, given.kappas)
    K, _, n = sample.inputs.shape

    def scan(solutions: int) -> tuple[gray.Scan, Findings]:
        kept, counts = np.empty((ROOM, K), np.int64), np.zeros(2, np.int64)
        key, cutoff = key_of(sample.inputs), cutoff_for(solutions)
        findings = Findings(kept, counts, EVERY_SOLUTION, key, cutoff, stop)
        return gray.scan(sample, decoder_of(given.network), findings), findings

    result, _ = scan(0)
    density = result.density_of_states
    weights, k_opt_weights = weights_of(np.stack([result.p_max_codes, result.k_opt_codes]), K * n)
    fields: Fields = {"p_max": result.p_max, "weights": weights}
    if "k_opt" in names:
        fields |= {"k_opt": result.k_opt, "k_opt_weights": k_opt_weights}
    if "overlap" in names:
        fields["overlap"] = np.zeros(K * n + 1, np.float32)
        tally_distances(scan(int(density[0]))[1], fields["overlap"])
    counts = {"solutions": int(density[0]), "min_errors": int(density.astype(bool).argmax())}
    return fields | {
        name: value for name, value in {**counts, DENSITY: density}.items() if name in names
    }
