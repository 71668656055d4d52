"""Single samples in and out of files: behind the commands `solve`, `draw` and `export`."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.experiment import Experiment, is_unsaid
from ...common.margins import margin_label
from ...common.networks import Unfit
from ...storage.pattern_files import writing
from ...storage.pattern_files.arrays import MAX_BYTES
from ...storage.pattern_files.reading import read_sample
from ...workers.limits import MAX_GIVEN_PATTERNS, check_size
from ...workers.measures import DEFAULT_IN_WORDS, OF_ONE_SAMPLE, default_measures
from ...workers.single import draw, teacher
from ...workers.solving import given_experiment
from ..errors import InputError, checking_input
from ..messages import tracked
from ..request.grid import patterns_at
from .exporting import check_export, export

MEASURE_HELP = (
    f"Any of {', '.join(OF_ONE_SAMPLE)}, with commas between. By default {DEFAULT_IN_WORDS}. "
    "Belief propagation alone makes no search."
)


def solve_file(
    path: str,
    reading: dict[str, Any],
    tell: Callable[[Sequence[str]], None],
    *,
    network: str,
    kappa: float,
    alphabet: str,
    measure: Sequence[str],
    engine: str,
    **options: Any,
) -> dict[str, Any]:
    """What was asked of a file's sample, by its Python names. `tell` hears how it was read."""
    with checking_input():
        experiment = given_experiment(network, kappa, alphabet)
        parsed, kappa = experiment.parsed_network, experiment.kappa
        measure = measure or default_measures(experiment, is_binary=False)

        def fits(inputs: int) -> bool:
            try:
                check_size(experiment, inputs * parsed.weights_per_input, measure, engine)
            except Unfit:
                return False
            return True

        fits(0)  # An unknown measure is not the file's fault.
        xi, labels, notes = read_sample(path, fits, MAX_GIVEN_PATTERNS, **reading)
        # Only now, so that a bad file is refused without waiting for Numba.
        from .solving import solve

        if fits(xi.shape[1]):
            tell(notes)
        options |= {"network": network, "kappa": kappa, "measure": measure, "engine": engine}
        with _doubting_the_reading(notes):
            answer = solve(xi, labels, alphabet=alphabet, **options)
    P, N = len(xi), xi.shape[1] * parsed.weights_per_input
    found = {key: value for key, value in vars(answer).items() if value is not None}
    weights = {} if parsed.alphabet.is_plain else {"alphabet": experiment.alphabet}
    return {"network": parsed.name, "kappa": kappa, **weights, "N": N, "P": P, **found}


def export_file(
    path: str, reading: dict[str, Any], output: str, *, overwrite: bool, **model: Any
) -> Sequence[str]:
    """Returns the notes on how the sample was read."""
    with checking_input():
        check_export(output, overwrite=overwrite)
        network = given_experiment(**model).parsed_network

        def fits(inputs: int) -> bool:
            return not network.misfit(inputs * network.weights_per_input)

        xi, labels, notes = read_sample(path, fits, MAX_GIVEN_PATTERNS, **reading)
        with _doubting_the_reading(notes):
            export(xi, labels, output, **model)
    return notes


@contextmanager
def _doubting_the_reading(notes: Sequence[str]) -> Iterator[None]:
    """A size that the network cannot take may come from how the file was read."""
    try:
        yield
    except Unfit as error:
        raise InputError(f"{error}, or check --network and --labels ({notes[-1]})") from None


def pattern_count(N: int, P: int | None, alpha: float | None) -> int:
    if (P is None) == (alpha is None):
        raise InputError("say how many patterns with either -P or --alpha")
    if P is None and alpha is not None and math.isfinite(alpha):
        P = patterns_at(N, alpha)
    if P is None or P < 1:
        raise InputError(f"there must be at least one pattern: raise -P or --alpha for N = {N}")
    return P


def draw_file(path: str, labels_file: str | None, *, overwrite: bool, **sample: Any) -> None:
    """Write the sample that `capsweep.draw(**sample)` gives, with its labels or apart from them."""
    with checking_input():
        writing.check_destination(path, overwrite=overwrite)
        if labels_file is not None:
            writing.check_destination(labels_file, overwrite=overwrite)
            if Path(labels_file).resolve() == Path(path).resolve():
                raise InputError("patterns and labels would go to one place: drop --labels-file")
        xi, labels = draw(**sample)
    writing.write_arrays(path, {"xi": xi} if labels_file else {"xi": xi, "labels": labels})
    if labels_file:
        writing.write_arrays(labels_file, {"labels": labels})


def draw_set(
    path: str,
    *,
    N: int,
    P: int,
    samples: range,
    storable_only: bool,
    overwrite: bool,
    **settings: Any,
) -> int:
    """Write samples of `Experiment(**settings)` with their answers. Returns how many were kept."""
    from .solving import solve

    with checking_input():
        settings["kappa"] = margin_label(settings["kappa"])
        experiment = Experiment(**settings)
        inputs = experiment.inputs(N)
        drawn = {name: value for name, value in settings.items() if name != "kappa"}
        draw_one = partial(draw, inputs, P, **drawn)
        machine = {key: settings[key] for key in ("network", "kappa", "alphabet")}
        if not writing.holds_sets(path):
            raise InputError("a set of samples is one .npz file: give a name such as -o set.npz")
        writing.check_destination(path, overwrite=overwrite)
        check_size(experiment, N, ["storable"], odd=experiment.ensemble.is_binary)
        # Drawing the last sample first checks every index before any is solved.
        arrays = _empty_set(samples.stop - samples.start, N, *draw_one(sample=samples[-1]))
        kept = 0
        for sample in tracked(samples, "Solving", shown=os.isatty(2)):
            xi, labels = draw_one(sample=sample)
            solution = solve(xi, labels, measure="storable", progress=False, **machine)
            if solution.storable or not storable_only:
                row = {"sample": sample, "xi": xi, "labels": labels, **vars(solution)}
                for name, array in arrays.items():
                    array[kept] = row[name]
                kept += 1
    if not kept:
        raise InputError(
            f"none of the {len(samples)} samples is storable: raise -Q, or lower -P or --alpha"
        )
    arrays = {name: array[:kept] for name, array in arrays.items()}
    said = {
        name: value for name, value in experiment.identity.items() if not is_unsaid(name, value)
    }
    if said.pop("labels", None):
        of_sample = partial(teacher, N, seed=experiment.seed, alphabet=experiment.alphabet)
        said["teacher"] = np.array([of_sample(sample=index) for index in arrays["sample"]], np.int8)
    writing.write_arrays(path, arrays | said)
    return kept


def _empty_set(Q: int, N: int, xi: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    row = {
        "sample": np.array(0, np.int64),
        "xi": xi,
        "labels": labels,
        "storable": np.array(False),
        "p_max": np.array(0, np.int16),
        "weights": np.zeros(N, np.int8),
    }
    # What can be written can be read again; the margins are for headers and a teacher.
    limit = (MAX_BYTES - 2**20) // (N + sum(value.nbytes for value in row.values()))
    if limit < Q:
        raise InputError(
            f"a set holds at most 1 GiB, which is {limit} of these samples: "
            "lower -Q, and go on in another file with --sample"
        )
    return {name: np.empty((Q, *value.shape), value.dtype) for name, value in row.items()}
