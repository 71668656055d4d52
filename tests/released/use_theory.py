"""The replica and upstart theories from Python."""

import numpy as np

import capsweep
from capsweep.theory import replica

from .cases import SOLVED, add, case, error_of, refuses, warned


def calls(subject, *arguments, fields="", mark=None):
    """A case of one call for each dictionary of arguments."""

    def use(function):
        results = [function(**each) for each in arguments]
        if not fields:
            return results
        return [{name: getattr(it, name) for name in fields.split()} for it in results]

    add(subject, "values", use, mark=mark, tolerance=SOLVED)


_MACHINES = [{}, {"kappa": [0.1, 0.5]}, {"network": "perceptron"}]
_WIDER = [{"network": name} for name in ("committee:5", "committee:inf", "parity:2")]
calls("replica.capacity", *_MACHINES, *_WIDER)
calls("replica.instability_load", *_MACHINES, {"network": "parity:3"})
calls("replica.saturation_load", *_MACHINES, *_WIDER)
calls("replica.annealed_bound", *_MACHINES, *_WIDER)
calls("replica.p_max_variance_slope", *_MACHINES)
calls("replica.constructive_bound", {})
calls("replica.optimal_margin", {"alpha": 0.7}, {"alpha": [0.6, 0.9], "network": "perceptron"})

_LOADS = [{"alpha": 1.3}, {"alpha": [0.4, 1.1], "network": "perceptron", "kappa": 0.1}]
calls("replica.freezing_temperature", *_LOADS)
calls("replica.ground_state_error", *_LOADS)
calls(
    "replica.symmetric_solution",
    {"alpha": 0.8},
    {"alpha": [0.3, 0.6], "T": [[0], [0.5]], "network": "perceptron", "kappa": 0.1},
    fields="q qhat phi free_energy energy error entropy replicon",
)
calls(
    "replica.frozen_solution",
    {"alpha": 1.3},
    {"alpha": [1.2, 1.5], "T": 0.05, "network": "perceptron", "kappa": 0.1},
    fields="T_c m q0 qhat0 free_energy error replicon",
)
_STEP = {"alpha": 1.0, "q0": 0.3, "q1": 0.6, "qhat0": 0.5, "qhat1": 1.5, "m": 0.5}
calls("replica.one_step_phi", _STEP, _STEP | {"T": 0.3, "network": "perceptron", "kappa": 0.1})


# Sobol points are scrambled as the version of SciPy sees fit.
@case("replica.capacity", tolerance=3e-4)
def a_tree(capacity):
    return capacity(network="tree:3x3")


@case("replica.UnstableWarning")
def is_given_where_symmetry_is_unstable(category):
    given = [warned(category, lambda it=it: replica.capacity(kappa=it))[1] for it in (0.5, 1.2)]
    return {"given": given, "UserWarning": issubclass(category, UserWarning)}


calls("upstart.mitchison_durbin_bound", {"K": 8}, {"K": [1, 3]})
calls("upstart.perceptron_capacity", {}, {"bias": [0, 0.5], "kappa": 0.2})
calls("upstart.threshold_onset", {"kappa": 0.5}, {"kappa": 0.5, "ansatz": "rs"})
calls(
    "upstart.error_rates",
    {"alpha": 4},
    {"alpha": [1, 6], "bias": 0.3, "kappa": 0.1, "ansatz": "rs"},
    fields="total wrongly_off wrongly_on theta x w q0",
)
_RS = {"ansatz": "rs", "rule": "overlap", "kappa": 0.1}
_FREE = _RS | {"first_unit": "free"}
calls("upstart.capacity", {"K": 5}, {"K": [1, 3, 7]} | _FREE, mark="extended")
calls(
    "upstart.history",
    {"alpha": 10},
    {"alpha": 12} | _FREE,
    fields="K wrongly_off wrongly_on",
    mark="extended",
)
calls("upstart.slope", {}, _RS, mark="extended")
calls("upstart.fit_slope", {}, fields="amplitude exponent", mark="extended")
calls("upstart.bound_crossing", {}, {"reading": "value", "rule": "overlap"}, mark="extended")

# Long training magnifies rounding errors, so these are short.
calls(
    "upstart.simulate",
    {"alpha": 0.5},
    {"alpha": 4, "N": 11, "kappa": 0.1, "sweeps": 3, "seed": [0, 1, 2]},
)


@case("upstart.Classifier")
def learns(Classifier):
    X, labels = capsweep.draw(9, 24)
    y = np.where(labels > 0, "yes", "no")
    network = Classifier(kappa=0.1, sweeps=3, temperature=0.4, seed=1)
    fitted = "n_units_ weights_ thresholds_ output_weights_ classes_ margin_"
    return {
        "fit returns it": network.fit(X, y) is network,
        "learnt": bool((network.predict(X) == y).all()),
        "predicted": network.predict(capsweep.draw(9, 8, sample=1)[0]),
        "bad input": error_of(lambda: Classifier().fit(X, y[:3])),
    } | {name: getattr(network, name) for name in fitted.split()}


refuses(
    "replica.capacity",
    network=lambda it: it(network="ring"),
    kappa=lambda it: it(kappa=np.nan),
    margin_of_parity=lambda it: it(network="parity:2", kappa=0.5),
)
refuses("replica.symmetric_solution", load=lambda it: it(-1), T=lambda it: it(0.5, T=-1))
refuses(
    "upstart.capacity",
    units=lambda it: it(0),
    ansatz=lambda it: it(3, ansatz="guess"),
    rule=lambda it: it(3, rule="thumb"),
)
refuses("upstart.error_rates", load=lambda it: it(-1), bias=lambda it: it(3, bias=2))
