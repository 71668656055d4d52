"""Trying a user's function on a few samples, to refuse one whose values could not be trusted."""

import random
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from ...common.forms import SOLE, Form, Forms
from ...workers.model.given import is_binary
from ...workers.own import Functions, Probe
from ...workers.own.functions import PROBED_SAMPLES
from ...workers.own.results import fitted, is_undefined
from ..request.sweep import Demand

_ENSEMBLE_PATTERNS = 64
# An ensemble that chooses between two samples gives so many equal ones once in 2^31 runs.
_EQUAL_SAMPLES = 32


def probe_at(demand: Demand, name: str) -> Probe:
    Ps = [row.P for row in demand.rows if row.measure == name and row.P] or [_ENSEMBLE_PATTERNS]
    spread = tuple(dict.fromkeys((Ps[0], Ps[len(Ps) // 2], Ps[-1])))
    return Probe(demand.experiment, demand.N, spread)


def check_randomness(functions: Functions, name: str, probe: Probe) -> None:
    """Refuse a function whose values depend on anything but the sample, or not on that at all."""
    is_ensemble = name == probe.experiment.patterns
    way_out = "take all its randomness from " + (
        "the generator that it is given"
        if is_ensemble
        else "a parameter rng, with which it is given a generator"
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
    whole, interrupted = np.column_stack(sample(0).first(P)), sample(0).first
    interrupted(1)
    sample(1).first(P)
    return not np.array_equal(whole, np.column_stack(interrupted(P)))


def _gives_one_sample(functions: Functions, probe: Probe) -> bool:
    sample, P = partial(functions.sample, probe.experiment, probe.N), probe.Ps[-1]
    samples = (np.column_stack(sample(index).first(P)) for index in range(_EQUAL_SAMPLES))
    first = next(samples)
    return all(np.array_equal(first, other) for other in samples)


def note_margin_steps(functions: Functions, demands: Sequence[Demand]) -> None:
    """An ensemble of ±1 inputs has the steps that ours would have."""
    xi, _ = functions.sample(demands[0].experiment, demands[0].N, 0).first(_ENSEMBLE_PATTERNS)
    if is_binary(xi) and any(demand.experiment.kappa for demand in demands):
        warnings.warn(
            f"{demands[0].experiment.patterns} gives ±1 inputs, on which the margin moves in "
            "steps: α_N will jump from size to size",
            RuntimeWarning,
            stacklevel=2,
        )


def forms_of(
    functions: Functions, name: str, demands: Sequence[Demand], known: Forms | None
) -> Forms:
    """Of a measure's results, at each N. `known` are those of the store."""

    def shown_at(demand: Demand) -> dict[str, Form]:
        """A plain NaN says nothing, as it may stand for a whole vector or dict."""
        shown: dict[str, Form] = {}
        probe, keys = probe_at(demand, name), set()
        for index, P in product(PROBED_SAMPLES, probe.Ps):
            if not is_undefined(results := functions.results(name, probe, index, P)):
                keys |= results.keys()
                told = (key for key in results if not results[key].is_plain_nan)
                shown = {key: results[key].form(demand.N) for key in told} | shown
                if shown.keys() == keys:
                    break
        return dict.fromkeys(sorted(keys), Form()) | shown

    by_model: dict[tuple, Demand] = {}
    for demand in demands:
        model = demand.experiment
        by_model.setdefault((model.network, model.alphabet, model.labels, model.parameters), demand)
    forms = dict(known or next(filter(None, map(shown_at, by_model.values())), {SOLE: Form()}))
    vectors = [key for key, form in forms.items() if form.entries]
    for demand in demands:
        if lacking := [key for key in vectors if str(demand.N) not in forms[key].entries]:
            shown = shown_at(demand)
            for key in lacking:
                forms[key] = _extended(forms[key], shown.get(key, Form()), name, demand)
    # This raises if a length follows P, as it does for a value of each pattern, or the experiment.
    for demand in by_model.values() if vectors or SOLE not in forms else ():
        list(
            functions.probed(name, probe_at(demand, name), partial(fitted, forms=forms, N=demand.N))
        )
    return forms


def _extended(form: Form, shown: Form, name: str, demand: Demand) -> Form:
    """To one more N. Whether it has labels was settled at the first."""
    if not (labels := shown.labels(demand.N)):
        raise ValueError(
            f"the function {name} gave no vector on the first samples of {demand}, so its "
            "length is unknown: where it is undefined, return a vector of NaN"
        )
    return form.joined(Form({str(demand.N): list(labels) if form.has_labels else len(labels)}))
