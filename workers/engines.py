"""The measures of one given sample, from either engine, as the fields of a Solution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import gray, measure_kernels
from .decoders import decoder_of
from .findings import EVERY_SOLUTION, Findings
from .given import Given
from .measure_kernels import Work
from .measures import MEASURES
from .networks import Network
from .overlaps import ROOM, cutoff_for, key_of, tally_distances
from .samples import Sample, given_stream, make_sample, weights_of

DENSITY = "density_of_states"
MAX_GRAY_N = 35

Fields = dict[str, Any]


def check_engine(engine: str, N: int, names: set[str]) -> None:
    if engine not in ("auto", "masks", "gray"):
        raise ValueError(f"unknown engine {engine!r}: use auto, masks or gray")
    if DENSITY in names and engine == "masks":
        raise ValueError(f"only the gray engine gives {DENSITY}: use the engine auto")
    if N > MAX_GRAY_N and (engine == "gray" or DENSITY in names):
        culprit = DENSITY if DENSITY in names else "the gray engine"
        raise ValueError(
            f"{culprit} visits all 2^N weight vectors and stops at N = {MAX_GRAY_N}: "
            f"do without it at N = {N}"
        )


def measure_given(given: Given, names: set[str], engine: str, stop: NDArray[np.uint8]) -> Fields:
    sample = make_sample(given.inputs, given.kappas)
    measure = _with_gray if engine == "gray" or DENSITY in names else _with_masks
    fields = measure(given.network, sample, names, stop)
    # As int8, weights would overflow in a user's dot products.
    return fields | {name: fields[name].astype(np.int64) for name in fields if "weights" in name}


def _with_masks(
    network: Network, sample: Sample, names: set[str], stop: NDArray[np.uint8]
) -> Fields:
    stream, rows = given_stream(sample), np.array([sample.inputs.shape[1]], np.int64)
    fields = {}
    for name in names:
        _, values = getattr(measure_kernels, name)(
            Work(network, stream, range(1), name, rows, stop)
        )
        for variable, array in values.items():
            value = array[0, 0] if MEASURES[name].per_cell else array[0]
            fields[variable] = value if value.ndim else value.item()
    return fields


def _with_gray(
    network: Network, sample: Sample, names: set[str], stop: NDArray[np.uint8]
) -> Fields:
    K, _, n = sample.inputs.shape

    def scan(solutions: int) -> tuple[gray.Scan, Findings]:
        kept, counts = np.empty((ROOM, K), np.int64), np.zeros(2, np.int64)
        key, cutoff = key_of(sample.inputs), cutoff_for(solutions)
        findings = Findings(kept, counts, EVERY_SOLUTION, key, cutoff, stop)
        return gray.scan(sample, decoder_of(network), findings), findings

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
