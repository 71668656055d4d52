"""Trying a user's function on a few samples, to refuse one whose values could not be trusted."""

import inspect
import random
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from ...workers.model.given import is_binary
from ...workers.own import Function, Functions, Probe
from ...workers.own.functions import PROBED_SAMPLES
from ..request.sweep import Demand

_ENSEMBLE_PATTERNS = 64
# An ensemble that chooses between two samples gives so many equal ones once in 2^31 runs.
_EQUAL_SAMPLES = 32


def probe_at(demand: Demand, name: str) -> Probe:
    Ps = [row.P for row in demand.rows if row.measure == name and row.P] or [_ENSEMBLE_PATTERNS]
    spread = tuple(dict.fromkeys((Ps[0], Ps[len(Ps) // 2], Ps[-1])))
    return Probe(demand.experiment, demand.N, spread)


def check_settings(function: Function, demands: Sequence[Demand], *, is_ensemble: bool) -> None:
    """Refuse a function that would work with one κ or network under the label of another."""
    bound = function.call.keywords if isinstance(function.call, partial) else {}
    for (key, own), demand in product(function.settings.items(), demands):
        is_fixed = own is not inspect.Parameter.empty and (is_ensemble or key in bound)
        if is_fixed and own != (value := getattr(demand.experiment, key)):
            way_out = "leave it unbound, and it is given the experiment's"
            if is_ensemble:
                way_out = "patterns are the same for all networks and margins, so make them agree"
            raise ValueError(
                f"the function {function.name} has {key} = {own!r}, and the experiment {value!r}: "
                f"{way_out}, or rename that parameter"
            )


def check_randomness(functions: Functions, name: str, probe: Probe) -> None:
    """Refuse a function whose values depend on anything but the sample, or not on that at all."""
    is_ensemble = name == probe.experiment.patterns
    way_out = "take all its randomness from " + (
        "the generator that it is given"
        if is_ensemble
        else "a np.random.default_rng of its own, seeded from its arguments"
    )
    (digest, *states), (again, *later) = (
        _from_fresh_states(partial(functions.digest, name, probe)) for _ in range(2)
    )
    if digest != again:
        fault = "gives other values each time on the same sample, so a run could not be resumed"
    elif any(one == other for one, other in zip(states, later, strict=True)):
        fault = "seeds np.random or random, which all threads share, so samples would get mixed up"
    elif is_ensemble and _shares_state(functions, probe):
        fault = "keeps something that all samples share, so threads would mix them up"
        way_out = f"keep that in a local variable, and {way_out}"
    elif is_ensemble and _gives_one_sample(functions, probe):
        fault = "gives the same patterns and labels for every sample"
    else:
        return
    raise ValueError(f"the function {name} {fault}: {way_out}")


def _from_fresh_states(call: Callable[[], str]) -> tuple[str, object, object]:
    """The result, and where it leaves the two global generators. The user's states are kept."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002
    np.random.seed()  # noqa: NPY002
    random.seed()
    try:
        return call(), np.random.random(), random.random()  # noqa: NPY002
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


def _shares_state(functions: Functions, probe: Probe) -> bool:
    """Whether a sample changes when another is drawn in the middle of it."""
    sample, P = partial(functions.sample, probe.experiment, probe.N), probe.Ps[-1]
    whole, interrupted = np.column_stack(sample(0)(P)), sample(0)
    interrupted(1)
    sample(1)(P)
    return not np.array_equal(whole, np.column_stack(interrupted(P)))


def _gives_one_sample(functions: Functions, probe: Probe) -> bool:
    sample, P = partial(functions.sample, probe.experiment, probe.N), probe.Ps[-1]
    samples = (np.column_stack(sample(index)(P)) for index in range(_EQUAL_SAMPLES))
    first = next(samples)
    return all(np.array_equal(first, other) for other in samples)


def note_margin_steps(functions: Functions, demands: Sequence[Demand]) -> None:
    """An ensemble of ±1 inputs has the steps that ours would have."""
    xi, _ = functions.sample(demands[0].experiment, demands[0].N, 0)(_ENSEMBLE_PATTERNS)
    if is_binary(xi) and any(demand.experiment.kappa for demand in demands):
        warnings.warn(
            f"{demands[0].experiment.patterns} gives ±1 inputs, on which the margin moves in "
            "steps: α_N will jump from size to size",
            RuntimeWarning,
            stacklevel=2,
        )


def vector_lengths(
    functions: Functions, name: str, demands: Sequence[Demand], known: dict[str, int] | None
) -> dict[str, int]:
    """Of a measure, by N as text; none for a number. `known` are those of the store."""

    def length_at(demand: Demand) -> int:
        """A plain NaN says nothing, as it may stand for a whole vector."""
        probe = probe_at(demand, name)
        for index, P in product(PROBED_SAMPLES, probe.Ps):
            values = functions.value(name, probe.experiment, probe.N, index, P, None)
            if values.ndim or not np.isnan(values):
                return values.size * values.ndim
        return 0

    if not (length_at(demands[0]) if known is None else known):
        return {}
    lengths = dict(known or {})
    for demand in (demand for demand in demands if str(demand.N) not in lengths):
        lengths[str(demand.N)] = length_at(demand)
        if not lengths[str(demand.N)]:
            raise ValueError(
                f"the function {name} gave no vector on the first samples of {demand}, so its "
                "length is unknown: where it is undefined, return a vector of NaN"
            )
    # This raises if the length follows P, as it does for a value of each pattern, or the network.
    for demand in {demand.experiment.network: demand for demand in reversed(demands)}.values():
        list(functions.probed(name, probe_at(demand, name), (lengths[str(demand.N)],)))
    return lengths
